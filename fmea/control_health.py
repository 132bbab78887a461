"""A control's limit, and whether it is working now."""

from typing import Any

from django.utils import timezone

from monitoring.models import METHODS
from registry.models import Health
from tenure.drills.fault import Fault

from .models import Control, ControlLog
from .records import ControlStanding

# A check that fails is doing its job.
JUDGING = (Health.PASS, Health.WARN, Health.FAIL)
# The limits that a control plan shows where its fault does not single any out. Changed ones are always shown.
MAIN_LIMITS = {
    "quality": ("missing_limit", "duplicate_limit", "unit_factor"),
    "feed": ("volume_factor", "min_gap_hours"),
    "drift": ("smallest_change", "min_rows"),
    "calibration": ("ratio_limit", "least_rows"),
    "performance": ("most_drop", "most_rise", "least_rows"),
    "estimate": ("most_drop", "most_rise"),
    "control_chart": ("sigmas", "min_rows"),
}


def limit_of(control: Control, fault: Fault | None) -> str:
    if control.is_manual:
        return control.limit
    kind, parameters = METHODS[control.recipe["kind"]], control.recipe["parameters"]
    shown = (fault and fault.caught_by.get(kind.key)) or MAIN_LIMITS.get(kind.key, tuple(parameters))
    defaults = {name: field.default for name, field in kind.model_fields.items()}
    chosen = {name: value for name, value in parameters.items() if name in shown or value != defaults.get(name)}
    return "; ".join(f"{label}: {value}" for label, value in kind.labelled(chosen))


def standing_of_control(
    control: Control, fault: Fault | None, log: ControlLog | None, is_blind: bool
) -> ControlStanding:
    check, dates = control.by_check, dict[str, Any]()
    if control.is_manual:
        dates = {"due_on": control.due_on(log), "last_done_on": log and log.done_on}
        status, label, is_working = _manual(log, dates["due_on"] < timezone.localdate())
    elif check is None:
        status, label, is_working = "unmonitored", "Not set up", False
    elif not check.is_running:
        status, label, is_working = "stopped", "Stopped", False
    else:
        health = check.health_now
        status, label, is_working = health.value, str(health.label), health in JUDGING
        if is_blind and not check.is_typed_in:
            status, label, is_working = "broken", f"{label}, but blind", False
    return ControlStanding(
        id=control.pk,
        name=control.name,
        kind="manual" if control.is_manual else "check" if check else "planned",
        check=control.by_check_id,
        limit=limit_of(control, fault),
        frequency=control.frequency,
        owner=str(control.owner),
        reaction=control.reaction,
        status=status,
        status_label=label,
        is_working=is_working,
        **dates,
    )


def _manual(log: ControlLog | None, is_late: bool) -> tuple[str, str, bool]:
    if is_late:
        return "overdue", "Overdue", False
    if log is None:
        return "waiting", "Not done yet", False
    return ("pass", "Done", True) if log.outcome == ControlLog.Outcome.WITHIN else ("fail", "Limit crossed", True)
