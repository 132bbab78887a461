"""The demo's audits."""

import io
from typing import TYPE_CHECKING

import pandas as pd
from django.core.files import File
from PIL import Image, ImageDraw
from sklearn.metrics import roc_auc_score

from audits.auditing import services as audits
from audits.auditing.signing import sign_audit
from audits.dossier.cover import change_cover
from audits.evidence import VersionEvidence
from audits.models import Audit, AuditOutcome
from audits.questions import DEFAULT_CHECKLIST
from monitoring.evaluation.job import RunChecks
from registry.models import Version
from tenure_core.jobs.kinds import job_kinds
from tenure_core.jobs.runner import run_due_work
from tenure_core.models import SYSTEM

from .trained import Trained
from .wording import example, texts

if TYPE_CHECKING:
    from .build import Builder


def begin(demo: "Builder", version: Version, checklist: str = DEFAULT_CHECKLIST) -> Audit:
    text = texts("audits")[version.model.key][checklist]
    audit = audits.start_audit(demo.validator, version, checklist)
    offers = VersionEvidence(Version.objects.get(pk=version.pk))
    for question_id, (given, notes) in text["answers"].items():
        answer = audit.answers.get(question_id=question_id)
        audits.answer_question(demo.validator, answer, {"answer": given, "notes": example(notes)})
        for offer in offers.on(answer.topics) if question_id in text.get("pinned", ()) else ():
            if offer.exists:
                audits.pin_evidence(demo.validator, answer, offer.id)
    if "conclusion" in text:
        audits.change_audit(demo.validator, audit, {"conclusion": example(text["conclusion"])})
    return audit


def sign_off(demo: "Builder", version: Version, trained: Trained) -> None:
    # The shadow batch's results are among the evidence.
    run_due_work(except_kinds=job_kinds().keys() - {RunChecks.name})
    audit = begin(demo, version)
    figures = File(io.BytesIO(_validation_figures(trained.reference).encode()), name="validation-by-airport.csv")
    audits.attach_evidence(demo.validator, audit.answers.get(question_id="assess"), figures)
    conditions = example(texts("audits")[version.model.key][audit.checklist_id]["conditions"])
    sign_audit(demo.validator, audit, AuditOutcome.CONDITIONAL, demo.password, conditions)


def while_live(demo: "Builder", version: Version) -> None:
    """A draft for visitors to finish, and a logo for the dossiers that they issue."""
    begin(demo, version, "safe-deployment")
    change_cover(SYSTEM, {"logo": _logo()})


def _logo() -> File:
    image = Image.new("RGB", (400, 400), "white")
    for step, colour in enumerate(("#1e3a5f", "#2563eb", "#93c5fd")):
        ImageDraw.Draw(image).rectangle((0, 144 * step, 399 - 90 * step, 144 * step + 111), colour)
    saved = io.BytesIO()
    image.save(saved, "PNG")
    return File(saved, name="logo.png")


def _validation_figures(reference: pd.DataFrame) -> str:
    rows = [
        {
            "airport": airport,
            "flights": len(group),
            "share late": group["late"].mean(),
            "mean predicted": group["risk"].mean(),
            "AUC": roc_auc_score(group["late"], group["risk"]),
        }
        for airport, group in reference.groupby("origin")
    ]
    return pd.DataFrame(rows).round(3).to_csv(index=False)
