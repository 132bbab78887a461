from typing import Any

from django import forms
from django.utils import timezone

from monitoring.locations import Location
from monitoring.models import Source
from monitoring.pulling.spans import span_of, spans_at
from monitoring.services.sources import default_start
from registry.models import Stage, Version
from tenure_core import clock
from tenure_core.dates import show_time
from tenure_core.forms import RecordForm

from .data import named_places


class MomentInput(forms.DateTimeInput):
    input_type = "datetime-local"

    def __init__(self) -> None:
        super().__init__({"step": 1}, format="%Y-%m-%dT%H:%M:%S")


class SourceForm(RecordForm):
    model = Source

    def __init__(self, *args: Any, version: Version, locations: dict[str, Location], **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        moment = self.fields["starts_at"]
        moment.widget = MomentInput()
        when = f"When the location began to hold this version’s predictions, in {timezone.get_current_timezone_name()}."
        if isinstance(self.record, Source):
            self.initial["starts_at"] = span_of(self.record).starts_at
            moment.help_text = (
                f"{when} If you change it, each row moves to the version that it then belongs to, and the results "
                "that used it become void."
            )
            return
        choices = [(name, f"{label}. {_default(version, name)}") for name, label in _labels(locations).items()]
        only = choices[0][0] if len(choices) == 1 else None
        self.fields = {
            "location": forms.ChoiceField(choices=choices, widget=forms.RadioSelect, initial=only)
        } | self.fields
        del self.fields["enabled"]
        moment.help_text = (
            f"{when} If it is empty, batches are taken as said beside the location, and all outcomes are."
        )


def _labels(locations: dict[str, Location]) -> dict[str, str]:
    return {name: label.rstrip(".") for name, label in named_places(locations).items()}


def _default(version: Version, location: str) -> str:
    spans = spans_at(version, location, Source.Holds.BATCH)
    if not spans:
        return "Takes all rows that are there."
    holder = spans[-1].source.version
    if holder == version:
        return "This version already pulls from it."
    start = default_start(version, location)
    when = show_time(start) if start and start > clock.now() else "now"
    cost = ", which is live and then gets no new ones" if holder.stage == Stage.LIVE else ""
    return f"Takes over from {when} on. Earlier rows stay with version {holder.number}{cost}."
