"""The evidence that Tenure already holds, by topic. Checklists and crosswalks both name these topics."""

from collections.abc import Iterable, Sequence

from django.core.exceptions import ValidationError

from audits.models import Answer, Pin, Stance
from registry.models import Version

from . import decisions as decided
from . import descriptions as described
from . import measurements as measured
from . import risks
from .base import Holdings, Offer, Topic

TOPICS: dict[str, Topic] = described.TOPICS | risks.TOPICS | measured.TOPICS | decided.TOPICS


def require_topics(keys: Iterable[str]) -> None:
    if unknown := set(keys) - TOPICS.keys():
        raise ValidationError(f"Tenure holds no evidence called “{min(unknown)}”.")


class Offers:
    """Of one version. Each topic is worked out once."""

    def __init__(self, version: Version) -> None:
        self.holdings = Holdings(version)
        self._found: dict[str, list[Offer]] = {}

    def on(self, topics: Iterable[str]) -> list[Offer]:
        # An audit may be pinned to a topic that a later release has dropped.
        return [offer for key in topics if key in TOPICS for offer in self._on(key)]

    def _on(self, key: str) -> list[Offer]:
        if key not in self._found:
            topic = TOPICS[key]
            self._found[key] = [
                Offer(key, topic.section, *held._replace(title=held.title or topic.label))
                for held in topic.find(self.holdings)
            ]
        return self._found[key]


def contradiction(answer: str, offers: Sequence[Offer], pins: Sequence[Pin] = ()) -> str:
    """The warning that this answer calls for, if any. Pinned evidence counts even if it has since been replaced."""
    evidence: list[Offer | Pin] = [*offers, *pins]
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


__all__ = ["TOPICS", "Offer", "Offers", "contradiction", "require_topics"]
