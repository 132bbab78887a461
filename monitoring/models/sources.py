from typing import Any

from django.core.exceptions import ValidationError
from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models

from monitoring.locations.passing import passed_over
from registry.models import Version
from tenure.tables import limits
from tenure.upgrades import Added
from tenure_core import clock
from tenure_core.models import Governed


class Source(Governed):
    """A scheduled pull from a location that an administrator has named."""

    class Holds(models.TextChoices):
        BATCH = "batch", "Batches of predictions"
        OUTCOMES = "outcomes", "Outcomes"

    record_name = "monitoring.source"
    upgrades = (Added("starts_at", None),)
    code_fields = ("location",)
    subject_path = "version__model"
    working_fields = frozenset(
        {"position", "due_at", "pulled_at", "problem", "refused", "rows_left_out", "waiting_files"}
    )
    editable_fields = ("holds", "starts_at", "every_minutes", "enabled")

    version = models.ForeignKey(Version, models.PROTECT, related_name="+")
    location = models.CharField(max_length=200)
    holds = models.CharField(max_length=10, choices=Holds, default=Holds.BATCH)
    # Where it ends follows from the other versions' sources: see `monitoring.pulling.spans`.
    starts_at = models.DateTimeField("takes rows from", null=True, blank=True)
    every_minutes = models.PositiveIntegerField(
        "minutes between pulls", default=60, validators=[MinValueValidator(1), MaxValueValidator(44_640)]
    )
    enabled = models.BooleanField(default=True)
    # The location's own note of what has been read.
    position = models.JSONField(default=dict)
    due_at = models.DateTimeField(default=clock.real_now, db_index=True)
    pulled_at = models.DateTimeField(null=True)
    # Why the location could not be read at the last pull.
    problem = models.TextField(blank=True)
    # Why each file that was turned away was, by name. A cause may quote a cell, so only senders of data see it.
    refused = models.JSONField(default=dict)
    # Withdrawn, erased or purged rows that the location offered again, at the last pull that found anything.
    rows_left_out = models.PositiveBigIntegerField(default=0)
    # The ids of stored files that were set aside when a moment changed, and may hold rows of this source.
    waiting_files = models.JSONField(default=list)

    class Meta(Governed.Meta):
        ordering = ["pk"]

    def __str__(self) -> str:
        return self.location

    @property
    def passed_over(self) -> list[dict[str, Any]]:
        return passed_over(self.position)

    def clean(self) -> None:
        if self.starts_at and not limits.FIRST_YEAR <= self.starts_at.year <= clock.now().year + 1:
            raise ValidationError({"starts_at": f"Give a moment between {limits.FIRST_YEAR} and the end of next year."})


class Taking(models.Model):
    """What a pull took from one file. It holds digests and no cell, and outlasts the rows that it describes."""

    source = models.ForeignKey(Source, models.PROTECT, related_name="+")
    # None if the file held nothing new.
    dataset = models.OneToOneField("Dataset", models.PROTECT, null=True, related_name="+")
    # Whether the dataset was withdrawn only because a moment changed, so that its rows may be taken again.
    is_released = models.BooleanField(default=False)
    # Digests of the name and the bytes that the file had at the location.
    name = models.CharField(max_length=64)
    content = models.CharField(max_length=64)
    # How many rows that file held for the version, and the sum of their digests. A longer file may begin with them.
    held = models.PositiveBigIntegerField(default=0)
    held_sum = models.BigIntegerField(default=0)
    # The span of the times that gave the rows to this version: their own, or else when they were written.
    first_at = models.DateTimeField()
    last_at = models.DateTimeField()
    # The feed's columns at this revision typed the cells.
    feed_revision = models.PositiveIntegerField()
    # A query's watermark, and its key if it has one.
    marked_by = models.JSONField(default=list)
    # Eight bytes for each row taken, in Base64: of all its cells, of its id and time, and of the cells above.
    rows = models.TextField(blank=True)
    cases = models.TextField(blank=True)
    marks = models.TextField(blank=True)
