"""Text that Tenure keeps outside the ledger. Apps add theirs to `COPIES`."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from typing import Any

from django.contrib.admin.models import LogEntry
from django.db import models
from django.db.models import Q

from tenure_core.hooks import Hook
from tenure_core.models import AccessEvent, Announcement, Governed, Notice, Outbox, Receipt, Reminder, Token

from .redactions import Redaction, redacted_fields


@dataclass(frozen=True)
class Copies:
    table: type[models.Model]
    fields: tuple[str, ...]
    # The lookup of the model that a row is about. Without one, every row is looked at.
    subject: str = ""
    # The field that names a row's occasion, so that nobody is told twice. It may hold a digest of text, but no words.
    key: str = ""

    def changes(self, redaction: Redaction, row: models.Model) -> dict[str, Any]:
        changes = redacted_fields(redaction, row, self.fields)
        if self.key and (key := redaction.of_key(getattr(row, self.key))) != getattr(row, self.key):
            changes[self.key] = key
        return changes


COPIES = Hook[Copies]()
MESSAGES = (
    Copies(Notice, ("title", "body", "quoting"), "subject_id"),
    Copies(Outbox, ("title", "body", "quoting"), "subject_id"),
    Copies(Reminder, ("what", "why"), "subject_id", key="item"),
    Copies(Announcement, ("title", "body", "quoting"), "subject_id", key="key"),
    Copies(AccessEvent, ("detail",)),
    Copies(Token, ("name",)),
    Copies(LogEntry, ("object_repr", "change_message")),
)


def redact_copies(redaction: Redaction, subjects: Collection[int]) -> None:
    for copies in (*MESSAGES, *COPIES):
        rows = models.QuerySet[models.Model](copies.table)
        if copies.subject:
            rows = rows.filter(Q(**{f"{copies.subject}__in": subjects}) | Q(**{copies.subject: None}))
        texts = rows.only(*filter(None, (*copies.fields, copies.key))).iterator()
        changed = {row.pk: new for row in texts if (new := copies.changes(redaction, row))}
        for pk, changes in changed.items():
            rows.filter(pk=pk).update(**changes)


def forget_requests(records: Iterable[tuple[type[Governed], int]]) -> None:
    """The receipt of an API request has an unsalted digest of what was sent."""
    for kind, pk in records:
        Receipt.objects.filter(record_type=kind._meta.label, record_id=pk).update(request_digest="")
