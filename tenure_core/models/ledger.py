import json
from functools import cached_property
from typing import Any

from django.db import models

from tenure.sealing.chain import GENESIS
from tenure.upgrades import FIRST_VERSION, upgraded

from . import first_format
from .governed import Governed, kind_named


class Head(models.Model):
    """The end of the chain. Every write begins by updating this one row, which puts writers in line."""

    sequence = models.BigIntegerField(default=0)
    digest = models.CharField(max_length=64, default=GENESIS)

    @property
    def checkpoint(self) -> str:
        return f"{self.sequence}:{self.digest}"


class ModelHead(models.Model):
    """The end of one model's own history."""

    subject_id = models.BigIntegerField(primary_key=True)
    # The last digest of its chain for each kind of record.
    strands = models.JSONField(default=dict)
    digest = models.CharField(max_length=64)


class EntryQuerySet(models.QuerySet["Entry"]):
    def of_kind(self, *kinds: type[Governed]) -> "EntryQuerySet":
        return self.filter(record_type__in=[kind.record_name for kind in kinds])

    def about(self, record: Governed) -> "EntryQuerySet":
        return self.filter(record_type=record.record_name, record_id=record.pk)

    def last_of_each(self) -> "EntryQuerySet":
        """Each record's last entry among these."""
        last = self.order_by().values("record_type", "record_id").annotate(last=models.Max("sequence"))
        return Entry.objects.filter(sequence__in=last.values("last"))


class Entry(models.Model):
    """Database triggers refuse to delete these rows, or to update them other than for a strike."""

    sequence = models.BigIntegerField(primary_key=True)
    previous = models.CharField(max_length=64)
    # Of the body as it was first written.
    body_digest = models.CharField(max_length=64)
    digest = models.CharField(max_length=64)
    # Text, hashed as stored: PostgreSQL's JSON type would rewrite numbers such as 1e22 and -0.0.
    body = models.TextField()
    # The later entry that vouches for this body, once words have been struck from it.
    struck_by = models.BigIntegerField(null=True)

    # Copies from the body, for look-up. Verification compares them with it.
    at = models.DateTimeField()
    actor_id = models.BigIntegerField(null=True)
    subject_id = models.BigIntegerField(null=True)
    record_type = models.CharField(max_length=100)
    record_id = models.BigIntegerField()

    objects = EntryQuerySet.as_manager()

    class Meta:
        verbose_name = "ledger entry"
        verbose_name_plural = "ledger"
        ordering = ["-sequence"]
        indexes = [
            models.Index(fields=["subject_id", "sequence"]),
            models.Index(fields=["record_type", "record_id", "sequence"]),
        ]

    @cached_property
    def content(self) -> dict[str, Any]:
        """As stored. Read `state` and `event` for what it means today."""
        return json.loads(self.body)

    @property
    def kind(self) -> type[Governed] | None:
        """None for an entry about the ledger itself, or about a kind of record that Tenure no longer has."""
        return kind_named(self.record_type)

    @property
    def state_version(self) -> int:
        return self.content.get("state_version", FIRST_VERSION)

    @cached_property
    def state(self) -> dict[str, Any]:
        """The record's state, in the shape that its kind has today."""
        if self.kind is None:
            return self.content["state"]
        return upgraded(self.content["state"], self.state_version, self.kind.upgrades)

    @property
    def event(self) -> str:
        if self.content["format"] == 1:
            return first_format.EVENTS.get(self.content["verb"], self.content["verb"])
        return self.content["event"]

    @property
    def migration(self) -> str:
        """The name of the migration that wrote it, if one did."""
        return self.content.get("migration", "")

    @property
    def checkpoint(self) -> str:
        return f"{self.sequence}:{self.digest}"
