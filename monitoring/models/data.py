from datetime import date, datetime
from functools import cached_property
from typing import Any, NamedTuple

from django.db import models
from django.db.models import Q

from registry.models import Version
from tenure.upgrades import Added
from tenure_core.dates import show_day
from tenure_core.models import Governed, StoredFileField, User

from .sources import Source
from .tallies import FileTally


class CountedDay(NamedTuple):
    """What is kept of a `DayCount` once the file is purged. It holds no cell."""

    rows: int
    outcomes: str
    digest: str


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
    upgrades = (Added("replaces", None), Added("census", None))
    code_fields = ("days", "census")
    subject_path = "version__model"
    working_fields = frozenset({"counts", "sketch"})
    erasure_field = "erased_at"

    version = models.ForeignKey(Version, models.PROTECT, related_name="+")
    kind = models.CharField(max_length=10, choices=Kind)
    name = models.CharField(max_length=255)
    covers = models.CharField(
        "period", max_length=100, blank=True, help_text="Of a batch whose rows have no times, such as March 2026."
    )
    # Only where a person said so. `monitoring.placing` recognises other replacements, and records none.
    replaces = models.ForeignKey("self", models.PROTECT, null=True, blank=True, related_name="+")
    # Of a batch without times, to recognise its correction by. None until it has been worked out.
    sketch = models.JSONField(null=True, blank=True)
    original = StoredFileField()
    # The same rows as Parquet, typed by the feed's schema. Checks read this one.
    table = StoredFileField()
    rows = models.PositiveBigIntegerField()
    first_at = models.DateTimeField(null=True, blank=True)
    last_at = models.DateTimeField(null=True, blank=True)
    # ISO dates, in the feed's zone, that have rows. They tell which periods the file touches without opening it.
    days = models.JSONField(default=list, blank=True)
    # Of an extract from a warehouse, whose `rows` are only a sample: a `CountedDay` for each of its days.
    census = models.JSONField(null=True, blank=True)
    sent_by = models.ForeignKey(User, models.PROTECT, null=True, blank=True, related_name="+")
    source = models.ForeignKey(Source, models.PROTECT, null=True, blank=True, related_name="+")
    withdrawn_at = models.DateTimeField("withdrawn", null=True, blank=True)
    withdrawal_reason = models.TextField(blank=True)
    erased_at = models.DateTimeField("erased", null=True, blank=True)
    # Its `tally`, once it has been compared with the files before it.
    counts = models.JSONField(null=True)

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
    def is_placed(self) -> bool:
        """Whether it is a batch without times, whose place among the others `monitoring.placing` gives."""
        return self.kind == self.Kind.BATCH and self.first_at is None

    @property
    def newest_time(self) -> datetime:
        """A file without times is as old as its arrival."""
        return self.last_at or self.created_at

    @property
    def kind_and_name(self) -> str:
        return f"{self.get_kind_display()}: {self.name}"

    @property
    def coverage(self) -> str:
        """The days that it spans."""
        edges = dict.fromkeys(self.days[:1] + self.days[-1:])
        return " to ".join(show_day(date.fromisoformat(day)) for day in edges) or self.covers

    @cached_property
    def counted_days(self) -> dict[date, CountedDay]:
        return {date.fromisoformat(day): CountedDay(*counted) for day, counted in (self.census or {}).items()}

    @property
    def rows_counted(self) -> int | None:
        """Of an extract, the rows in the warehouse that it stands for."""
        return sum(day.rows for day in self.counted_days.values()) or None

    @property
    def tally(self) -> FileTally | None:
        return None if self.counts is None else FileTally(**self.counts)

    @property
    def citation(self) -> dict[str, Any]:
        """How a result names the file among its inputs."""
        return {"id": self.pk, "kind": self.kind, "name": self.name, "sha256": self.original}

    def later_corrections(self) -> models.QuerySet["Dataset"]:
        """Files of its kind that have since changed cases or outcomes, newest first."""
        later = self.not_withdrawn(self.version).filter(kind=self.kind, pk__gt=self.pk)
        return later.filter(counts__has_any_keys=["changed", "changed_outcomes"])

    @classmethod
    def not_withdrawn(cls, version: Version) -> models.QuerySet["Dataset"]:
        """Their results stand, though the rows of some may have been purged."""
        return cls.objects.filter(version=version, withdrawn_at=None)

    @classmethod
    def in_doubt(cls, version_id: int) -> models.QuerySet["Dataset"]:
        """Files of outcomes that changed several scorings of one id, and may have meant only its latest."""
        return cls.objects.filter(
            version=version_id, withdrawn_at=None, counts__has_keys=["shared", "changed_outcomes"]
        )

    @classmethod
    def without_times(cls, version_id: int) -> models.QuerySet["Dataset"]:
        """The batches that `monitoring.placing` places, withdrawn ones too."""
        return cls.objects.filter(version=version_id, kind=cls.Kind.BATCH, first_at=None)

    @classmethod
    def in_use(cls, version: Version) -> models.QuerySet["Dataset"]:
        return cls.not_withdrawn(version).filter(erased_at=None)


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
