"""Judges a period's columns alone, and a thin period's also with those of the periods before it."""

import math
import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

import numpy as np

from tenure.checks.base import Reference, Window
from tenure.checks.columns.binned import Binned
from tenure.checks.columns.ordinary import Ordinary
from tenure.checks.columns.subjects import Sampling
from tenure.checks.drift import lasting, memory
from tenure.checks.drift.movement import Movement
from tenure.checks.drift.single import Judge
from tenure.evaluation.pooling import YEAR_DAYS, Pool, Stretch, restored_blocks
from tenure.results import Block
from tenure.schema import Column

# A one-sided 95% bound lies this many standard errors out.
_BOUND = 1.645
# A move has ended once the newest rows are this many times likelier without it.
_ENDED = 100
# A small reference is made up for by more rows, up to this many times as many.
_MOST_EXTRA = 4
_RECENT = 7


@dataclass(frozen=True)
class Terms:
    """What the check's parameters ask of each column."""

    yearly_rate: float
    material: float
    large: float
    min_rows: int


@dataclass(frozen=True, eq=False)
class Look:
    """One stretch of periods, and what it shows."""

    window: Window
    stretch: Stretch
    columns: Sequence[Binned]
    judge: Judge
    terms: Terms
    # How many rows would rule out a large shift.
    rows_needed: float
    # By column, and shared with copies that have fewer columns.
    _found: dict[Column, Movement] = field(default_factory=dict, repr=False)

    @property
    def rows(self) -> int:
        return int(self.stretch.sums.get("rows", [0])[0])

    @property
    def is_thick(self) -> bool:
        return self.rows >= self.rows_needed

    @cached_property
    def movements(self) -> dict[Column, Movement]:
        if self.rows < self.terms.min_rows:
            return {}
        # Runs of periods are counted for a period alone, since longer stretches overlap from one result to the next.
        window = self.window if self.stretch.periods == 1 else replace(self.window, earlier=())
        for each in self.columns:
            if each.valid and each.column not in self._found:
                self._found[each.column] = lasting.with_lasting_changes(window, self.judge, self.judge.movement(each))
        return {each.column: self._found[each.column] for each in self.columns if each.valid}

    @cached_property
    def unsettled(self) -> list[Column]:
        """The columns in which a large shift would not have shown, and is not ruled out by what did."""

        def is_settled(movement: Movement) -> bool:
            error = math.sqrt(self.judge.sampling.variance(movement.binned.known.valid, movement.binned.valid))
            ruled_out = max(movement.size, abs(movement.shift) + _BOUND * error) < self.terms.large
            return ruled_out or bool(movement.changes) or self.judge.standard_errors * error <= self.terms.large

        return [column for column, movement in self.movements.items() if not is_settled(movement)]

    @property
    def is_conclusive(self) -> bool:
        """Among rows enough, a column that is mostly blank is reported as unchecked, and holds up nothing else."""
        if self.is_thick:
            return 2 * len(self.unsettled) < len(self.movements)
        return bool(self.movements) and not self.unsettled


@dataclass(frozen=True)
class Evidence:
    own: Look
    # The period alone if that is conclusive, or else the longest stretch.
    main: Look
    # For each column that alarms, the shortest stretch in which it does.
    alarming: dict[Column, Look]
    # Whether older periods were let go, because a move in them has ended.
    recovered: bool
    # The longest stretch that later periods may build on.
    kept: Look

    @classmethod
    def of(cls, looks: Sequence[Look]) -> Self:
        alarming, calm = {}, looks
        for place, column in enumerate(each.column for each in looks[0].columns):
            shown = next((at for at, look in enumerate(looks) if _alarms(look, column)), None)
            if shown is None:
                continue
            if since_end := _stretches_since_end(looks[: shown + 1], place):
                calm = calm[:since_end]
            else:
                alarming[column] = looks[shown]
        main = looks[0] if looks[0].is_conclusive else calm[-1]
        return cls(looks[0], main, alarming, len(calm) < len(looks), (looks if alarming else calm)[-1])

    @cached_property
    def ranked(self) -> list[Movement]:
        """Those that alarm, and then by PSI."""
        movements = (look.movements[column] for column, look in self.looks.items())
        return sorted(movements, key=lambda each: (not each.alarm, -each.psi))

    @cached_property
    def is_judged(self) -> bool:
        """A feed that is gathering rows again after a move has ended is not short of data."""
        if self.ranked or self.recovered:
            return True
        if not self.main.stretch.pooled:
            return False
        return any(memory.was_judged(self.own.window.earlier[-1], each.column) for each in self.own.columns)

    @property
    def looks(self) -> dict[Column, Look]:
        """The stretch on which each column's verdict rests."""
        return dict.fromkeys(self.main.movements, self.main) | self.alarming

    @property
    def longest(self) -> Look:
        return max([self.main, *self.alarming.values()], key=lambda look: look.stretch.periods)


@dataclass(frozen=True)
class Weighed:
    whole: Evidence
    # Later periods build on these two apart, since the outcomes may come long after them.
    inputs: Evidence
    outcome: Evidence
    blocks: list[Block]


def weigh(reference: Reference, window: Window, columns: Sequence[Binned], terms: Terms) -> Weighed:
    sums = {"rows": np.array([window.table.rows])} | {_key(each): each.sums for each in columns}
    pool = Pool.after(sums, window.step, restored_blocks(window.earlier, memory.OUTCOME), YEAR_DAYS)
    looks = list(_looks(reference, window, columns, terms, pool))
    inputs, outcome = (Evidence.of([_only(look, is_outcome) for look in looks]) for is_outcome in (False, True))
    # A thick period hands on its counts only in a feed that has thin ones too, as at weekends.
    recent = [window.table.rows, *(result.rows_read for result in window.earlier[-_RECENT:])]
    periods = inputs.kept.stretch.periods if min(recent) < looks[0].rows_needed else 0
    blocks = pool.carried({memory.OUTCOME: outcome.kept.stretch.periods}, periods)
    return Weighed(Evidence.of(looks), inputs, outcome, blocks)


def _only(look: Look, is_outcome: bool) -> Look:
    return replace(look, columns=[each for each in look.columns if (each.column.role == "target") == is_outcome])


def _key(binned: Binned) -> str:
    """Counts in the bins of another reference are never added."""
    known = binned.known
    bins = np.append(known.mix, [known.missing, len(binned.sums)]).astype("<i8")
    return memory.key(binned.column, f"{zlib.crc32(bins.tobytes()):08x}:{binned.column.name}")


def _looks(reference: Reference, window: Window, own: Sequence[Binned], terms: Terms, pool: Pool) -> Iterator[Look]:
    """Shortest first, and no further back than it takes to rule out a large shift."""
    step, sampling = window.step, Sampling.of(reference, window)
    alone = Judge(Ordinary.of(reference, window), sampling, step.share_of(terms.yearly_rate), terms.material)
    variance = (terms.large / alone.standard_errors) ** 2
    cases = 1 / max(variance - sampling.before / reference.table.rows, variance / _MOST_EXTRA)

    def rows_needed(stretch: Stretch) -> float:
        return max(terms.min_rows, cases * sampling.over(stretch.periods).now)

    stretches = []
    for stretch in pool.stretches():
        stretches.append(stretch)
        if stretch.sums.get("rows", [0])[0] >= rows_needed(stretch):
            break
    tests = max(1, sum(stretch.sums.get("rows", [0])[0] >= terms.min_rows for stretch in stretches))
    for stretch in stretches:
        judge = replace(alone, alpha=step.share_of(terms.yearly_rate, stretch.periods) / tests)
        columns = own
        if stretch.periods > 1:
            ordinary = Ordinary.of(reference, window, step.days * (stretch.periods - 1))
            judge = replace(judge, ordinary=ordinary, sampling=sampling.over(stretch.periods))
            columns = [Binned(each.column, each.known, stretch.sums.get(_key(each), each.sums)) for each in own]
        yield Look(window, stretch, columns, judge, terms, rows_needed(stretch))


def _alarms(look: Look, column: Column) -> bool:
    return column in look.movements and look.movements[column].alarm is not None


def _stretches_since_end(looks: Sequence[Look], place: int) -> int:
    """How many of the shortest stretches lie after the end of the move that the last one shows. 0 if it goes on."""
    whole = looks[-1].columns[place]
    usual = (whole.before + 0.5) / (whole.before + 0.5).sum()

    def likelier_without(newer: np.ndarray, moved: np.ndarray) -> float:
        """The log of the ratio. A few rows of the reference's mix fill the bands that the move left empty."""
        shares = (moved + 5 * usual) / (moved.sum() + 5)
        return float(newer @ np.log(usual / shares))

    ratios = [0.0]
    for look in looks[:-1]:
        binned = look.columns[place]
        newer = np.append(whole.banded(binned.counts), binned.missing[1].count)
        is_nearer = likelier_without(newer, whole.after) > 0
        ratios.append(likelier_without(newer, whole.after - newer) / look.judge.sampling.now if is_nearer else 0)
    return int(np.argmax(ratios)) if max(ratios) > math.log(_ENDED) else 0
