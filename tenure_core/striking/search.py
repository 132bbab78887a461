"""Where the words are. The ledger holds every wording that any record has had, so it is the place to look."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from django.db.models import Q, QuerySet

from tenure.sealing.chain import with_strings
from tenure_core.models import Entry, Governed
from tenure_core.models.governed import governed_models

from .redactions import Redaction, StrikeWords, redacted_body
from .words import Words

# Characters shown on each side of the words.
AROUND = 40
# The text before the words, the words, and the text after.
Passage = tuple[str, str, str]


@dataclass
class WordsPlace:
    """One kind of record, with each passage in which they hold or held the words. A check's name is in every run."""

    kind: type[Governed]
    subject_id: int | None
    record_ids: set[int] = field(default_factory=set)
    # Each once, in order.
    passages: dict[Passage, None] = field(default_factory=dict)

    @property
    def noun(self) -> str:
        return str(self.kind._meta.verbose_name)


def entries_in_reach(subject_id: int) -> QuerySet[Entry]:
    """A model's own, and those that concern no model, such as an outside event's."""
    return Entry.objects.filter(Q(subject_id=subject_id) | Q(subject_id=None)).order_by("sequence")


def redacted_entries(redaction: Redaction, entries: QuerySet[Entry]) -> Iterator[tuple[Entry, str]]:
    """Each that would change, with its new body."""
    for entry in _candidates(redaction, entries):
        if body := redacted_body(redaction, entry):
            yield entry, body


def _candidates(redaction: Redaction, entries: QuerySet[Entry]) -> Iterator[Entry]:
    bodies = entries.values_list("sequence", "body").iterator(5_000)
    found = Entry.objects.in_bulk([sequence for sequence, body in bodies if redaction.may_be_in(body)])
    return (found[sequence] for sequence in sorted(found))


def subjects_that_hold(words: Words) -> set[int | None]:
    return {entry.subject_id for entry, _ in redacted_entries(StrikeWords(words), Entry.objects.order_by())}


def places_of(words: Words, subject_id: int) -> list[WordsPlace]:
    places: dict[str, WordsPlace] = {}
    for entry, body in redacted_entries(StrikeWords(words), entries_in_reach(subject_id)):
        assert entry.kind is not None
        place = places.setdefault(entry.record_type, WordsPlace(entry.kind, entry.subject_id))
        place.record_ids.add(entry.record_id)
        for before, after in zip(_strings(entry.content), _strings(Entry(body=body).content), strict=True):
            passages = (_passage(before, *span) for span in words.spans_in(before) if before != after)
            place.passages |= dict.fromkeys(passages)
    return list(places.values())


def fields_left(words: Words, subject_id: int) -> list[list[str]]:
    """The kind and the field of each setting or account that holds the words, and that a strike does not change."""
    redaction = StrikeWords(words)
    left = set()
    for entry in _candidates(redaction, entries_in_reach(subject_id)):
        after = Entry(record_type=entry.record_type, body=redacted_body(redaction, entry) or entry.body)
        if entry.kind:
            left |= {(entry.record_type, name) for name, value in after.state.items() if _holds(words, value)}
    return [list(each) for each in sorted(left | set(_working_fields_left(words, subject_id)))]


def _working_fields_left(words: Words, subject_id: int) -> Iterator[tuple[str, str]]:
    """The ledger never sees these, such as the names of the files that a source has already offered."""
    for kind in governed_models():
        if kind.subject_path is None:
            continue
        records = kind.objects.filter(**{kind.subject_path or "pk": subject_id}).order_by()
        for name in kind.working_fields.difference(kind.file_fields()):
            if any(_holds(words, value) for value in records.values_list(name, flat=True).iterator()):
                yield kind.record_name, name


def parts_standing_alone(words: Words, subject_id: int) -> list[str]:
    """The single words of a name that the model's own records would still hold after the strike."""
    redaction = StrikeWords(words)
    left = []
    for part in words.parts():
        alone = Words(part)
        for entry, _ in redacted_entries(StrikeWords(alone), Entry.objects.filter(subject_id=subject_id)):
            after = Entry(body=redacted_body(redaction, entry) or entry.body)
            if any(map(alone.are_in, _strings(after.content))):
                left.append(part)
                break
    return left


def _holds(words: Words, value: Any) -> bool:
    if isinstance(value, dict):
        value = [*value, *value.values()]
    if isinstance(value, list):
        return any(_holds(words, each) for each in value)
    return isinstance(value, str) and words.are_in(value)


def _strings(content: dict[str, Any]) -> list[str]:
    found: list[str] = []
    with_strings([content["state"], content["label"], content["reason"]], found.append)
    return found


def _passage(text: str, start: int, end: int) -> Passage:
    before = ("…" if start > AROUND else "") + text[max(start - AROUND, 0) : start]
    after = text[end : end + AROUND] + ("…" if end + AROUND < len(text) else "")
    return before, text[start:end], after
