"""Regions of the input space as a few readable rules, found by a shallow regression tree (Breiman et al. 1984).

A column is an array of numbers with NaN for missing, or of level codes with −1 for missing.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from tenure.stats.mappings import even_cuts

Columns = Mapping[str, np.ndarray]
CUTS_A_COLUMN = 20
# A split must separate its sides by this many standard errors. Confirmation on other cases does the real testing.
LEAST_SEPARATION = 3.0


@dataclass(frozen=True)
class Rule:
    column: str
    test: Literal["above", "level", "missing"]
    # The cut, or the level's code.
    value: float = 0
    met: bool = True

    def holds(self, columns: Columns) -> np.ndarray:
        """A missing number is never above a cut."""
        values = columns[self.column]
        if self.test == "missing":
            return (np.isnan(values) if values.dtype.kind == "f" else values < 0) == self.met
        return (values > self.value if self.test == "above" else values == self.value) == self.met


@dataclass(frozen=True)
class Partition:
    """Regions that together hold every case once."""

    regions: tuple[tuple[Rule, ...], ...]

    def apply(self, columns: Columns, rows: int) -> np.ndarray:
        """Each row's region."""
        places = np.zeros(rows, int)
        for place, rules in enumerate(self.regions[1:], 1):
            places[np.all([rule.holds(columns) for rule in rules], axis=0)] = place
        return places


def fit_partition(columns: Columns, losses: np.ndarray, depth: int, least_rows: int) -> Partition:
    """Split, up to `depth` times over, wherever the mean loss differs most between the two sides."""
    choices = [_Choices.of(name, values) for name, values in columns.items()]

    def grow(inside: np.ndarray, rules: tuple[Rule, ...]) -> list[tuple[Rule, ...]]:
        if len(rules) < depth and choices and len(inside) >= 2 * least_rows:
            centred = losses[inside] - losses[inside].mean()
            gain, rule = max((each.best(inside, centred, least_rows) for each in choices), key=lambda best: best[0])
            if gain > LEAST_SEPARATION**2 * float(centred.var()) + 1e-20 * float(np.square(losses[inside]).sum()):
                met = rule.holds({rule.column: columns[rule.column][inside]})
                return grow(inside[~met], (*rules, replace(rule, met=False))) + grow(inside[met], (*rules, rule))
        return [rules]

    return Partition(tuple(grow(np.arange(len(losses)), ())))


@dataclass(frozen=True)
class _Choices:
    """A column in bins, with bin 0 for missing."""

    name: str
    bins: np.ndarray
    # None for levels.
    cuts: np.ndarray | None

    @classmethod
    def of(cls, name: str, values: np.ndarray) -> "_Choices":
        if values.dtype.kind != "f":
            return cls(name, values + 1, None)
        missing = np.isnan(values)
        cuts = even_cuts(values[~missing], CUTS_A_COLUMN)
        return cls(name, np.where(missing, 0, np.searchsorted(cuts, values) + 1).astype(np.uint8), cuts)

    def best(self, inside: np.ndarray, centred: np.ndarray, least_rows: int) -> tuple[float, Rule]:
        """The largest fall in the sum of squares, and its rule."""
        size = 1 if self.cuts is None else len(self.cuts) + 2
        rows, sums = (np.bincount(self.bins[inside], weights, size) for weights in (None, centred))
        if self.cuts is not None:
            rows, sums = (np.append(part[0], np.cumsum(part[::-1])[::-1][2:]) for part in (rows, sums))
        others = len(inside) - rows
        gains = np.where(
            np.minimum(rows, others) >= least_rows, sums**2 * len(inside) / np.maximum(rows * others, 1), 0
        )
        place = int(gains.argmax())
        if not place:
            return float(gains[0]), Rule(self.name, "missing")
        if self.cuts is None:
            return float(gains[place]), Rule(self.name, "level", place - 1)
        return float(gains[place]), Rule(self.name, "above", float(self.cuts[place - 1]))
