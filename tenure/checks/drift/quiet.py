"""The result where no column alarms: how much has changed all the same, and what would have shown."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from tenure.checks.drift import lasting
from tenure.checks.drift.movement import MODERATE_PSI, Movement
from tenure.checks.drift.stretches import Evidence, Look
from tenure.formats import counted, format_number, listed
from tenure.results import Verdict


@dataclass(frozen=True)
class Quiet:
    verdict: Verdict
    summary: str
    detectable: dict[str, float] = field(default_factory=dict)
    periods_needed: int | None = None


def quiet(evidence: Evidence) -> Quiet:
    look = evidence.main
    step, movements = look.window.step, sorted(look.movements.values(), key=lambda each: -each.psi)
    over = f" over {look.stretch.in_words(step)}" if look.stretch.pooled else ""
    ended = "An earlier move has ended. " if evidence.recovered else ""
    shifts = {each.column.name: look.judge.detectable(each.binned) for each in movements}
    if look.is_conclusive:
        shifts = {name: shift for name, shift in shifts.items() if name not in {c.name for c in look.unsettled}}
    detectable = {"largest_shift": max(shifts.values())} if shifts else {}

    if not look.is_conclusive:
        doubt = f"{counted(look.rows, 'row')}{over} cannot rule out a large shift"
        doubt += f" in {listed([column.name for column in look.unsettled])}." if look.unsettled else "."
        needed = None
        remedy = "The reference or these rows have too few values, however many periods are pooled."
        if not look.is_thick:
            needed = math.ceil((look.rows_needed / max(look.rows, 1) - 1) * look.stretch.periods)
            remedy = f"About {step.counted(needed).replace(' ', ' more ', 1)} like these would settle it."
        sentences = [ended + doubt, *_changes(look, movements), _would_show(shifts), remedy]
        return Quiet("inconclusive", " ".join(filter(None, sentences)), detectable, needed)

    changes = _changes(look, movements)
    opening = f"{ended}No {'alarm' if changes else 'drift'} in {counted(len(movements), 'column')}{over}."
    if pending := [each.column.name for each in movements if lasting.warns_if_repeated(each)]:
        warning = f"One more {step.noun} like this in {listed(pending)} would warn."
        return Quiet("inconclusive", " ".join([*changes, _would_show(shifts), warning]), detectable, 1)
    return Quiet("pass", " ".join([opening, *changes, _would_show(shifts)]), detectable)


def _changes(look: Look, movements: Sequence[Movement]) -> list[str]:
    """A sentence for each reason why a change does not alarm. `movements` have the largest PSI first."""
    split = look.judge.ordinary.split
    periods = f"{split.unit}s" if split else "periods"
    groups: dict[str, list[Movement]] = {}
    for movement in movements:
        if any(map(lasting.is_outside, movement.changes)):
            excuse = f"moved beyond the reference's own {periods}"
        elif movement.changes and movement.changes[0].departure.seasonal:
            excuse = "changed as is usual at this time of year"
        elif movement.changes:
            excuse = f"changed about as much as the reference's own {periods} did"
        elif movement.psi >= MODERATE_PSI:
            excuse = "changed by no more than chance could explain"
        else:
            continue
        groups.setdefault(excuse, []).append(movement)
    return [
        f"{listed([f'{each.column.name} (PSI {format_number(each.psi, 2)})' for each in group], 4)} "
        f"{'has' if len(group) == 1 else 'have'} {excuse}."
        for excuse, group in groups.items()
    ]


def _would_show(shifts: dict[str, float]) -> str:
    if not shifts:
        return ""
    hardest = max(shifts, key=lambda name: shifts[name])
    typical, most = float(np.median(list(shifts.values()))), shifts[hardest]
    if most <= 1.5 * typical:
        return f"A shift of {most:.2f} standard deviations in any column would have shown."
    usual = f"A shift of {typical:.2f} standard deviations in a typical column"
    return f"{usual}, or of {most:.2f} in {hardest}, would have shown."
