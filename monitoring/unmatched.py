"""Files of outcomes or trusted values whose ids name no case. They are kept, since their batch may still come."""

from collections.abc import Sequence
from typing import NamedTuple

from registry.models import Version

from .models import Dataset

# Of a version's files, the newest of these are looked at.
RECENT = 30
MOST_TOLD = 3


class Unmatched(NamedTuple):
    dataset: Dataset
    ids: int
    # Whether the file gave nothing to any case.
    is_whole: bool
    # Whether the version holds only a sample of some days, so that most ids are expected to match none.
    is_sampled: bool

    @property
    def text(self) -> str:
        name = self.dataset.name
        if not self.is_whole:
            verbs = "matches no case, and waits" if self.ids == 1 else "match no case, and wait"
            return f"Of the ids in {name}, {self.ids:,} {verbs} for a batch."
        if not self.ids:
            return f"{name} was not used: no row has both an id and a value."
        if self.is_sampled:
            return f"{name} was not used: none of its ids is among the cases that were drawn from the warehouse."
        return (
            f"{name} was not used: none of its ids matches a case. If its batch is still to come, it will be used "
            "then. Otherwise check how the ids are written, and withdraw it."
        )


def unmatched_in(dataset: Dataset) -> Unmatched | None:
    tally = dataset.tally
    if dataset.kind not in Dataset.ADDITIONS or dataset.withdrawn_at or dataset.erased_at or tally is None:
        return None
    is_whole = not (tally.new or tally.repeated or tally.changed or tally.changed_outcomes)
    if not (is_whole or tally.unmatched):
        return None
    is_sampled = Dataset.in_use(dataset.version).filter(census__isnull=False).exists()
    return Unmatched(dataset, tally.unmatched, is_whole, is_sampled) if is_whole or not is_sampled else None


def unmatched_among(datasets: Sequence[Dataset]) -> list[Unmatched]:
    return [found for each in datasets if (found := unmatched_in(each))]


def lately_unmatched(version: Version) -> list[Unmatched]:
    """Recent files that gave nothing, and the newest if part of it did not."""
    recent = list(Dataset.in_use(version).filter(kind__in=Dataset.ADDITIONS)[:RECENT])
    return [each for each in unmatched_among(recent) if each.is_whole or each.dataset == recent[0]][:MOST_TOLD]
