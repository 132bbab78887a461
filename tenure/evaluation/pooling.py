"""Adds thin periods to those before them, from sums that each result hands to the next.

A result keeps the sums in blocks that grow with their age, so two years of days take about fifteen. Each run of blocks
from the newest is a stretch that can be judged. Judging them all keeps a long healthy past from hiding a new fault.
"""

from bisect import bisect_left
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date
from itertools import accumulate
from typing import Self

import numpy as np

from tenure.formats import counted
from tenure.periods import Period
from tenure.results import Block, Pooled, Result

YEAR_DAYS = 365.25
MONTH_DAYS = YEAR_DAYS / 12
# A stretch of k periods is as good as a new test about this many times in every k periods.
_FRESH_LOOKS = 4
_DIGITS = 7

# Arrays that add up from one period to the next. A key must change with anything that changes what its array means.
Sums = Mapping[str, np.ndarray]


@dataclass(frozen=True)
class Step:
    """The period or batch that is being judged."""

    period: Period | None
    days: float

    @classmethod
    def of(cls, period: Period | None, batch_days: float) -> Self:
        return cls(period, (period.following.first_day - period.first_day).days if period else batch_days)

    @property
    def noun(self) -> str:
        return self.period.unit if self.period else "batch"

    def share_of(self, yearly_rate: float, periods: int = 1) -> float:
        """One test's part of a year's false alarms. Stretches of many periods overlap, and so are fewer tests."""
        return yearly_rate * min(self.days * max(periods / _FRESH_LOOKS, 1) / YEAR_DAYS, 1)

    def counted(self, count: int) -> str:
        return f"{count:,} batches" if count != 1 and not self.period else counted(count, self.noun)

    def more(self, count: int) -> str:
        """As "4 more months"."""
        return self.counted(count).replace(" ", " more ", 1)


@dataclass(frozen=True)
class Stretch:
    """The newest period, alone or with those just before it."""

    periods: int
    since: date | None
    sums: Sums

    @property
    def pooled(self) -> Pooled | None:
        return Pooled(periods=self.periods, since=self.since) if self.periods > 1 else None

    def in_words(self, step: Step) -> str:
        """As "the 4 months from March 2025"."""
        if step.period is None or self.since is None:
            return f"the last {step.counted(self.periods)}"
        first = Period(self.since, step.period.unit)
        # By the calendar, since periods without rows have no block.
        count, period = 1, first
        while period.first_day < step.period.first_day:
            count += 1
            period = period.following
        return f"the {step.counted(count)} from {first.label.removeprefix('Week of ')}"


@dataclass(frozen=True)
class Pool:
    """Newest first. The first block is the period's own."""

    blocks: Sequence[Block]

    @classmethod
    def of(cls, sums: Sums, step: Step, earlier: Sequence[Result], most_days: float) -> Self:
        return cls.after(sums, step, earlier[-1].blocks if earlier else [], most_days)

    @classmethod
    def after(cls, sums: Sums, step: Step, handed_on: Sequence[Block], most_days: float) -> Self:
        today = step.period.first_day if step.period else None
        blocks = [Block(periods=1, days=step.days, since=today, sums=_written(sums))]
        periods, days = 1, step.days
        older = list(handed_on)
        while older:
            block = older.pop(0)
            if older and 3 * (block.periods + older[0].periods) <= 2 * periods:
                block = _joined(block, older.pop(0))
            periods += block.periods
            days += block.days
            # By the calendar where there is one, so that a gap in the feed ages the evidence too.
            if (step.days + (today - block.since).days if today and block.since else days) > most_days:
                break
            blocks.append(block)
        return cls(blocks)

    def stretches(self) -> Iterator[Stretch]:
        """Shortest first."""
        sums: Sums = {}
        periods = 0
        for block in self.blocks:
            sums = added(sums, _read(block))
            periods += block.periods
            yield Stretch(periods, block.since, sums)

    def carried(self, needed: Mapping[str, int], periods: int) -> list[Block]:
        """The newest periods. Sums whose keys begin with one of `needed` go back only as far as it says."""
        kept, newer = [], 0
        for block in self.blocks:
            if newer >= periods:
                break
            spent = tuple(prefix for prefix, count in needed.items() if newer >= count)
            kept.append(without_sums(block, spent))
            newer += block.periods
        return kept


def bridged_blocks(earlier: Sequence[Result], step: Step, most_days: float) -> Sequence[Block]:
    """The newest blocks that any result has, aged by an empty period for each later result that has none."""
    passed: list[Result] = []
    for result in reversed(earlier):
        if blocks := list(result.blocks):
            for each in reversed(passed):
                period = replace(step.period, first_day=each.period) if step.period and each.period else None
                blocks = list(Pool.after({}, Step.of(period, step.days), blocks, most_days).blocks)
            return blocks
        passed.append(result)
    return []


def restored_blocks(earlier: Sequence[Result], prefix: str) -> list[Block]:
    """The last result's blocks, with the sums under `prefix` from the newest result that has any.

    Periods without outcomes hand on all the other sums. Blocks are only ever joined, so an old one lies within a new.
    """
    blocks = list(earlier[-1].blocks) if earlier else []
    ends = list(accumulate(block.periods for block in blocks))
    for age, result in enumerate(reversed(earlier)):
        if not ends or age >= ends[-1]:
            break
        if not any(key.startswith(prefix) for block in result.blocks for key in block.sums):
            continue
        end = age
        for old in result.blocks if age else []:
            end += old.periods
            if (place := bisect_left(ends, end)) < len(blocks):
                sums = {key: part for key, part in _read(old).items() if key.startswith(prefix)}
                blocks[place] = blocks[place].model_copy(update={"sums": _written(added(_read(blocks[place]), sums))})
        break
    return blocks


def without_sums(block: Block, prefixes: str | tuple[str, ...]) -> Block:
    sums = {key: part for key, part in block.sums.items() if not key.startswith(prefixes)}
    return block if len(sums) == len(block.sums) else block.model_copy(update={"sums": sums})


def added(first: Sums, second: Sums) -> Sums:
    return {**first, **second, **{key: first[key] + second[key] for key in first.keys() & second.keys()}}


def _read(block: Block) -> Sums:
    return {key: np.array(part, float) for key, part in block.sums.items()}


def _written(sums: Sums) -> dict[str, list[int | float]]:
    """Rounded here, so that a period is judged from the very numbers that are stored."""
    return {
        key: [int(x) if x.is_integer() and abs(x) < 1e15 else float(f"{x:.{_DIGITS}g}") for x in values]
        for key in sorted(sums)
        if any(values := sums[key].astype(float).ravel().tolist())
    }


def _joined(newer: Block, older: Block) -> Block:
    sums = _written(added(_read(newer), _read(older)))
    return Block(periods=newer.periods + older.periods, days=newer.days + older.days, since=older.since, sums=sums)
