"""What is wrong with a case's inputs, whatever any model predicts for it."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from tenure.guard.choices import Limits
from tenure.guard.spec import LevelInput, NumberInput, Relations
from tenure.results import QUOTABLE_ROWS
from tenure.stats.bounds import LARGEST
from tenure.stats.outlier_bounds import DEVIATIONS

# A model counts as validated without an input if this many validation cases lacked it.
VALIDATED_WITHOUT = QUOTABLE_ROWS


def is_needed(column: NumberInput | LevelInput, limits: Limits) -> bool:
    """Whether a case that lacks it is withheld."""
    return column.missing < VALIDATED_WITHOUT or column.name in limits.required


class Screened(NamedTuple):
    """Each has a row for each case and a column for each input. Distances are in standard deviations."""

    invalid: np.ndarray
    lacking: np.ndarray
    distance: np.ndarray
    # From what the other inputs lead one to expect.
    surprise: np.ndarray

    def worst(self) -> np.ndarray:
        """The lowest limit on outliers at which each case would pass."""
        distances = np.where(self.invalid | self.lacking, np.inf, np.fmax(self.distance, self.surprise))
        return np.fmax.reduce(distances, axis=1, initial=0)


def _floats(values: Iterable[float | None], otherwise: float) -> np.ndarray:
    return np.array([otherwise if value is None else value for value in values], float)


class Screen:
    def __init__(
        self, inputs: Sequence[NumberInput | LevelInput], most_missing: int, relations: Relations | None, limits: Limits
    ) -> None:
        numbers = [each if isinstance(each, NumberInput) else NumberInput(name="", missing=0) for each in inputs]
        ranges = [limits.ranges.get(each.name, (None, None)) for each in inputs]
        self.lowest, self.highest = _floats((r[0] for r in ranges), -LARGEST), _floats((r[1] for r in ranges), LARGEST)
        learned_low, learned_high = (np.array([ends[side] is None for ends in ranges], bool) for side in (0, 1))
        self.centre = _floats((each.centre for each in numbers), 0)
        self.below = learned_low * DEVIATIONS / _floats((each.below for each in numbers), np.inf)
        self.above = learned_high * DEVIATIONS / _floats((each.above for each in numbers), np.inf)
        self.least = np.where(learned_low, _floats((each.least for each in numbers), -np.inf), -np.inf)
        self.most = np.where(learned_high, _floats((each.most for each in numbers), np.inf), np.inf)
        self.whole = np.array([each.whole for each in numbers], bool)
        self.needed = np.array([is_needed(each, limits) for each in inputs], bool)
        self.most_missing = most_missing
        self.related = relations and _Related(relations)

    def apply(self, values: np.ndarray) -> Screened:
        missing = np.isnan(values)
        invalid = (values < self.lowest) | (values > self.highest) | (self.whole & (values > np.floor(values)))
        lacking = missing & self.needed
        # Each may be spared, but not all at once. If one cannot be spared at all, only that one is named.
        too_many = (missing.sum(axis=1) > self.most_missing) & ~lacking.any(axis=1)
        lacking |= missing & too_many[:, None]
        values = np.where(invalid, np.nan, values)
        away = values - self.centre
        distance = np.maximum(away * self.above, -away * self.below)
        distance[(values < self.least) | (values > self.most)] = np.inf
        surprise = np.zeros(values.shape)
        if self.related:
            surprise[:, self.related.judged] = self.related.surprises(values)
        return Screened(invalid, lacking, distance, surprise)


class Terms:
    """Inputs as the terms of a regression. A case that lacks one of the numbers has NaN among them."""

    def __init__(
        self, numbers: Sequence[tuple[int, np.ndarray, np.ndarray]], levels: Sequence[tuple[int, int]]
    ) -> None:
        self.numbers = numbers
        self.places, self.codes = np.array(levels, int).reshape(-1, 2).T

    def of(self, values: np.ndarray) -> np.ndarray:
        terms = np.empty((len(values), len(self.numbers) + len(self.codes)))
        for at, (place, x, y) in enumerate(self.numbers):
            terms[:, at] = np.interp(values[:, place], x, y)
        terms[:, len(self.numbers) :] = values[:, self.places] == self.codes
        return terms


class _Related:
    def __init__(self, relations: Relations) -> None:
        curves = [(place, np.array(curve.x), np.array(curve.y)) for place, curve in relations.numbers]
        self.terms, residuals = Terms(curves, relations.levels), relations.residuals
        self.judged = np.array([each.input for each in residuals])
        self.weights = np.array([each.weights for each in residuals]).T
        self.offsets = np.array([each.offset for each in residuals])
        self.below = DEVIATIONS / np.array([each.below for each in residuals])
        self.above = DEVIATIONS / np.array([each.above for each in residuals])

    def surprises(self, values: np.ndarray) -> np.ndarray:
        away = self.terms.of(values) @ self.weights - self.offsets
        return np.maximum(away * self.above, -away * self.below)
