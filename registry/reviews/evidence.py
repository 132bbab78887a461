"""What a periodic review has before it."""

from datetime import datetime

from registry.hooks import SECTIONS, Evidence
from registry.models import Decision, Version
from tenure_core.models.governed import fingerprint


def period_start(version: Version) -> datetime:
    last = Decision.objects.filter(version__model=version.model, completes_review=True).first()
    return (last or version.model).created_at


def period_evidence(version: Version) -> list[Evidence]:
    since = period_start(version)
    return [evidence for section in SECTIONS for evidence in section.review_evidence(version, since)]


def evidence_digest(evidence: list[Evidence]) -> str:
    return fingerprint(evidence)
