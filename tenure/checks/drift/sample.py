"""A seeded sample of the reference's inputs, and what is learned from them taken together."""

from collections.abc import Sequence
from functools import cached_property, partial

import numpy as np

from tenure.checks.base import Reference
from tenure.checks.columns.ordinary import Split
from tenure.checks.columns.references import REFERENCE_SAMPLE, known_levels, known_numbers, sampled_rows
from tenure.checks.columns.subjects import independent_sample
from tenure.schema import Column
from tenure.stats.joint import Discriminant, Envelope, correlations, fisher_z

_LEVELS_USED = 3


class Sample:
    """Rows of the reference as features: a number's normal score and its size, and a category's commonest levels."""

    def __init__(self, reference: Reference, columns: Sequence[Column]) -> None:
        self.reference = reference
        self.columns = columns
        self.numeric = [column for column in columns if column.kind == "number"]
        self.rows = independent_sample(reference.table, REFERENCE_SAMPLE, reference.seed)
        self.owners = np.repeat(np.arange(len(columns)), [2 if c.kind == "number" else _LEVELS_USED for c in columns])

    def encoded(self, column: Column, rows: np.ndarray | slice) -> np.ndarray:
        """Scores for a number, and bins for a category."""
        table = self.reference.table
        if column.kind == "number":
            scale = known_numbers(self.reference, column.name).scale
            return scale.score(table.numbers(column.name)[rows]).astype(np.float32)
        levels = table.levels(column.name)
        return known_levels(self.reference, column.name).bins(np.arange(levels.distinct), levels.codes[rows])

    def features(self, encoded: Sequence[np.ndarray]) -> np.ndarray:
        parts = []
        for column, values in zip(self.columns, encoded, strict=True):
            if column.kind == "number":
                parts += [values, np.abs(values)]
            else:
                parts += [np.where(values < 0, np.nan, values == level) for level in range(_LEVELS_USED)]
        return np.array(parts, np.float32).T

    def scores(self, features: np.ndarray) -> np.ndarray:
        firsts = np.searchsorted(self.owners, np.arange(len(self.columns)))
        return features[:, firsts[[column.kind == "number" for column in self.columns]]]

    def features_of(self, rows: np.ndarray) -> np.ndarray:
        return self.features([self.encoded(column, rows) for column in self.columns])

    @cached_property
    def known(self) -> np.ndarray:
        return self.features_of(self.rows)

    @cached_property
    def correlations(self) -> tuple[np.ndarray, np.ndarray]:
        return correlations(self.scores(self.known))

    @cached_property
    def discriminant(self) -> Discriminant:
        return Discriminant.of(self.known)

    @cached_property
    def envelope(self) -> Envelope:
        return Envelope.of(self.scores(self.known))

    def set_by_period(self, split: Split | None, least: float) -> np.ndarray:
        """Which columns have more than this share of their variance among periods, beyond what chance puts there."""
        if split is None:
            return np.zeros(len(self.columns), bool)

        def learn() -> np.ndarray:
            periods = split.index[self.rows] + 1
            sizes, shares = np.bincount(periods), np.zeros(len(self.columns))
            for owner, values in zip(self.owners, self.known.T, strict=True):
                is_known = ~np.isnan(values)
                mean = values.sum(where=is_known, dtype=float) / max(np.count_nonzero(is_known), 1)
                values = np.where(is_known, values - mean, 0)
                among = (np.bincount(periods, values) ** 2 / np.maximum(sizes, 1)).sum()
                shares[owner] = max(shares[owner], among / max(values @ values, 1e-9))
            by_chance = np.count_nonzero(sizes) / len(periods)
            return shares - by_chance > least * (1 - by_chance) + 1e-6

        return self.reference.learn(("set by period", split.unit, least, self.columns), learn)

    def correlation_by_period(self, first: Column, second: Column, split: Split) -> tuple[np.ndarray, np.ndarray]:
        x, y = (self.encoded(column, slice(None)).astype(float) for column in (first, second))
        usable = (split.index >= 0) & ~np.isnan(x + y)
        x, y, periods = x[usable], y[usable], split.index[usable]
        total = partial(np.bincount, periods, minlength=len(split.sizes))
        rows = np.where(total() > 4, total(), np.nan)
        xy, xx, yy = (
            total(weights=a * b) - total(weights=a) * total(weights=b) / rows for a, b in ((x, y), (x, x), (y, y))
        )
        return fisher_z(xy / np.sqrt(np.where(np.minimum(xx, yy) > 1e-6, xx * yy, np.nan))), 1 / (rows - 3)

    def outliers_by_period(self, split: Split) -> np.ndarray:
        rows = sampled_rows(len(split.index), 10 * REFERENCE_SAMPLE, self.reference.seed)
        scores = np.array([self.encoded(column, rows) for column in self.numeric]).T
        marks = np.full(len(split.index), -1)
        marks[rows] = self.envelope.outside(scores)
        return split.tally(marks, 2)
