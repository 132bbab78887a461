"""How long a column ordinarily keeps one value. Values are in order of time, and none is missing."""

from dataclasses import dataclass
from typing import Self

import numpy as np

# The longest holds are incidents, not habit, until they cover this share of the rows.
_INCIDENTS = 0.02
# How many times the longest ordinary hold a run must last, if it fills the batch and if it is one of many in it.
_WHOLE_MARGIN, _PART_MARGIN = 1.5, 3
_FEWEST_NEIGHBOURS = 20


def runs(values: np.ndarray, times: np.ndarray | None = None) -> tuple[np.ndarray, np.ndarray]:
    """The first row of each run of two or more equal values, and the row after it.

    Rows with one time have no order, so a run is cut back to the times that it covers whole.
    """
    repeats = np.concatenate([[False], values[1:] == values[:-1], [False]])
    edges = np.flatnonzero(repeats[1:] != repeats[:-1])
    first, after = edges[::2], edges[1::2] + 1
    if times is not None and len(first):
        opening = np.searchsorted(times, times[first], "left")
        first = np.where(opening == first, first, np.searchsorted(times, times[first], "right"))
        closing = np.searchsorted(times, times[after - 1], "right")
        after = np.where(closing == after, after, np.searchsorted(times, times[after - 1], "left"))
    long = after - first > 1
    return first[long], after[long]


@dataclass(frozen=True)
class _Habit:
    # The times between a row and the next, sorted, and how many of those pairs so far had equal values.
    waits: np.ndarray
    repeats: np.ndarray
    # The longest ordinary hold, from its first time to its last, or -1 if there is none.
    longest: float

    @classmethod
    def of(cls, values: np.ndarray, times: np.ndarray | None, shares: np.ndarray, chosen: np.ndarray) -> Self:
        """From the `chosen` rows. `shares` gives each row the share of its value."""
        waits = (np.zeros(len(values) - 1, int) if times is None else np.diff(times))[chosen[:-1]]
        order = np.argsort(waits, kind="stable")
        repeats = np.cumsum((values[1:] == values[:-1])[chosen[:-1]][order], dtype=np.int32)
        if times is None:
            return cls(waits, repeats, -1)
        first, after = runs(values, times)
        # In a thin reference, rows far apart agree by chance. That is no habit.
        real = chosen[first] & ((after - first - 1) * np.log(shares[first]) < np.log(0.01))
        first, after = first[real], after[real]
        lasted = times[after - 1] - times[first]
        longest_first = np.argsort(-lasted)
        ordinary = np.cumsum((after - first)[longest_first]) > _INCIDENTS * chosen.sum()
        return cls(waits[order], repeats, float(lasted[longest_first][ordinary].max(initial=-1)))


@dataclass(frozen=True)
class Habits:
    """A value that fills much of the reference, such as no rain, has a habit of its own. All others share one."""

    values: np.ndarray
    shares: np.ndarray
    commonest: _Habit
    others: _Habit

    @classmethod
    def of(cls, values: np.ndarray, times: np.ndarray | None) -> Self:
        """Times are whole numbers in any unit."""
        distinct, codes, counts = np.unique(values, return_inverse=True, return_counts=True)
        shares = counts / len(values)
        common = codes == counts.argmax()
        if shares.max() < 0.2 or (~common).sum() <= _FEWEST_NEIGHBOURS:
            both = _Habit.of(values, times, shares[codes], np.ones(len(values), bool))
            return cls(distinct, shares, both, both)
        return cls(distinct, shares, *(_Habit.of(values, times, shares[codes], rows) for rows in (common, ~common)))

    def share(self, value: float) -> float:
        return float(self.shares[self.values == value].sum())

    def p_value(self, value: float, length: int, lasted: float, among: int, step: float = 0) -> float:
        """A bound on the chance of a run of `length` rows, somewhere `among` so many, if values form a Markov chain.

        It is 1 for a hold not much longer than usual, and where the reference has too few rows so close together to
        say. `step` is the time that the last row stands for.
        """
        habit = self.commonest if value == self.values[self.shares.argmax()] else self.others
        pairs = int(np.searchsorted(habit.waits, lasted, "right"))
        margin = _WHOLE_MARGIN if length == among else _PART_MARGIN
        if pairs < _FEWEST_NEIGHBOURS or (habit.longest >= 0 and lasted + step <= margin * (habit.longest + step)):
            return 1.0
        rate = max(self.share(value), habit.repeats[pairs - 1] / pairs)
        rate = min(1.0, rate + 2 * np.sqrt((1 - rate) * rate / pairs) + 2 / pairs)
        # A value that nearly always repeats can be judged only against the length of its usual hold.
        if rate > 0.95 and habit.longest < 0:
            return 1.0
        return min(1.0, (among - length + 1) * float(rate ** (length - 1)))
