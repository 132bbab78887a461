import math
from datetime import date, datetime
from typing import Any

from django.core.exceptions import ValidationError
from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models
from django.db.models import Q
from django.utils import timezone

from monitoring.column_words import columns_in_words
from registry.models import Version
from registry.models.inventory import IN_SERVICE
from tenure.schema import Schema
from tenure_core.dates import show_day
from tenure_core.models import Governed, StoredFileField, User


class Feed(Governed):
    """What a version's data looks like and how it arrives."""

    class Interval(models.IntegerChoices):
        DAY = 1, "Every day"
        WEEK = 7, "Every week"
        MONTH = 31, "Every month"
        QUARTER = 92, "Every quarter"
        YEAR = 366, "Every year"

    class Influence(models.TextChoices):
        NONE = "none", "No: every case has its outcome, whatever the model said"
        HIDES = "hides", "They hide some: a refused loan, say, has no outcome"
        ALTERS = "alters", "They alter some: an alert, say, leads to treatment"
        UNSTATED = "unstated", "Not stated"

    record_name = "monitoring.feed"
    code_fields = ("layout",)
    subject_path = "version__model"
    editable_fields = ("threshold", "batch_days", "outcome_days", "influence")

    version = models.OneToOneField(Version, models.PROTECT, related_name="+")
    layout = models.JSONField("columns")
    threshold = models.FloatField(
        "decision threshold",
        null=True,
        blank=True,
        help_text="The prediction at or above which people act, such as 0.2 for a risk of 20%. Without it, Tenure "
        "cannot count missed cases and false alerts.",
    )
    batch_days = models.PositiveSmallIntegerField(
        "new data arrives", choices=Interval, default=Interval.MONTH, help_text="Checks go stale when a batch is late."
    )
    outcome_days = models.PositiveSmallIntegerField(
        "days until an outcome is known",
        default=0,
        validators=[MaxValueValidator(3660)],
        help_text="0 if it is known at once. Only cases this old are judged, since early outcomes are rarely typical.",
    )
    influence = models.CharField(
        "do the model’s own decisions affect outcomes?", max_length=10, choices=Influence, default=Influence.UNSTATED
    )

    class Meta(Governed.Meta):
        verbose_name = "data feed"

    def __str__(self) -> str:
        return f"Version {self.version.number}"

    def clean(self) -> None:
        if not math.isfinite(self.threshold or 0):
            raise ValidationError({"threshold": "Enter a number."})

    @property
    def schema(self) -> Schema:
        return Schema.from_stored(self.layout)

    @staticmethod
    def history_of_layout(layout: dict[str, Any]) -> dict[str, str]:
        return columns_in_words(Schema.from_stored(layout))

    @property
    def caveat(self) -> str:
        """What every result that rests on outcomes has to repeat."""
        if self.influence == self.Influence.HIDES:
            return "The model’s own decisions hide some outcomes, so this says nothing of cases turned away."
        if self.influence == self.Influence.ALTERS:
            return "The model’s own decisions alter outcomes, so a model that works can look wrong here."
        return ""

    @classmethod
    def of(cls, version: Version) -> "Feed | None":
        return cls.objects.filter(version=version).first()

    @classmethod
    def before(cls, version: Version) -> "Feed | None":
        """That of the version which this one follows: the one in service, or else the last that had data."""
        earlier = cls.objects.filter(version__model=version.model, version__number__lt=version.number)
        return earlier.filter(version__stage__in=IN_SERVICE).first() or earlier.order_by("-version__number").first()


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


class Dataset(Governed):
    class Kind(models.TextChoices):
        REFERENCE = "reference", "Reference"
        BATCH = "batch", "Batch"
        OUTCOMES = "outcomes", "Outcomes"
        TRUSTED = "trusted", "Trusted sample"
        TRAINING = "training", "Training data"
        TEST = "test", "Test set"
        EXTERNAL = "external", "External validation set"

    # These add to the cases of batches, by id.
    ADDITIONS = (Kind.OUTCOMES, Kind.TRUSTED)
    MONITORED = (Kind.BATCH, *ADDITIONS)

    record_name = "monitoring.dataset"
    code_fields = ("days",)
    subject_path = "version__model"
    working_fields = frozenset({"matched"})
    erasure_field = "erased_at"

    version = models.ForeignKey(Version, models.PROTECT, related_name="+")
    kind = models.CharField(max_length=10, choices=Kind)
    name = models.CharField(max_length=255)
    covers = models.CharField(
        "period", max_length=100, blank=True, help_text="Of a batch whose rows have no times, such as March 2026."
    )
    original = StoredFileField()
    # The same rows as Parquet, typed by the feed's schema. Checks read this one.
    table = StoredFileField()
    rows = models.PositiveBigIntegerField()
    first_at = models.DateTimeField(null=True, blank=True)
    last_at = models.DateTimeField(null=True, blank=True)
    # ISO dates, in the feed's zone, that have rows. They tell which periods the file touches without opening it.
    days = models.JSONField(default=list, blank=True)
    sent_by = models.ForeignKey(User, models.PROTECT, null=True, blank=True, related_name="+")
    source = models.ForeignKey(Source, models.PROTECT, null=True, blank=True, related_name="+")
    withdrawn_at = models.DateTimeField("withdrawn", null=True, blank=True)
    withdrawal_reason = models.TextField(blank=True)
    erased_at = models.DateTimeField("erased", null=True, blank=True)
    # Whether its `Match` rows have been worked out.
    matched = models.BooleanField(default=False)

    class Meta(Governed.Meta):
        verbose_name = "data file"
        ordering = ["-pk"]
        constraints = [
            models.UniqueConstraint(
                fields=["version", "kind", "original"], condition=Q(withdrawn_at=None), name="one_dataset_per_file"
            )
        ]

    def __str__(self) -> str:
        return self.name

    @property
    def is_monitored(self) -> bool:
        """Whether it holds cases from service, and not ones that the version is validated on."""
        return self.kind in self.MONITORED

    @property
    def newest_time(self) -> datetime:
        """A file without times is as old as its arrival."""
        return self.last_at or self.created_at

    @property
    def kind_and_name(self) -> str:
        return f"{self.get_kind_display()}: {self.name}"

    @property
    def coverage(self) -> str:
        """The days that it spans, or how many known cases it adds to."""
        if self.kind in self.ADDITIONS:
            return f"{sum(match.cases for match in self.matches.all()):,} known cases" if self.matched else ""
        edges = dict.fromkeys(self.days[:1] + self.days[-1:])
        return " to ".join(show_day(date.fromisoformat(day)) for day in edges) or self.covers

    @property
    def citation(self) -> dict[str, Any]:
        """How a result names the file among its inputs."""
        return {"id": self.pk, "kind": self.kind, "name": self.name, "sha256": self.original}

    @classmethod
    def not_withdrawn(cls, version: Version) -> models.QuerySet["Dataset"]:
        """Their results stand, though the rows of some may have been purged."""
        return cls.objects.filter(version=version, withdrawn_at=None)

    @classmethod
    def in_use(cls, version: Version) -> models.QuerySet["Dataset"]:
        return cls.not_withdrawn(version).filter(erased_at=None)


class Match(models.Model):
    """Says that a file of outcomes or trusted values names cases of a batch, and on which days those fall."""

    batch = models.ForeignKey(Dataset, models.PROTECT, related_name="+")
    addition = models.ForeignKey(Dataset, models.PROTECT, related_name="matches")
    cases = models.PositiveBigIntegerField()
    days = models.JSONField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["batch", "addition"], name="one_match_per_pair")]


class Baseline(Governed):
    """The reference that checks compare with. It never changes: a new one takes its place, with a reason."""

    record_name = "monitoring.baseline"
    subject_path = "version__model"

    version = models.ForeignKey(Version, models.PROTECT, related_name="+")
    dataset = models.ForeignKey(Dataset, models.PROTECT, related_name="+")
    seed = models.PositiveIntegerField(default=0)
    reason = models.TextField(blank=True)
    set_by = models.ForeignKey(User, models.PROTECT, null=True, blank=True, related_name="+")

    class Meta(Governed.Meta):
        verbose_name = "reference"
        ordering = ["-pk"]

    def __str__(self) -> str:
        return self.dataset.name

    @classmethod
    def of(cls, version: Version) -> "Baseline | None":
        newest = cls.objects.filter(version=version).select_related("dataset").first()
        return newest if newest and not (newest.dataset.withdrawn_at or newest.dataset.erased_at) else None
