"""Audits, for tests that are about something else."""

from django.core.files.uploadedfile import SimpleUploadedFile

from audits import services as audits
from tenure_core.signing import sign_record
from tests.support.cast import MARKUP, PASSWORD


def sign_audit(cast, version):
    audit = audits.start_audit(cast.validator, version)
    for answer in audit.answers.all():
        audits.answer_question(cast.validator, answer, {"answer": "met"})
    audits.change_audit(cast.validator, audit, {"conclusion": "Fit for use."})
    return sign_record(cast.validator, audit, PASSWORD)


def furnish(cast, version):
    answer = audits.start_audit(cast.validator, version).answers.first()
    audits.answer_question(cast.validator, answer, {"notes": MARKUP})
    audits.attach_evidence(cast.validator, answer, SimpleUploadedFile("<script>x.txt", b"Evidence"))


def furnish_dossiers(cast, model):
    audits.issue_dossier(cast.owner, model)


def skip_typesetting(monkeypatch):
    """Drawing PDFs would take most of a test's time, and what they hold is tested elsewhere."""
    monkeypatch.setattr("audits.services.render_dossier", lambda *_: (b"%PDF", "checkpoint"))
