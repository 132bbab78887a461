"""Two people edit one record, and each one's changes stand.

A form that has a `revision` also carries a digest of each value that it showed. If the record has moved on by the time
that the form comes back, those tell who changed which field, with no reading of the ledger.
"""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any, Protocol, TypeVar, runtime_checkable

import pydantic
from django import forms
from django.core.exceptions import ValidationError
from django.db import models

from tenure_core.errors import FieldDifference
from tenure_core.models.governed import fingerprint

FIELD = "shown"
DIGEST_LENGTH = 12
Digests = dict[str, str]
F = TypeVar("F", bound=forms.Form)


class Shown(pydantic.BaseModel):
    fields: Digests = {}
    # By the key of each part, in order.
    parts: dict[str, Digests] = {}


@runtime_checkable
class HasParts(Protocol):
    """A form with a list of smaller forms in it."""

    def saved_parts(self) -> Mapping[str, forms.Form]: ...

    def merge_parts(self, shown: Mapping[str, Digests]) -> list[FieldDifference]: ...


class AsSaved(forms.BoundField):
    """A field that takes the saved value in place of what was sent."""

    @property
    def data(self) -> Any:
        return self.field.prepare_value(self.initial)


def shown_by(form: forms.Form) -> str:
    """Empty for a form that edits no record."""
    if _saved_revision(form) is None:
        return ""
    parts = form.saved_parts() if isinstance(form, HasParts) else {}
    return Shown(fields=saved(form), parts={key: saved(part) for key, part in parts.items()}).model_dump_json()


def is_outdated(form: forms.Form) -> bool:
    revision = _saved_revision(form)
    return revision is not None and form.data.get("revision", "") not in ("", str(revision))


def merge(form: forms.Form) -> list[FieldDifference]:
    """Bring an outdated form up to date, before it is validated. Returns the fields that both people changed."""
    shown = Shown()
    with suppress(pydantic.ValidationError):
        shown = Shown.model_validate_json(form.data.get(FIELD, ""))
    take_saved(form, "revision")
    clashes = merge_fields(form, shown.fields)
    return clashes + form.merge_parts(shown.parts) if isinstance(form, HasParts) else clashes


def merge_fields(form: forms.Form, shown: Digests) -> list[FieldDifference]:
    clashes = []
    theirs = saved(form)
    for name, mine in sent(form).items():
        if mine == shown.get(name):
            take_saved(form, name)
        elif theirs[name] not in (mine, shown.get(name)):
            bound = form[name]
            clashes.append(FieldDifference(name, str(bound.label), _in_words(bound), bound.data))
    return clashes


def merge_lists(
    mine: Mapping[str, F], theirs: Mapping[str, F], shown: Mapping[str, Digests], named_by: str
) -> tuple[list[F], list[FieldDifference]]:
    """The parts that stand, in order. `theirs` are as saved, and `named_by` is the field that names one to people."""
    kept = dict(mine)
    clashes = []
    for key, part in mine.items():
        name = part[named_by].data
        if key in theirs:
            part.initial = theirs[key].initial
            clashes += [replace(each, label=f"{name}: {each.label}") for each in merge_fields(part, shown.get(key, {}))]
        elif sent(part) == shown.get(key):
            del kept[key]
        elif key in shown:
            clashes.append(FieldDifference(key, name, "They removed it.", ""))
    for key, part in theirs.items():
        if key in mine or saved(part) == shown.get(key):
            continue
        for name in part.fields:
            take_saved(part, name)
        kept[key] = part
        if key in shown:
            clashes.append(FieldDifference(key, part[named_by].data, "They changed it, so it is back in the form.", ""))
    has_reordered = [key for key in mine if key in shown] != [key for key in shown if key in mine]
    order = _interleaved(list(mine), list(theirs)) if has_reordered else _interleaved(list(theirs), list(mine))
    return [kept[key] for key in order if key in kept], clashes


def _interleaved(order: list[str], other: list[str]) -> list[str]:
    """Whatever only `other` has goes after its neighbour there."""
    place = 0
    for key in other:
        if key not in order:
            order.insert(place, key)
        place = order.index(key) + 1
    return order


def take_saved(form: forms.Form, name: str) -> None:
    form._bound_fields_cache[name] = AsSaved(form, form.fields[name], name)  # type: ignore[attr-defined]


def saved(form: forms.Form) -> Digests:
    return {bound.name: _digest(bound.field, bound.field.prepare_value(bound.initial)) for bound in _merged(form)}


def sent(form: forms.Form) -> Digests:
    return {bound.name: _digest(bound.field, bound.data) for bound in _merged(form)}


def _saved_revision(form: forms.Form) -> int | None:
    return form["revision"].initial if "revision" in form.fields else None


def _merged(form: forms.Form) -> Iterator[forms.BoundField]:
    """Files and passwords are never shown, and a reason is given for the change and is no part of the record."""
    for bound in form:
        is_unshown = isinstance(bound.field.widget, forms.FileInput | forms.PasswordInput)
        if bound.name != "revision" and not is_unshown and not getattr(bound.field, "explains_change", False):
            yield bound


def _digest(field: forms.Field, value: Any) -> str:
    """The same for a saved value and for what a browser sends back for it."""
    if isinstance(field, forms.MultipleChoiceField | forms.ModelMultipleChoiceField):
        value = sorted(map(str, value or ()))
    elif not isinstance(field, forms.ChoiceField):
        with suppress(ValidationError):
            value = field.clean(value)
    return fingerprint(_as_text(value))[:DIGEST_LENGTH]


def _as_text(value: Any) -> Any:
    if isinstance(value, Mapping):
        return {name: _as_text(each) for name, each in value.items()}
    if isinstance(value, list | tuple):
        return [_as_text(each) for each in value]
    return "" if value is None else str(value)


def _in_words(bound: forms.BoundField) -> str:
    """The saved value."""
    labels = {str(key): str(label) for key, label in getattr(bound.field, "choices", ())}

    def worded(value: Any) -> str:
        match value:
            case bool():
                return "Yes" if value else "No"
            case list() | tuple():
                return ", ".join(map(worded, value))
            case dict():
                return " ".join(f"{name} {each}" for name, each in value.items() if each is not None)
            case models.Model():
                return str(value)
        return labels.get(_as_text(value), _as_text(value))

    return worded(bound.initial)
