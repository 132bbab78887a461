"""One row's cells as the values of a failure mode and its controls."""

import json
import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import date
from typing import Any

from django.core.exceptions import ValidationError

from fmea import rating
from fmea.controls.services import checked_recipe
from fmea.library import USUAL_REACTION
from fmea.models import ActionClosure, Control, FailureMode, placed
from monitoring.models import Check
from registry.models import Version
from tenure.formats import quoted
from tenure.tables.formats.tiers import BETWEEN_TIERS
from tenure_core.access import people_who_can
from tenure_core.importing.mapping import Target, ValueQuestions, words
from tenure_core.importing.people import People
from tenure_core.importing.preview import RowOutcome
from tenure_core.importing.sheet import says_nothing
from tenure_core.models import User

from .fields import CONTROL_PARTS, JOINED, NO_ACCOUNT, control_header
from .ratings import number_in, rating_in

ACTION_STATES = ("open", "overdue", *ActionClosure.Outcome.values)
OWNER = Target("action_owner", "Owner")


@dataclass(eq=False)
class RowDraft(RowOutcome):
    # By field.
    cells: dict[str, str] = field(default_factory=dict)
    key: str = ""
    values: dict[str, Any] = field(default_factory=dict)
    controls: list[dict[str, Any]] = field(default_factory=list)
    # The outcome and note of an action that the file says is closed.
    closure: dict[str, str] = field(default_factory=dict)


class CellReader:
    def __init__(
        self, version: Version, questions: ValueQuestions, days: Mapping[str, date], numbers: list[int]
    ) -> None:
        self.version = version
        self.questions = questions
        self.days = days
        self.control_numbers = numbers
        self.people = People(people_who_can("view", version.model.team_id), OWNER, questions)
        self.checks = Check.enabled_for(version)

    def read(self, draft: RowDraft, extra: Mapping[str, str], row: FailureMode | None, controls: list[Control]) -> None:
        """`row` and `controls` are those that it was exported from, which say what is unchanged."""
        self.read_values(draft, extra, row)
        try:
            new = FailureMode(**draft.values)
            unread = [each.name for each in new._meta.fields if each.name not in draft.values or each.is_relation]
            new.clean_fields(exclude=unread)
            new.clean()
            found = (self._control(draft, number, controls) for number in self.control_numbers)
            draft.controls = list(filter(None, found))
        except ValidationError as error:
            draft.problems += error.messages

    def read_values(self, draft: RowDraft, extra: Mapping[str, str], row: FailureMode | None = None) -> None:
        """Whatever fills no field is kept in the notes."""
        cells = draft.cells
        values = draft.values
        kept = dict(extra)
        values |= {name: text for name, text in cells.items() if name in FailureMode.CONTENT}
        for name, (whole, between) in JOINED.items():
            if name in cells:
                values[whole] = between.join(filter(None, [values.get(whole), cells[name]]))
        for name, text in cells.items():
            whole, _, part = name.partition(BETWEEN_TIERS)
            if part:
                values[whole] = "\n".join(filter(None, [values.get(whole), text and f"{part}: {text}"]))
        for name in values.keys() & FailureMode.RATINGS:
            values[name] = rating_in(name, cells[name])
        for name in values.keys() & {"drill_size", "drill_within_days"}:
            values[name] = self._number(draft, name)
        values |= self._owner(cells, row)
        if "hazard_status" in cells:
            status = words(cells["hazard_status"])
            values["hazard_status"] = status if status in FailureMode.Status.values else ""
            kept["Status"] = "" if values["hazard_status"] else cells["hazard_status"]
        if words(cells.get("action_state", "")) not in ("", *ACTION_STATES):
            kept["Action state"] = cells["action_state"]
        for new, when in (("", "Initial"), ("new_", "Residual")):
            # Without its ratings it cannot be worked out afresh. An export has whatever ratings there are.
            if not any(values.get(new + name) for name in rating.STEPS) and "row_key" not in cells:
                kept[f"{when} risk"] = cells.get(f"{new}hazard_risk", "")
        if "action_due_on" in cells:
            values["action_due_on"] = self.days.get(cells["action_due_on"])
            if not values["action_due_on"] and cells["action_due_on"]:
                kept["Target date"] = cells["action_due_on"]
                draft.notes.append(f"{quoted(cells['action_due_on'])} is not a date, so it is kept in the notes.")
        if lines := [f"{header}: {text}" for header, text in kept.items() if text]:
            values["notes"] = "\n".join(filter(None, [values.get("notes"), *lines]))

    def _owner(self, cells: Mapping[str, str], row: FailureMode | None) -> dict[str, Any]:
        """An action has one owner. Where the file's two columns each name one, it is the one that was typed anew."""
        text = cells.get("action_owner", "")
        name = cells.get("action_owner_name", "")
        if text.endswith(NO_ACCOUNT):
            return {"action_owner": None, "action_owner_name": text.removesuffix(NO_ACCOUNT)}
        is_chosen = self.questions.is_chosen(OWNER, text)
        if says_nothing(text) and not is_chosen:
            is_stated = name or "action_owner" in cells
            return {"action_owner": None, "action_owner_name": name} if is_stated else {}
        if row and _is_called(row.action_owner, text) and not is_chosen:
            if name and name != row.action_owner_name:
                return {"action_owner": None, "action_owner_name": name}
            return {"action_owner": row.action_owner}
        person = self._person(text, "Keep the name, with no account")
        return {"action_owner": person, "action_owner_name": "" if person else text}

    def _number(self, draft: RowDraft, name: str) -> float | None:
        if not (text := draft.cells[name]):
            return None
        try:
            number = float(text.replace(",", "."))
        except ValueError:
            number = float("nan")
        if not math.isfinite(number) or (name != "drill_size" and number % 1):
            draft.problems.append(f"{quoted(text)} is not a usable number for {name}.")
            return None
        return number if name == "drill_size" else int(number)

    def _person(self, text: str, otherwise: str) -> User | None:
        is_plain = text in self.people.by_username or says_nothing(text)
        if is_plain and not self.questions.is_chosen(OWNER, text):
            return self.people.by_username.get(text)
        return self.people.ask_about(text, otherwise)

    def _control(self, draft: RowDraft, number: int, present: list[Control]) -> dict[str, Any] | None:
        cells = {part: draft.cells.get(control_header(part, number), "") for part in CONTROL_PARTS}
        if not any(cells.values()):
            return None
        # An owner who has since left, or a check that was switched off, is no change of the file's.
        owner = next((each.owner for each in present if _is_called(each.owner, cells["owner"])), None)
        owner = owner or self._person(cells["owner"], f"Give it to {self.version.model.owner}")
        same = next((each for each in present if cells["settings"] and settings_of(each) == cells["settings"]), None)
        if same and same.version == self.version:
            tied = {"by_check": same.by_check, "planned": same.planned}
        else:
            tied = placed(self._recipe(cells), self.checks)
        values: dict[str, Any] = {
            "watched": cells["manual"],
            "limit": cells["limit"],
            "reaction": cells["reaction"] or USUAL_REACTION,
        }
        if cells["every_days"]:
            values["every_days"] = int(number_in(cells["every_days"]) or 0)
        control = Control(**values, **tied)
        control.clean_fields(exclude=["failure_mode", "by_check", "owner"])
        if control.is_manual and not control.watched:
            raise ValidationError(f"Control {number} names neither a check nor a manual control.")
        if control.planned:
            draft.notes.append(f"This version has no check “{control.name}”. Set it up from the control plan.")
        return values | tied | {"owner": owner or self.version.model.owner}

    def _recipe(self, cells: Mapping[str, str]) -> dict[str, Any]:
        if cells["settings"]:
            try:
                settings = json.loads(cells["settings"])
                return checked_recipe(settings["kind"], settings["parameters"], settings["period"])
            except (ValueError, KeyError, TypeError, RecursionError):
                raise ValidationError("A control’s settings are not as Tenure exported them.") from None
        named = next((each for each in self.checks if words(each.name) == words(cells["check"])), None)
        if cells["check"] and named is None:
            raise ValidationError(f"This version has no check named {quoted(cells['check'])}.")
        return {"kind": named.kind, "name": named.name} if named else {}


def settings_of(control: Control) -> str:
    """Those of its check, as a file holds them."""
    settings = {name: value for name, value in control.recipe.items() if name != "name"}
    return json.dumps(settings, sort_keys=True, ensure_ascii=False) if settings else ""


def _is_called(person: User | None, text: str) -> bool:
    return person is not None and text in (person.username, str(person))
