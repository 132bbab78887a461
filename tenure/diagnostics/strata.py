"""A column cut into a few bins, in the same way for one sample of rows or several."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from tenure.results import QUOTABLE_ROWS
from tenure.schema import Column
from tenure.stats.calibration import bin_of
from tenure.tables import Levels, Table

MOST_LEVELS = 20
MISSING = 0


@dataclass(frozen=True)
class Strata:
    # Each sample's bins. Bin 0 holds what is missing or invalid.
    bins: list[np.ndarray]
    count: int
    # Of a category: each bin's name. Levels that too few rows share are pooled.
    names: Sequence[str] = ()

    def shares(self, weights: Sequence[np.ndarray]) -> list[np.ndarray]:
        return [np.bincount(bins, mass, self.count) / mass.sum() for bins, mass in zip(self.bins, weights, strict=True)]


def number_strata(samples: Sequence[np.ndarray], count: int = 10) -> Strata:
    """Cut at the quantiles of every sample, so that each is finely divided where it lies."""
    known = [values[np.isfinite(values)] for values in samples]
    ranks = np.arange(1, count) / count
    if len(samples) > 1:
        # Otherwise the top of one sample and the foot of another would share a bin, however far apart.
        ranks = np.append(ranks, [0, 0.01, 0.99, 1])
    cuts = np.unique(np.concatenate([[], *(np.quantile(part, ranks) for part in known if len(part))]))
    edges = np.concatenate([[-np.inf], cuts, [np.inf]])
    return Strata([np.where(np.isfinite(values), bin_of(values, edges) + 1, MISSING) for values in samples], len(edges))


def column_strata(column: Column, tables: Sequence[Table], count: int = 10) -> Strata:
    if column.kind == "number":
        return number_strata([table.numbers(column.name) for table in tables], count)
    if column.kind == "time":
        seconds = [(table.times(column.name) - np.datetime64(0, "s")) / np.timedelta64(1, "s") for table in tables]
        return number_strata(seconds, count)
    levels = Levels.stacked([table.levels(column.name) for table in tables])
    counts = levels.counts()
    commonest = np.argsort(-counts, kind="stable")[:MOST_LEVELS]
    named = commonest[counts[commonest] >= QUOTABLE_ROWS]
    places = np.ones(levels.distinct, int)
    places[named] = np.arange(len(named)) + 2
    names = ["missing", "rarer levels", *(f"“{label}”" for label in levels.dictionary.take(named).to_pylist())]
    ends = np.cumsum([table.rows for table in tables])[:-1]
    return Strata(np.split(levels.spread(places, MISSING), ends), len(names), names)
