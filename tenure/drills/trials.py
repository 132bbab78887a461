"""One trial: healthy periods, then a fault that begins and lasts, judged by the real checks on their schedule.

Each trial has a twin with the same rows and no fault. An alarm counts only if the twin does not raise it too.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property
from typing import NamedTuple

import numpy as np

from tenure.checks.base import Check, Window
from tenure.checks.columns.timeline import DAY
from tenure.checks.columns.wording import day_from_number
from tenure.checks.control.settings import ChartSettings
from tenure.drills.batches import ONSETS, Batches
from tenure.drills.days import Clock, moment, start_of
from tenure.drills.injection import Injection
from tenure.drills.pool import Draw
from tenure.errors import Refused
from tenure.periods import Period
from tenure.results import Result

# Healthy periods before the fault, for a check that consults its earlier results. Volumes take a fortnight to settle.
LEAD_IN, LEAD_IN_DAYS = 3, 14
# A check that pools gets as many as it goes on pooling, up to this and to what the data can give without repeats.
MOST_POOLED = 12


@dataclass(frozen=True, eq=False)
class Watch:
    """A check as it is scheduled."""

    method: Check
    # "batch", or a unit of the calendar.
    period: str
    # The id of the check, if it exists.
    check: int | None = None
    # Its real results, oldest first, where they hold limits that it has learned.
    earlier: Sequence[Result] = field(default=(), repr=False)

    @cached_property
    def key(self) -> tuple[str, str, str]:
        return self.method.key, self.method.model_dump_json(), self.period


class Look(NamedTuple):
    """One period that one check judges."""

    # When the verdict comes, counted from the fault's beginning.
    day: float
    watch: Watch
    place: int
    sees_outcomes: bool
    # Whether the period begins within the first batch.
    is_first: bool


class Catch(NamedTuple):
    day: float
    # None for a feed that has been silent for too long.
    watch: Watch | None
    opens_finding: bool


def alarms(result: Result | None) -> set[tuple[str, ...]]:
    """A failure counts as a warning too, so that a fault which only softens an alarm raises nothing new."""
    grades = {"fail": ("fail", "warn"), "warn": ("warn",)}
    signals = result.signals if result else []
    return {(grade, each.check, *each.columns) for each in signals for grade in grades.get(each.verdict, ())}


def _group(number: int) -> int:
    """Which onset a trial has. They come in pairs and far apart, so that a short series is cheap and yet varied."""
    return number // 2 * 7 % ONSETS


class Stage:
    """Runs trials on one kind of batch, and keeps the healthy results for every fault that follows."""

    def __init__(self, batches: Batches, seed: int, pulse: Callable[[], None]) -> None:
        self.batches, self.supply, self.seed, self.pulse = batches, batches.supply, seed, pulse
        self.healthy = Injection(batches.pool)
        self._tracks: dict[tuple[object, ...], list[Result | None]] = {}
        self._lead_ins: dict[tuple[object, ...], list[Result]] = {}
        self._pooled: dict[tuple[object, ...], int] = {}

    def onset(self, number: int) -> int:
        return self.batches.onsets[_group(number)]

    def draw(self, number: int, place: int) -> Draw:
        """The healthy rows of one batch."""
        return self.batches.draw(_group(number), number, place)

    def twin(self, look: Look, number: int) -> Result | None:
        track = self._tracks.setdefault((look.watch.key, look.sees_outcomes, number), [])
        return Trial(self, self.healthy, number).extend(track, look)

    def lead_in(self, watch: Watch, sees_outcomes: bool, number: int) -> list[Result]:
        key, method = (watch.key, sees_outcomes, _group(number)), watch.method
        if key not in self._lead_ins:
            periods = min(method.history, LEAD_IN)
            if isinstance(method, ChartSettings):
                periods = method.baseline_periods
            elif method.judges_empty_periods:
                periods = max(periods, math.ceil(LEAD_IN_DAYS / self.supply.clock(watch.period).days))
            if method.pools:
                periods = max(periods, self._periods_pooled(watch, sees_outcomes))
            self._lead_ins[key] = [*watch.earlier, *self._before_onset(watch, sees_outcomes, number, periods)]
        return self._lead_ins[key]

    def _periods_pooled(self, watch: Watch, sees_outcomes: bool) -> int:
        """How many healthy periods the check hands on, once it has seen more than it needs."""
        key = (watch.key, sees_outcomes)
        if key not in self._pooled:
            spare = (self.batches.worth - 1) * self.batches.clock.days // self.supply.clock(watch.period).days
            kept, most = 0, min(MOST_POOLED, int(spare))
            for seen, result in enumerate(self._before_onset(watch, sees_outcomes, 0, most), 1):
                if (kept := sum(block.periods for block in result.blocks)) < seen:
                    break
            self._pooled[key] = kept
        return self._pooled[key]

    def _before_onset(self, watch: Watch, sees_outcomes: bool, number: int, periods: int) -> Iterator[Result]:
        results, trial = list(watch.earlier), Trial(self, self.healthy, number)
        for place in range(-periods, 0):
            if result := trial.judge(Look(0, watch, place, sees_outcomes, False), results):
                results.append(result)
                yield result


class Trial:
    def __init__(self, stage: Stage, injection: Injection, number: int) -> None:
        self.stage, self.supply, self.injection, self.number = stage, stage.supply, injection, number
        self.onset, self.zone = stage.onset(number), stage.batches.zone
        self.outage = injection.fault.outage_days if injection.fault else 0
        self._draws: dict[int, Draw] = {}
        self._tracks: dict[Watch, list[Result | None]] = {}

    def looks(self, watches: Sequence[Watch], batches: int) -> list[Look]:
        """In order of time, until the fault has lasted for so many batches."""
        supply, fault, looks = self.supply, self.injection.fault, []
        first_end, last_end = (self.stage.batches.clock.stretch(self.onset, place)[1] for place in (0, batches - 1))
        for watch in watches:
            clock = supply.clock(watch.period)
            # A check that needs no outcomes judges without them, and again when they are due.
            waits = watch.method.needs_outcomes or bool(fault and fault.changes_outcomes)
            for place in clock.places(self.onset, self.onset, last_end):
                first, after = (edge - self.onset for edge in clock.stretch(self.onset, place))
                day = max(self._arrival(clock, after), after + (supply.outcome_days or 0) * waits)
                looks.append(Look(day, watch, place, waits or supply.outcome_days == 0, first + self.onset < first_end))
        return sorted(looks, key=lambda look: look.day)

    def catches(self, looks: Sequence[Look]) -> Iterator[Catch]:
        for look in looks:
            if raised := self.alarms(look):
                new = raised - alarms(self.stage.twin(look, self.number))
                if new:
                    yield Catch(look.day, look.watch, any(grade == "fail" for grade, *_ in new))

    def alarms(self, look: Look) -> set[tuple[str, ...]]:
        return alarms(self.extend(self._tracks.setdefault(look.watch, []), look))

    def silence(self) -> Catch | None:
        """Whatever a check judges, it goes stale and opens a finding when deliveries are missed."""
        every = self.supply.every_days
        is_noticed = (self.outage // every + 1) * every > self.supply.stale_days
        return Catch(self.supply.stale_days, None, True) if is_noticed else None

    def extend(self, track: list[Result | None], look: Look) -> Result | None:
        """The look's result. `track` holds the check's results since the onset."""
        while len(track) <= look.place:
            earlier = [*self.stage.lead_in(look.watch, look.sees_outcomes, self.number), *filter(None, track)]
            track.append(self.judge(look._replace(place=len(track)), earlier))
        return track[look.place]

    def judge(self, look: Look, earlier: Sequence[Result]) -> Result | None:
        """None for a period that the check passes over."""
        self.stage.pulse()
        method, clock = look.watch.method, self.supply.clock(look.watch.period)
        first, after = clock.stretch(self.onset, look.place)
        draw, schema = self._rows(first, after), self.supply.reference.schema
        if not len(draw) and (clock.by_file or not method.judges_empty_periods):
            return None
        table, end = self.injection.table(draw), start_of(after, self.zone)
        is_timed, by_period = schema.named("time") is not None, clock.unit is not None and not clock.by_file
        # An empty period is judged only once later rows have come.
        newest = draw.times[-1] if len(draw) else end
        window = Window(
            table=table if look.sees_outcomes else table.without(schema.named("target")),
            period=Period(day_from_number(first), clock.unit, self.zone) if by_period and clock.unit else None,
            feed_span=(moment(start_of(first, self.zone) - 366 * DAY), moment(newest)) if is_timed else None,
            previous_time=self._last_time_before(first) if by_period else None,
            received_at=moment(end) if len(draw) else None,
            earlier=earlier[-method.history :] if method.history else (),
            batch_days=self.supply.every_days,
        )
        result = method.evaluate(self.supply.reference, window)
        if result.verdict == "error":
            if self.injection.fault is None:
                raise Refused(f"{method.name} cannot run on this data. {result.summary}")
            return None
        return result.model_copy(update={"charts": [], "tables": [], "metrics": {}, "notes": []})

    def batch(self, place: int) -> Draw:
        if place not in self._draws:
            draw, fault = self.stage.draw(self.number, place), self.injection.fault
            if fault and place >= 0:
                random = np.random.default_rng([self.stage.seed, 3, self.number, place])
                draw = fault.strike(draw, self.injection.pool, random)
                draw = draw.only(draw.times >= start_of(self.onset, self.zone) + self.outage * DAY)
            self._draws[place] = draw
        return self._draws[place]

    def _rows(self, first: int, after: int) -> Draw:
        draw = Draw.joined([self.batch(place) for place in self.stage.batches.clock.places(self.onset, first, after)])
        return draw.only(slice(*np.searchsorted(draw.times, [start_of(edge, self.zone) for edge in (first, after)])))

    def _last_time_before(self, day: int) -> datetime | None:
        since = min(day, self.onset) if self.outage else day
        times = self._rows(since - math.ceil(self.stage.batches.clock.days), day).times
        return moment(times[-1]) if len(times) else None

    def _arrival(self, clock: Clock, after: int) -> float:
        """The day on which a period that ends then has been delivered."""
        every = self.supply.every_days
        complete = after if after > self.outage else (self.outage // clock.days + 1) * clock.days
        return complete if every <= clock.days + 1 else math.ceil(complete / every) * every
