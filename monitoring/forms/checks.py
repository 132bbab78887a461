"""A check's form is built from its parameters' types, titles and bounds."""

from typing import Any

from django import forms
from django.utils import timezone

from monitoring.models import METHODS, Check
from tenure.checks.typed_metric import TypedMetric
from tenure.schema import Schema
from tenure_core.forms import DateInput, LongText


class Lines(LongText):
    """A list, one item to a line."""

    def prepare_value(self, value: Any) -> str:
        return "\n".join(value) if isinstance(value, list) else value

    def clean(self, value: Any) -> list[str]:
        return [line.strip() for line in super().clean(value).splitlines() if line.strip()]


def parameter_field(described: dict[str, Any], required: bool, columns: list[str]) -> forms.Field:
    """`described` is the parameter's JSON Schema."""
    options = described.get("anyOf", [described])
    optional = {"type": "null"} in options
    shape = next(option for option in options if option != {"type": "null"})
    common: dict[str, Any] = {
        "label": described["title"],
        "help_text": described.get("description", ""),
        "required": required,
    }
    if shape.get("type") == "boolean":
        return forms.BooleanField(**common)
    if shape.get("type") == "array":
        if described.get("column"):
            return forms.MultipleChoiceField(
                choices=[(name, name) for name in columns], widget=forms.CheckboxSelectMultiple, **common
            )
        return Lines(**common)
    if "enum" in shape or described.get("column"):
        choices = [(name, name) for name in columns]
        if "enum" in shape:
            choices = [(value, str(value).replace("_", " ")) for value in shape["enum"]]
        empty = [("", "None")] if optional or described.get("default") == "" else []
        return forms.TypedChoiceField(choices=empty + choices, empty_value=None if optional else "", **common)
    if shape.get("type") == "string":
        return forms.CharField(empty_value=None if optional else "", **common)
    number = forms.IntegerField if shape.get("type") == "integer" else forms.FloatField
    return number(min_value=shape.get("minimum"), max_value=shape.get("maximum"), **common | {"required": not optional})


class CheckForm(forms.Form):
    revision = forms.IntegerField(widget=forms.HiddenInput, required=False)
    period = forms.ChoiceField(label="Judge", choices=Check.Period.choices)

    def __init__(self, *args: Any, kind: str, schema: Schema | None, period: str, check: Check | None = None) -> None:
        method = METHODS[kind]
        defaults = {
            name: field.get_default(call_default_factory=True)
            for name, field in method.model_fields.items()
            if not field.is_required()
        }
        saved = check.parameters | {"revision": check.revision, "enabled": check.enabled} if check else {}
        super().__init__(*args)
        self.initial = defaults | {"period": period} | saved
        if method is TypedMetric or schema is None or schema.named("time") is None:
            self.fields["period"].widget = forms.HiddenInput()
        columns = [column.name for column in schema.columns if column.role != "ignore"] if schema else []
        self.names = list(method.model_fields)
        for name, described in method.model_json_schema()["properties"].items():
            self.fields[name] = parameter_field(described, name not in defaults, columns)
        if check:
            self.fields["enabled"] = forms.BooleanField(
                required=False, help_text="Untick to stop the check. Its results stay."
            )
            self.fields["reason"] = LongText(
                label="Reason for the change", help_text="It is kept in the model’s history."
            )

    @property
    def parameters(self) -> dict[str, Any]:
        return {name: self.cleaned_data[name] for name in self.names}


class ValueForm(forms.Form):
    value = forms.FloatField()
    day = forms.DateField(label="As of", widget=DateInput(), initial=timezone.localdate)
    note = forms.CharField(label="Where it comes from", required=False, max_length=500)
