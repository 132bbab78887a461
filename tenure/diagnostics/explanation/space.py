"""Real cases as points, so that a changed case can be measured against them. A level is its rank by frequency."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from tenure.diagnostics.robustness.inputs import Amount, Choice, profiles_of, rows_at, scorable, some_of
from tenure.errors import Refused
from tenure.evaluation.study import Study, model_of

if TYPE_CHECKING:
    import pandas as pd

Bounds = tuple[float | None, float | None]
MOST_CASES = 2_000
MOST_LEVELS = 30
GRID_POINTS = 12


class Space:
    def __init__(self, study: Study) -> None:
        self.model, self.classes = model_of(study), study.schema.classes
        positions = some_of(study.table.rows, MOST_CASES, study.seed)
        rows = rows_at(study, positions)
        kept, self.outputs, self.notes = scorable(self.model, rows)
        self.rows, self.positions = rows[kept].reset_index(drop=True), positions[kept]
        self.profiles = profiles_of(study, self.rows)
        if not self.profiles:
            raise Refused("The model has no number or category that varies, and Tenure does not change text or times.")
        self.names = list(self.profiles)
        self.is_amount = np.array([isinstance(each, Amount) for each in self.profiles.values()])
        self.spreads = np.array([each.spread if isinstance(each, Amount) else 1 for each in self.profiles.values()])
        self.points = self.points_of(self.rows)
        self.grids = np.nanquantile(self.points, np.linspace(0, 1, GRID_POINTS), axis=0).T
        self._centre = np.nanmedian(self.points, axis=0)
        self._deviations = np.nanstd(self.points, axis=0)
        self._real = self._placed(self.points)

    @classmethod
    def of(cls, study: Study) -> "Space":
        return study.learn(("space", study.model, study.table), lambda: cls(study))

    def points_of(self, rows: "pd.DataFrame") -> np.ndarray:
        """NaN is missing, and −1 a level that the sample lacks."""
        import pandas as pd

        columns = []
        for name, profile in self.profiles.items():
            values = rows[name].to_numpy()
            if isinstance(profile, Choice):
                values = np.where(pd.isna(values), np.nan, pd.Index(profile.levels).get_indexer(values))
            columns.append(values)
        return np.column_stack(columns)

    def ranges(self, bounds: Mapping[str, Bounds]) -> tuple[np.ndarray, np.ndarray]:
        """What each input may be changed to: a common level, or a number clear of the extremes and within bounds."""
        ends = []
        for name, profile in self.profiles.items():
            least, most = bounds.get(name, (None, None))
            least, most = -np.inf if least is None else least, np.inf if most is None else most
            if isinstance(profile, Amount):
                low, high = profile.rounded(np.quantile(profile.values, [0.005, 0.995], method="nearest"))
                least, most = (np.ceil(least), np.floor(most)) if profile.whole else (least, most)
                ends.append((max(low, least), min(high, most)))
            else:
                levels = profile.quotable[:MOST_LEVELS]
                # Only a number with two values can be a choice and have bounds, so those within them are adjacent.
                within = [rank for rank, level in enumerate(levels) if name not in bounds or least <= level <= most]
                ends.append((within[0], within[-1]) if within else (1, 0))
        return np.array(ends, float).T[0], np.array(ends, float).T[1]

    def rounded(self, points: np.ndarray) -> np.ndarray:
        return np.round(points / self._steps) * self._steps

    def gaps(self, points: np.ndarray, skip_own: bool = False) -> np.ndarray:
        """The distance from each point to the nearest real case, or with `skip_own` to the nearest that differs."""
        placed = self._placed(points)
        squares = np.square(placed).sum(axis=1)[:, None] + self._lengths - 2 * placed @ self._real.T
        return np.sqrt(np.maximum(np.where(skip_own & (squares < 1e-9), np.inf, squares).min(axis=1), 0))

    @cached_property
    def usual_gap(self) -> float:
        """99% of real cases have a neighbour this near."""
        return float(np.quantile(self.gaps(self.points[:: max(1, len(self.points) // 500)], skip_own=True), 0.99))

    def rows_for(self, case: "pd.DataFrame", start: np.ndarray, points: np.ndarray) -> "pd.DataFrame":
        """The case once for each point, with whatever that point changes."""
        import pandas as pd

        columns = {name: np.repeat(case[name].to_numpy(), len(points)) for name in case.columns}
        for column, name in enumerate(self.names):
            changed = np.abs(points[:, column] - start[column]) > 0
            columns[name][changed] = self._values(name, points[changed, column])
        return pd.DataFrame({name: pd.Series(values, dtype=values.dtype) for name, values in columns.items()})

    def changes(self, case: "pd.DataFrame", start: np.ndarray, point: np.ndarray) -> dict[str, tuple[Any, Any]]:
        changed = [(self.names[column], point[[column]]) for column in np.flatnonzero(np.abs(point - start) > 0)]
        return {name: (case[name].tolist()[0], self._values(name, new).tolist()[0]) for name, new in changed}

    @cached_property
    def _steps(self) -> np.ndarray:
        return np.array([each.step if isinstance(each, Amount) else 1 for each in self.profiles.values()])

    @cached_property
    def _lengths(self) -> np.ndarray:
        return np.square(self._real).sum(axis=1)

    def _values(self, name: str, places: np.ndarray) -> np.ndarray:
        profile = self.profiles[name]
        if isinstance(profile, Choice):
            return profile.levels[places.astype(int)]
        # A multiple of 0.1 is not quite what a person would type. A bound may lie between steps, and stays as it is.
        tidy = profile.rounded(places)
        return np.where(np.abs(tidy - places) < 1e-6 * profile.step, tidy, places)

    def _placed(self, points: np.ndarray) -> np.ndarray:
        """Numbers in standard deviations, and levels a distance of one from each other."""
        parts = [np.nan_to_num((points - self._centre) / self._deviations)[:, self.is_amount]]
        for column, profile in enumerate(self.profiles.values()):
            if isinstance(profile, Choice):
                parts.append((points[:, [column]] == np.arange(min(len(profile.levels), MOST_LEVELS))) / np.sqrt(2))
        return np.hstack(parts)


def plain_prediction(output: np.ndarray, classes: Sequence[str]) -> float | dict[str, float]:
    """One case's output, as a person is given it."""
    return dict(zip(classes, output.tolist(), strict=True)) if output.ndim else float(output)
