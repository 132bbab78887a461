"""Changes that one period does not make unusual, and several in a row do."""

import math
from collections.abc import Iterable
from dataclasses import replace
from datetime import date
from itertools import takewhile

from scipy.special import ndtri

from tenure.checks.base import Window
from tenure.checks.columns.binned import Binned
from tenure.checks.drift import memory
from tenure.checks.drift.movement import MODERATE_PSI, Change, Movement
from tenure.checks.drift.single import Judge
from tenure.results import Result
from tenure.stats.variation import POWER

LEANING, OUTSIDE = "leaning:", "outside:"
_LEANING_PERIODS = 3
_MOST_ASPECTS = 3
# In standard deviations. What each period of a run lies outside the reference's own, less the allowance, adds up.
_ALLOWANCE = 0.15
_ENOUGH = 0.35
# So far outside, one period is enough.
_AT_ONCE = 0.8
# One period of the reference and a part of the next is not yet lasting.
_LASTING = 1.8


def with_lasting_changes(window: Window, judge: Judge, movement: Movement) -> Movement:
    return replace(movement, changes=[_judged_in_time(window, judge, movement, each) for each in movement.changes])


def _judged_in_time(window: Window, judge: Judge, movement: Movement, change: Change) -> Change:
    if change.departure.unusual:
        return change
    unusual = replace(change, departure=replace(change.departure, unusual=True))
    if change.departure.leaning and len(_run(window, LEANING, movement, change)) >= _LEANING_PERIODS - 1:
        return unusual
    if not (excess := _excess(movement, change)):
        return change
    if change.departure.outside >= _AT_ONCE:
        return unusual
    run = _run(window, OUTSIDE, movement, change)
    total = excess + sum(abs(result.carried[direction(movement, change, OUTSIDE)]) for result in run)
    periods = max(1, judge.ordinary.periods)
    return unusual if (run or periods >= _LASTING) and total * periods >= _ENOUGH else change


def _excess(movement: Movement, change: Change) -> float:
    """A column that is nearly always one value, such as rainfall, sets records that hardly change its distribution."""
    if not change.has_direction or movement.psi < MODERATE_PSI:
        return 0.0
    return max(0.0, change.departure.outside - _ALLOWANCE)


def is_outside(movement: Movement) -> bool:
    return any(_excess(movement, change) for change in movement.changes)


def detectable(judge: Judge, now: Binned) -> float:
    """The shift that would have shown, had it lasted two periods."""
    needed, variation, error = judge.detectable(now)
    if variation is None:
        return needed
    usual = variation.expected(judge.ordinary.days)
    edge = max(variation.highest - usual, usual - variation.lowest)
    # Both periods must clear the edge.
    luck = ndtri(POWER**0.5) * math.hypot(variation.between**0.5, error)
    return min(needed, float(edge + error + _ALLOWANCE + _ENOUGH / 2 + luck))


def warns_if_repeated(movement: Movement) -> bool:
    return any(2 * _excess(movement, change) >= _ENOUGH for change in movement.changes)


def carried_on(movements: Iterable[Movement]) -> dict[str, float]:
    """Which way each column differs from the reference, and how it would add to a run."""
    carried = {}
    for movement in movements:
        for change in [change for change in movement.changes if change.has_direction][:_MOST_ASPECTS]:
            carried[direction(movement, change)] = change.effect
            if change.departure.leaning:
                carried[direction(movement, change, LEANING)] = change.effect
            if excess := _excess(movement, change):
                carried[direction(movement, change, OUTSIDE)] = excess if change.effect > 0 else -excess
    return carried


def lead_up(window: Window, movement: Movement, change: Change) -> list[date]:
    """The periods just before this one that went the same way."""
    runs = (_run(window, kind, movement, change) for kind in (LEANING, OUTSIDE))
    return [result.period for run in runs for result in run if result.period]


def direction(movement: Movement, change: Change, kind: str = "") -> str:
    return memory.key(movement.column, f"{kind}{change.aspect}:{movement.column.name}")


def _run(window: Window, kind: str, movement: Movement, change: Change) -> list[Result]:
    """Unbroken, and latest first."""
    key = direction(movement, change, kind)
    return list(
        takewhile(lambda result: result.carried.get(key, 0) * change.effect > 0, memory.judged(window, movement.column))
    )
