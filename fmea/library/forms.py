from typing import Any

from django import forms

from fmea import rating
from fmea.models import LibraryEntry, Scale
from fmea.models.organisation import LONGEST_STEP
from tenure.checks.catalogue import CHECKS
from tenure.drills.faults import FAULTS
from tenure_core.forms import RecordForm, ticks

from .traits import TRAITS

FAULT_CHOICES = [("", "None"), *((key, kind.title) for key, kind in FAULTS.items())]


class LibraryEntryForm(RecordForm):
    model = LibraryEntry

    applies_to = ticks("Suggest it for a model that", list(TRAITS.items()), help_text="With none, for every model.")
    check_kind = forms.ChoiceField(
        label="Suggested check",
        choices=[("", "None"), *((key, kind.title) for key, kind in CHECKS.items())],
        required=False,
    )
    drill_fault = forms.ChoiceField(label="Fault to drill", choices=FAULT_CHOICES, required=False)


class ScaleForm(forms.Form):
    revision = forms.IntegerField(widget=forms.HiddenInput, required=False)

    def __init__(self, *args: Any, scale: Scale) -> None:
        super().__init__(*args)
        self.initial["revision"] = scale.revision
        names = rating.HAZARD_NAMES.get(scale.key)
        for at, step in enumerate(scale.steps):
            label = names[at] if names else f"Rating {at + 1}"
            self.fields[f"step_{at + 1}"] = forms.CharField(label=label, initial=step, max_length=LONGEST_STEP)

    @property
    def steps(self) -> list[str]:
        return [text for name, text in self.cleaned_data.items() if name != "revision"]
