"""The calendar of a drill. A day is counted from 1 January 1970 on the model's own clocks."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, time, timedelta
from functools import lru_cache
from typing import Self
from zoneinfo import ZoneInfo

import numpy as np

from tenure.checks.columns.timeline import DAYS_IN, Timeline, first_days
from tenure.checks.columns.wording import EPOCH, day_from_number
from tenure.checks.feed.gaps import microseconds
from tenure.periods import MONTHS_IN, Unit

# A day serves as a whole only if this share of its rows may be used.
WHOLE = 0.95
# More empty days in a row than this are a hole in the record, and no weekend or holiday.
LONGEST_CLOSURE = 4
# The feed's first or last day is incomplete if it has under this share of the usual rows.
COMPLETE = 0.75
# A batch is put together from the nearest days of each weekday, at least this many, so that it keeps to one season.
NEIGHBOURS = 8


@lru_cache(maxsize=4096)
def start_of(day: int, zone: str) -> int:
    """In microseconds since 1970 in UTC."""
    return microseconds(datetime.combine(day_from_number(day), time(), ZoneInfo(zone)))


def moment(microseconds: int) -> datetime:
    return EPOCH + timedelta(microseconds=int(microseconds))


@dataclass(frozen=True)
class Clock:
    """Cuts time into calendar units, or else into stretches of so many days."""

    days: float
    unit: Unit | None = None
    # Whether a stretch stands for one file, whatever its dates.
    by_file: bool = False

    @classmethod
    def of(cls, unit: Unit) -> Self:
        return cls(DAYS_IN[unit], unit)

    @classmethod
    def of_files(cls, days: int) -> Self:
        lengths: dict[Unit, range] = {"week": range(5, 8), "month": range(26, 32), "quarter": range(85, 93)}
        unit = next((unit for unit, length in lengths.items() if days in length), None)
        return cls(DAYS_IN[unit] if unit else days, unit, by_file=True)

    def stretch(self, onset: int, place: int) -> tuple[int, int]:
        """Its first day and the day after its last. Place 0 holds the onset."""
        if self.unit and self.unit in MONTHS_IN:
            start = first_days(np.array([onset]), self.unit).astype("datetime64[D]").astype("datetime64[M]")
            months = start + MONTHS_IN[self.unit] * np.array([place, place + 1])
            first, after = months.astype("datetime64[D]").astype(int).tolist()
            return first, after
        first = (onset - (onset + 3) % 7 if self.unit == "week" else onset) + place * int(self.days)
        return first, first + int(self.days)

    def places(self, onset: int, first: int, after: int) -> list[int]:
        """Of the stretches that share a day with the given ones."""
        nearby = range(int((first - onset) // self.days) - 1, int((after - onset) // self.days) + 2)
        edges = {place: self.stretch(onset, place) for place in nearby}
        return [place for place, (start, end) in edges.items() if start < after and end > first]


@dataclass(frozen=True)
class Diary:
    """A feed's real days, or its weeks or months where its times are no finer. Each is called a slot."""

    unit: Unit
    zone: str
    # Of the usable rows, in order.
    times: np.ndarray
    # For each whole slot: its first day, and the first of its rows and the one after the last.
    first_days: np.ndarray
    edges: np.ndarray

    @classmethod
    def of(cls, timeline: Timeline, unit: Unit, usable: np.ndarray) -> Self:
        """`usable` is in the timeline's order."""
        slots = np.unique(first_days(np.arange(timeline.days.min(), timeline.days.max() + 1), unit))
        places = np.searchsorted(slots, timeline.days, "right") - 1
        total, kept = (np.bincount(each, minlength=len(slots)) for each in (places, places[usable]))
        whole, filled = kept >= WHOLE * total, np.flatnonzero(total)
        if timeline.grain is None and len(filled) > 2:
            whole[[0, -1]] &= total[[0, -1]] >= COMPLETE * np.median(total[filled])
        empty = np.flatnonzero(total == 0)
        after = np.searchsorted(filled, empty)
        earlier, later = filled[after - 1], filled[after]
        whole[empty] = whole[earlier] & whole[later] & (later - earlier <= LONGEST_CLOSURE + 1) & (unit == "day")
        ends = np.cumsum(kept)
        return cls(unit, timeline.zone, timeline.times[usable], slots[whole], np.c_[ends - kept, ends][whole])

    def __len__(self) -> int:
        return len(self.first_days)

    @property
    def rows_a_day(self) -> float:
        return float(np.diff(self.edges).mean()) / DAYS_IN[self.unit]

    def slots_in(self, clock: Clock) -> float:
        return clock.days / DAYS_IN[self.unit]

    def can_fill(self, clock: Clock) -> bool:
        """Whether a stretch can be made without using any slot twice."""
        needed = -(-self.slots_in(clock) // self._cycle)
        return bool(np.bincount(self.first_days % self._cycle, minlength=self._cycle).min() >= needed)

    def draw(self, clock: Clock, onset: int, place: int, seed: Sequence[int]) -> tuple[np.ndarray, np.ndarray]:
        """Real slots moved to a stretch's days, each to its own weekday. Gives their rows and their new times.

        With one seed, no slot comes twice until all have come, or a check that pools would take it for new evidence.
        """
        first, after = clock.stretch(onset, place)
        wanted = np.unique(first_days(np.arange(first, after), self.unit))
        passed = np.unique(first_days(np.arange(*sorted((onset, first))), self.unit))
        neighbours = max(NEIGHBOURS, 3 * math.ceil(self.slots_in(clock) / self._cycle))
        sources = np.empty(len(wanted), int)
        for weekday in np.unique(wanted % self._cycle).tolist():
            order = self._order(weekday, onset, neighbours, np.random.default_rng([*seed, weekday]))
            places = wanted % self._cycle == weekday
            start = np.sign(place) * np.count_nonzero(passed % self._cycle == weekday)
            sources[places] = order.take(start + np.arange(places.sum()), mode="wrap")
        rows, times = [], []
        for day, source in zip(wanted.tolist(), sources, strict=True):
            start, end = (start_of(edge, self.zone) for edge in Clock.of(self.unit).stretch(day, 0))
            rows.append(np.arange(*self.edges[source]))
            since = self.times[rows[-1]] - start_of(int(self.first_days[source]), self.zone)
            times.append(np.minimum(start + since, end - 1))
        moved = np.concatenate(times)
        inside = (moved >= start_of(first, self.zone)) & (moved < start_of(after, self.zone))
        return np.concatenate(rows)[inside], moved[inside]

    def _order(self, weekday: int, onset: int, neighbours: int, random: np.random.Generator) -> np.ndarray:
        """A weekday's slots, from those around the onset and round to those before it, shuffled locally."""
        alike = np.flatnonzero(self.first_days % self._cycle == weekday)
        alike = alike if len(alike) else np.arange(len(self))
        start = max(
            min(int(np.searchsorted(self.first_days[alike], onset)) - neighbours // 2, len(alike) - neighbours), 0
        )
        return np.roll(alike, -start)[np.argsort(np.arange(len(alike)) // neighbours + random.random(len(alike)))]

    @property
    def _cycle(self) -> int:
        return 7 if self.unit == "day" else 1
