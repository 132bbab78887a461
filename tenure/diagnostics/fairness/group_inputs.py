"""Inputs that one group or site records unlike another, which often explains why it is served badly."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from tenure.evaluation.columns import input_columns, values_of
from tenure.evaluation.study import Study
from tenure.evaluation.subgroups import Group
from tenure.formats import format_share
from tenure.results import QUOTABLE_ROWS

# An oddity covers this much more of the group than of the group that has least of it, and so many times as much.
LEAST_EXCESS, LEAST_RATIO = 0.2, 4
# A number with no more values than this is a code, which groups may well differ in.
FEW_VALUES = 10
MOST_CASES = 5_000


@dataclass(frozen=True)
class Oddity:
    column: str
    # The value that it is stuck at, or None where it is missing.
    value: float | None
    share: float

    def __str__(self) -> str:
        extent = "every case" if self.share == 1 else f"{format_share(self.share)} of cases"
        return f"{self.column} is {'missing' if self.value is None else f'{self.value:g}'} in {extent}"


def oddities(study: Study, groups: Mapping[Group, np.ndarray]) -> dict[Group, list[Oddity]]:
    """Of one column's groups, given as rows of the table. Stuck values come first, since they pass for real ones."""
    found: dict[Group, list[Oddity]] = {group: [] for group in groups}
    spaced = {group: rows[:: 1 + len(rows) // MOST_CASES] for group, rows in groups.items()}
    for column in input_columns(study):
        if len(groups) < 2 or column.name == next(iter(groups)).column:
            continue
        values = [values_of(study.table, column, rows) for rows in spaced.values()]
        counts: dict[float | None, list[int]] = {
            None: [int((np.isnan(own) if column.kind == "number" else own < 0).sum()) for own in values]
        }
        if column.kind == "number":
            counts |= {value: [int((own == value).sum()) for own in values] for value in _heaps(values)}
        for value, in_each in counts.items():
            shares = [count / len(own) for count, own in zip(in_each, values, strict=True)]
            least = max(min(shares) + LEAST_EXCESS, min(shares) * LEAST_RATIO)
            for group, count, share in zip(groups, in_each, shares, strict=True):
                if share >= least and count >= QUOTABLE_ROWS:
                    found[group].append(Oddity(column.name, value, share))
    return {group: sorted(own, key=lambda each: (each.value is None, -each.share)) for group, own in found.items()}


def _heaps(values: list[np.ndarray]) -> set[float]:
    """The commonest value of each group, where a number otherwise takes many."""
    tallies = [np.unique(own[~np.isnan(own)], return_counts=True) for own in values]
    if max(len(distinct) for distinct, _ in tallies) <= FEW_VALUES:
        return set()
    return {
        float(distinct[counts.argmax()])
        for own, (distinct, counts) in zip(values, tallies, strict=True)
        if counts.max(initial=0) >= LEAST_EXCESS * len(own)
    }
