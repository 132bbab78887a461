from typing import Any

from django import forms

from registry.models import Stage, Waiver
from tenure_core.forms import LongText, RecordForm, SignForm, signing_password


class MoveForm(forms.Form):
    stage = forms.ChoiceField(label="Move to", widget=forms.RadioSelect)
    reason = LongText()
    password = signing_password(required=False, help_text="Needed to approve the version.")

    def __init__(self, *args: Any, stages: list[Stage]) -> None:
        super().__init__(*args)
        field: Any = self.fields["stage"]
        field.choices = [(stage.value, stage.label) for stage in stages]
        field.initial = stages[0] if len(stages) == 1 else None
        if Stage.APPROVED not in stages:
            del self.fields["password"]


class ReleaseForm(SignForm):
    field_order = ["reason"]

    reason = LongText(help_text="Why it is fit for use.")


class SuspendForm(forms.Form):
    reason = LongText(help_text="The listed users will read this.")
    fallback = LongText(label="Used in its place")


class WaiverForm(RecordForm, SignForm):
    model = Waiver
