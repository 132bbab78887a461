"""The base of every record that the ledger vouches for."""

import json
from collections.abc import Collection, Iterable
from datetime import UTC, date, datetime
from functools import cache
from operator import attrgetter
from typing import Any, ClassVar, NoReturn, Self, TypeVar

from django.apps import apps
from django.db import models
from django.utils.text import capfirst

from tenure.errors import Refused
from tenure.sealing.chain import canonical_json, sha256
from tenure.upgrades import Upgrade
from tenure_core import clock
from tenure_core.dates import show_day
from tenure_core.errors import UngovernedWrite

M = TypeVar("M", bound="Governed")


def fingerprint(value: Any) -> str:
    return sha256(canonical_json(value))


def as_compared(state: dict[str, Any]) -> Any:
    """PostgreSQL hands back 1e23 in a JSON column as an integer."""
    return json.loads(canonical_json(state), parse_int=float)


def plain(value: Any) -> Any:
    """A field's value as JSON can hold it."""
    if isinstance(value, datetime):
        return value.astimezone(UTC).isoformat()
    return value.isoformat() if isinstance(value, date) else value


def refuse_write(model: type[models.Model]) -> NoReturn:
    raise UngovernedWrite(f"{model.__name__} is governed: change it through a service, which writes the ledger.")


class StoredFileField(models.CharField):
    """The SHA-256 that names a file in `tenure_core.files`."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **{**kwargs, "max_length": 64, "db_index": True})


class GovernedQuerySet(models.QuerySet[M]):
    def update(self, **values: Any) -> int:
        if not values.keys() <= self.model.working_fields:
            refuse_write(self.model)
        return super().update(**values)

    def delete(self) -> NoReturn:
        refuse_write(self.model)

    def bulk_create(self, *args: Any, **kwargs: Any) -> NoReturn:
        refuse_write(self.model)

    def bulk_update(self, *args: Any, **kwargs: Any) -> NoReturn:
        refuse_write(self.model)


def _is_stored(record: object) -> bool:
    return isinstance(record, Governed) and not record._state.adding


class Governed(models.Model):
    # What the ledger calls this kind of record. It stays when the class is renamed or moved.
    record_name: ClassVar[str]
    # Each change to the recorded fields since the kind was first released, in order. Old entries are read through them.
    upgrades: ClassVar[tuple[Upgrade, ...]] = ()
    # The lookup from this record to the predictive model that it concerns: "" for the model itself, None for
    # records such as people. It decides who sees the record, and whose history shows it.
    subject_path: ClassVar[str | None] = None
    # Secrets and values that Tenure derives, such as due times. They change freely and stay out of the ledger.
    working_fields: ClassVar[frozenset[str]] = frozenset()
    # What a person may type in, by form or API.
    editable_fields: ClassVar[tuple[str, ...]] = ()
    # Who did what is never struck out.
    names_people: ClassVar[bool] = False
    # Strings that Tenure computes with. A strike leaves them, as it does choices.
    code_fields: ClassVar[tuple[str, ...]] = ()
    # Stored JSON files that Tenure wrote and that may quote free text. A strike rewrites them.
    text_files: ClassVar[tuple[str, ...]] = ()
    # A column that, once set, says that the record's files were erased.
    erasure_field: ClassVar[str | None] = None
    # Its `file` is one whose content a strike cannot change, and that the strike's page offers to erase.
    is_erasable_after_strike: ClassVar[bool] = False
    # Whether its name is another record's words. The ledger then keeps no label, and history reads it when shown.
    borrows_name: ClassVar[bool] = False

    revision = models.PositiveIntegerField(default=0, editable=False)
    created_at = models.DateTimeField(default=clock.real_now, editable=False)

    objects: ClassVar[models.Manager[Any]] = GovernedQuerySet.as_manager()

    class Meta:
        abstract = True
        base_manager_name = "objects"

    def save(self, *args: Any, update_fields: Iterable[str] | None = None, **kwargs: Any) -> None:
        if update_fields is None or not set(update_fields) <= self.working_fields:
            refuse_write(type(self))
        super().save(*args, update_fields=update_fields, **kwargs)

    def delete(self, *args: Any, **kwargs: Any) -> NoReturn:
        refuse_write(type(self))

    def clean_fields(self, exclude: Collection[str] | None = None) -> None:
        """Django would ask whether each related row exists. One that is in hand does, since none is ever deleted."""
        related = (field for field in self._meta.concrete_fields if isinstance(field, models.ForeignKey))
        in_hand = {field.name for field in related if _is_stored(field.get_cached_value(self, None))}
        super().clean_fields(in_hand.union(exclude or ()))

    @property
    def subject(self) -> Any:
        if self.subject_path is None:
            return None
        return attrgetter(self.subject_path.replace("__", "."))(self) if self.subject_path else self

    @property
    def subject_pk(self) -> int | None:
        return getattr(self.subject, "pk", None)

    @property
    def frozen(self) -> bool:
        return False

    @property
    def why(self) -> str:
        """The reason that the record itself gives."""
        return ""

    @property
    def told_in_history(self) -> str:
        """Shown with its first entry, so that no entry needs a copy as its reason."""
        return self.why

    def recorded_state(self) -> dict[str, Any]:
        """Everything that the ledger records of this row."""
        fields = (field for field in self._meta.concrete_fields if field.name not in self.working_fields)
        return {field.name: plain(getattr(self, field.attname)) for field in fields}

    @classmethod
    @cache
    def text_fields(cls) -> list[str]:
        """The recorded fields that can hold free text, and so the only ones that a strike may change."""
        return [
            field.name
            for field in cls._meta.concrete_fields
            if field.name not in (*cls.working_fields, *cls.code_fields)
            and isinstance(field, models.CharField | models.TextField | models.JSONField)
            and not field.choices
            and (field.name in cls.text_files or not isinstance(field, StoredFileField))
        ]

    @classmethod
    def label_of(cls, name: str) -> str:
        return capfirst(str(getattr(cls._meta.get_field(name), "verbose_name", name)))

    def text_digests(self) -> list[str]:
        """Unsalted digests of its text that other records keep. A strike replaces each with that of the new text."""
        return []

    @classmethod
    def file_fields(cls) -> list[str]:
        return [field.name for field in cls._meta.concrete_fields if isinstance(field, StoredFileField)]

    def refuse_if_erased(self) -> None:
        if self.erasure_field and (erased_at := getattr(self, self.erasure_field)):
            raise Refused(f"This file was erased on {show_day(erased_at)}.")

    def kept_files(self) -> list[str]:
        if self.erasure_field and getattr(self, self.erasure_field):
            return []
        return [digest for name in self.file_fields() if (digest := getattr(self, name))]


class OneRow(Governed):
    """Settings of the whole installation. Until they are first saved, the defaults apply."""

    class Meta(Governed.Meta):
        abstract = True

    @classmethod
    def get(cls) -> Self:
        return cls.objects.first() or cls()


def governed_models() -> list[type[Governed]]:
    return [model for model in apps.get_models() if issubclass(model, Governed)]


@cache
def kind_named(record_name: str) -> type[Governed] | None:
    return next((kind for kind in governed_models() if kind.record_name == record_name), None)
