"""A table's rows in order of time, and on the model's own calendar."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from tenure.checks.base import Reference, Window
from tenure.periods import MONTHS_IN, Unit
from tenure.tables import Table

HOUR = 3_600_000_000
DAY = 24 * HOUR
DAYS_IN: dict[Unit, float] = {"day": 1, "week": 7, "month": 30.44, "quarter": 91.31}


def wall_clock(times: np.ndarray, zone: str) -> np.ndarray:
    """Microseconds since 1970 in UTC, as the same on the zone's clocks."""
    if zone == "UTC":
        return times
    import pandas as pd

    local = pd.DatetimeIndex(times.astype("datetime64[us]"), tz="UTC").tz_convert(zone).tz_localize(None)
    return local.to_numpy().astype("datetime64[us]").view(np.int64)


def first_days(days: np.ndarray, unit: Unit) -> np.ndarray:
    """The first day of the period that holds each day. Days count from 1 January 1970, a Thursday."""
    if unit in MONTHS_IN:
        months = days.astype("datetime64[D]").astype("datetime64[M]")
        return (months - months.astype(np.int64) % MONTHS_IN[unit]).astype("datetime64[D]").astype(np.int64)
    return days - (days + 3) % 7 if unit == "week" else days


def distinct(ordered: np.ndarray) -> np.ndarray:
    return ordered[np.concatenate([[True], ordered[1:] != ordered[:-1]])] if len(ordered) else ordered


@dataclass(frozen=True)
class Timeline:
    # Sorted microseconds since 1970 in UTC, for the rows that have a time.
    times: np.ndarray
    # Which row each belongs to.
    rows: np.ndarray | slice
    zone: str

    @classmethod
    def of(cls, table: Table) -> "Timeline | None":
        name = table.schema.named("time")
        if name is None or not table.has(name) or table.span() is None:
            return None
        times = table.times(name)
        if len(times) == 1 or (times[:-1] <= times[1:]).all():
            return cls(times.view(np.int64), slice(None), table.schema.zone)
        order = np.argsort(times, kind="stable")[: np.count_nonzero(~np.isnat(times))]
        return cls(times[order].view(np.int64), order, table.schema.zone)

    @cached_property
    def days(self) -> np.ndarray:
        return (wall_clock(self.times, self.zone) // DAY).astype(np.int32)

    @cached_property
    def distinct_days(self) -> np.ndarray:
        """Clocks that go back at midnight return to the day before."""
        return np.unique(distinct(self.days))

    @cached_property
    def grain(self) -> Unit | None:
        """The unit that the times are rounded to, where they are no finer than dates."""
        stamps, days = distinct(self.times), self.distinct_days
        if len(stamps) > 1.1 * len(days):
            return None
        coarse: tuple[Unit, ...] = ("quarter", "month", "week")
        apart = np.sort(np.diff(days))
        for unit in coarse:
            # One odd date makes two short steps.
            if (
                len(days) > 1
                and apart[len(apart) // 5] >= 0.9 * DAYS_IN[unit]
                and np.median(apart) < 1.1 * DAYS_IN[unit]
            ):
                return unit
        return "day"

    @cached_property
    def step(self) -> float:
        """The usual time from one distinct time to the next."""
        steps = np.diff(distinct(self.times))
        return float(np.median(steps)) if len(steps) else float(DAY)


def reference_timeline(reference: Reference) -> Timeline | None:
    return reference.learn("timeline", lambda: Timeline.of(reference.table))


def window_timeline(window: Window) -> Timeline | None:
    return window.without_outcomes.learn("timeline", lambda: Timeline.of(window.table))
