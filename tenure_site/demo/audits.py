"""The demo's audits."""

import io
from typing import TYPE_CHECKING

import pandas as pd
from django.core.files import File
from sklearn.metrics import roc_auc_score

from audits import services as audits
from audits.models import Audit
from registry.models import Version
from tenure_core.signing import sign_record

from .trained import Trained
from .wording import example, texts

if TYPE_CHECKING:
    from .build import Builder


def begin(demo: "Builder", version: Version) -> Audit:
    text, audit = texts("audits")[version.model.key]["audit"], audits.start_audit(demo.validator, version)
    for question_id, (answer, notes) in text["answers"].items():
        values = {"answer": answer, "notes": example(notes)}
        audits.answer_question(demo.validator, audit.answers.get(question_id=question_id), values)
    if "conclusion" in text:
        audits.change_audit(demo.validator, audit, {"conclusion": example(text["conclusion"])})
    return audit


def sign_off(demo: "Builder", version: Version, trained: Trained) -> None:
    audit = begin(demo, version)
    figures = File(io.BytesIO(_validation_figures(trained.reference).encode()), name="validation-by-airport.csv")
    audits.attach_evidence(demo.validator, audit.answers.get(question_id="assess"), figures)
    sign_record(demo.validator, audit, demo.password)


def while_live(demo: "Builder", version: Version) -> None:
    pass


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
