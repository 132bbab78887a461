from collections.abc import Mapping
from typing import Any

from django.core.exceptions import ValidationError

from monitoring.models import Check
from registry.models import Version
from registry.services.findings import name_failure_modes, open_finding_from
from tenure_core.access import can, require
from tenure_core.ledger.write import Write, typed_in, writing
from tenure_core.models import Actor, Governed, User
from tenure_core.signing import signing

from .hooks import watched_by_check, worksheet_for
from .models import ActionClosure, Control, FailureMode, Worksheet


def start_worksheet(actor: Actor, version: Version) -> Worksheet:
    """It starts as a copy of the last revision, or of an inherited one, which stays in force meanwhile."""
    with writing(actor, "assess", version) as write:
        version.refuse_if_retired()
        last = Worksheet.objects.filter(version=version).first()
        if last and not last.frozen:
            raise ValidationError("This version already has a draft worksheet.")
        number, last = last.number + 1 if last else 1, last or worksheet_for(version)
        worksheet = write.add(Worksheet(version=version, number=number), "started")
        if last:
            copies = {
                row.pk: write.add(FailureMode(worksheet=worksheet, **_content(row)), "copied") for row in last.rows()
            }
            for control in last.controls():
                copy = Control(**_content(control) | {"failure_mode": copies[control.failure_mode_id]})
                if control.by_check and control.by_check.version != version:
                    copy.by_check = Check.objects.filter(version=version, name=control.by_check.name).first()
                    copy.watched = copy.watched or ("" if copy.by_check else control.by_check.name)
                write.add(copy, "copied")
    return worksheet


def approve_worksheet(actor: Actor, worksheet: Worksheet, password: str, seen_digest: str | None = None) -> Worksheet:
    with signing(actor, "approve", worksheet, password) as write:
        write.sign(worksheet, seen_digest)
        for control in worksheet.controls():
            _explain_open_finding(write, control)
    return worksheet


def add_failure_mode(actor: Actor, worksheet: Worksheet, values: Mapping[str, Any]) -> FailureMode:
    with writing(actor, "assess", worksheet) as write:
        worksheet.version.refuse_if_retired()
        _check_person(values.get("action_owner"), worksheet, "action_owner")
        return write.add(FailureMode(worksheet=worksheet, **typed_in(FailureMode, values)))


def change_failure_mode(
    actor: Actor, row: FailureMode, values: Mapping[str, Any], seen_revision: int | None = None
) -> FailureMode:
    with writing(actor, "assess", row) as write:
        row.worksheet.version.refuse_if_retired()
        if values.get("action_owner") != row.action_owner:
            _check_person(values.get("action_owner"), row, "action_owner")
        verb = "removed" if values.get("removed") else "changed"
        return write.change(row, typed_in(FailureMode, values), verb, seen_revision=seen_revision)


def close_action(actor: Actor, row: FailureMode, values: Mapping[str, Any]) -> ActionClosure:
    """It ends the action's reminders, and leaves the worksheet as it was signed."""
    with writing(actor, "view", row) as write:
        require_may_close(actor, row)
        row.worksheet.version.refuse_if_retired()
        if not row.action.strip():
            raise ValidationError("This failure mode has no action.")
        if ActionClosure.objects.filter(action_key=row.action_key).exists():
            raise ValidationError("This action is already closed.")
        closure = ActionClosure(failure_mode=row, action_key=row.action_key, **typed_in(ActionClosure, values))
        closure.closed_by = write.user
        return write.add(closure, "recorded")


def require_may_close(actor: Actor, row: FailureMode) -> None:
    """An action's owner may, whatever their role."""
    if actor != row.action_owner:
        require(actor, "assess", row)


def add_control(actor: Actor, values: Mapping[str, Any]) -> Control:
    row = values["failure_mode"]
    with writing(actor, "assess", row) as write:
        row.worksheet.version.refuse_if_retired()
        control = Control(**{"owner": row.subject.owner} | typed_in(Control, values))
        _check_person(control.owner, row, "owner")
        _explain_open_finding(write, write.add(control))
    return control


def change_control(
    actor: Actor, control: Control, values: Mapping[str, Any], seen_revision: int | None = None
) -> Control:
    with writing(actor, "assess", control) as write:
        control.version.refuse_if_retired()
        if values.get("failure_mode", control.failure_mode).worksheet_id != control.failure_mode.worksheet_id:
            raise ValidationError({"failure_mode": "That failure mode is on another worksheet."})
        if values.get("owner") != control.owner:
            _check_person(values.get("owner"), control, "owner")
        verb = "removed" if values.get("removed") else "changed"
        _explain_open_finding(
            write, write.change(control, typed_in(Control, values), verb, seen_revision=seen_revision)
        )
    return control


def _content(record: Governed) -> dict[str, Any]:
    return {name: getattr(record, name) for name in record.editable_fields}


def _check_person(person: User | None, record: Governed, field: str) -> None:
    if person and not can(person, "view", record):
        raise ValidationError({field: "Choose someone who can see this model."})


def _explain_open_finding(write: Write, control: Control) -> None:
    """The check may have failed before anyone tied it to a failure mode."""
    if control.by_check and (finding := open_finding_from(control.by_check.alarm_source)):
        name_failure_modes(write, finding, watched_by_check(control.by_check))
