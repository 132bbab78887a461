"""What is learned about each column of the reference."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from tenure.checks.base import Reference
from tenure.schema import SUBGROUP_ROLES, Column, Schema
from tenure.stats.scale import Scale, score_moments
from tenure.stats.validity import Tail, magnitudes, tails, without_strays
from tenure.tables import Levels, Table

MOST_LEVELS = 250
REFERENCE_SAMPLE = 8_000
WINDOW_SAMPLE = 4_000
# Up to this share of the cells can be odd, and a column is still what the others make it.
ODD_CELLS = 0.01


def watched(schema: Schema) -> list[Column]:
    """The numbers and categories that the model takes or gives, and its subgroups."""
    columns = schema.having("input", *SUBGROUP_ROLES, "prediction", "class_probability")
    return [column for column in columns if column.kind in ("number", "category")]


def free_text(schema: Schema) -> list[Column]:
    return [column for column in schema.having("input") if column.kind == "text"]


def sampled_rows(rows: int, most: int, seed: int) -> np.ndarray:
    """Rows in a seeded random order, for the checks that take all columns together."""
    return np.random.default_rng([seed, rows]).choice(rows, min(rows, most), replace=False)


def absent(table: Table, column: Column) -> np.ndarray:
    if column.kind == "number":
        return np.isnan(table.numbers(column.name))
    return np.isnat(table.times(column.name)) if column.kind == "time" else table.levels(column.name).codes < 0


def finite_part(ordered: np.ndarray) -> tuple[np.ndarray, int]:
    """The finite values of a sorted column, and the number that are missing."""
    first, after, present = np.searchsorted(ordered, [-np.finfo(float).max, np.inf, np.nan])
    return ordered[first:after], int(len(ordered) - present)


def fractions_in(values: np.ndarray) -> int:
    return int(np.count_nonzero(values != np.floor(values)))


class KnownNumbers:
    def __init__(self, values: np.ndarray) -> None:
        self.ordered, self.missing = finite_part(np.sort(values))
        self.valid = len(self.ordered)
        self.invalid = len(values) - self.valid - self.missing

    @property
    def sound(self) -> np.ndarray:
        """A stray value or two, such as 9999, would stretch the range until nothing lay outside it.

        It is a view, which would be kept as a copy if it were cached.
        """
        return without_strays(self.ordered)

    @cached_property
    def scale(self) -> Scale:
        scale = Scale.of(self.sound)
        return replace(scale, counts=scale.count(self.ordered))

    @property
    def bounds(self) -> tuple[float, float]:
        """A value is in range if it is above the first, and up to the second."""
        return float(self.scale.cuts[0]), float(self.scale.cuts[-1])

    @cached_property
    def mix(self) -> np.ndarray:
        return self.scale.by_tenth(self.scale.counts)

    @cached_property
    def spread(self) -> float:
        return float(score_moments(self.scale.scores, self.scale.counts)[1])

    @property
    def noise(self) -> float:
        """The variance of one row's score. The floor allows for a column that is nearly always one value."""
        return max(self.spread, 0.3) ** 2

    @cached_property
    def bulk(self) -> float:
        """The width of the middle 90%."""
        return float(np.ptp(self.ordered[np.array([1, 19]) * (self.valid - 1) // 20]))

    @cached_property
    def mean(self) -> float:
        return float((self.sound / len(self.sound)).sum())

    @cached_property
    def distinct(self) -> int:
        return int(np.count_nonzero(self.ordered[1:] != self.ordered[:-1])) + 1

    @cached_property
    def fractions(self) -> int:
        return fractions_in(self.ordered)

    @property
    def whole(self) -> bool:
        return self.fractions <= ODD_CELLS * self.valid

    @cached_property
    def tails(self) -> tuple[Tail, Tail] | None:
        return tails(self.sound, self.whole)

    @cached_property
    def magnitudes(self) -> np.ndarray:
        return magnitudes(self.ordered)[0]

    def count(self, value: float) -> int:
        return int(np.searchsorted(self.ordered, value, "right") - np.searchsorted(self.ordered, value, "left"))


class KnownLevels:
    """The bins are the commonest levels in order, then one for any others and one for new levels."""

    def __init__(self, levels: Levels) -> None:
        self.counts = levels.counts()
        self.valid = int(self.counts.sum())
        self.missing = len(levels.codes) - self.valid
        self.vocabulary = Levels(np.empty(0, np.int32), levels.dictionary)
        common = np.argsort(-self.counts, kind="stable")[:MOST_LEVELS]
        self.names: list[str] = levels.dictionary.take(common).to_pylist()
        # The spare last place answers for a level that the reference never had.
        self._bins = np.append(np.full(levels.distinct, len(common)), len(common) + 1)
        self._bins[common] = np.arange(len(common))
        self.mix = self.mix_of(np.arange(levels.distinct), self.counts)
        # Sound data brings new levels at the rate of those seen once (Good and Turing). Those seen twice add a margin.
        self.likely_new = int(self.counts[self.counts <= 2].sum())

    def places(self, levels: Levels) -> np.ndarray:
        """For each of these labels, its code in the reference, or -1."""
        return Levels(np.arange(levels.distinct, dtype=np.int32), levels.dictionary).positions_in(self.vocabulary)

    def mix_of(self, places: np.ndarray, counts: np.ndarray) -> np.ndarray:
        return np.bincount(self._bins[places], counts, len(self.names) + 2).astype(np.int64)

    def bins(self, places: np.ndarray, codes: np.ndarray) -> np.ndarray:
        """Each row's bin, or -1 where it is missing."""
        return np.append(self._bins[places], -1)[codes]


def known_numbers(reference: Reference, name: str) -> KnownNumbers:
    def learn() -> KnownNumbers:
        table = reference.table
        return KnownNumbers(table.numbers(name) if table.has(name) else np.full(table.rows, np.nan))

    return reference.learn(("numbers", name), learn)


def known_levels(reference: Reference, name: str) -> KnownLevels:
    def learn() -> KnownLevels:
        table = reference.table
        return KnownLevels(table.levels(name) if table.has(name) else Levels(np.full(table.rows, -1, np.int32), []))

    return reference.learn(("levels", name), learn)


def known_column(reference: Reference, column: Column) -> KnownNumbers | KnownLevels:
    return (known_numbers if column.kind == "number" else known_levels)(reference, column.name)


def reference_bounds(reference: Reference) -> dict[str, tuple[float, float]]:
    """For an engine that counts the numbers beyond them."""
    numbers = (column.name for column in watched(reference.schema) if column.kind == "number")
    return {name: known.bounds for name in numbers if (known := known_numbers(reference, name)).valid}


def reference_bins(reference: Reference, column: Column) -> tuple[np.ndarray, int]:
    """Each reference row's bin, with -1 for none, and the number of bins."""
    if column.kind == "number":
        scale = known_numbers(reference, column.name).scale
        return scale.bins(reference.table.numbers(column.name)), len(scale.counts)
    known, levels = known_levels(reference, column.name), reference.table.levels(column.name)
    return known.bins(np.arange(levels.distinct), levels.codes), len(known.mix)


@dataclass(frozen=True)
class Share:
    """So many rows out of so many."""

    count: int
    rows: int

    @property
    def value(self) -> float:
        return self.count / self.rows if self.rows else 0.0
