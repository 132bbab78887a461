from collections.abc import Mapping
from typing import Any

from django.core.exceptions import ValidationError

from fmea.library import entries, schema_of, suggestion_for
from fmea.models import Control, ControlLog, FailureMode, placed
from fmea.rules import check_person, refuse_if_gone, require_own_or_assessor, served_version
from monitoring.models import METHODS, Check, Feed
from monitoring.services.checks import add_check, default_period
from monitoring.validation import configured
from registry.findings.alarms import Alarm, raise_alarm
from tenure_core import clock
from tenure_core.access import can
from tenure_core.dates import show_day
from tenure_core.ledger.events import EventCode
from tenure_core.ledger.write import typed_in, writing
from tenure_core.models import Actor


def add_control(actor: Actor, values: Mapping[str, Any]) -> Control:
    row = values["failure_mode"]
    with writing(actor, "assess", row) as write:
        refuse_if_gone(row)
        control = Control(**{"owner": row.subject.owner} | typed_in(Control, values))
        check_person(control.owner, row, "owner")
        return write.add(control)


def change_control(
    actor: Actor, control: Control, values: Mapping[str, Any], seen_revision: int | None = None
) -> Control:
    changes = typed_in(Control, values)
    if changes.get("by_check") or changes.get("watched"):
        changes["planned"] = {}
    with writing(actor, "assess", control) as write:
        refuse_if_gone(control.failure_mode)
        if control.removed and "removed" not in values:
            raise ValidationError("This control has been removed.")
        if values.get("failure_mode", control.failure_mode).worksheet_id != control.failure_mode.worksheet_id:
            raise ValidationError({"failure_mode": "That row is on another worksheet."})
        if values.get("owner") != control.owner:
            check_person(values.get("owner"), control, "owner")
        event: EventCode = "removed" if values.get("removed") else "changed"
        return write.change(control, changes, event, seen_revision=seen_revision)


def add_suggested_control(actor: Actor, row: FailureMode) -> Control:
    """A check that the version has is used. A new one is only planned if there is no data, or no right to make it."""
    with writing(actor, "assess", row) as write:
        refuse_if_gone(row)
        feed = Feed.of(row.version)
        suggestion = suggestion_for(row, entries(), schema_of(row.version))
        if suggestion is None:
            raise ValidationError(
                "Tenure suggests a control for a row from the library, or with a fault and its column."
            )
        for control in row.controls():
            if control.name == suggestion.name:
                return control
        values: dict[str, Any] = {"watched": suggestion.name, "every_days": suggestion.every_days}
        if method := suggestion.check:
            recipe = checked_recipe(method.key, method.to_stored(), default_period(feed))
            values = placed(recipe, Check.enabled_for(row.version))
            if values["planned"] and feed and can(actor, "edit", row):
                values = {"by_check": add_check(actor, row.version, method.key, method.model_dump())}
        return write.add(Control(failure_mode=row, owner=row.subject.owner, reaction=suggestion.reaction, **values))


def set_up_planned_check(actor: Actor, control: Control) -> Control:
    with writing(actor, "assess", control):
        if not (recipe := control.planned):
            raise ValidationError("This control has no check that waits to be set up.")
        check = placed(recipe, Check.enabled_for(control.version))["by_check"]
        parameters = Check(**recipe).present_parameters
        check = check or add_check(actor, control.version, recipe["kind"], parameters, recipe["period"])
        return change_control(actor, control, {"by_check": check})


def log_control(actor: Actor, control: Control, values: Mapping[str, Any]) -> ControlLog:
    """It starts the next interval. A crossed limit opens a finding, as a failed check does."""
    with writing(actor, "view", control) as write:
        require_own_or_assessor(actor, control.owner, control)
        served = served_version(control.failure_mode)
        if control.removed or control.failure_mode.removed or not control.is_manual:
            raise ValidationError("Only a manual control in the plan is carried out by hand.")
        version = control.version
        link = control.failure_mode.worksheet.url("plan")
        log = ControlLog(version=version, control=control, control_key=control.key, **typed_in(ControlLog, values))
        log.done_by = write.user
        log.full_clean()
        if log.outcome == ControlLog.Outcome.CROSSED:
            # The finding reads the control and the note from the log. What a person typed may identify someone.
            title = "A manual control’s limit is crossed"
            day = show_day(clock.today())
            text = "Whoever carried out the control found its limit crossed."
            alarm = Alarm(f"control:{served.pk}:{control.key}", control, title, day, text, link)
            log.finding = raise_alarm(write, served, alarm)
        return write.add(log, "recorded")


def checked_recipe(kind: Any, parameters: Any, period: Any) -> dict[str, Any]:
    if not isinstance(kind, str) or kind not in METHODS or period not in Check.Period.values:
        raise ValidationError("Tenure has no such kind of check, or no such period.")
    if not isinstance(parameters, dict):
        raise ValidationError("A check’s parameters must be given by name.")
    method = configured(METHODS[kind], METHODS[kind].upgraded(parameters))
    return {"name": method.name[:300], "kind": kind, "parameters": method.to_stored(), "period": period}
