"""The search for small, plausible and different changes that take a case to the other side of a decision.

It tries each input alone, the most promising together, and the values of the nearest real cases that are already on
the other side. It then undoes whatever can be spared. It needs no gradient, and does not promise the very smallest.
"""

from collections.abc import Callable, Collection, Generator, Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import TYPE_CHECKING, Any

import numpy as np

from tenure.diagnostics.explanation.space import Bounds, Space, plain_prediction
from tenure.diagnostics.robustness.inputs import predict_each

if TYPE_CHECKING:
    import pandas as pd

MOST_COMBINED = 6
NEIGHBOURS = 8
KEPT = 12
SHRINKING_ROUNDS = 4
# Shares of a change to try: evenly spaced, then ever nearer the whole, so that the last rounds can be fine.
STEPS = np.append(np.linspace(0, 1, 17)[1:-1], 1 - 0.5 ** np.arange(5, 9))[:, None]
# Having to change one more thing counts as half a standard deviation.
COST_OF_A_CHANGE = 0.5

# For each row of outputs: how far it is towards the goal, and whether it is there.
Goal = Callable[[np.ndarray], tuple[np.ndarray, np.ndarray]]
# Yields points to be scored and is sent their outputs, so that many searches can share each call to the model.
Steps = Generator[np.ndarray, np.ndarray, list["Counterfactual"]]


@dataclass(frozen=True)
class Counterfactual:
    # For each input that changes, its old and new value.
    changes: dict[str, tuple[Any, Any]]
    prediction: float | dict[str, float]
    # In standard deviations, summed over the changes. A change of level counts as one.
    distance: float


def across(threshold: float, output: float) -> Goal:
    if output >= threshold:
        return lambda outputs: (-outputs, outputs < threshold)
    return lambda outputs: (outputs, outputs >= threshold)


def to_class(index: int) -> Goal:
    def goal(outputs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        margin = outputs[:, index] - np.delete(outputs, index, axis=1).max(axis=1)
        return margin, margin > 0

    return goal


def from_class(index: int) -> Goal:
    def goal(outputs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        margin, _ = to_class(index)(outputs)
        return -margin, margin < 0

    return goal


class Search:
    def __init__(
        self, space: Space, case: "pd.DataFrame", goal: Goal, frozen: Collection[str], bounds: Mapping[str, Bounds]
    ) -> None:
        self.space, self.case, self.goal = space, case, goal
        self.start = space.points_of(case)[0]
        self.low, self.high = space.ranges(bounds)
        # A missing value is not something that a person can adjust.
        self.free = np.array([name not in frozen for name in space.names], bool) & ~np.isnan(self.start)
        self.free &= self.low <= self.high
        # An unusual case may stay about as unusual as it is.
        self.furthest = max(space.usual_gap, 1.25 * float(space.gaps(self.start[None], skip_own=True)[0]))

    def steps(self, count: int) -> Steps:
        singles = self._singles()
        if not len(singles):
            return []
        progress, reached = self.goal((yield singles))
        mixed = np.vstack([self._combined(singles, progress), self._borrowed()])
        _, also_reached = self.goal((yield mixed))
        points = self._best(np.vstack([singles[reached], mixed[also_reached]]), max(KEPT, 2 * count))
        if not len(points):
            return []
        # Each round can undo at least one change.
        for _ in range(len(self.start)):
            points, improved = yield from self._improved(points, self._undoings)
            if not improved:
                break
        for _ in range(SHRINKING_ROUNDS):
            points, _ = yield from self._improved(self._best(points, len(points)), self._shrinkings)
        points = self._different(points[self._plausible(points)])[:count]
        outputs = yield points
        distances = self._cost(points) - COST_OF_A_CHANGE * self._changed(points).sum(axis=1)
        space = self.space
        return [
            Counterfactual(
                space.changes(self.case, self.start, point), plain_prediction(output, space.classes), float(distance)
            )
            for point, output, distance in zip(points, outputs, distances, strict=True)
        ]

    def _changed(self, points: np.ndarray) -> np.ndarray:
        return (points != self.start) & self.free

    def _cost(self, points: np.ndarray) -> np.ndarray:
        sizes = np.where(self.space.is_amount, np.abs(points - self.start) / self.space.spreads, 1)
        return np.where(self._changed(points), sizes + COST_OF_A_CHANGE, 0).sum(axis=-1)

    def _plausible(self, points: np.ndarray) -> np.ndarray:
        return self.space.gaps(points) <= self.furthest

    def _allowed(self, points: np.ndarray) -> np.ndarray:
        """Changed values are rounded and put within bounds. Any other change that is not allowed is undone."""
        tidy = np.where(self.space.is_amount, np.clip(self.space.rounded(points), self.low, self.high), points)
        usable = self._changed(points) & (tidy >= self.low) & (tidy <= self.high)
        return np.where(usable, tidy, self.start)

    def _singles(self) -> np.ndarray:
        blocks = [np.empty((0, len(self.start)))]
        for column in np.flatnonzero(self.free):
            low, high = self.low[column], self.high[column]
            values = self.space.grids[column] if self.space.is_amount[column] else np.arange(low, high + 1)
            block = np.tile(self.start, (len(values), 1))
            block[:, column] = values
            blocks.append(block)
        points = self._allowed(np.vstack(blocks))
        return points[self._changed(points).any(axis=1)]

    def _combined(self, singles: np.ndarray, progress: np.ndarray) -> np.ndarray:
        """Each input's best move, in twos and threes and then all the best so far, in full and by half."""
        best: dict[int, float] = {}
        for place in np.lexsort((self._cost(singles), -progress)):
            column = int(self._changed(singles[place]).argmax())
            best.setdefault(column, singles[place, column])
        order, target = list(best), self.start.copy()
        target[order] = list(best.values())
        sets: list[Sequence[int]] = [each for size in (2, 3) for each in combinations(order[:MOST_COMBINED], size)]
        sets += [order[:size] for size in range(1, len(order) + 1)]
        points = np.array([np.where(np.isin(np.arange(len(target)), each), target, self.start) for each in sets])
        return np.vstack([points, self._part_way(points, 0.5)])

    def _borrowed(self) -> np.ndarray:
        others = self._allowed(self.space.points[self.goal(self.space.outputs)[1]])
        return others[np.argsort(self._cost(others), kind="stable")[:NEIGHBOURS]]

    def _part_way(self, points: np.ndarray, share: float | np.ndarray) -> np.ndarray:
        return self._allowed(np.where(self.space.is_amount, self.start + share * (points - self.start), points))

    def _undoings(self, point: np.ndarray) -> np.ndarray:
        """Without each one change, and without the smallest two, three and so on."""
        changed = np.flatnonzero(self._changed(point))
        alone = np.eye(len(point), dtype=bool)[changed]
        by_size = alone[np.argsort(self._cost(np.where(alone, point, self.start)), kind="stable")]
        return np.where(np.vstack([alone, np.cumsum(by_size, axis=0)[1:-1] > 0]), self.start, point)

    def _shrinkings(self, point: np.ndarray) -> np.ndarray:
        """Part of the way in all its numbers together, and in each alone."""
        amounts = np.flatnonzero(self._changed(point) & self.space.is_amount)
        together = self._part_way(point, STEPS)
        alone = [np.where(np.arange(len(point)) == column, together, point) for column in amounts[:MOST_COMBINED]]
        return np.vstack([together, *alone * (len(amounts) > 1)]) if len(amounts) else together[:0]

    def _improved(
        self, points: np.ndarray, variants_of: Callable[[np.ndarray], np.ndarray]
    ) -> Generator[np.ndarray, np.ndarray, tuple[np.ndarray, bool]]:
        """Replace each point by its cheapest variant that still reaches the goal, and stays plausible if it was."""
        variants = [variants_of(point) for point in points]
        tried, owners = np.vstack(variants), np.repeat(np.arange(len(points)), [len(each) for each in variants])
        costs = self._cost(tried)
        good = self.goal((yield tried))[1] & (costs < self._cost(points)[owners]) & (costs > 0)
        good[good] = self._plausible(tried[good]) | ~self._plausible(points)[owners[good]]
        better = points.copy()
        for place in np.flatnonzero(good)[np.argsort(-costs[good], kind="stable")]:
            better[owners[place]] = tried[place]
        return better, bool(good.any())

    def _best(self, points: np.ndarray, most: int) -> np.ndarray:
        """The cheapest point for each set of changed inputs: some that are plausible, and some that may become so."""
        points = points[np.argsort(self._cost(points), kind="stable")]
        plausible = self._plausible(points)
        kinds = [points[plausible], points[~plausible]]
        firsts = [np.sort(np.unique(self._changed(kind), axis=0, return_index=True)[1]) for kind in kinds]
        return np.vstack([kind[first[:most]] for kind, first in zip(kinds, firsts, strict=True)])

    def _different(self, points: np.ndarray) -> np.ndarray:
        """Cheapest first, leaving out any that changes everything that a cheaper one does."""
        points = points[np.argsort(self._cost(points), kind="stable")]
        changed = self._changed(points)
        return points[[not (changed[:place] <= own).all(axis=1).any() for place, own in enumerate(changed)]]


def run_searches(
    searches: Sequence[Search], count: int, keep_alive: Callable[[], None] = lambda: None
) -> list[list[Counterfactual]]:
    """Searches in one space, side by side, with one call to the model for each round."""
    found: list[list[Counterfactual]] = [[] for _ in searches]
    running = {place: search.steps(count) for place, search in enumerate(searches)}
    answers: dict[int, Any] = dict.fromkeys(running)
    while answers:
        frames = {}
        for place, answer in answers.items():
            keep_alive()
            search = searches[place]
            try:
                frames[place] = search.space.rows_for(search.case, search.start, running[place].send(answer))
            except StopIteration as end:
                found[place] = end.value
        outputs = predict_each(searches[0].space.model, list(frames.values())) if frames else []
        answers = dict(zip(frames, outputs, strict=True))
    return found
