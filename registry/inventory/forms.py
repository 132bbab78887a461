from typing import Any

from django import forms
from django.utils.html import format_html, format_html_join

from registry.dependencies.graph import source_names
from registry.forms import VersionRecordForm
from registry.models import CustomField, Dependency, ListedUser, PredictiveModel, Stage, Tier, Version
from registry.policies.questionnaire import QUESTIONS
from tenure_core.access import people_who_can, restrict, teams_where
from tenure_core.forms import DateInput, LongText, RecordForm, change_reason

from .queries import models_in_use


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


class TierForm(forms.Form):
    headings = {"override": "If that is the wrong tier"}

    override = forms.ChoiceField(
        label="Override the tier", choices=[("", "No: take it from the answers"), *Tier.choices], required=False
    )
    reason = LongText(required=False, help_text="Needed for an override.")

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        questions = {
            key: forms.TypedChoiceField(
                label=each.text, choices=list(enumerate(each.answers)), coerce=int, widget=forms.RadioSelect
            )
            for key, each in QUESTIONS.items()
        }
        self.fields = questions | self.fields

    @property
    def rating(self) -> dict[str, Any]:
        given = self.cleaned_data
        return {
            "answers": {key: given[key] for key in QUESTIONS},
            "override": given["override"],
            "reason": given["reason"],
        }


class ModelTierForm(TierForm):
    revision = forms.IntegerField(widget=forms.HiddenInput, required=False)


class Suggesting(forms.TextInput):
    def __init__(self, suggestions: list[str]) -> None:
        super().__init__({"list": "suggestions", "autocomplete": "off"})
        self.suggestions = suggestions

    def render(self, *args: Any, **kwargs: Any) -> Any:
        options = format_html_join("", '<option value="{}">', ([each] for each in self.suggestions))
        return format_html('{}<datalist id="suggestions">{}</datalist>', super().render(*args, **kwargs), options)


class DependencyForm(VersionRecordForm):
    model = Dependency

    def adjust(self) -> None:
        self.offer("upstream", restrict(models_in_use(), self.user).exclude(pk=self.version.model_id), empty="None")
        self.fields["source"].widget = Suggesting(source_names(self.user))
        self.fields["source"].help_text = "Models that name the same source are touched by the same outside events."


class ListedUserForm(RecordForm):
    model = ListedUser
