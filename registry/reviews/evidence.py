"""What a periodic review has before it."""

from registry.concerns.places import review_evidence
from registry.models import Version
from tenure_core.models.governed import fingerprint


def period_evidence(version: Version) -> list[dict[str, str]]:
    return [each.as_evidence for each in review_evidence(version)]


def evidence_digest(evidence: list[dict[str, str]]) -> str:
    return fingerprint(evidence)
