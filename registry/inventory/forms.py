from typing import Any

from django import forms

from registry.models import CustomField, PredictiveModel, Stage, Version
from tenure_core.access import people_who_can, teams_where
from tenure_core.forms import DateInput, LongText, RecordForm, change_reason


def starting_stage() -> forms.ChoiceField:
    return forms.ChoiceField(
        choices=Stage.at_registration(),
        initial=Stage.VALIDATION,
        help_text="For a model already in use, choose “In validation”. An approver then signs it live.",
    )


def custom_input(field: CustomField, value: str) -> forms.Field:
    options: dict[str, Any] = {"label": field.name, "help_text": field.help_text, "required": False, "initial": value}
    if field.kind == CustomField.Kind.CHOICE:
        # The saved value stays on offer, so that editing something else does not change it.
        choices = dict.fromkeys(["", *field.listed_options, value])
        return forms.ChoiceField(choices=[(each, each) for each in choices], **options)
    widgets: dict[str, Any] = {"date": DateInput(), "number": forms.NumberInput({"step": "any"})}
    return LongText(widget=widgets.get(field.kind), **options)


class OwnedForm(RecordForm):
    model = PredictiveModel

    def adjust(self) -> None:
        teams = teams_where(self.user, "edit")
        self.offer("team", teams)
        self.offer("owner", people_who_can("edit", *teams))
        self.fields["owner"].initial = self.user


class RegisterForm(OwnedForm):
    ASKED = ("name", "purpose", "team", "owner", "origin")

    stage = starting_stage()
    key = forms.CharField(
        required=False, help_text="Its short name in addresses and scripts. Leave empty to derive it from the name."
    )

    def adjust(self) -> None:
        super().adjust()
        self.drop(*(name for name in self.model.editable_fields if name not in self.ASKED))


class ModelForm(OwnedForm):
    headings = {"team": "People", "origin": "Origin", "approved_uses": "Use and limits", "reason": "Change"}

    def adjust(self) -> None:
        super().adjust()
        self.drop("custom")
        self.fields["reason"] = change_reason()


class CustomValuesForm(RecordForm):
    model = PredictiveModel

    def adjust(self) -> None:
        self.drop(*self.model.editable_fields)
        self.custom = {f"custom_{field.pk}": field for field in CustomField.objects.filter(is_active=True)}
        for name, field in self.custom.items():
            self.fields[name] = custom_input(field, self.initial["custom"].get(field.name, ""))
        self.fields["reason"] = change_reason()

    @property
    def values(self) -> dict[str, Any]:
        return {"custom": {field.name: self.cleaned_data[name] for name, field in self.custom.items()}}


class VersionForm(RecordForm):
    model = Version
    headings = {"architecture": "Training record"}

    def adjust(self) -> None:
        self.fields |= {"reason": change_reason()} if self.record else {}


class NewVersionForm(VersionForm):
    def adjust(self) -> None:
        self.fields = {"stage": starting_stage()} | self.fields
