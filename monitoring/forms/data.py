from functools import cache
from typing import Any
from zoneinfo import available_timezones

from django import forms
from django.conf import settings

from monitoring.forms.parameters import Lines
from monitoring.locations import Location
from monitoring.models import Dataset, Feed, Source
from registry.forms.inventory import RegisterForm
from tenure.schema import KINDS_FOR_ROLE, Schema
from tenure.tables import SUFFIXES, Preview
from tenure_core.forms import LongText, RecordForm

KINDS = [("number", "Number"), ("category", "Category"), ("time", "Date or time"), ("text", "Text")]
ROLES = [
    ("input", "Input"),
    ("group", "Input and subgroup"),
    ("prediction", "Prediction"),
    ("target", "Outcome"),
    ("time", "Time of the case"),
    ("id", "Case id"),
    ("subject", "Person or subject id"),
    ("class_probability", "Probability of a class"),
    ("duration", "Follow-up time"),
    ("aside", "Keep, but not an input"),
    ("ignore", "Leave out"),
]
FORMATS = "CSV, TSV, Excel, Parquet or JSON Lines, with one row per case."


def data_file(help_text: str = FORMATS) -> forms.FileField:
    return forms.FileField(help_text=help_text, widget=forms.FileInput({"accept": ",".join(SUFFIXES)}))


@cache
def zones() -> list[tuple[str, str]]:
    places = sorted(name for name in available_timezones() if "/" in name)
    return [(name, name.replace("_", " ")) for name in ["UTC", *places]]


class FileForm(forms.Form):
    file = data_file()


class NewBaselineForm(FileForm):
    reason = LongText(help_text="Checks will compare with this file from now on. Earlier results are kept.")


class DataForm(forms.Form):
    kind = forms.ChoiceField(label="The file holds", widget=forms.RadioSelect, initial=Dataset.Kind.BATCH)
    file = data_file()

    def __init__(self, *args: Any, schema: Schema) -> None:
        super().__init__(*args)
        choices = [(Dataset.Kind.BATCH, "A batch: new cases with their predictions, and outcomes if they are known")]
        if case_id := schema.named("id"):
            if target := schema.named("target"):
                choices.append((Dataset.Kind.OUTCOMES, f"Outcomes of earlier cases: {case_id} and {target}"))
            choices.append((Dataset.Kind.TRUSTED, f"A trusted sample: verified values for some cases, by {case_id}"))
        if schema.named("target"):
            choices += [
                (Dataset.Kind.TRAINING, "For diagnostics: the data that the model was trained on"),
                (Dataset.Kind.TEST, "For diagnostics: a test set, kept back for the final judgement"),
                (Dataset.Kind.EXTERNAL, "For diagnostics: cases from another site or population"),
            ]
        field: Any = self.fields["kind"]
        field.choices = choices


class FeedForm(RecordForm):
    model = Feed


class ColumnsForm(FeedForm):
    """The preview of a first reference file, to confirm or correct."""

    RARE_FIELDS = ("band_order", "horizon")

    positive = forms.CharField(
        label="Positive outcome",
        required=False,
        help_text="For a yes-or-no outcome: the value whose probability the model predicts, as written in the file.",
    )
    band_order = Lines(
        label="Order of named bands",
        required=False,
        help_text="If the prediction is a word, such as amber: each one on a line of its own, lowest risk first.",
    )
    horizon = forms.FloatField(
        required=False, help_text="For a survival model: by when it predicts the event, in the follow-up time’s units."
    )
    zone = forms.ChoiceField(label="Time zone", choices=zones, help_text="For times that name none.")
    day_order = forms.ChoiceField(
        label="01/09/2018 means", widget=forms.RadioSelect, choices=[("day", "1 September"), ("month", "9 January")]
    )
    propose_checks = forms.BooleanField(label="Set up the checks that suit this data", initial=True, required=False)

    def __init__(self, *args: Any, preview: Preview, **kwargs: Any) -> None:
        self.preview = preview
        super().__init__(*args, **kwargs)

    def adjust(self) -> None:
        proposed = self.preview.schema
        self.fields["positive"].initial = proposed.positive
        self.fields["zone"].initial = settings.TIME_ZONE
        if not self.preview.asks_day_first:
            del self.fields["day_order"]
        for number, column in enumerate(proposed.columns):
            for name, label, choices in (("kind", "Type", KINDS), ("role", "Role", ROLES)):
                widget = forms.Select({"aria-label": f"{label} of {column.name}"})
                self.fields[f"{name}_{number}"] = forms.ChoiceField(
                    choices=choices, initial=getattr(column, name), widget=widget
                )

    def column_rows(self) -> list[dict[str, Any]]:
        return [
            {
                "name": column.name,
                "examples": self.preview.examples[column.name],
                "missing": f"{self.preview.missing[column.name]:.1%}" if self.preview.missing[column.name] else "",
                "kind": self[f"kind_{number}"],
                "role": self[f"role_{number}"],
            }
            for number, column in enumerate(self.preview.schema.columns)
        ]

    def other_fields(self) -> list[forms.BoundField]:
        shown_elsewhere = ("kind_", "role_", *self.RARE_FIELDS)
        return [field for field in self.visible_fields() if not field.name.startswith(shown_elsewhere)]

    def rare_fields(self) -> list[forms.BoundField]:
        return [self[name] for name in self.RARE_FIELDS]

    def schema(self) -> Schema:
        given, columns = self.cleaned_data, []
        is_yes_or_no = given["positive"] or given["band_order"] or given["horizon"]
        for number, column in enumerate(self.preview.schema.columns):
            kind, role = given[f"kind_{number}"], given[f"role_{number}"]
            # Choosing a role, such as case id, says enough about the type.
            suitable = KINDS_FOR_ROLE.get(role, (kind,))
            if role == "target" and is_yes_or_no:
                suitable = ("category",)
            elif role == "prediction" and is_yes_or_no:
                suitable = ("number",)
            columns.append({"name": column.name, "kind": kind if kind in suitable else suitable[0], "role": role})
        day_first = given["day_order"] == "day" if "day_order" in given else self.preview.schema.day_first
        return Schema.checked(
            columns=columns,
            positive=given["positive"] or None,
            day_first=day_first,
            **{name: given[name] for name in ("zone", *self.RARE_FIELDS)},
        )


class RegisterWithColumnsForm(ColumnsForm):
    """The same, with the few facts that registering a model needs."""

    MODEL_FIELDS = ("name", "purpose", "team", "owner")

    def adjust(self) -> None:
        super().adjust()
        del self.fields["propose_checks"]
        registration = RegisterForm(user=self.user).fields
        self.fields = {name: registration[name] for name in self.MODEL_FIELDS} | self.fields

    @property
    def model_values(self) -> dict[str, Any]:
        return {name: self.cleaned_data[name] for name in self.MODEL_FIELDS}


class SourceForm(RecordForm):
    model = Source

    def __init__(self, *args: Any, locations: dict[str, Location], **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        if self.record is None:
            choices = [
                (name, f"{name}: {place.description}" if place.description else name)
                for name, place in locations.items()
            ]
            self.fields = {"location": forms.ChoiceField(choices=choices)} | self.fields
            del self.fields["enabled"]
