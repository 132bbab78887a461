from typing import Any

from django import forms

from fmea import rating
from fmea.models import Worksheet
from fmea.status.records import RowStatus
from tenure_core.forms import LongText, RecordForm, SignForm, ticks


class StartForm(forms.Form):
    method = forms.ChoiceField(choices=[(key, key) for key in rating.METHODS], required=False)


class SettingsForm(RecordForm):
    model = Worksheet


class ApprovalForm(SignForm):
    def __init__(self, *args: Any, rows: list[RowStatus]) -> None:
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


class PickForm(forms.Form):
    with_controls = forms.BooleanField(required=False)

    def __init__(self, *args: Any, keys: list[str]) -> None:
        super().__init__(*args)
        nothing = {"required": "Tick at least one."}
        self.fields["keys"] = ticks("", list(zip(keys, keys, strict=True)), required=True, error_messages=nothing)

    @property
    def columns(self) -> dict[str, str]:
        return {key: self.data.get(f"column-{key}", "") for key in self.cleaned_data["keys"]}
