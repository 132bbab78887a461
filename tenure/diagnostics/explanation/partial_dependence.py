"""Partial dependence (Friedman 2001): the mean prediction when one input is set to the same value for every case."""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from tenure.diagnostics.exhibits import interval_series
from tenure.diagnostics.robustness.inputs import Amount, Choice, predict_each, replaced
from tenure.diagnostics.robustness.trial import Trial
from tenure.evaluation.study import model_of
from tenure.formats import format_cell, format_number, format_share
from tenure.results import QUOTABLE_ROWS, Chart
from tenure.stats import influence

if TYPE_CHECKING:
    import pandas as pd

POINTS = 10
MOST_CLASSES = 4
# A turn in a curve counts if it is this share of the curve's range.
TURN = 0.15
# The share of cases moving against the mean beyond which the mean misleads.
DISSENT = 0.25


@dataclass(frozen=True, eq=False)
class PartialDependence:
    trial: Trial
    name: str
    grid: np.ndarray
    is_ordered: bool
    # By grid point, case and class. Other models count as having one class.
    curves: np.ndarray

    @classmethod
    def of(cls, trial: Trial, rows: "pd.DataFrame", name: str, profile: Amount | Choice) -> "PartialDependence | None":
        if isinstance(profile, Amount):
            # The ends stay clear of the extremes, which belong to single cases.
            tail = min(max(0.05, QUOTABLE_ROWS / len(profile.values)), 0.5)
            places = np.linspace(tail, 1 - tail, POINTS)
            grid = np.unique(profile.rounded(np.quantile(profile.values, places, method="nearest")))
        else:
            grid = np.sort(profile.quotable[:POINTS])
        if len(grid) < 2:
            return None
        frames = [replaced(rows, {name: np.full(len(rows), value, grid.dtype)}) for value in grid]
        curves = np.array(predict_each(model_of(trial.study), frames)).reshape(len(grid), len(rows), -1)
        return cls(trial, name, grid, grid.dtype.kind == "f", curves)

    @cached_property
    def means(self) -> np.ndarray:
        return np.average(self.curves, axis=1, weights=self.trial.weights)

    @cached_property
    def _classes(self) -> np.ndarray:
        """Those that it moves most."""
        return np.argsort(-np.ptp(self.means, axis=0), kind="stable")[:MOST_CLASSES]

    @property
    def curve(self) -> np.ndarray:
        return self.means[:, self._classes[0]]

    @cached_property
    def legs(self) -> list[int]:
        """1 for each rise and −1 for each fall, from left to right."""
        legs: list[int] = []
        least, low, high = TURN * np.ptp(self.curve), self.curve[0], self.curve[0]
        for value in self.curve:
            low, high = min(low, value), max(high, value)
            way = 1 if value - low > least else -1 if high - value > least else 0
            if way:
                legs += [way] * (legs[-1:] != [way])
                low = high = value
        return legs

    @cached_property
    def dissent(self) -> float:
        """The share of cases whose own curve falls where the mean goes from its lowest to its highest."""
        own = self.curves[:, :, self._classes[0]]
        against = own[self.curve.argmax()] - own[self.curve.argmin()] < -TURN * np.ptp(self.curve)
        return float(np.average(against, weights=self.trial.weights))

    @property
    def doubts(self) -> list[str]:
        doubts = ["its curve is jagged"] if self.is_ordered and len(self.legs) > 3 else []
        return doubts + [f"{format_share(self.dissent)} of cases move the other way"] * (self.dissent > DISSENT)

    def told(self) -> str:
        classes = self.trial.cases.classes
        subject = f"the probability of {classes[self._classes[0]]}" if classes else "the prediction"
        if not self.legs:
            return f"{subject} does not change"
        values = [format_number(float(value)) for value in self.curve]
        points = [f"{value} at {format_cell(point)}" for value, point in zip(values, self.grid.tolist(), strict=True)]
        if self.is_ordered and len(self.legs) == 1:
            return f"{subject} {'rises' if self.legs[0] > 0 else 'falls'} from {points[0]} to {points[-1]}"
        extremes = f"lowest, {points[self.curve.argmin()]}; highest, {points[self.curve.argmax()]}"
        if not self.is_ordered:
            return f"{subject} differs by level: {extremes}"
        ways = ", then ".join("rises" if way > 0 else "falls" for way in self.legs)
        return f"{subject} {ways if len(self.legs) <= 3 else 'zigzags'}: {extremes}"

    def chart(self) -> Chart:
        series, classes = [], self.trial.cases.classes
        x: Any = self.grid.tolist()
        for index in self._classes:
            points = [self.trial.estimate(influence.mean_score(at[:, index], self.trial.weights)) for at in self.curves]
            name = classes[index] if classes else "Mean prediction"
            series.append(interval_series(name, x, points, "line" if self.is_ordered else "points"))
        return Chart(
            key=f"effect:{self.name}",
            title=f"Effect of {self.name}",
            x_label=self.name,
            y_label="Mean probability" if classes else "Mean prediction",
            x_kind="number" if self.is_ordered else "category",
            series=series,
        )
