"""What a strike does to one value, one record and one entry."""

import re
import secrets
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from functools import cache
from typing import Any

from django.db import models

from tenure.sealing.chain import canonical_json, with_strings
from tenure.upgrades import present_name
from tenure_core.hooks import Hook
from tenure_core.models import Entry, Governed

from .words import DIGEST, Words

# Inside JSON, what Tenure computes with: a code, a date or an address.
CODE = re.compile(r"[a-z0-9_]+|\d{4}-\d\d-\d\d(?:T[\d:.+Z-]+)?|/\S*")
# A reminder's key has room for only this much of a digest.
SHORT_DIGEST = 32


@dataclass(frozen=True)
class Verbatim:
    """A record's JSON field whose strings are typed text, even those that look like codes."""

    record_name: str
    field: str
    # Of a mapping. The values under any other key are settings.
    keys: Collection[str] | None = None

    def redacted(self, redaction: "Redaction", value: Any) -> Any:
        if self.keys is not None and isinstance(value, dict):
            return value | {key: redaction.of_text(value[key]) for key in value if key in self.keys}
        return with_strings(value, redaction.of_text)


VERBATIM = Hook[Verbatim]()


@cache
def _verbatim() -> dict[tuple[str, str], Verbatim]:
    return {(each.record_name, each.field): each for each in VERBATIM}


class StrikeWords:
    def __init__(self, words: Words) -> None:
        self.may_be_in = words.may_be_in
        self.of_text = words.struck_from

    def applies_to(self, kind: type[Governed]) -> bool:
        return not kind.names_people

    def of_json(self, value: Any) -> Any:
        return with_strings(value, lambda text: text if CODE.fullmatch(text) else self.of_text(text))

    def of_key(self, key: str) -> str:
        return key


class ReplaceDigests:
    """A digest of text that held the words would let anyone test a guess, and would no longer match that text."""

    def __init__(self, new_by_old: Mapping[str, str]) -> None:
        self.new_by_old = {old[:SHORT_DIGEST]: new[:SHORT_DIGEST] for old, new in new_by_old.items()} | dict(new_by_old)

    def may_be_in(self, encoded: str) -> bool:
        return not self.new_by_old.keys().isdisjoint(DIGEST.findall(encoded))

    def applies_to(self, kind: type[Governed]) -> bool:
        return True

    def of_text(self, text: str, room: int | None = None) -> str:
        return DIGEST.sub(lambda found: self.new_by_old.get(found[0], found[0]), text)

    def of_json(self, value: Any) -> Any:
        return with_strings(value, self.of_text)

    def of_key(self, key: str) -> str:
        return self.of_text(key)


Redaction = StrikeWords | ReplaceDigests


def redacted_value(redaction: Redaction, field: Any, value: Any) -> Any:
    """`field` is None for one that the record's kind no longer has."""
    if isinstance(value, str) and not isinstance(field, models.JSONField):
        return redaction.of_text(value, field and field.max_length)
    if field and (verbatim := _verbatim().get((getattr(field.model, "record_name", ""), field.name))):
        return verbatim.redacted(redaction, value)
    return redaction.of_json(value)


def redacted_fields(redaction: Redaction, row: models.Model, names: Any) -> dict[str, Any]:
    """Those of these fields that change, with their new values."""
    values = {name: redacted_value(redaction, row._meta.get_field(name), getattr(row, name)) for name in names}
    return {name: value for name, value in values.items() if value != getattr(row, name)}


def redacted_body(redaction: Redaction, entry: Entry) -> str | None:
    """None if it stays as it is. It has a new salt: without the old one, the old digest confirms no guess."""
    if entry.kind is None or not redaction.applies_to(entry.kind) or not redaction.may_be_in(entry.body):
        return None
    if "rebinds" in entry.content:
        # A strike's own entry has no typed text, and vouches for others only as it was written.
        return None
    content = dict(entry.content)
    content |= {name: redaction.of_text(content[name]) for name in ("label", "reason")}
    content["state"] = content["state"] | {
        name: redacted_value(redaction, field, content["state"][name]) for name, field in _text_fields(entry).items()
    }
    return None if content == entry.content else canonical_json(content | {"salt": secrets.token_hex(16)})


def _text_fields(entry: Entry) -> dict[str, Any]:
    """By the name that each had when the entry was written. One of format 1 does not list them."""
    assert entry.kind is not None
    present = {field.name: field for field in entry.kind._meta.concrete_fields}
    found = {}
    for name in entry.content.get("text", entry.content["state"]):
        field = present.get(present_name(name, entry.state_version, entry.kind.upgrades))
        if field is None or field.name in entry.kind.text_fields():
            found[name] = field
    return found
