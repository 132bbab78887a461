"""Audits and dossiers, for tests that are about something else."""

from unittest.mock import patch

from django.core.files.uploadedfile import SimpleUploadedFile
from django.utils import timezone

from audits.auditing import services as audits
from audits.auditing import signing
from audits.checklists.services import copy_checklist
from audits.dossier import drawing
from audits.dossier import services as dossier_services
from audits.evidence import VersionEvidence
from audits.frameworks import import_framework
from audits.models import Answer
from audits.verification import request_check
from tenure_core.jobs.kinds import job_kinds
from tenure_core.jobs.runner import run_due_work
from tests.support.accounts import add_regulator
from tests.support.cast import MARKUP, PASSWORD
from tests.support.pdfs import text_of


def fill_in(cast, audit):
    for answer in audit.answers.all():
        audits.answer_question(cast.validator, answer, {"answer": "met", "judged_by": "An expert" * answer.needs_name})
    return audits.change_audit(cast.validator, audit, {"conclusion": "Fit for use."})


def sign(person, audit, outcome="passed", conditions="", seen=None):
    return signing.sign_audit(person, audit, outcome, PASSWORD, conditions, seen)


def sign_audit(cast, version, checklist="crisp-dm", outcome="passed", conditions=""):
    audit = fill_in(cast, audits.start_audit(cast.validator, version, checklist))
    return sign(cast.validator, audit, outcome, conditions)


def furnish(cast, version):
    copy_checklist(cast.admin, "vendor", MARKUP)
    answer = audits.start_audit(cast.validator, version).answers.first()
    audits.answer_question(cast.validator, answer, {"notes": MARKUP, "judged_by": MARKUP})
    audits.attach_evidence(cast.validator, answer, SimpleUploadedFile("<script>x.txt", b"Evidence"))
    audits.pin_evidence(
        cast.validator, answer, VersionEvidence(Answer.objects.first().version).on(["record:purpose"])[0].id
    )
    audits.add_question(cast.validator, answer, MARKUP)
    request_check(cast.admin)
    clause = '{id = "1", asks = "A", elsewhere = "B"}'
    ours = f'id = "ours"\ntitle = "{MARKUP}"\ndated = 2026-12-01\nabout = ""\nbasis = ""\nclauses = [{clause}]'
    import_framework(cast.admin, SimpleUploadedFile("ours.toml", ours.encode()))


def furnish_dossiers(cast, model):
    """For a regulator, so that it names no other model and everyone who sees this one may read it."""
    with patch.object(dossier_services, "draw", _not_drawn):
        dossier_services.issue_dossier(add_regulator(cast, model.key, username="inspector"), model)


def skip_typesetting(monkeypatch):
    """Drawing PDFs would take most of a test's time, and what they hold is tested elsewhere."""
    monkeypatch.setattr(dossier_services, "draw", _not_drawn)


def _not_drawn(dossier, names):
    return drawing.Drawn(b"%PDF", timezone.now(), "checkpoint", "fingerprint")


def run_only(*kinds):
    assert {job.state for job in run_due_work(job_kinds().keys() - set(kinds))} <= {"done"}


def dossier_text(client, key):
    """Through the API and the worker."""
    dossier = client.post("/api/v1/dossiers/", {"model": key}).json()["id"]
    run_only("dossier")
    return text_of(client.get(f"/api/v1/dossiers/{dossier}/pdf/").getvalue())
