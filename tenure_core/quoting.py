"""Sentences that quote what a person typed in another record. They are stored with a key in place of those words.

A quotation names the record's revision too, so that it reads as it did when it was signed or sent.
"""

from collections import defaultdict
from collections.abc import Container, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, NamedTuple

from .hooks import Hook
from .ledger.past import records_at_revisions
from .models import Governed
from .models.message import Message

# One key, from a mapping in `QUOTABLES`, with the record's id and revision. As a key it is safe from a
# strike, which rewrites stored text.
Quotation = dict[str, list[int]]
Words = dict[tuple[str, int, int], str]
_READ_AHEAD: ContextVar[Words | None] = ContextVar("read_ahead", default=None)


class Quotable(NamedTuple):
    kind: type[Governed]
    field: str


Parts = list[str | Quotation]


class Quoting(str):
    """Whole text, which knows where it quotes. Put pieces together with `joined`, since `+` and f-strings forget."""

    parts: Parts


def quote(record: Governed, field: str) -> str:
    if not (words := getattr(record, field)):
        return ""
    code = next(code for code, each in _quotable().items() if each == (type(record), field))
    text = Quoting(words)
    text.parts = [{code: [record.pk, record.revision]}]
    return text


def joined(*pieces: str, by: str = "") -> str:
    """Empty pieces are left out."""
    spaced = [each for piece in pieces if piece for each in (by, piece)][1:]
    if not any(isinstance(piece, Quoting) for piece in spaced):
        return "".join(spaced)
    text = Quoting("".join(spaced))
    text.parts = [part for piece in spaced if piece for part in getattr(piece, "parts", [str(piece)])]
    return text


def stored(text: str) -> str | Parts:
    return text.parts if isinstance(text, Quoting) else text


def in_words(kept: str | Parts) -> str:
    if isinstance(kept, str):
        return kept
    words = _READ_AHEAD.get() or words_quoted_in(kept)
    return "".join(part if isinstance(part, str) else words[next(_quotations(part, part))] for part in kept)


def rows_stored(rows: Any) -> list[dict[str, Any]]:
    """For mappings that each have a `text`."""
    return [row | {"text": stored(row["text"])} for row in rows]


def rows_in_words(rows: Any) -> list[dict[str, Any]]:
    return [row | {"text": in_words(row["text"])} for row in rows]


def message_fields(title: str, body: str) -> dict[str, Any]:
    """What a `Message` is saved with."""
    texts = {"title": title if isinstance(title, Quoting) else " ".join(title.split()), "body": body}
    quoting = {name: text.parts for name, text in texts.items() if isinstance(text, Quoting)}
    return texts | dict.fromkeys(quoting, "") | {"quoting": quoting}


def title_of(message: Message) -> str:
    return " ".join(in_words(message.quoting.get("title", message.title)).split())


def body_of(message: Message) -> str:
    return in_words(message.quoting.get("body", message.body))


def words_quoted_in(value: Any) -> Words:
    """Those of every quotation anywhere in a JSON value, in two queries at most for each kind."""
    quotable = _quotable()
    wanted = defaultdict(set)
    for code, pk, revision in _quotations(value, quotable):
        wanted[code].add((pk, revision))
    words: Words = {}
    for code, keys in wanted.items():
        kind, field = quotable[code]
        records = records_at_revisions(kind, keys)
        words |= {(code, *key): getattr(records[key], field) for key in keys}
    return words


@contextmanager
def having_read(words: Words) -> Iterator[None]:
    """For a list, whose rows would otherwise each ask for their own."""
    before = _READ_AHEAD.set(words)
    try:
        yield
    finally:
        _READ_AHEAD.reset(before)


def _quotations(value: Any, codes: Container[str]) -> Iterator[tuple[str, int, int]]:
    if isinstance(value, dict):
        for name, inner in value.items():
            yield from [(name, inner[0], inner[1])] if name in codes else _quotations(inner, codes)
    elif isinstance(value, list):
        for inner in value:
            yield from _quotations(inner, codes)


QUOTABLES = Hook[Mapping[str, Quotable]]()


def _quotable() -> dict[str, Quotable]:
    return {code: each for mapping in QUOTABLES for code, each in mapping.items()}
