"""The form of a check or diagnostic is built from its parameters' types, titles and bounds."""

from typing import Any

from django import forms

from tenure.methods import Method
from tenure.schema import Schema
from tenure_core.forms import LongText


class ListField(LongText):
    """A list, one item to a line."""

    def prepare_value(self, value: Any) -> str:
        return "\n".join(map(str, value)) if isinstance(value, list | tuple) else value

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
        return ListField(**common)
    if "enum" in shape or described.get("column"):
        choices = [(name, name) for name in columns]
        if "enum" in shape:
            choices = [(value, str(value).replace("_", " ")) for value in shape["enum"]]
        empty = [("", "None")] if optional or described.get("default") == "" else []
        return forms.TypedChoiceField(choices=empty + choices, empty_value=None if optional else "", **common)
    if shape.get("type") == "string":
        return forms.CharField(empty_value=None if optional else "", **common)
    number = forms.IntegerField if shape.get("type") == "integer" else forms.FloatField
    common["required"] = not optional
    return number(min_value=shape.get("minimum"), max_value=shape.get("maximum"), **common)


class ParametersForm(forms.Form):
    revision = forms.IntegerField(widget=forms.HiddenInput, required=False)

    def add_parameters(self, kind: type[Method], schema: Schema | None, saved: dict[str, Any]) -> None:
        defaults = {
            name: field.get_default(call_default_factory=True)
            for name, field in kind.model_fields.items()
            if not field.is_required()
        }
        self.initial = defaults | saved
        self.names = list(kind.model_fields)
        columns = [column.name for column in schema.columns if column.role != "ignore"] if schema else []
        for name, described in kind.model_json_schema()["properties"].items():
            self.fields[name] = parameter_field(described, name not in defaults, columns)

    @property
    def parameters(self) -> dict[str, Any]:
        return {name: self.cleaned_data[name] for name in self.names}
