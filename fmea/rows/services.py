from collections.abc import Collection, Mapping
from typing import Any

from django.core.exceptions import ValidationError
from django.db.models import Max

from fmea import rating
from fmea.controls.services import add_suggested_control
from fmea.library import entries, row_values, schema_of, suggestion_for
from fmea.models import ActionClosure, FailureMode, Justification, Worksheet
from fmea.models.fields import new_key
from fmea.models.worksheets import MOST_ROWS
from fmea.rules import check_person, refuse_if_gone, require_own_or_assessor, served_version
from fmea.status.worksheets import row_status
from tenure_core.ledger.events import EventCode
from tenure_core.ledger.write import Write, typed_in, writing
from tenure_core.models import Actor
from tenure_core.signing import require_as_seen, signing

from .rewording import keeping_action


def add_failure_mode(actor: Actor, worksheet: Worksheet, values: Mapping[str, Any]) -> FailureMode:
    with writing(actor, "assess", worksheet) as write:
        return add_row(write, FailureMode(worksheet=worksheet, **typed_in(FailureMode, values)))


def change_failure_mode(
    actor: Actor, row: FailureMode, values: Mapping[str, Any], seen_revision: int | None = None
) -> FailureMode:
    """A removed row takes changes only together with `removed: False`, which puts it back."""
    changes = typed_in(FailureMode, values)
    with writing(actor, "assess", row) as write:
        row.version.refuse_if_retired()
        event: EventCode = "removed" if changes.get("removed") else "changed"
        if row.removed and changes.get("removed") is False:
            _refuse_if_full(row.worksheet)
            event = "restored"
        elif changes != {"removed": True}:
            refuse_if_gone(row)
        closure = ActionClosure.by_key(row.worksheet).get(row.action_key) if "action" in changes else None
        changes = keeping_action(row, _with_one_owner(row, changes), closure)
        return write.change(row, changes, event, seen_revision=seen_revision)


def start_new_action(
    actor: Actor, row: FailureMode, values: Mapping[str, Any], seen_revision: int | None = None
) -> FailureMode:
    """In place of a closed one, on a draft. The old action's date, result and new ratings do not pass to it."""
    with writing(actor, "assess", row) as write:
        refuse_if_gone(row)
        if not ActionClosure.objects.filter(action_key=row.action_key).exists():
            raise ValidationError("This row’s action is not closed. Edit it in the grid.")
        if not values.get("action", "").strip():
            raise ValidationError({"action": "Say what is to be done."})
        fresh: dict[str, Any] = {f"new_{name}": None for name in rating.STEPS}
        fresh |= {"action_due_on": None, "action_taken": "", "action_identity": new_key()}
        changes = fresh | _with_one_owner(row, typed_in(FailureMode, values))
        return write.change(row, changes, "action_started", seen_revision=seen_revision)


def add_from_library(
    actor: Actor,
    worksheet: Worksheet,
    keys: Collection[str],
    columns: Mapping[str, str] | None = None,
    with_controls: bool = True,
) -> list[FailureMode]:
    """They come unrated, since only the team knows how much each matters here. `columns` are their faults', by key."""
    known = entries()
    schema = schema_of(worksheet.version)
    rows = []
    if unknown := [key for key in keys if key not in known]:
        raise ValidationError({"keys": f"The library has no entry {unknown[0]}."})
    with writing(actor, "assess", worksheet) as write:
        for key in dict.fromkeys(keys):
            values = row_values(known[key], schema, (columns or {}).get(key, ""))
            rows.append(row := add_row(write, FailureMode(worksheet=worksheet, **values)))
            if with_controls and suggestion_for(row, known, schema):
                add_suggested_control(actor, row)
    return rows


def close_action(actor: Actor, row: FailureMode, values: Mapping[str, Any]) -> ActionClosure:
    """It ends the action's reminders, and leaves the worksheet as it was signed."""
    with writing(actor, "view", row) as write:
        require_own_or_assessor(actor, row.action_owner, row)
        served_version(row)
        if not row.action.strip():
            raise ValidationError("This row has no action.")
        if ActionClosure.objects.filter(action_key=row.action_key).exists():
            raise ValidationError("This action is already closed.")
        closure = ActionClosure(failure_mode=row, action_key=row.action_key, **typed_in(ActionClosure, values))
        closure.closed_by = write.user
        return write.add(closure, "recorded")


def justify(
    actor: Actor, row: FailureMode, about: str, text: str, password: str, seen_basis: str | None = None
) -> Justification:
    with signing(actor, "assess", row, password) as write:
        refuse_if_gone(row)
        needed = next((each for each in row_status(row).justifications if each.about == about), None)
        if needed is None:
            raise ValidationError("This row needs no such justification.")
        if not text.strip():
            raise ValidationError({"text": "Say why."})
        require_as_seen(seen_basis, needed.basis)
        write.change(row, {f"{about}_justification": text})
        justification = Justification(version=row.version, failure_mode=row, about=about, basis=needed.basis, text=text)
        justification.row_digest = row.digest
        justification.ratings = needed.ratings
        return write.sign(write.add(justification, "recorded"))


def add_row(write: Write, row: FailureMode) -> FailureMode:
    row.version.refuse_if_retired()
    check_person(row.action_owner, row, "action_owner")
    _refuse_if_full(row.worksheet)
    last = row.worksheet.failure_modes.aggregate(last=Max("position"))["last"]
    row.position = row.position or (last or 0) + 1
    return write.add(row)


def _refuse_if_full(worksheet: Worksheet) -> None:
    if worksheet.rows().count() >= MOST_ROWS:
        raise ValidationError(f"A worksheet holds up to {MOST_ROWS:,} rows.")


def _with_one_owner(row: FailureMode, changes: dict[str, Any]) -> dict[str, Any]:
    """An action's owner has an account or only a name. Whichever is new takes the other's place."""
    person = changes.get("action_owner")
    if person and person != row.action_owner:
        check_person(person, row, "action_owner")
        return changes | {"action_owner_name": ""}
    name = changes.get("action_owner_name")
    if name and name != row.action_owner_name:
        return changes | {"action_owner": None}
    return changes
