"""Finds a column that keeps one value for longer than it ever ordinarily does."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.special import gammaln

from tenure.checks.base import Reference, Window
from tenure.checks.columns.references import known_levels
from tenure.checks.columns.timeline import Timeline, reference_timeline, window_timeline
from tenure.formats import format_number, quoted
from tenure.results import QUOTABLE_ROWS, Verdict
from tenure.schema import Column
from tenure.stats.holds import Habits, runs
from tenure.tables import Levels
from tenure.tables.stores import Values

_MOSTLY = 0.6
_PROBES = 1_000


@dataclass(frozen=True)
class Stall:
    # As it is written in a message.
    value: str
    rows: int
    # The value's share of the reference.
    usual_share: float
    # Its first and last time, as in `Timeline`.
    span: tuple[int, int] | None

    @property
    def verdict(self) -> Verdict:
        """A column that is mostly one value anyway may really have lost its other values, so that only warns."""
        return "warn" if self.usual_share > _MOSTLY else "fail"


def longest_stall(
    reference: Reference, window: Window, column: Column, least_share: float, alpha: float
) -> Stall | None:
    """Among holds that fill at least that share of the window's rows."""
    least = max(QUOTABLE_ROWS, int(least_share * window.table.rows))
    if least_share < 1 and window.summarised(hold_bounder, reference, column) < least:
        return None
    values, times = _window_sequence(reference, window, column)
    least = max(QUOTABLE_ROWS, len(values)) if least_share == 1 else least
    return _longest(reference, window, column, values, times, least, alpha)


def hold_bounder(reference: Reference, window: Window, column: Column) -> Callable[[Values], int]:
    """For a number of rows that no hold exceeds. A long one must show in every so-manieth row."""
    timeline = _order(reference, window)
    stride = window.table.rows // _PROBES + 1

    def bound(values: Values) -> int:
        first, after = runs(_sequence(values, timeline, stride)[0])
        return (int((after - first).max(initial=1)) + 1) * stride - 1

    return bound


def stuck_value(reference: Reference, window: Window, column: Column, alpha: float) -> Stall | None:
    """The hold of a value that nearly every row has, as if the other rows were not there."""
    values, times = _window_sequence(reference, window, column)
    if not len(values):
        return None
    held = values == np.partition(values, len(values) // 2)[len(values) // 2]
    count = int(held.sum())
    # The odd cells might have been any of the rows.
    ways = gammaln(len(values) + 1) - gammaln(count + 1) - gammaln(len(values) - count + 1)
    times = None if times is None else times[held]
    least = max(QUOTABLE_ROWS, count)
    return _longest(reference, window, column, values[held], times, least, alpha * np.exp(-min(ways, 600)))


def _longest(
    reference: Reference,
    window: Window,
    column: Column,
    values: np.ndarray,
    times: np.ndarray | None,
    least: int,
    alpha: float,
) -> Stall | None:
    known = None if times is None else reference_timeline(reference)
    if not reference.table.has(column.name):
        return None
    first, after = runs(values, times)
    long = np.flatnonzero(after - first >= least)
    for run in long[np.argsort((first - after)[long], kind="stable")]:
        start, end = int(first[run]), int(after[run])
        span = None if times is None else (int(times[start]), int(times[end - 1]))
        if column.kind == "number":
            value, text = float(values[start]), format_number(float(values[start]), 4)
        else:
            levels = window.table.levels(column.name)
            value = float(known_levels(reference, column.name).places(levels)[values[start]])
            text = quoted(levels.dictionary[int(values[start])].as_py())
        habits = _habits(reference, column, known)
        lasted, step = (span[1] - span[0], known.step) if span and known else (0, 0.0)
        if habits and habits.p_value(value, end - start, lasted, len(values), step) < alpha:
            return Stall(text, end - start, habits.share(value), span)
    return None


def _window_sequence(reference: Reference, window: Window, column: Column) -> tuple[np.ndarray, np.ndarray | None]:
    return _sequence(window.table.values(column.name), _order(reference, window))


def _order(reference: Reference, window: Window) -> Timeline | None:
    return window_timeline(window) if reference_timeline(reference) else None


def _habits(reference: Reference, column: Column, timeline: Timeline | None) -> Habits | None:
    def learn() -> Habits | None:
        values, times = _sequence(reference.table.values(column.name), timeline)
        return Habits.of(values, times) if len(values) else None

    return reference.learn(("habits", column.name, timeline is None), learn)


def _sequence(column: Values, timeline: Timeline | None, stride: int = 1) -> tuple[np.ndarray, np.ndarray | None]:
    """Every so-manieth of the column's usable values in order of time, and their times."""
    values = column.codes if isinstance(column, Levels) else column
    usable = values >= 0 if isinstance(column, Levels) else np.isfinite(values)
    order = timeline.rows if timeline else slice(None)
    kept = slice(None, None, stride) if usable.all() else np.flatnonzero(usable[order])[::stride]
    return values[kept if isinstance(order, slice) else order[kept]], timeline.times[kept] if timeline else None
