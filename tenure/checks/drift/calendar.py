"""Columns that only restate a row's date, such as its month. They change because time passes, which is no drift."""

import numpy as np

from tenure.checks.base import Reference, Window
from tenure.checks.columns.references import ODD_CELLS, KnownNumbers, known_column
from tenure.checks.columns.timeline import Timeline, reference_timeline, window_timeline
from tenure.schema import Column
from tenure.tables import Table
from tenure.tables.dates import MONTHS

_ROWS_TRIED = 5_000


def restates_the_date(reference: Reference, window: Window, column: Column) -> bool:
    """Whether it is a part of the date plus a constant, in nearly every row. One that breaks step is compared."""
    known, current = reference_timeline(reference), window_timeline(window)
    if column.role != "input" or known is None or current is None or not window.table.has(column.name):
        return False

    def learn() -> dict[str, float]:
        values = known_column(reference, column)
        if not values.valid or (isinstance(values, KnownNumbers) and not values.whole):
            return {}
        return _offsets(reference.table, known, column)

    if not (before := reference.learn(("calendar", column.name), learn)):
        return False
    now = _offsets(window.table, current, column)
    # A constant is in step with the year for as long as the year lasts, which proves nothing.
    varies = bool(now) and np.ptp([*_middle(reference.table, column), *_middle(window.table, column)]) > 0
    return bool(varies) and any(now.get(part) == offset for part, offset in before.items())


def _offsets(table: Table, timeline: Timeline, column: Column) -> dict[str, float]:
    """The constant by which the column exceeds each part of the date that it keeps step with."""
    tried = slice(None, None, len(timeline.days) // _ROWS_TRIED + 1)
    values = _numbers(table, column)[timeline.rows][tried]
    days, places = np.unique(timeline.days[tried], return_inverse=True)
    steady = {}
    for name, part in _parts(days).items():
        gaps = np.sort(values - part[places])
        offset = float(gaps[len(gaps) // 2])
        if np.mean(gaps != offset) <= ODD_CELLS:
            steady[name] = offset
    # Years may count from any year, and the other parts from 0 or 1.
    return {name: offset for name, offset in steady.items() if name == "year" or offset in (0, -1)}


def _middle(table: Table, column: Column) -> np.ndarray:
    """The least and greatest value, odd cells apart."""
    return np.nanquantile(_numbers(table, column), [ODD_CELLS, 1 - ODD_CELLS], method="nearest")


def _numbers(table: Table, column: Column) -> np.ndarray:
    if column.kind == "number":
        return table.numbers(column.name)
    levels = table.levels(column.name)
    numbers = [float(label) if label.isdecimal() else MONTHS.get(label.casefold(), np.nan) for label in levels.labels]
    return levels.spread(np.array(numbers, float), np.nan)


def _parts(days: np.ndarray) -> dict[str, np.ndarray]:
    import pandas as pd

    dates = pd.DatetimeIndex(days.astype("datetime64[D]"))
    parts = {name: np.asarray(getattr(dates, name)) for name in ("year", "quarter", "month", "day", "day_of_year")}
    return parts | {"week": dates.isocalendar().week.to_numpy(int)}
