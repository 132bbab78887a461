"""Ledger entries as sentences: who changed what, from what, and why."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import date, datetime
from functools import cache
from typing import Any

from django.db import models
from django.db.models import Max, OuterRef, QuerySet, Subquery
from django.utils.text import capfirst

from tenure_core.dates import show_day, show_time
from tenure_core.models import Entry, Governed, Signature, Signed, StoredFileField
from tenure_core.striking.words import STRUCK, STRUCK_IN_BRIEF

from .events import in_words
from .past import rebuilt

UNSHOWN_FIELDS = {"revision", "signature"}


@dataclass(frozen=True)
class FieldChange:
    label: str
    before: str
    after: str
    was_empty: bool
    # Empty for a change within a field.
    field: str = ""


@dataclass(frozen=True)
class Event:
    sequence: int
    at: datetime
    actor: str
    code: str
    what: str
    label: str
    reason: str
    changes: list[FieldChange]
    # The name of the migration that wrote it, if one did.
    migration: str
    # Who struck words from it, and when.
    struck: str


def by_people(entries: QuerySet[Entry]) -> QuerySet[Entry]:
    """Leaves out what Tenure did itself, and signatures, each of which also shows as the signing of its record."""
    return entries.exclude(actor_id=None).exclude(record_type=Signature.record_name)


def with_previous_body(entries: QuerySet[Entry]) -> QuerySet[Entry]:
    earlier = Entry.objects.filter(
        record_type=OuterRef("record_type"), record_id=OuterRef("record_id"), sequence__lt=OuterRef("sequence")
    )
    return entries.annotate(previous_body=Subquery(earlier.values("body")[:1]))


def describe(entries: Iterable[Any]) -> list[Event]:
    """Takes entries from `with_previous_body`."""
    name_of = cache(lambda model, pk: str(model.objects.filter(pk=pk).first()))

    def show(field: Any, value: Any) -> str:
        if value is None or value == "":
            return "(empty)"
        if field.related_model:
            return name_of(field.related_model, value)
        return _as_text(dict(field.flatchoices).get(value, field.to_python(value)))

    def changes_in(entry: Any) -> Iterator[FieldChange]:
        if entry.kind is None or not entry.previous_body or "rebinds" in entry.content:
            return
        before = Entry(record_type=entry.record_type, body=entry.previous_body).state
        after = entry.state
        for field in entry.kind._meta.concrete_fields:
            old = before.get(field.name)
            new = after.get(field.name)
            if old == new or field.name in UNSHOWN_FIELDS or isinstance(field, StoredFileField):
                continue
            if isinstance(field, models.JSONField):
                # A record may put a field's stored value into words.
                worded = getattr(entry.kind, f"history_of_{field.name}", lambda value: value)
                yield from _setting_changes(field.verbose_name, old and worded(old), new and worded(new))
            else:
                label = capfirst(field.verbose_name)
                yield FieldChange(label, show(field, old), show(field, new), old in (None, ""), field.name)

    striking = cache(_striking)
    return [
        Event(
            sequence=entry.sequence,
            at=entry.at,
            actor=entry.content["actor"],
            code=entry.event,
            what=capfirst(f"{in_words(entry.event)} {entry.kind._meta.verbose_name if entry.kind else ''}".strip()),
            label=entry.content["label"] or (name_of(entry.kind, entry.record_id) if entry.kind else ""),
            reason=entry.content["reason"] or _own_reason(entry),
            changes=list(changes_in(entry)),
            migration=entry.migration,
            struck=striking(entry.struck_by) if entry.struck_by else "",
        )
        for entry in entries
    ]


def _own_reason(entry: Any) -> str:
    return str(rebuilt(entry).told_in_history) if entry.kind and not entry.previous_body else ""


def struck_note(*records: Governed) -> str:
    """Who last struck words from these, and when. Anyone can type the mark, which only says when to ask the ledger."""
    marked = (Entry.objects.about(record) for record in records if _has_mark(record))
    sequence = max((entries.aggregate(last=Max("struck_by"))["last"] or 0 for entries in marked), default=0)
    return _striking(sequence) if sequence else ""


def struck_note_with_parts(record: Governed) -> str:
    return struck_note(record, *record.parts() if isinstance(record, Signed) else ())


def _has_mark(record: Governed) -> bool:
    text = str([getattr(record, name) for name in record.text_fields()])
    return STRUCK in text or STRUCK_IN_BRIEF in text


def _striking(sequence: int) -> str:
    strike = Entry.objects.get(sequence=sequence)
    return f"Words struck out by {strike.content['actor']}, {show_time(strike.at)}"


def _setting_changes(label: Any, old: Any, new: Any, within: str = "") -> list[FieldChange]:
    """A mapping's changes are named by their keys, with those of the mappings around them."""
    if _are_named(old) and _are_named(new):
        old, new = ({each["name"]: each for each in side} for side in (old, new))
    if not isinstance(new, dict):
        return [] if old == new else [FieldChange(capfirst(label), _as_text(old), _as_text(new), old in (None, []))]
    old = old or {}
    changes = []
    for key in sorted(old.keys() | new.keys()):
        name = within + (key.replace("_", " ") if key.isidentifier() else key)
        changes += _setting_changes(name, old.get(key), new.get(key), f"{name}: ")
    return changes


def _are_named(value: Any) -> bool:
    """As a model's columns are. They are compared name by name, so that one change is not lost among the rest."""
    if not isinstance(value, list):
        return False
    names = {each["name"] for each in value if isinstance(each, dict) and isinstance(each.get("name"), str)}
    return 0 < len(names) == len(value)


def _as_text(value: Any) -> str:
    match value:
        case None | []:
            return "(empty)"
        case bool():
            return "Yes" if value else "No"
        case datetime():
            return show_time(value)
        case date():
            return show_day(value)
        case list():
            return ", ".join(map(_as_text, value))
        case dict():
            return " ".join(map(_as_text, value.values()))
    return str(value)
