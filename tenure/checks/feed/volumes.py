"""Rows per day, or per week, month or quarter where the times are no finer, against what is usual."""

from dataclasses import dataclass
from datetime import date
from typing import Self

import numpy as np

from tenure.checks.base import Reference, Window
from tenure.checks.columns.timeline import DAY, HOUR, Timeline, first_days, wall_clock, window_timeline
from tenure.checks.columns.wording import EPOCH, day_from_number
from tenure.checks.feed.gaps import microseconds
from tenure.errors import Refused
from tenure.periods import Unit
from tenure.stats.volume import Pace, Rhythm

# A feed within this factor of the reference's volume is comparable with it.
_COMPARABLE = 1.5
_RECENT_SLOTS = 56
_SETTLED_SLOTS = 3
# A reference with no rows for longer than this was not watching.
_LONGEST_CLOSURE = 14
_MOST_DAYS = 40_000


@dataclass(frozen=True)
class Slots:
    unit: Unit
    first_days: np.ndarray
    counts: np.ndarray

    @classmethod
    def of(cls, days: np.ndarray, first: int, last: int, unit: Unit, rows: np.ndarray | None = None) -> Self:
        """Every slot from day `first` to day `last`, given the day of each row, or days and the `rows` of each."""
        starts = np.unique(first_days(np.arange(first, last + 1), unit))
        places = np.searchsorted(starts, days, "right") - 1
        counts = np.bincount(places[places >= 0], None if rows is None else rows[places >= 0], len(starts))
        return cls(unit, starts, counts.astype(np.int64))

    def only(self, kept: np.ndarray | slice) -> Self:
        return type(self)(self.unit, self.first_days[kept], self.counts[kept])

    def carried(self) -> dict[str, float]:
        recent = self.only(slice(-_RECENT_SLOTS, None))
        return {
            str(day_from_number(int(day))): int(count)
            for day, count in zip(recent.first_days, recent.counts, strict=True)
        }

    def rhythm(self) -> Rhythm:
        return Rhythm.of(self.first_days, self.counts, self.unit == "day")

    def ratio_to(self, rhythm: Rhythm) -> float | None:
        """How many times busier these slots are, or None if the rhythm expects nothing of them."""
        expected = rhythm.expected(self.first_days)
        if not expected.any():
            return None
        if expected.mean() < 10:
            return float(self.counts.sum() / expected.sum())
        return float(np.median(self.counts[expected > 0] / expected[expected > 0]))


@dataclass(frozen=True)
class Expectation:
    """A dip is measured against the rhythm times `low`, and a spike against it times `high`."""

    rhythm: Rhythm
    low: float
    # None while a higher volume could just mean that the reference is a sample.
    high: float | None
    note: str


def reference_slots(known: Timeline, pace: Pace | None) -> Slots:
    slots = Slots.of(known.days, int(known.days.min()), int(known.days.max()), known.grain or "day")
    used = np.flatnonzero(slots.counts)
    following = np.searchsorted(used, np.arange(len(slots.counts)))
    watched = (slots.counts > 0) | (used[following] - used[following - 1] <= _LONGEST_CLOSURE)
    if pace is not None and watched.sum() > 2:
        watched &= _covered(slots, pace, known.times[[0, -1]], known.zone)
    return slots.only(watched)


def window_slots(window: Window, unit: Unit, pace: Pace | None) -> Slots:
    """The window's slots, without those at the edges of the feed that it only partly covers."""
    current, zone = window_timeline(window), window.table.schema.zone
    days = current.days if current else np.empty(0, np.int32)
    rows = None
    if window.sample:
        days = np.array([(day - EPOCH.date()).days for day in window.sample.rows_by_day])
        rows = np.array(list(window.sample.rows_by_day.values()))
    span = window.feed_span or window.table.span()
    edges = np.array([microseconds(moment) for moment in span]) if span else None
    if period := window.period:
        first, last = ((day - EPOCH.date()).days for day in (period.first_day, period.following.first_day))
        last -= 1
        if edges is not None:
            opening, closing = wall_clock(edges, zone) // DAY
            # A period wholly after the feed's last row is still expected to have rows.
            first, last = max(first, opening), min(last, closing) if closing >= first else last
    else:
        first, last = days.min(), days.max()
    if last - first > _MOST_DAYS:
        raise Refused("The times span more than a century. Check the earliest and latest of them.")
    slots = Slots.of(days, int(first), int(last), unit, rows)
    if pace is None or edges is None or not len(days):
        return slots
    return slots.only(_covered(slots, pace, edges, zone))


def _covered(slots: Slots, pace: Pace, span: np.ndarray, zone: str) -> np.ndarray:
    """Whether the span includes nine tenths of each day's busy hours."""
    start, end = pace.busy(slots.first_days * 24.0), pace.busy(slots.first_days * 24.0 + 24)
    first, last = pace.busy(wall_clock(span, zone) / HOUR)
    return np.minimum(end, last) - np.maximum(start, first) >= 0.9 * (end - start)


def expectation(reference: Reference, known: Slots, window: Window, now: Slots) -> Expectation:
    """The reference sets the level, unless the feed's own earlier periods show that it is not comparable."""
    rhythm = reference.learn("rhythm", known.rhythm)
    counts = {day: count for result in window.earlier for day, count in result.carried.items()}
    days = np.array([(date.fromisoformat(day) - EPOCH.date()).days for day in counts], int)
    own = Slots(known.unit, days, np.array(list(counts.values()))).only(np.argsort(days)[-_RECENT_SLOTS:])
    ratio = own.ratio_to(rhythm)
    from_reference = "The usual volume is that of the reference."
    from_feed = "The reference's volume is not comparable with the feed's, so the usual volume is the feed's own."

    if ratio is not None and len(own.counts) >= _SETTLED_SLOTS:
        enough = 14 if known.unit == "day" else 8
        comparable = 1 / _COMPARABLE <= ratio <= _COMPARABLE
        if len(own.counts) >= enough and not (comparable and len(known.counts) >= enough):
            return Expectation(own.rhythm(), 1, 1, from_feed)
        return Expectation(rhythm, 1, 1, from_reference) if comparable else Expectation(rhythm, ratio, ratio, from_feed)

    itself = now.ratio_to(rhythm) if len(now.counts) >= 5 else None
    if itself is not None and itself > _COMPARABLE and not rhythm.clockwork:
        low = itself if ratio is None else max(itself, ratio)
        return Expectation(rhythm, low, itself if ratio is None else ratio, from_feed)
    if ratio is not None:
        return Expectation(rhythm, min(1, ratio), max(1, ratio), from_reference if ratio <= _COMPARABLE else from_feed)
    if itself is not None or rhythm.clockwork:
        return Expectation(rhythm, 1, 1, from_reference)
    return Expectation(
        rhythm, 1, None, "The reference may be a sample, so a high volume is judged from the next period on."
    )
