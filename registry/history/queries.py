"""A model's ledger entries as one reader may have them, on its page and by the API."""

from collections.abc import Iterator
from copy import copy
from dataclasses import replace
from typing import Any

from registry.findings.withheld_words import FREE_TEXT, Rewordings
from registry.models import Dependency, PredictiveModel
from tenure_core.access import regulators_last_day, restrict
from tenure_core.ledger.history import Event, describe
from tenure_core.models import Entry, User


def events_for(reader: User, model: PredictiveModel, entries: list[Entry]) -> list[Event]:
    """Takes entries from `with_previous_body`."""
    events = describe(_as_in_a_dossier(model, entries) if regulators_last_day(reader) else entries)
    names = _upstream_names(reader, entries)
    return [replace(event, label=names.get(event.sequence, event.label)) for event in events]


def _upstream_names(reader: User, entries: list[Entry]) -> dict[int, str]:
    """The ledger never names another model, since not everyone who reads it may see that one."""
    links = [entry for entry in entries if entry.record_type == Dependency.record_name]
    upstream = {entry.sequence: entry.state["upstream"] for entry in links}
    visible = restrict(PredictiveModel.objects.all(), reader).in_bulk(list(filter(None, upstream.values())))
    return {sequence: visible[pk].name for sequence, pk in upstream.items() if pk in visible}


def _as_in_a_dossier(model: PredictiveModel, entries: list[Any]) -> Iterator[Entry]:
    rewordings = Rewordings(Entry.objects.filter(subject_id=model.pk, record_type__in=FREE_TEXT).order_by("sequence"))
    for entry in entries:
        before = Entry(record_type=entry.record_type, record_id=entry.record_id, body=entry.previous_body)
        cleaned: Any = copy(rewordings.cleaned(entry))
        cleaned.previous_body = entry.previous_body and rewordings.cleaned(before).body
        yield cleaned
