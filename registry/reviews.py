"""What a periodic review has before it."""

from datetime import datetime

from tenure_core.models.governed import canonical_json, sha256

from .hooks import Evidence, sections
from .models import Decision, Version


def period_start(version: Version) -> datetime:
    last = Decision.objects.filter(version__model=version.model, completes_review=True).first()
    return (last or version.model).created_at


def period_evidence(version: Version) -> list[Evidence]:
    since = period_start(version)
    return [evidence for section in sections() for evidence in section.review_evidence(version, since)]


def evidence_digest(evidence: list[Evidence]) -> str:
    return sha256(canonical_json(evidence))
