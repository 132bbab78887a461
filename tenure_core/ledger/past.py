"""Records as they stood at some moment. Each entry holds a whole state, so only the last one of each is read."""

from collections.abc import Container
from datetime import datetime
from typing import TypeVar

from django.apps import apps
from django.db.models import Max

from tenure_core.models import Entry, Governed

G = TypeVar("G", bound=Governed)


def records_at(kind: type[G], moment: datetime, subjects: Container[int] | None = None) -> dict[int, G]:
    """By id, in order. `subjects` narrows them to some models' ids. Their relations still lead to today's records."""
    entries = Entry.objects.filter(record_type=kind._meta.label_lower, at__lte=moment).order_by()
    last = entries.values("record_id").annotate(last=Max("sequence")).values("last")
    chosen = Entry.objects.filter(sequence__in=last).order_by("record_id").only("record_id", "subject_id", "body")
    # Subjects are not in the query, where they would lead the database through every run of every model.
    return {each.record_id: _as(kind, each) for each in chosen if subjects is None or each.subject_id in subjects}


def rebuilt(entry: Entry) -> Governed:
    """The record as this entry has it, unsaved."""
    return _as(apps.get_model(entry.record_type), entry)


def _as(kind: type[G], entry: Entry) -> G:
    state = entry.content["state"]
    fields = (field for field in kind._meta.concrete_fields if field.name in state)
    return kind(**{field.attname: field.to_python(state[field.name]) for field in fields})
