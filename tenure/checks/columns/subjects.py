"""Rows of one subject are alike, so they are less evidence than as many strangers."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from tenure.checks.base import Reference, Window
from tenure.checks.columns.references import Share, sampled_rows
from tenure.stats.p_values import mean_change_p, mix_change_p, share_change_p
from tenure.tables import Table


def _subjects(table: Table) -> np.ndarray | None:
    """Each row's subject, or -1. A row without one is a subject of its own."""
    name = table.schema.named("subject")
    return table.levels(name).codes if name and table.has(name) and table.rows else None


def independent_sample(table: Table, most: int, seed: int) -> np.ndarray:
    """Rows in a seeded random order, no two of one subject."""
    if (subjects := _subjects(table)) is None:
        return sampled_rows(table.rows, most, seed)
    shuffled = np.random.default_rng([seed, table.rows]).permutation(np.flatnonzero(subjects >= 0))
    kept = subjects < 0
    kept[shuffled[np.unique(subjects[shuffled], return_index=True)[1]]] = True
    rows = np.flatnonzero(kept)
    return rows[sampled_rows(len(rows), most, seed)]


def _design_effect(table: Table) -> float:
    """Kish's, at its worst: as if a subject's rows were copies. It is the size of the average row's subject."""
    if (subjects := _subjects(table)) is None:
        return 1.0
    sizes = np.bincount(subjects + 1).astype(float)
    return float((sizes[1:] @ sizes[1:] + sizes[0]) / table.rows)


@dataclass(frozen=True)
class Sampling:
    """P-values for a window against the reference, in which so many rows of each count as one."""

    before: float
    now: float

    @classmethod
    def of(cls, reference: Reference, window: Window) -> Self:
        return cls(
            reference.learn("design effect", lambda: _design_effect(reference.table)),
            window.learn("design effect", lambda: _design_effect(window.table)),
        )

    def over(self, periods: int) -> Self:
        """For so many periods like this one. Subjects may come back in each, as often as they did in the reference."""
        return replace(self, now=max(self.now, min(self.now * periods, self.before)))

    def variance(self, before: int, now: int) -> float:
        """Of the difference between the means of so many rows, whose own variance is 1."""
        return self.before / before + self.now / now

    @property
    def notes(self) -> list[str]:
        if max(self.before, self.now) == 1:
            return []
        return ["A subject's rows are alike, so in tests of chance they count as one."]

    def of_mean(self, scores: np.ndarray, before: np.ndarray, now: np.ndarray) -> float:
        return mean_change_p(scores, before / self.before, now / self.now)

    def of_mix(self, before: np.ndarray, now: np.ndarray) -> float:
        return mix_change_p(before / self.before, now / self.now)

    def of_share(self, before: Share, now: Share) -> float:
        sizes = (now.count / self.now, now.rows / self.now, before.count / self.before, before.rows / self.before)
        return share_change_p(*map(round, sizes))
