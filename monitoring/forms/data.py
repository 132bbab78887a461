from collections.abc import Mapping
from typing import Any

from django import forms

from monitoring.models import Dataset, Feed
from monitoring.placing import Place
from tenure.schema import Schema
from tenure.settings_file import Listed
from tenure_core.forms import LongText, RecordForm


def data_file() -> forms.FileField:
    # No endings are listed for the browser, which would then hide Parquet that has none.
    return forms.FileField(
        help_text="CSV, Excel, Parquet or JSON, with one row per case. Send a folder of parts as a zip. The file is "
        "stored as it is, so first remove names and other identifiers. A case number is enough."
    )


def named_places(places: Mapping[str, Listed]) -> dict[str, str]:
    """Choices among the sources or endpoints that an administrator has listed."""
    return {name: f"{name}: {place.description}" if place.description else name for name, place in places.items()}


class FileForm(forms.Form):
    file = data_file()


class NewReferenceForm(FileForm):
    reason = LongText(help_text="Checks will compare with this file from now on. Earlier results are kept.")


class PlaceForm(forms.Form):
    """What can be said of a batch whose rows have no times."""

    covers = forms.CharField(
        label="Period",
        required=False,
        max_length=100,
        help_text="The rows have no times, so say when the batch is from, such as March 2026, 2026-Q1 or 2026-03-04. "
        "Without a period it counts as the newest when it arrives. For outcomes, say when their cases were scored.",
    )
    replaces = forms.TypedChoiceField(
        required=False,
        empty_value=None,
        help_text="For a correction. It takes that batch’s place, unless you give another period.",
    )

    def offer(self, batches: Mapping[Dataset, Place]) -> None:
        by_id = {str(each.pk): each for each in batches}
        field: Any = self.fields["replaces"]
        field.coerce = by_id.__getitem__
        field.choices = [("", "None")] + [
            (each.pk, f"{each}, {place.when}{', withdrawn' if each.withdrawn_at else ''}")
            for each, place in batches.items()
        ]


class PeriodForm(PlaceForm):
    reason = LongText()

    def __init__(self, *args: Any, batch: Dataset, replaceable: Mapping[Dataset, Place]) -> None:
        super().__init__(*args)
        self.initial = {"covers": batch.covers, "replaces": batch.replaces_id}
        self.offer(replaceable)


class DataForm(PlaceForm):
    field_order = ("kind", "file")

    kind = forms.ChoiceField(label="The file holds", widget=forms.RadioSelect, initial=Dataset.Kind.BATCH)
    file = data_file()

    def __init__(self, *args: Any, schema: Schema, replaceable: Mapping[Dataset, Place], replaces: str = "") -> None:
        super().__init__(*args)
        self.initial = {"replaces": replaces}
        self.offer(replaceable)
        if schema.named("time"):
            del self.fields["covers"]
        if schema.named("time") or not replaceable:
            del self.fields["replaces"]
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

    def adjust(self) -> None:
        if isinstance(self.record, Feed):
            self.initial["outcome_days"] = self.record.stated_days


class DelayForm(FeedForm):
    def adjust(self) -> None:
        super().adjust()
        self.drop(*(name for name in Feed.editable_fields if name != "outcome_days"))
        self.fields["outcome_days"].required = True
