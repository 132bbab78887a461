"""A control's limit, and whether it is working now."""

from datetime import date
from typing import Any

from fmea.models import Control, ControlLog, Worksheet
from monitoring.models import JUDGED, Check, kind_of
from tenure.drills.fault import Fault
from tenure_core import clock
from tenure_core.models import Entry

from .records import ControlStatus

# The limits that a control plan shows where its fault does not single any out. Changed ones are always shown.
MAIN_LIMITS = {
    "quality": ("missing_limit", "duplicate_limit", "unit_factor"),
    "feed": ("volume_factor", "min_gap_hours"),
    "drift": ("smallest_change", "min_rows"),
    "calibration": ("ratio_limit", "least_rows"),
    "performance": ("most_drop", "most_rise", "least_rows"),
    "estimate": ("most_drop", "most_rise"),
    "fairness": ("least_ratio", "most_shift", "verdict"),
    "control_chart": ("sigmas", "min_rows"),
}


def recipes_when_approved(worksheet: Worksheet, plan: list[Control]) -> dict[int, dict[str, Any]]:
    """By each control's id, its check's settings as the ledger had them at the signature. A check is not frozen."""
    if worksheet.signature is None:
        return {}
    checks = {control.by_check_id for control in plan if control.by_check_id}
    entries = Entry.objects.of_kind(Check).filter(record_id__in=checks, at__lte=worksheet.signature.created_at)
    then = {each.record_id: each.state for each in entries.last_of_each()}
    return {
        control.pk: {name: then[control.by_check_id][name] for name in control.recipe}
        for control in plan
        if control.by_check_id and control.by_check_id in then
    }


def limit_of(recipe: dict[str, Any], fault: Fault | None) -> str:
    kind = kind_of(recipe["kind"])
    parameters = kind.upgraded(recipe["parameters"])
    shown = (fault and fault.caught_by.get(kind.key)) or MAIN_LIMITS.get(kind.key, tuple(parameters))
    defaults = {name: field.default for name, field in kind.model_fields.items()}
    chosen = {name: value for name, value in parameters.items() if name in shown or value != defaults.get(name)}
    return "; ".join(f"{label}: {value}" for label, value in kind.labelled(chosen))


def control_status(
    control: Control, fault: Fault | None, log: ControlLog | None, is_blind: bool, approved: dict[str, Any] | None
) -> ControlStatus:
    check = control.by_check
    due_on = control.due_on(log) if control.is_manual else None
    status, label, is_working = _by_hand(log, due_on) if due_on else _by_check(check, is_blind)
    return ControlStatus(
        id=control.pk,
        name=control.name,
        kind="manual" if control.is_manual else "check" if check else "planned",
        check=control.by_check_id,
        limit=control.limit if control.is_manual else limit_of(control.recipe, fault),
        approved_limit=_as_approved(approved, fault) if approved and approved != control.recipe else "",
        frequency=control.frequency,
        owner=str(control.owner),
        reaction=control.reaction,
        status=status,
        status_label=label,
        is_working=is_working,
        only_warns=not control.is_manual and _only_warns(check or Check(**control.planned)),
        due_on=due_on,
        last_done_on=log.done_on if log else None,
    )


def _only_warns(check: Check) -> bool:
    return not check.unrunnable and not check.method.can_fail


def _as_approved(recipe: dict[str, Any], fault: Fault | None) -> str:
    return f"{Check(**recipe).frequency}. {limit_of(recipe, fault)}"


def _by_check(check: Check | None, is_blind: bool) -> tuple[str, str, bool]:
    if check is None:
        return "unmonitored", "Not set up", False
    if not check.is_running:
        return "stopped", "Stopped", False
    health = check.health_now
    # A check that fails is doing its job, and so is one that is still gathering evidence.
    is_stale = health in JUDGED and check.is_overdue
    label = f"{health.label}, and stale" if is_stale else str(health.label)
    if is_blind and not check.is_typed_in:
        return "broken", f"{label}, but misses this fault", False
    return ("stale", label, False) if is_stale else (health.value, label, health in JUDGED)


def _by_hand(log: ControlLog | None, due_on: date) -> tuple[str, str, bool]:
    if due_on < clock.today():
        return "overdue", "Overdue", False
    if log is None:
        return "waiting", "Not done yet", False
    return ("pass", "Done", True) if log.outcome == ControlLog.Outcome.WITHIN else ("fail", "Limit crossed", True)
