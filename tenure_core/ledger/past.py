"""Records as they stood at some moment. Each entry holds a whole state, so only the last one of each is read."""

from collections.abc import Collection, Container
from datetime import datetime
from typing import Any, TypeVar

from tenure_core.models import Entry, Governed

G = TypeVar("G", bound=Governed)


def records_at(kind: type[G], moment: datetime, subjects: Container[int] | None = None) -> dict[int, G]:
    """By id, in order. `subjects` narrows them to some models' ids. Their relations still lead to today's records."""
    last = Entry.objects.of_kind(kind).filter(at__lte=moment).last_of_each()
    chosen = last.order_by("record_id").only("record_type", "record_id", "subject_id", "body")
    # Subjects are not in the query, where they would lead the database through every run of every model.
    return {each.record_id: _as(kind, each) for each in chosen if subjects is None or each.subject_id in subjects}


def records_at_revisions(kind: type[G], wanted: Collection[tuple[int, int]]) -> dict[tuple[int, int], G]:
    """By id and revision."""
    present = kind.objects.in_bulk({pk for pk, _ in wanted})
    found = {(pk, record.revision): record for pk, record in present.items()}
    if moved_on := {pk for pk, revision in wanted if (pk, revision) not in found}:
        earlier = (_as(kind, entry) for entry in Entry.objects.of_kind(kind).filter(record_id__in=moved_on))
        found |= {(record.pk, record.revision): record for record in earlier}
    return found


def rebuilt(entry: Entry) -> Governed:
    """The record as this entry has it, unsaved."""
    assert entry.kind is not None
    return _as(entry.kind, entry)


def _as(kind: type[G], entry: Entry) -> G:
    """A field that the kind lacks, and that no upgrade explains, raises an error. It is never dropped."""
    fields: dict[Any, Any] = {kind._meta.get_field(name): value for name, value in entry.state.items()}
    return kind(**{field.attname: field.to_python(value) for field, value in fields.items()})
