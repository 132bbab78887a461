from typing import Any

from django import forms

from registry.lifecycle.gates import gates
from registry.models import CustomField, Tier, TierPolicy
from tenure_core.forms import LongText, RecordForm, ticks

from .questionnaire import QUESTIONS


class PolicyForm(RecordForm):
    model = TierPolicy

    def adjust(self) -> None:
        self.fields["required_evidence"] = ticks(
            "Required before going live",
            [(key, gate.title) for key, gate in gates().items() if gate.optional],
            help_text="An open finding of high severity always blocks.",
        )


class CustomFieldForm(RecordForm):
    model = CustomField

    def adjust(self) -> None:
        if self.record is None:
            name = forms.CharField(max_length=300, help_text="It cannot be changed later.")
            self.fields = {"name": name, "kind": forms.ChoiceField(choices=CustomField.Kind.choices)} | self.fields
            self.drop("is_active")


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
