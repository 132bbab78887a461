from typing import Any

from django import forms

from monitoring.models import Check, kind_of
from tenure.checks.typed_metric import TypedMetric
from tenure.methods import Discontinued
from tenure.schema import Schema
from tenure_core import clock
from tenure_core.forms import DateInput, change_reason

from .parameters import ParametersForm


class CheckForm(ParametersForm):
    period = forms.ChoiceField(label="Judge", choices=Check.Period.choices)

    def __init__(self, *args: Any, kind: str, schema: Schema | None, period: str, check: Check | None = None) -> None:
        super().__init__(*args)
        saved = check.present_parameters | {"revision": check.revision, "enabled": check.enabled} if check else {}
        self.add_parameters(kind_of(kind), schema, {"period": period} | saved)
        if "threshold" in self.names:
            # It is the version's own, and is set under Data.
            self.names.remove("threshold")
            del self.fields["threshold"]
        if kind_of(kind) in (TypedMetric, Discontinued) or schema is None or schema.named("time") is None:
            self.fields["period"].widget = forms.HiddenInput()
        if check:
            self.fields["enabled"] = forms.BooleanField(
                required=False, help_text="Untick to stop the check. Its results stay."
            )
            self.fields["reason"] = change_reason()
            self.fields["reason"].required = True


class ValueForm(forms.Form):
    value = forms.FloatField()
    day = forms.DateField(label="As of", widget=DateInput(), initial=clock.today)
    note = forms.CharField(label="Where it comes from", required=False, max_length=500)
