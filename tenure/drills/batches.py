"""Makes healthy batches of production size from a model's own data, never from the rows of its baseline."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from tenure.checks.base import Reference
from tenure.checks.columns.references import watched
from tenure.checks.columns.timeline import DAY, DAYS_IN, Timeline, reference_timeline
from tenure.drills.days import Clock, Diary, start_of
from tenure.drills.pool import Draw, Pool, in_baseline
from tenure.errors import Refused
from tenure.formats import counted
from tenure.periods import Unit
from tenure.tables import Table

# With fewer batches' worth of rows than this, every batch would be much the same one.
LEAST_WORTH = 3
# Where a batch is a single real day or month, it takes this many to stand for the feed.
LEAST_WHOLE_BATCHES = 12
ONSETS = 20
# A Monday, for data that has no times.
ANY_DAY = 20_094
# Keeps the place of a lead-in stretch positive, as a seed must be.
_FIRST_PLACE = 10_000


@dataclass(frozen=True, eq=False)
class Supply:
    """What is known of a model's data and of how it arrives."""

    reference: Reference
    production: Table
    # For each production row: whether it is outside any period of broken data, and whether its outcome is due.
    sound: np.ndarray
    matured: np.ndarray
    # Of each production file.
    file_rows: Sequence[int]
    file_days: Sequence[int]
    # Test and external sets, which serve where production has too little.
    spare: Sequence[Table] = ()
    # The rows of a delivery, where a person has said so.
    stated_rows: int | None = None
    every_days: int = 31
    # None where nobody has stated them. Nothing that rests on outcomes can then be drilled.
    outcome_days: int | None = 0
    # How long a silent feed takes to make its checks stale.
    stale_days: float = float("inf")
    # Whether some production rows are a sample from a warehouse.
    is_sampled: bool = False

    @cached_property
    def timeline(self) -> Timeline | None:
        return Timeline.of(self.production)

    @cached_property
    def grain(self) -> Unit:
        grains = [each.grain for each in (self.timeline, reference_timeline(self.reference)) if each]
        return (
            "day" if None in grains else max((each or "day" for each in grains), key=DAYS_IN.__getitem__, default="day")
        )

    @cached_property
    def fresh(self) -> np.ndarray:
        """The production rows that did not fit the baseline."""
        return ~in_baseline(self.production, self.reference.table)

    @cached_property
    def fresh_spare(self) -> list[Table]:
        needed = [column.name for column in watched(self.reference.schema)]
        complete = [table for table in self.spare if all(map(table.has, needed))]
        return [table.take(~in_baseline(table, self.reference.table)) for table in complete]

    def clock(self, period: str) -> Clock:
        """For a check that judges each `period`, which is a unit or "batch"."""
        if unit := next((unit for unit in DAYS_IN if unit == period), None):
            return Clock.of(unit)
        if self.timeline is None or self.stated_rows:
            return Clock.of_files(self.every_days)
        return Clock.of_files(round(float(np.median(self.file_days)) + DAYS_IN[self.grain] - 1))


class Batches:
    """Whole real days where there are enough, since rows of one day are alike. Otherwise single rows."""

    def __init__(self, supply: Supply, clock: Clock, with_outcomes: bool, seed: int = 0) -> None:
        self.seed = seed
        self.supply, self.clock, self.zone = supply, clock, supply.reference.schema.zone
        usable = supply.sound & supply.fresh & (supply.matured if with_outcomes else True)
        if with_outcomes and not supply.production.has(supply.reference.schema.named("target")):
            usable[:] = False
        timeline = supply.timeline
        order = np.arange(len(usable))[timeline.rows if timeline else slice(None)]
        tables = [supply.production.take(order[usable[order]])]
        own = Diary.of(timeline, supply.grain, usable[order]) if timeline else None
        self.diary = self._rhythm(order)
        self.sizes = self._sizes()
        size = max(
            1, round(np.mean(self.sizes) if self.sizes or not self.diary else self.diary.rows_a_day * clock.days)
        )
        self.by_day = own is not None and self._suffices(own, size)
        if self.by_day:
            self.diary, self.sizes = own, []
        elif tables[0].rows < LEAST_WHOLE_BATCHES * size:
            tables += supply.fresh_spare
        if (rows := sum(table.rows for table in tables)) < LEAST_WORTH * size and not self.by_day:
            raise Refused(_too_little(supply, rows, size, with_outcomes))
        self.pool = Pool.of([table for table in tables if table.rows], supply.reference, size)
        self.spare_rows = rows - tables[0].rows

    @cached_property
    def onsets(self) -> list[int]:
        """The days on which faults begin, spread evenly over the feed's time."""
        days = self.diary.first_days if self.diary else np.array([ANY_DAY])
        spread = days[((np.arange(ONSETS) + 0.5) * len(days) / ONSETS).astype(int)]
        return [self.clock.stretch(int(day), 0)[0] for day in spread]

    @property
    def are_real(self) -> bool:
        """Whether each is one real day, week or month, so that there are only so many different ones."""
        return self.by_day and self.diary is not None and self.diary.slots_in(self.clock) < 2

    @property
    def worth(self) -> int:
        """How many batches can follow one another before a row comes twice."""
        return self.pool.rows // self.pool.batch_rows

    def draw(self, group: int, trial: int, place: int) -> Draw:
        """`group` says which of the onsets the trial has. Trials with the same one share the batches before it."""
        onset = self.onsets[group]
        seed = [self.seed, 2, group, 0 if place < 0 else 1 + trial]
        random = np.random.default_rng([*seed, _FIRST_PLACE + place])
        first, after = self.clock.stretch(onset, place)
        rows, times = self.diary.draw(self.clock, onset, place, seed) if self.diary else (None, np.empty(0, int))
        if self.by_day and rows is not None:
            return Draw.of(rows, times)
        count = min(int(random.choice(self.sizes)) if self.sizes else len(times), self.pool.rows)
        if count != len(times):
            anywhen = start_of(first, self.zone) + random.integers((after - first) * DAY, size=count)
            times = np.sort(random.choice(times, count, replace=count > len(times)) if len(times) else anywhen)
        # The batches before the onset and those after it are cut from one random order, in opposite directions.
        start = group / ONSETS + (0 if place < 0 else np.random.default_rng(seed).random() / 2)
        places = int(start * self.pool.rows) + place * self.pool.batch_rows + np.arange(count)
        return Draw.of(self._shuffled.take(places, mode="wrap"), times)

    @cached_property
    def _shuffled(self) -> np.ndarray:
        return np.random.default_rng([self.seed, 5]).permutation(self.pool.rows)

    def _rhythm(self, order: np.ndarray) -> Diary | None:
        """When rows come: as in production, or else as in the reference, which then lends only its times."""
        supply, known = self.supply, reference_timeline(self.supply.reference)
        if supply.timeline and (diary := Diary.of(supply.timeline, supply.grain, supply.sound[order])):
            return diary
        return (Diary.of(known, supply.grain, np.ones(len(known.times), bool)) or None) if known else None

    def _sizes(self) -> list[int]:
        """Empty where the rhythm decides them."""
        supply = self.supply
        if supply.stated_rows:
            deliveries = self.clock.days / supply.every_days
            return [max(1, round(supply.stated_rows * (1 if 0.9 < deliveries < 1.1 else deliveries)))]
        if supply.file_rows and (self.clock.by_file or self.diary is None):
            usual = float(np.median(supply.file_rows))
            # One upload of past history says nothing of a batch's size.
            return [rows for rows in supply.file_rows if rows <= 3 * usual]
        if self.diary is None:
            raise Refused(
                "No batch has arrived, so the size of one is unknown. Send a batch, or state its rows in the "
                "worksheet’s settings."
            )
        return []

    def _suffices(self, diary: Diary, size: int) -> bool:
        slots = diary.slots_in(self.clock)
        least = LEAST_WHOLE_BATCHES if slots < 2 else int(LEAST_WORTH * slots) - 2
        if self.supply.stated_rows or len(diary) < least or not diary.can_fill(self.clock):
            return False
        # Files that overlap in time would make a day look busier than any one of them is.
        return 0.8 < diary.rows_a_day * self.clock.days / size < 1.25


def _too_little(supply: Supply, rows: int, size: int, with_outcomes: bool) -> str:
    kind = " whose outcomes are known" if with_outcomes else ""
    sentences = [
        f"There is too little data for a drill. It needs {LEAST_WORTH} batches’ worth of rows{kind} "
        f"({LEAST_WORTH * size:,}) beside those that fitted the baseline, and has {rows:,}."
    ]
    if repeated := int((~supply.fresh).sum()):
        sentences.append(f"Left out as the baseline’s own: {counted(repeated, 'production row')}.")
    if broken := int((~supply.sound).sum()):
        sentences.append(f"Left out for broken data: {counted(broken, 'row')}.")
    return " ".join([*sentences, "Send more batches, or upload a test set with predictions."])
