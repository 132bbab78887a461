from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models
from django.utils import timezone

from registry.models import Version
from tenure_core.models import Governed


class Source(Governed):
    """A scheduled pull from a location that an administrator has named."""

    class Holds(models.TextChoices):
        BATCH = "batch", "Batches of predictions"
        OUTCOMES = "outcomes", "Outcomes"

    record_name = "monitoring.source"
    code_fields = ("location",)
    subject_path = "version__model"
    working_fields = frozenset({"position", "due_at", "pulled_at", "problem", "refused"})
    editable_fields = ("holds", "every_minutes", "enabled")

    version = models.ForeignKey(Version, models.PROTECT, related_name="+")
    location = models.CharField(max_length=200)
    holds = models.CharField(max_length=10, choices=Holds, default=Holds.BATCH)
    every_minutes = models.PositiveIntegerField(
        "minutes between pulls", default=60, validators=[MinValueValidator(1), MaxValueValidator(44_640)]
    )
    enabled = models.BooleanField(default=True)
    # The location's own note of what has been read.
    position = models.JSONField(default=dict)
    due_at = models.DateTimeField(default=timezone.now, db_index=True)
    pulled_at = models.DateTimeField(null=True)
    # Why the location could not be read at the last pull.
    problem = models.TextField(blank=True)
    # Why each file that was turned away was, by name. A cause may quote a cell, so only senders of data see it.
    refused = models.JSONField(default=dict)

    class Meta(Governed.Meta):
        ordering = ["pk"]
        constraints = [
            models.UniqueConstraint(
                fields=["version", "location"],
                name="one_source_per_location",
                violation_error_message="This version already pulls from that location.",
            )
        ]

    def __str__(self) -> str:
        return self.location
