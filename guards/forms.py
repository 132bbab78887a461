from typing import Any

from django import forms

from monitoring.models import Dataset
from monitoring.validation import configured
from tenure.guard import Limits, Wording
from tenure.guard.choices import OUTLIER_LIMITS
from tenure.guard.describing import accepted, error_phrase
from tenure.guard.screening import VALIDATED_WITHOUT
from tenure.guard.spec import NumberInput, Spec
from tenure.schema import Schema
from tenure_core.forms import LongText, ticks


class RevisingForm(forms.Form):
    revision = forms.IntegerField(widget=forms.HiddenInput, required=False)

    def ask_for_reason(self, required: bool) -> None:
        self.fields["reason"] = LongText(
            label="Reason for the change",
            required=required,
            help_text="The approver reads it, and the history keeps it.",
        )


class FitForm(RevisingForm):
    dataset = forms.TypedChoiceField(
        label="Fit it on", coerce=int, help_text="Cases that the model was not trained on."
    )
    coverage = forms.FloatField(
        min_value=0.5, max_value=0.999, initial=0.9, help_text="The share of its intervals that are to hold the truth."
    )

    def __init__(
        self, *args: Any, datasets: list[Dataset], schema: Schema, earlier: Spec | None, revises: bool
    ) -> None:
        super().__init__(*args)
        self.datasets = {each.pk: each for each in datasets}
        self.fields["dataset"].choices = [(each.pk, each.kind_and_name) for each in datasets]  # type: ignore[attr-defined]
        inputs = [each.name for each in schema.having("input", "group") if each.kind in ("number", "category")]
        challengers = [each.name for each in schema.having("aside") if each.kind == "number"]
        if challengers and schema.task != "multiclass":
            self.fields["rivals"] = ticks(
                "Other models to choose among",
                [(name, name) for name in challengers],
                help_text="Each case then gets the model with the best record in its region.",
            )
        if inputs:
            self.fields["ignore"] = ticks(
                "Inputs to leave unwatched",
                [(name, name) for name in inputs],
                help_text="Such as a column that the model does not take, or one that is meant to grow with time.",
            )
        if earlier:
            unwatched = [name for name in inputs if name not in earlier.columns]
            self.initial = {"coverage": earlier.coverage, "rivals": earlier.columns, "ignore": unwatched}
        if revises:
            self.ask_for_reason(True)

    @property
    def choices(self) -> dict[str, Any]:
        given = {name: value for name, value in self.cleaned_data.items() if name != "revision"}
        return given | {"dataset": self.datasets[given["dataset"]]}


class UploadForm(RevisingForm):
    file = forms.FileField(
        help_text="The JSON file that guard.save wrote. It holds no case.", widget=forms.FileInput({"accept": ".json"})
    )

    def __init__(self, *args: Any, revises: bool) -> None:
        super().__init__(*args)
        if revises:
            self.ask_for_reason(True)


def _described(name: str) -> dict[str, Any]:
    return {"label": Limits.model_fields[name].title, "help_text": Limits.model_fields[name].description}


class LimitsForm(RevisingForm):
    """Fields for an input are named by its place, since its name may hold anything."""

    most_error = forms.FloatField(required=False, min_value=1e-12, **_described("most_error"))
    error_ratio = forms.FloatField(min_value=1.01, max_value=100, **_described("error_ratio"))
    outlier = forms.TypedChoiceField(
        choices=[(f"{limit:g}",) * 2 for limit in OUTLIER_LIMITS], coerce=float, **_described("outlier")
    )

    def __init__(self, *args: Any, spec: Spec, revision: int) -> None:
        super().__init__(*args)
        self.spec = spec
        limits = spec.limits
        self.initial = limits.model_dump() | {"outlier": f"{limits.outlier:g}", "revision": revision}
        example = " Write 20% as 0.2." if spec.error_style == "share" else ""
        self.fields[
            "most_error"
        ].help_text = f"{self.fields['most_error'].help_text} It is the {error_phrase(spec)}.{example}"
        self.fields["most_error"].widget.attrs["min"] = 0
        for place, each in enumerate(spec.inputs):
            if each.missing >= VALIDATED_WITHOUT:
                box = forms.CheckboxInput({"aria-label": f"Require {each.name}"})
                self.fields[f"required_{place}"] = forms.BooleanField(required=False, widget=box)
                self.initial[f"required_{place}"] = each.name in limits.required
            if isinstance(each, NumberInput):
                for end, value in zip(("least", "most"), limits.ranges.get(each.name, (None, None)), strict=True):
                    number = forms.NumberInput(
                        {"aria-label": f"{end.capitalize()} valid value of {each.name}", "step": "any"}
                    )
                    self.fields[f"{end}_{place}"] = forms.FloatField(required=False, widget=number)
                    self.initial[f"{end}_{place}"] = value
        self.ask_for_reason(False)

    def rows(self) -> list[tuple[str, str, list[Any]]]:
        """Each input, what was learned of it, and its fields."""
        learned = self.spec.limits.model_copy(update={"ranges": {}})
        names = ("least_{}", "most_{}", "required_{}")
        return [
            (
                each.name,
                accepted(each, learned),
                [self[name.format(place)] if name.format(place) in self.fields else None for name in names],
            )
            for place, each in enumerate(self.spec.inputs)
        ]

    def clean(self) -> None:
        for place in range(len(self.spec.inputs)):
            least, most = self._range(place)
            if least is not None and most is not None and least > most:
                self.add_error(f"most_{place}", "It is below the least.")

    def _range(self, place: int) -> tuple[float | None, float | None]:
        return self.cleaned_data.get(f"least_{place}"), self.cleaned_data.get(f"most_{place}")

    @property
    def limits(self) -> dict[str, Any]:
        given = self.cleaned_data
        names = [each.name for each in self.spec.inputs]
        return {
            **{name: given[name] for name in ("outlier", "error_ratio", "most_error")},
            "required": [name for place, name in enumerate(names) if given.get(f"required_{place}")],
            "ranges": {name: ends for place, name in enumerate(names) if (ends := self._range(place)) != (None, None)},
        }


class WordingForm(RevisingForm):
    headings = {"name_0": "What to call each input"}
    REASONS = tuple(name for name in Wording.model_fields if name != "names")

    def __init__(self, *args: Any, spec: Spec, revision: int, revises: bool) -> None:
        super().__init__(*args)
        self.columns = spec.columns
        self.initial = spec.wording.model_dump() | {"revision": revision}
        for name in self.REASONS:
            self.fields[name] = forms.CharField(label=Wording.model_fields[name].title, max_length=500)
        for place, column in enumerate(self.columns):
            self.fields[f"name_{place}"] = forms.CharField(label=column, required=False, max_length=500)
            self.initial[f"name_{place}"] = spec.wording.names.get(column, "")
        self.ask_for_reason(revises)

    def clean(self) -> None:
        configured(Wording, {name: self.cleaned_data[name] for name in self.REASONS if name in self.cleaned_data})

    @property
    def wording(self) -> dict[str, Any]:
        given = self.cleaned_data
        names = {column: given[f"name_{place}"] for place, column in enumerate(self.columns) if given[f"name_{place}"]}
        return {name: given[name] for name in self.REASONS} | {"names": names}
