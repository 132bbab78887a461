"""Values of the wrong type, in the wrong units, far out of range, or at levels that the reference never had."""

from collections.abc import Iterator

import numpy as np

from tenure.checks.columns.ordinary import Reading, Split
from tenure.checks.columns.profiles import EXTREMES, Comparison, LevelProfile, NumberProfile
from tenure.checks.columns.references import Share
from tenure.checks.columns.wording import rows_and_share, share_or_none, told_apart
from tenure.checks.quality.inspection import Inspection, is_unusual, share_signal
from tenure.formats import counted, format_number, format_share, listed, quoted
from tenure.results import Signal, Verdict
from tenure.schema import Column
from tenure.stats.validity import unit_factor
from tenure.tables.census import ColumnCount

_WANDERING = 0.05
_BEYOND_WANDERING = 9
# No ordinary variation excuses a median this many times that of every period.
_FAR_FACTOR = 4


def invalid_values(at: Inspection, column: Column, now: NumberProfile, limit: float) -> Iterator[Signal]:
    """No chance puts text among numbers, so one is enough where the reference has none."""
    share, before = Share(now.invalid, at.window.table.rows), Share(now.known.invalid, at.reference.table.rows)
    if counts := at.counts(column):
        share = Share(sum(day.invalid for day in counts), at.window.rows)
    if share.value > before.value and (not before.count or at.differs(share, before)):
        message = (
            f"{column.name} is infinite or not a number in {rows_and_share(share)}; the reference has "
            f"{share_or_none(before.value)}. The other values were scored."
        )
        verdict: Verdict = "fail" if share.value - before.value >= limit else "warn"
        yield share_signal("invalid", verdict, [column.name], message, share, before.value, before.value + limit)


def fractions(at: Inspection, column: Column, now: NumberProfile) -> Iterator[Signal]:
    share, before = Share(now.fractions, now.valid), Share(now.known.fractions, now.known.valid)
    if share.value > before.value and now.known.distinct > 1 and at.differs(share, before):
        message = (
            f"{column.name} has fractions in {rows_and_share(share)}; the reference has {share_or_none(before.value)}."
        )
        yield share_signal("type", "warn", [column.name], message, share, before.value)


def changed_unit(at: Inspection, column: Column, now: NumberProfile, least: float) -> Iterator[Signal]:
    factor = unit_factor(now.known.magnitudes, now.magnitudes, least, at.alpha)
    if factor is None:
        return
    noise = 2 * float(now.known.magnitudes.var()) + 1e-4

    def measure(split: Split) -> tuple[np.ndarray, np.ndarray]:
        sizes = np.abs(at.reference.table.numbers(column.name))
        parts = [np.log(part[np.isfinite(part) & (part > 0)]) for part in (sizes[rows] for rows in split.members())]
        medians = np.array([np.median(part) if len(part) else np.nan for part in parts])
        return medians, noise / np.array([max(1, len(part)) for part in parts])

    middle, whole = float(np.median(now.magnitudes)), float(np.median(now.known.magnitudes))
    departure = at.ordinary.judge((column.name, "unit"), measure, Reading(middle, whole, noise / now.nonzero), at.alpha)
    if not is_unusual(departure, np.log(_FAR_FACTOR)):
        return
    # A quantity that wanders from period to period, such as an interest rate, can really fall to a quarter.
    wandering = at.ordinary.sway(column) > _WANDERING * now.known.bulk
    if wandering and max(factor, 1 / factor) < _BEYOND_WANDERING:
        return
    times = format_number(float(f"{max(factor, 1 / factor):.2g}"), 2)
    message = (
        f"{column.name} is about {times} times {'larger' if factor > 1 else 'smaller'} than in the reference, "
        "which looks like a change of unit."
    )
    yield Signal(
        check="unit",
        key="unit",
        verdict="fail",
        columns=[column.name],
        message=message,
        value=factor,
        limit=least if factor > 1 else 1 / least,
        reference=1,
    )


def absurd_values(at: Inspection, column: Column, now: NumberProfile) -> Iterator[Signal]:
    """Far beyond both the reference and the window's own bulk. A column that moves as a whole is drift."""
    if now.known.tails is None:
        return
    valid = at.valid(column, now.valid)
    daily_extremes = np.array([value for day in at.counts(column) for value in day.extremes or ()])
    low, high = (tail.reach(at.alpha / valid) for tail in now.known.tails)
    median, (first, last) = now.known.scale.median, now.known.scale.cuts[[0, -1]]
    if now.valid >= 5 and not first <= now.median <= last:
        low, high = (reach + 10 * abs(now.median - median) for reach in (low, high))
    ends = {"below": (now.lowest, median - low, np.less), "above": (now.highest, median + high, np.greater)}
    for side, (extremes, bound, is_beyond) in ends.items():
        seen = int(is_beyond(extremes, bound).sum())
        if not (count := max(seen, int(is_beyond(daily_extremes, bound).sum()))):
            continue
        share = Share(max(count, round(seen * valid / now.valid)), valid)
        is_partial = count == EXTREMES or at.window.rows > at.window.table.rows
        before = Share(int(is_beyond(now.known.ordered, bound).sum()), now.known.valid)
        # Where the reference has strays of its own, as many again are no news.
        if not before.count or (share.value > before.value and at.differs(share, before)):
            message = (
                f"{column.name} has {'at least ' if is_partial else ''}{counted(count, 'absurd value')}, {side} "
                f"{format_number(float(f'{bound:.3g}'))}, where the reference's median is {format_number(median)}."
            )
            yield share_signal("absurd", "fail", [column.name], message, share, before.value)


def piled_up(at: Inspection, column: Column, now: NumberProfile, limit: float) -> Iterator[Signal]:
    """One value that has taken over a measurement, as a default does when it stands in for blanks."""
    known = now.known
    if max(now.repeated.values()) < limit * now.valid or known.distinct < 20:
        return
    value = max(now.repeated, key=lambda each: now.repeated[each] / now.valid - known.count(each) / known.valid)
    share, before = Share(now.repeated[value], now.valid), Share(known.count(value), known.valid)
    if share.count < 10 or share.value - before.value < limit or before.value > limit or not at.differs(share, before):
        return

    def fullest(split: Split) -> np.ndarray:
        values = at.reference.table.numbers(column.name)
        tally = np.zeros((len(split.sizes), 2))
        for period, rows in enumerate(split.members()):
            held, counts = np.unique(values[rows][np.isfinite(values[rows])], return_counts=True)
            overall = np.searchsorted(known.ordered, held, "right") - np.searchsorted(known.ordered, held, "left")
            # A value that is common in all the other periods too is no pile.
            rare = overall - counts <= limit * (known.valid - counts.sum())
            tally[period] = counts.sum() - counts[rare].max(initial=0), counts[rare].max(initial=0)
        return tally

    # Any of the column's values might have been the one.
    alpha = at.alpha / min(known.distinct, 100)
    if is_unusual(at.ordinary.judge_share((column.name, "pile", limit), fullest, share, before.value, alpha)):
        message = (
            f"{column.name} is exactly {format_number(value, 4)} in {rows_and_share(share)}; the reference has "
            f"{share_or_none(before.value)}. It may be a default that stands in for missing values."
        )
        verdict: Verdict = "fail" if before.value < 0.02 else "warn"
        yield share_signal("default_value", verdict, [column.name], message, share, before.value, before.value + limit)


def counts_by_range(at: Inspection, column: Column, now: NumberProfile) -> list[ColumnCount]:
    """None of them if the engine was asked about the range of another reference."""
    counts = at.counts(column)
    return counts if all(day.bounds == now.known.bounds for day in counts) else []


def out_of_range(at: Inspection, column: Column, now: NumberProfile, compared: Comparison) -> Iterator[Signal]:
    counts = counts_by_range(at, column, now)
    for side, place, way in (("below", 0, -1), ("above", -1, 1)):
        share = seen = Share(int(compared.counts[place]), now.valid)
        if counts:
            share = Share(sum(getattr(day, side) for day in counts), at.valid(column, now.valid))
        strays = Share(int(now.known.scale.counts[place]), now.known.valid)
        if share.value > strays.value and at.differs(share, strays) and _unusually_far(at, column, now, seen, way):
            after, before = told_apart(now.median, now.known.scale.median)
            medians = f" Its median is {after}, against {before}." if share.value > 0.5 else ""
            bound = f"all but {counted(strays.count, 'stray value')}" if strays.count else "anything"
            message = f"{column.name} is {side} {bound} in the reference in {rows_and_share(share)}.{medians}"
            yield share_signal("range", "warn", [column.name], message, share, strays.value)


def _unusually_far(at: Inspection, column: Column, now: NumberProfile, share: Share, way: int) -> bool:
    """Where periods differ, each has a fair chance of setting a record, so a record must be set by some distance."""
    if not (sway := at.ordinary.sway(column)) or at.ordinary.has_left_range(column, now.median):
        return True
    scale = now.known.scale
    extremes = now.highest[::-1] if way > 0 else now.lowest
    typical = extremes[min(len(extremes), share.count) // 2] * way
    edge = scale.cuts[-1] if way > 0 else -scale.cuts[0]
    return bool(typical - edge > max(3 * sway, (edge - way * scale.median) / 2))


def new_levels(at: Inspection, column: Column, now: LevelProfile, limit: float) -> Iterator[Signal]:
    known = now.known
    share, before = Share(int(now.mix[-1]), now.valid), Share(known.likely_new, known.valid)
    if share.value <= before.value or not at.differs(share, before):
        return
    expected = not is_unusual(at.ordinary.judge_new_levels(column, share, before.value, at.alpha))
    if expected and not now.quotable_new:
        return
    named = [f"{quoted(label)} ({format_share(count / now.valid)})" for label, count in now.quotable_new.items()]
    rows = rows_and_share(share)
    if now.new_levels == 1 and named:
        message = f"{column.name} is {quoted(*now.quotable_new)} in {rows}, a level that the reference never had."
    else:
        message = f"{column.name} has {counted(now.new_levels, 'level')} that the reference never had, in {rows}"
        message += f", led by {listed(named)}." if named else "."
    if expected:
        message += " The reference's own periods brought new levels too."
    # Where the reference has one level, as for a site or a year, another is news but not damage.
    recoded = share.value - before.value >= limit and not expected and len(known.counts) > 1
    verdict: Verdict = "fail" if recoded else "warn"
    yield share_signal("new_level", verdict, [column.name], message, share, before.value, before.value + limit)
