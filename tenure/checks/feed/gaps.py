"""Pauses in a feed whose times are finer than dates."""

from dataclasses import dataclass
from datetime import datetime, timedelta

import numpy as np

from tenure.checks.base import Reference, Window
from tenure.checks.columns.timeline import DAY, HOUR, Timeline, distinct, wall_clock, window_timeline
from tenure.checks.columns.wording import EPOCH
from tenure.stats.variation import POWER
from tenure.stats.volume import Pace

# A pause must be this many times the longest ordinary one.
_MARGIN = 2


@dataclass(frozen=True)
class Gap:
    # The last time before it and the first after, as in `Timeline`.
    start: int
    end: int
    # Whether it was still going on when the period ended.
    open: bool
    # The days that it touches.
    days: range

    @property
    def hours(self) -> float:
        return (self.end - self.start) / HOUR


def microseconds(moment: datetime) -> int:
    return (moment - EPOCH) // timedelta(microseconds=1)


def reference_pace(reference: Reference, known: Timeline) -> Pace:
    def learn() -> Pace:
        return Pace.of(distinct(np.sort(wall_clock(known.times, known.zone))) / HOUR)

    return reference.learn("pace", learn)


def shortest_gap(pace: Pace, window: Window, least_hours: float, alpha: float) -> float | None:
    """The hours of a pause that would probably have shown, had it begun as some row came. None if none would."""
    if (current := window_timeline(window)) is None:
        return None
    stamps = wall_clock(distinct(current.times), current.zone) / HOUR
    busy = pace.busy(stamps)
    starts = stamps[:: len(stamps) // 200 + 1]
    hours = least_hours
    while hours <= max(least_hours, stamps[-1] - stamps[0]):
        pause = float(np.quantile(pace.busy(starts + hours) - pace.busy(starts), 1 - POWER))
        length = float(busy[-1] - busy[0])
        left = round(len(stamps) * max(0, 1 - pause / max(length, pause, 1e-9)))
        if pause > _MARGIN * pace.usual and pace.p_value(pause, length, left) < alpha:
            return hours
        hours *= 1.2
    return None


def find_gaps(pace: Pace, window: Window, least_hours: float, alpha: float) -> list[Gap]:
    """Longest first. The edges of the feed are not gaps, and one across the start of a period is measured whole."""
    current, period = window_timeline(window), window.period
    if current is None:
        return []
    stamps = distinct(current.times)
    before = [microseconds(window.previous_time)] if window.previous_time else []
    goes_on = period is not None and window.feed_span is not None and window.feed_span[1] >= period.end
    after = [microseconds(period.end)] if period and goes_on else []
    edges = np.concatenate([before, stamps, after]).astype(np.int64)
    local = wall_clock(edges, current.zone)
    busy = pace.busy(local / HOUR)
    pauses = np.diff(busy)

    def is_gap(pause: float) -> bool:
        return pause > _MARGIN * pace.usual and pace.p_value(pause, busy[-1] - busy[0], len(stamps)) < alpha

    found = [at for at in np.flatnonzero(np.diff(edges) >= least_hours * HOUR).tolist() if is_gap(pauses[at])]
    if period and before and found[:1] == [0]:
        # A gap that earlier periods have reported is news only if it has eaten into this one too.
        opening = pace.busy(wall_clock(np.array([microseconds(period.start)]), current.zone) / HOUR)[0]
        if is_gap(opening - busy[0]) and not is_gap(busy[1] - opening):
            del found[0]
    gaps = [
        Gap(
            start=int(edges[at]),
            end=int(edges[at + 1]),
            open=goes_on and at == len(pauses) - 1,
            days=range(local[at] // DAY, (local[at + 1] - 1) // DAY + 1),
        )
        for at in found
    ]
    return sorted(gaps, key=lambda gap: -gap.hours)
