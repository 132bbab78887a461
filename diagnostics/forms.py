from typing import Any

from django import forms

from monitoring.forms.parameters import ListField, ParametersForm
from monitoring.models import Dataset, Feed
from registry.models import Version
from tenure.diagnostics.catalogue import DIAGNOSTICS
from tenure.schema import Column, Schema
from tenure.tables import Table
from tenure_core.forms import LongText, RecordForm, change_reason, ticks

from .cases import matured_batches, whole_files
from .models import PRODUCTION, Assessment, Reply, Setup
from .what_if import askable_columns, levels_on_offer


class NumbersField(ListField):
    def prepare_value(self, value: Any) -> str:
        return super().prepare_value([str(each) for each in value] if isinstance(value, list) else value)

    def clean(self, value: Any) -> Any:
        return [forms.FloatField().clean(line) for line in super().clean(value)]


class SetupForm(RecordForm):
    model = Setup

    bands = NumbersField(
        label="Risk bands start at", required=False, help_text="One prediction to a line, such as 0.1."
    )

    def __init__(self, *args: Any, version: Version, endpoints: dict[str, str], **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        # The hidden initial value tells whether this person changed it, since it is not under this form's revision.
        threshold = Feed._meta.get_field("threshold").formfield(initial=Setup.of(version).threshold)
        assert threshold
        threshold.show_hidden_initial = True
        self.fields = {"threshold": threshold} | self.fields
        others = [(each.number, f"Version {each.number}") for each in version.model.versions.exclude(pk=version.pk)]
        self.fields["rivals"] = ticks(
            "Compare with", others, int, help_text="By its own predictions for the same ids, or by calling its model."
        )
        self.fields["endpoint"] = forms.ChoiceField(
            label="Scoring endpoint",
            choices=[("", "None"), *endpoints.items()],
            required=False,
            help_text="Rows are sent to it for scoring. It takes the place of a model file.",
        )
        for name, choices in (("rivals", others), ("endpoint", endpoints)):
            if not choices:
                self.drop(name)

    @property
    def values(self) -> dict[str, Any]:
        changed = {"threshold": self.cleaned_data["threshold"]} if "threshold" in self.changed_data else {}
        return super().values | changed


class ModelFileForm(forms.Form):
    file = forms.FileField(help_text="A skops or ONNX file. Tenure never opens a pickle.")
    reason = LongText(label="Why the present file is replaced")

    def __init__(self, *args: Any, replacing: bool) -> None:
        super().__init__(*args)
        if not replacing:
            del self.fields["reason"]


class DiagnosticForm(ParametersForm):
    def __init__(self, *args: Any, key: str, setup: Setup, schema: Schema | None) -> None:
        super().__init__(*args)
        saved = setup.present_parameters.get(key, {}) | {
            "revision": setup.revision,
            "enabled": key not in setup.left_out,
        }
        self.add_parameters(DIAGNOSTICS[key], schema, saved)
        self.fields["enabled"] = forms.BooleanField(label="Run this diagnostic", required=False)
        self.fields["reason"] = change_reason()
        # A limit that has no default is the one that people come here to agree.
        self.order_fields([name for name, field in DIAGNOSTICS[key].model_fields.items() if field.default is None])


class GroupForm(forms.Form):
    """Leaves a whole group of diagnostics out, or brings it back."""

    key = forms.CharField()
    enabled = forms.BooleanField(required=False)
    reason = forms.CharField(required=False)


class RunForm(forms.Form):
    def __init__(self, *args: Any, version: Version) -> None:
        super().__init__(*args)
        self.offered: dict[str, Dataset | None] = {str(each.pk): each for each in whole_files(version)}
        feed = Feed.of(version)
        if self.offered and feed and matured_batches(feed).exists():
            self.offered["production"] = None
        choices = [(value, each.kind_and_name if each else PRODUCTION) for value, each in self.offered.items()]
        self.fields["cases"] = forms.ChoiceField(choices=choices, widget=forms.Select({"aria-label": "Cases to judge"}))

    @property
    def dataset(self) -> Dataset | None:
        return self.offered[self.cleaned_data["cases"]]


class AnswersForm(forms.Form):
    def __init__(self, *args: Any, assessment: Assessment) -> None:
        super().__init__(*args)
        self.keys = {}
        replies = Reply.in_force(assessment.version)
        for number, question in enumerate(assessment.questions):
            name = f"answer_{number}"
            reply = replies.get(question.key)
            asker = next(result.title for result in assessment.report.results if question in result.questions)
            options: dict[str, Any] = {"label": question.text, "required": False, "help_text": f"From “{asker}”."}
            if reply:
                options |= {"initial": reply.answer, "help_text": f"From “{asker}”. Answered by {reply.given_by}."}
            choices = [(choice, choice.capitalize()) for choice in question.choices]
            self.fields[name] = (
                forms.ChoiceField(choices=choices, widget=forms.RadioSelect, **options)
                if choices
                else LongText(**options)
            )
            self.keys[name] = question.key

    @property
    def answers(self) -> dict[str, str]:
        return {key: self.cleaned_data[name] for name, key in self.keys.items() if self.cleaned_data[name]}


class WhatIfForm(forms.Form):
    def __init__(self, *args: Any, table: Table, case: dict[str, Any]) -> None:
        super().__init__(*args)
        self.columns = askable_columns(table.schema)
        for number, column in enumerate(self.columns):
            value = case.get(column.name)
            if isinstance(value, float) and value.is_integer():
                value = int(value)
            self._add(f"value_{number}", column.name, self._value_field(table, column, value))
            self._add(f"frozen_{number}", f"{column.name} cannot change", forms.BooleanField(required=False))
            if column.kind == "number":
                self._add(f"least_{number}", f"Least {column.name}", forms.FloatField(required=False))
                self._add(f"most_{number}", f"Most {column.name}", forms.FloatField(required=False))
        if table.schema.task == "multiclass":
            classes = [("", "The second likeliest"), *((label, label) for label in table.schema.classes)]
            self.fields["goal"] = forms.ChoiceField(label="Class to reach", choices=classes, required=False)

    @staticmethod
    def _value_field(table: Table, column: Column, value: Any) -> forms.Field:
        if (levels := levels_on_offer(table, column)) is not None:
            choices = [("", "(missing)"), *((level, level) for level in levels)]
            return forms.ChoiceField(choices=choices, required=False, initial=value)
        return (forms.FloatField if column.kind == "number" else forms.CharField)(required=False, initial=value)

    def _add(self, name: str, label: str, field: forms.Field) -> None:
        field.widget.attrs["aria-label"] = label
        self.fields[name] = field

    def rows(self) -> list[tuple[str, list[forms.BoundField | None]]]:
        parts = ("value", "frozen", "least", "most")
        return [
            (column.name, [self[name] if (name := f"{part}_{number}") in self.fields else None for part in parts])
            for number, column in enumerate(self.columns)
        ]

    @property
    def question(self) -> dict[str, Any]:
        given = self.cleaned_data
        named = list(enumerate(column.name for column in self.columns))
        return {
            "case": {name: given[f"value_{number}"] for number, name in named},
            "frozen": [name for number, name in named if given[f"frozen_{number}"]],
            "bounds": {name: (given.get(f"least_{number}"), given.get(f"most_{number}")) for number, name in named},
            "goal": given.get("goal") or None,
        }
