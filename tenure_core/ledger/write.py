"""The one way to change a governed record: check, validate, save and append to the ledger in one transaction."""

from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager
from typing import Any, TypeVar

from django.apps import apps
from django.core.exceptions import ValidationError
from django.db import models, transaction
from django.db.models import F

from tenure.upgrades import version_after
from tenure_core import clock, files
from tenure_core.access import require
from tenure_core.errors import Conflict, FieldDifference
from tenure_core.hooks import Hook
from tenure_core.models import Actor, Governed, Head, User
from tenure_core.models.receipt import RECEIPT_IN_HAND
from tenure_core.roles import Action

from .appending import append
from .events import EventCode

G = TypeVar("G", bound=Governed)
# Told of each record that gains an entry, inside its transaction.
WRITE_LISTENERS = Hook[Callable[[Governed], None]]()


class Write:
    """What a service may do while it holds the ledger. Get one from `writing`."""

    def __init__(self, actor: Actor) -> None:
        self.actor = actor
        self.user = actor if isinstance(actor, User) else None

    def add(self, record: G, event: EventCode = "added", reason: str = "") -> G:
        _refuse_frozen(record)
        return self._save(record, event, reason)

    def change(
        self,
        record: G,
        changes: Mapping[str, Any],
        event: EventCode = "changed",
        reason: str = "",
        seen_revision: int | None = None,
    ) -> G:
        """`seen_revision` is the one that the person was looking at. A later one in the database is a conflict."""
        record.refresh_from_db()
        _refuse_frozen(record)
        differences = [
            FieldDifference(name, record.label_of(name), getattr(record, name), value)
            for name, value in changes.items()
            if getattr(record, name) != value
        ]
        if not differences:
            return record
        if seen_revision is not None and seen_revision != record.revision:
            raise Conflict(record.revision, differences)
        files_before = record.kept_files()
        for difference in differences:
            setattr(record, difference.field, difference.yours)
        return self._save(record, event, reason, files_before)

    def erase(self, record: Governed, reason: str) -> None:
        """Record that its files are to go, signed or not. No signature covers that."""
        record.refresh_from_db()
        if record.erasure_field and record.kept_files():
            setattr(record, record.erasure_field, clock.now())
            self._save(record, "file_erased", reason)

    def rebind(self, strike: Governed, outcome: Mapping[str, Any], rebinds: Mapping[str, str]) -> None:
        """Record a strike, with the digest of each body that it has just rewritten."""
        for name, value in outcome.items():
            setattr(strike, name, value)
        self._save(strike, "strike_carried_out", "", rebinds=rebinds)

    def note(self, record: Governed, event: EventCode) -> None:
        """Record that something was done to a record whose governed state stays as it is."""
        record.refresh_from_db()
        self._append(record, event, "")

    def _save(self, record: G, event: EventCode, reason: str, files_before: Collection[str] = (), **marks: Any) -> G:
        record.revision += 1
        record.full_clean(exclude=record.working_fields)
        if not all(map(files.exists, set(record.kept_files()).difference(files_before))):
            raise ValidationError("The file was erased while it was being saved. Send it again.")
        # Working fields change without the ledger's lock, so writing them back could undo someone's update.
        changed = None if record._state.adding else [name for name in record.recorded_state() if name != "id"]
        models.Model.save(record, update_fields=changed)
        self._append(record, event, reason, **marks)
        return record

    def _append(self, record: Governed, event: EventCode, reason: str, **marks: Any) -> None:
        append(
            apps,
            event,
            record_type=record.record_name,
            record_id=record.pk,
            subject_id=record.subject_pk,
            state=record.recorded_state(),
            state_version=version_after(record.upgrades),
            text=record.text_fields(),
            actor=str(self.actor),
            actor_id=self.user.pk if self.user else None,
            label="" if record.borrows_name else str(record),
            reason=reason,
            **marks,
        )
        for listen in WRITE_LISTENERS:
            listen(record)


@contextmanager
def writing(actor: Actor, action: Action, record: Governed | None = None) -> Iterator[Write]:
    """Take the ledger's lock, read `record` afresh, and require that the actor may do `action` to it.

    The lock is global, so keep statistics, PDFs, password hashing and mail outside.
    """
    with transaction.atomic():
        Head.objects.update(sequence=F("sequence"))
        if record is not None and record.pk:
            record.refresh_from_db()
        require(actor, action, record)
        if receipt := RECEIPT_IN_HAND.get():
            receipt.note_write()
        yield Write(actor)


def typed_in(model: type[Governed], values: Mapping[str, Any]) -> dict[str, Any]:
    """Guards a service that takes a mapping against being handed a field that only Tenure may set."""
    if others := values.keys() - set(model.editable_fields):
        raise ValidationError(f"{', '.join(sorted(others))} cannot be set here.")
    return dict(values)


def _refuse_frozen(record: Governed) -> None:
    if record.frozen:
        raise ValidationError("This record is signed, so it can no longer change. Start a new revision.")
