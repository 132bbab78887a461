from typing import Literal, NotRequired, TypedDict

from django.db import models
from django.db.models import Exists, OuterRef, Q

from registry.models import Version

from .data import Dataset

Gives = Literal["rows", "outcomes", "trusted"]


class Layer(TypedDict):
    """What one file adds to a cohort, or changes in it. A file that only repeats what was known has none."""

    file: int
    gives: Gives
    # Set for a file of outcomes, which prevails over batches.
    filed: NotRequired[bool]
    # Its rows, and the cases whose cells they replace. Without them, a file that is no batch is joined by id.
    rows: NotRequired[str]
    cases: NotRequired[str]
    # After it: how many cases have an outcome, how many of those came with a batch, and how many have changed.
    known: int
    from_batches: int
    changed: int


class Cohort(models.Model):
    """The cases that one batch was the first to bring, for one day if they have times. It follows from the files."""

    version = models.ForeignKey(Version, models.PROTECT, related_name="+")
    batch = models.ForeignKey(Dataset, models.PROTECT, related_name="+")
    day = models.DateField(null=True)
    count = models.PositiveBigIntegerField()
    first_at = models.DateTimeField(null=True)
    last_at = models.DateTimeField(null=True)
    # Each is a `Layer`. The first is the batch's own, and has no rows if it brought all that it holds for the day.
    layers = models.JSONField()
    # Hashes of its cases, so that a new file is compared with them unopened. They go when the rows do.
    prints = models.JSONField(default=dict)

    class Meta:
        ordering = ["batch_id", "day"]
        indexes = [models.Index(fields=["version", "day"])]

    @classmethod
    def current(cls, version_id: int) -> models.QuerySet["Cohort"]:
        """The newest extract of a day stands for all of it, in place of any other batch."""
        cohorts = cls.objects.filter(version=version_id)
        extracts = cohorts.filter(day=OuterRef("day"), batch__census__isnull=False)
        is_newest = Q(batch__census__isnull=False) & ~Exists(extracts.filter(batch__gt=OuterRef("batch")))
        return cohorts.filter(is_newest | ~Exists(extracts))
