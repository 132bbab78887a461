"""The result where no column alarms: how much has changed all the same, and what would have shown."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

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
    detectable: dict[str, float]
    periods_needed: int | None


def quiet(evidence: Evidence, psi_limit: float | None) -> Quiet:
    look = evidence.main
    step, movements = look.window.step, sorted(look.movements.values(), key=lambda each: -each.psi)
    over = f" over {look.stretch.in_words(step)}" if look.stretch.pooled else ""
    claimed = [each for each in movements if not (look.is_conclusive and each.column in look.unsettled)]
    shifts = {each.column.name: lasting.detectable(look.judge, each.binned) for each in claimed}
    changes = _changes(look, movements)

    def told(verdict: Verdict, opening: str, closing: str = "", needed: int | None = None) -> Quiet:
        ended = "An earlier move has ended." if evidence.recovered else ""
        summary = " ".join(filter(None, [ended, opening, *changes, _would_show(look, shifts), closing]))
        return Quiet(verdict, summary, {"largest_shift": max(shifts.values())} if shifts else {}, needed)

    if not look.is_conclusive:
        where = f" in {listed([column.name for column in look.unsettled])}" if look.unsettled else ""
        doubt = f"{counted(look.rows, 'row')}{over} cannot rule out a large shift{where}."
        if look.is_thick:
            return told("inconclusive", doubt, "The reference or these columns have too few values to settle it.")
        needed = math.ceil((look.rows_needed / max(look.rows, 1) - 1) * look.stretch.periods)
        return told("inconclusive", doubt, f"About {step.more(needed)} with as many rows would settle it.", needed)
    if lost := _lost(look):
        return told("inconclusive", f"No value of {listed(lost)} is usable{over}, so drift there is not ruled out.")
    if above := [each.column.name for each in movements if psi_limit and each.psi > psi_limit]:
        doubt = f"The PSI of {listed(above)}{over} is above the limit of {psi_limit:g}, but so few rows could do that."
        return told("inconclusive", doubt)
    if pending := [each.column.name for each in movements if lasting.warns_if_repeated(each)]:
        return told("inconclusive", "", f"One more {step.noun} like this in {listed(pending)} would warn.", 1)
    return told("pass", f"No {'alarm' if changes else 'drift'} in {counted(len(movements), 'column')}{over}.")


def _lost(look: Look) -> list[str]:
    """The columns that are empty, though by the reference they would have had values enough. Outcomes come later."""
    return [
        each.column.name
        for each in look.columns
        if not each.valid
        and each.column.role != "target"
        and look.rows * each.known.valid >= look.terms.min_rows * (each.known.valid + each.known.missing)
    ]


def _changes(look: Look, movements: Sequence[Movement]) -> list[str]:
    """A sentence for each reason why a change does not alarm. `movements` have the largest PSI first."""
    split = look.judge.ordinary.split
    periods = f"{split.unit}s" if split else "periods"
    groups: dict[str, list[Movement]] = {}
    for movement in movements:
        if lasting.is_outside(movement):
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


def _would_show(look: Look, shifts: dict[str, float]) -> str:
    if not shifts:
        return ""
    hardest = max(shifts, key=lambda name: shifts[name])
    typical, most = float(np.median(list(shifts.values()))), shifts[hardest]
    size = f"{format_number(most, 2)} standard deviations in any column"
    if most > 1.5 * typical:
        size = f"{format_number(typical, 2)} standard deviations in a typical column"
        size += f", or of {format_number(most, 2)} in {hardest},"
    within = f" within {look.window.step.counted(2 * look.stretch.periods)}" if look.judge.ordinary.dependent else ""
    return f"A shift of {size} would have shown{within}."
