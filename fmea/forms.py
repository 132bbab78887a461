from hashlib import sha256
from typing import Any

from django import forms

from monitoring.models import Check
from tenure.checks.catalogue import CHECKS
from tenure.drills.fault import Fault
from tenure.drills.faults import FAULTS
from tenure.schema import Schema
from tenure_core.access import people_who_can
from tenure_core.forms import LongText, ReasonForm, RecordForm, SignForm, ticks
from tenure_core.importing.forms import MappingForm

from . import rating
from .library.traits import TRAITS
from .models import ActionClosure, Control, ControlLog, FailureMode, LibraryEntry, Scale, Worksheet
from .models.organisation import LONGEST_STEP
from .records import RowStanding, brief

FAULT_CHOICES = [("", "None"), *((key, kind.title) for key, kind in FAULTS.items())]


class ClosureForm(RecordForm):
    model = ActionClosure


class NewActionForm(RecordForm):
    model = FailureMode

    def adjust(self) -> None:
        assert self.record
        self.fields = {name: self.fields[name] for name in (*FailureMode.NEW_ACTION, "revision")}
        self.fields["action"].required = True
        self.offer("action_owner", people_who_can("view", self.record.subject.team_id), empty="Nobody with an account")


class ControlLogForm(RecordForm):
    model = ControlLog


class StartForm(forms.Form):
    method = forms.ChoiceField(choices=[(key, key) for key in rating.METHODS], required=False)


class SettingsForm(RecordForm):
    model = Worksheet


class JustificationForm(SignForm):
    field_order = ["text"]

    text = LongText(label="Justification")


class ApprovalForm(SignForm):
    def __init__(self, *args: Any, rows: list[RowStanding]) -> None:
        super().__init__(*args)
        self.keys = [row.key for row in rows if row.acceptance]
        for row in rows:
            if row.acceptance:
                self.fields[f"reason-{row.key}"] = LongText(
                    label=f"Reason for accepting {row.quoted}",
                    help_text=f"{row.acceptance.basis}. If you do not accept that, do not sign.",
                )
        self.order_fields([f"reason-{key}" for key in self.keys])

    @property
    def reasons(self) -> dict[str, str]:
        return {key: self.cleaned_data[f"reason-{key}"] for key in self.keys}


class ControlForm(RecordForm):
    model = Control

    def __init__(self, *args: Any, worksheet: Worksheet, **kwargs: Any) -> None:
        self.worksheet = worksheet
        super().__init__(*args, **kwargs)

    def adjust(self) -> None:
        version, rows = self.worksheet.version, self.worksheet.rows()
        numbers = {pk: number for number, pk in enumerate(rows.values_list("pk", flat=True), 1)}
        self.offer("failure_mode", rows)
        choice: Any = self.fields["failure_mode"]
        choice.label = self.worksheet.rated_by.subject.capitalize()
        choice.label_from_instance = lambda row: brief(f"{numbers.get(row.pk, '–')}. {row}")
        self.offer("by_check", Check.objects.filter(version=version, enabled=True), empty="None: a person does it")
        choice = self.fields["by_check"]
        choice.label_from_instance = lambda check: check.name + " (only warns)" * (not check.method.can_fail)
        self.offer("owner", people_who_can("view", version.model.team_id))
        self.fields["owner"].initial = version.model.owner
        self.order_fields(["failure_mode", "by_check", "reaction", "owner"])
        if self.record is None:
            self.drop("removed")


class FaultForm(RecordForm):
    model = FailureMode

    def __init__(self, *args: Any, schema: Schema | None, **kwargs: Any) -> None:
        self.schema = schema
        super().__init__(*args, **kwargs)

    def adjust(self) -> None:
        self.fields = {name: self.fields[name] for name in (*FailureMode.DRILL, "revision")}
        self.fields["drill_fault"] = forms.ChoiceField(label="Fault", choices=FAULT_CHOICES, required=False)
        if self.schema:
            names = [each.name for each in FAULTS["values_missing"].columns_in(self.schema)]
            choices = [("", "Choose…"), *zip(names, names, strict=True)]
            self.fields["drill_column"] = forms.ChoiceField(choices=choices, required=False)
        for name, label in (("drill_column", "Column"), ("drill_detail", "Detail"), ("drill_size", "Size")):
            self.fields[name].label = label

    def clean(self) -> None:
        fault = None if self.errors else FailureMode(**self.values).fault
        if fault and self.schema and (reason := fault.unsuited(self.schema)):
            raise forms.ValidationError(reason)

    @property
    def guide(self) -> dict[str, Any]:
        """What each fault asks for, so that the page can show only that."""
        return {key: self._asks(kind) for key, kind in FAULTS.items()}

    def _asks(self, kind: type[Fault]) -> dict[str, Any]:
        size = kind.sizes and f"{kind.sizes.label}: {kind.sizes.rule}. Empty for {kind.usual_size:g}."
        columns = [each.name for each in kind.columns_in(self.schema)] if self.schema else []
        return {
            "drill_size": size,
            "drill_detail": kind.detail_label,
            "drill_column": bool(kind.kinds),
            "columns": columns,
        }


class UnforeseenForm(RecordForm):
    model = FailureMode

    reaction = LongText(label="Agreed reaction", required=False)

    def __init__(self, *args: Any, check: Check | None, subject: str, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.fields = {name: self.fields[name] for name in ("failure_mode", "effect", "cause", "reaction")}
        self.fields["failure_mode"].label = subject.capitalize()
        if check is None:
            self.drop("reaction")
        else:
            self.fields["reaction"].help_text = f"Give one, and the check “{check}” joins the control plan for it."


class NameRowForm(forms.Form):
    def __init__(self, *args: Any, rows: list[FailureMode], subject: str) -> None:
        super().__init__(*args)
        self.rows = {row.key: row for row in rows}
        causes = {row.key: "; ".join(row.cause.splitlines()) or "no cause is given" for row in rows}
        choices = [(row.key, brief(f"{row.hazard_id} {row} ({causes[row.key]})", 200)) for row in rows]
        self.fields["row"] = forms.ChoiceField(label=subject.capitalize(), choices=choices, widget=forms.RadioSelect)


class TakeBackForm(ReasonForm):
    def __init__(self, *args: Any, named: list[str], subject: str) -> None:
        super().__init__(*args)
        # By a digest, since a browser rewrites the line breaks in a value, and the list may change meanwhile.
        self.names = {sha256(name.encode()).hexdigest(): name for name in named}
        choices = [(key, brief(name, 200)) for key, name in self.names.items()]
        self.fields["failure_mode"] = forms.ChoiceField(
            label=subject.capitalize(), choices=choices, widget=forms.RadioSelect
        )
        self.order_fields(["failure_mode"])


class PickForm(forms.Form):
    with_controls = forms.BooleanField(required=False)

    def __init__(self, *args: Any, keys: list[str]) -> None:
        super().__init__(*args)
        nothing = {"required": "Tick at least one."}
        self.fields["keys"] = ticks("", list(zip(keys, keys, strict=True)), required=True, error_messages=nothing)

    @property
    def columns(self) -> dict[str, str]:
        return {key: self.data.get(f"column-{key}", "") for key in self.cleaned_data["keys"]}


class ImportForm(MappingForm):
    extra_label = "Keep it in the notes"

    leave_out_ratings = forms.BooleanField(
        label="Leave the ratings out", required=False, help_text="For a file with other scales. The rows come unrated."
    )
    ratings_as_written = forms.BooleanField(
        label="The ratings are right as they stand",
        required=False,
        help_text="For an FMEA whose ratings look unusual: they are out of ten, and a detection of 1 is the best.",
    )


class LibraryEntryForm(RecordForm):
    model = LibraryEntry

    applies_to = ticks("Suggest it for a model that", list(TRAITS.items()), help_text="With none, for every model.")
    check_kind = forms.ChoiceField(
        label="Suggested check",
        choices=[("", "None"), *((key, kind.title) for key, kind in CHECKS.items())],
        required=False,
    )
    drill_fault = forms.ChoiceField(label="Fault to drill", choices=FAULT_CHOICES, required=False)


class ScaleForm(forms.Form):
    revision = forms.IntegerField(widget=forms.HiddenInput, required=False)

    def __init__(self, *args: Any, scale: Scale) -> None:
        super().__init__(*args)
        self.initial["revision"] = scale.revision
        names = rating.HAZARD_NAMES.get(scale.key)
        for at, step in enumerate(scale.steps):
            label = names[at] if names else f"Rating {at + 1}"
            self.fields[f"step_{at + 1}"] = forms.CharField(label=label, initial=step, max_length=LONGEST_STEP)

    @property
    def steps(self) -> list[str]:
        return [text for name, text in self.cleaned_data.items() if name != "revision"]
