"""The evidence that Tenure already holds, by topic. Checklists and crosswalks both name these topics."""

from collections.abc import Iterable, Sequence

from django.core.exceptions import ValidationError

from audits.models import Answer, Pin, Stance
from registry.models import Version

from . import decisions, descriptions, measurements, risks
from .base import PAGES, EvidenceItem, Holdings, Topic

TOPICS: dict[str, Topic] = descriptions.TOPICS | risks.TOPICS | measurements.TOPICS | decisions.TOPICS


def require_topics(keys: Iterable[str]) -> None:
    if unknown := set(keys) - TOPICS.keys():
        raise ValidationError(f"Tenure holds no evidence called “{min(unknown)}”.")


class VersionEvidence:
    """Of one version. Each topic is worked out once."""

    def __init__(self, version: Version) -> None:
        self.holdings = Holdings(version)
        self._found: dict[str, list[EvidenceItem]] = {}

    def on(self, topics: Iterable[str]) -> list[EvidenceItem]:
        # An audit may be pinned to a topic that a later release has dropped.
        return [item for key in topics if key in TOPICS for item in self._on(key)]

    def _on(self, key: str) -> list[EvidenceItem]:
        if key not in self._found:
            topic = TOPICS[key]
            page = self.holdings.version.url(PAGES[topic.section])
            self._found[key] = [
                item._replace(topic=key, section=topic.section, title=item.title or topic.label, link=item.link or page)
                for item in topic.find(self.holdings)
            ]
        return self._found[key]


def contradiction(answer: str, items: Sequence[EvidenceItem], pins: Sequence[Pin] = ()) -> str:
    """The warning that this answer calls for, if any. Pinned evidence counts even if it has since been replaced."""
    evidence: list[EvidenceItem | Pin] = [*items, *pins]
    adverse = [
        f"{stance.label}: {', '.join(titles)}."
        for stance in (Stance.AGAINST, Stance.MISSING)
        if (titles := dict.fromkeys(f"“{each.title}”" for each in evidence if each.stance == stance))
    ]
    if answer == Answer.Value.MET and adverse:
        return f"The answer is “met”, but the evidence says otherwise. {' '.join(adverse)}"
    if answer == Answer.Value.NOT_MET and {each.stance for each in evidence} == {Stance.SUPPORTS}:
        return "The answer is “not met”, but all of Tenure’s evidence supports it being met."
    return ""
