from collections.abc import Mapping, Sequence
from typing import Any

from django.core.exceptions import ValidationError

from fmea.models import LibraryEntry, Scale
from tenure_core.ledger.write import typed_in, writing
from tenure_core.models import Actor

from .traits import TRAITS


def change_scale(actor: Actor, key: str, steps: Sequence[str], seen_revision: int | None = None) -> Scale:
    with writing(actor, "administer") as write:
        scale = Scale.in_use()[key]
        if scale.pk is None:
            seen_revision = write.add(scale, "default_recorded").revision
        return write.change(scale, {"steps": list(steps)}, seen_revision=seen_revision)


def add_library_entry(actor: Actor, values: Mapping[str, Any]) -> LibraryEntry:
    with writing(actor, "administer") as write:
        return write.add(LibraryEntry(**_checked(values)))


def change_library_entry(
    actor: Actor, entry: LibraryEntry, values: Mapping[str, Any], seen_revision: int | None = None
) -> LibraryEntry:
    with writing(actor, "administer", entry) as write:
        return write.change(entry, _checked(values), seen_revision=seen_revision)


def _checked(values: Mapping[str, Any]) -> dict[str, Any]:
    if not set(values.get("applies_to", ())) <= TRAITS.keys():
        raise ValidationError({"applies_to": f"Choose among {', '.join(TRAITS)}."})
    return typed_in(LibraryEntry, values)
