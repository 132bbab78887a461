"""Which batch took the place of which. A wrong guess could hide a failing month in an old place, so few are made.

A guess is derived and never recorded: nobody stated it, and a later file may overturn it.
"""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from datetime import timedelta
from enum import StrEnum
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from tenure.tables.sketches import Sketches

from .models import Dataset

# Names come round again, so one is evidence only if the withdrawal and the arrival are this close.
SOON = timedelta(days=60)
# Of the cases that either of two batches has, the share that both have. The first is over half of each one's.
MOSTLY_THE_SAME = 0.4
SOME_IN_COMMON = 0.12


class ReplacementEvidence(StrEnum):
    """Strongest first."""

    STATED = "stated"
    IDS = "ids"
    ROWS = "rows"
    LABEL = "label"
    NAME = "name"


class Replacement(NamedTuple):
    old: Dataset
    evidence: ReplacementEvidence


class BatchHistory:
    """All of a version's batches without times, withdrawn ones too."""

    def __init__(self, records: Sequence[Dataset]) -> None:
        self._records = sorted(records, key=lambda each: each.pk)
        # A file that was read again by new columns keeps its bytes and its time of arrival, and is the same batch.
        newest = {(each.created_at, each.original): each for each in self._records}
        self.batch_of = {each.pk: newest[each.created_at, each.original] for each in self._records}
        # In the order of arrival.
        self.batches = sorted(newest.values(), key=lambda each: each.created_at)
        self._turn = {each.pk: turn for turn, each in enumerate(self.batches)}
        self._withdrawn = [each for each in self.batches if each.withdrawn_at]

    def replacements(self, labels: Mapping[int, Hashable]) -> dict[int, Replacement]:
        """By the id of the newer batch. `labels` has equal values for batches whose labels mean the same."""
        found = {
            each.pk: Replacement(self.batch_of[each.replaces_id], ReplacementEvidence.STATED)
            for each in self.batches
            if each.replaces_id in self.batch_of
        }
        replaced = {each.old.pk for each in found.values()}
        for evidence, old, new in self._likely(labels):
            if old.pk not in replaced and new.pk not in found:
                found[new.pk] = Replacement(old, evidence)
                replaced.add(old.pk)
        return found

    def _likely(self, labels: Mapping[int, Hashable]) -> Iterator[tuple[ReplacementEvidence, Dataset, Dataset]]:
        if not self._withdrawn:
            return
        for evidence in (ReplacementEvidence.IDS, ReplacementEvidence.ROWS):
            for old, new in self._with_the_same_cases(evidence):
                yield evidence, old, new
        for old, new in self._sharing(lambda each: labels.get(each.pk)):
            yield ReplacementEvidence.LABEL, old, new
        for old, new in self._sharing(lambda each: each.name):
            have_labels = old.pk in labels and new.pk in labels
            if not have_labels and old.withdrawn_at and abs(new.created_at - old.withdrawn_at) <= SOON:
                yield ReplacementEvidence.NAME, old, new

    def _sharing(self, key: Callable[[Dataset], Hashable]) -> Iterator[tuple[Dataset, Dataset]]:
        groups = defaultdict(list)
        for batch in self.batches:
            groups[key(batch)].append(batch)
        groups.pop(None, None)
        for group in groups.values():
            yield from _succession(group)

    def _with_the_same_cases(self, name: str) -> Iterator[tuple[Dataset, Dataset]]:
        sketches = Sketches([(each.sketch or {}).get(name) for each in self._records])
        turns = np.array([self._turn[self.batch_of[each.pk].pk] for each in self._records])
        for old in self._withdrawn:
            own = self._turn[old.pk]
            # Each reading of a file has a sketch of its own.
            likeness = np.zeros(len(self.batches))
            for reading in np.flatnonzero(turns == own):
                np.maximum.at(likeness, turns, sketches.likeness_to(int(reading)))
            group = [self.batches[turn] for turn in np.flatnonzero(likeness >= SOME_IN_COMMON)]
            for earlier, new in _succession(group):
                if earlier is old and likeness[self._turn[new.pk]] >= MOSTLY_THE_SAME:
                    yield old, new


def _succession(alike: list[Dataset]) -> list[tuple[Dataset, Dataset]]:
    """Each withdrawn one with the next, if they can all be tries at one batch: two overlap, and only one stays."""
    if sum(each.withdrawn_at is None for each in alike) > 1:
        return []
    for first, second, third in zip(alike, alike[1:], alike[2:], strict=False):
        if all(each.withdrawn_at is None or each.withdrawn_at > third.created_at for each in (first, second)):
            return []
    return [(old, new) for old, new in pairwise(alike) if old.withdrawn_at]
