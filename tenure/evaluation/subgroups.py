"""Splits cases by the levels of a column."""

from dataclasses import dataclass

import numpy as np

from tenure.formats import counted
from tenure.results import QUOTABLE_ROWS, Unchecked
from tenure.schema import SUBGROUP_ROLES
from tenure.tables import Table

MOST_GROUPS_LISTED = 40


@dataclass(frozen=True)
class Group:
    column: str
    # None for the rows that have no value.
    label: str | None

    def __str__(self) -> str:
        return f"{self.column} is {'missing' if self.label is None else f'“{self.label}”'}"


def groups_of(table: Table, rows: np.ndarray, column: str) -> dict[Group, np.ndarray]:
    """Each group's places among these rows, largest first."""
    if not table.has(column):
        return {}
    levels = table.levels(column)
    codes = levels.codes[rows] + 1
    counts = np.bincount(codes)
    # Small whole numbers sort by radix, which is several times as fast.
    places = np.split(
        np.argsort(codes.astype(np.min_scalar_type(len(counts))), kind="stable").astype(np.int32),
        np.cumsum(counts)[:-1],
    )
    labels = [None, *levels.labels]
    return {Group(column, labels[i]): places[i] for i in np.argsort(-counts, kind="stable") if counts[i]}


def unscored_groups(table: Table, rows: np.ndarray, needed: str) -> list[Unchecked]:
    """The levels that are mostly left out of these rows, though the table as a whole is not."""
    found = []
    for name in (column.name for column in table.schema.having(*SUBGROUP_ROLES)):
        if table.has(name) and table.rows > len(rows) > table.rows / 2:
            codes = table.levels(name).codes + 1
            sizes = np.bincount(codes)
            scored = np.bincount(codes[rows], minlength=len(sizes))
            if count := len(np.flatnonzero((sizes >= QUOTABLE_ROWS) & (2 * scored < sizes))):
                reason = f"In {counted(count, 'level')} of {name}, most rows lack {needed}, and were not judged."
                found.append(Unchecked(key="unscored_subgroups", columns=[name], reason=reason))
    return found
