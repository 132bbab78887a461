from functools import cached_property

from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models
from django.db.models import Q

from registry.models import Version
from tenure.drills.report import DrillReport
from tenure.drills.series import TRIALS
from tenure_core.models import Governed

from .worksheets import FailureMode


class Drill(Governed):
    """It stands apart from the worksheet, so an approved one can be drilled and a copy of the row shares the result."""

    class State(models.TextChoices):
        PENDING = "pending"
        DONE = "done"
        REFUSED = "refused"

    record_name = "fmea.drill"
    code_fields = ("inputs",)
    subject_path = "version__model"
    editable_fields = ("trials",)

    version = models.ForeignKey(Version, models.PROTECT, related_name="+")
    failure_mode = models.ForeignKey(FailureMode, models.PROTECT, related_name="+")
    trials = models.PositiveSmallIntegerField(
        default=TRIALS, validators=[MinValueValidator(20), MaxValueValidator(1000)]
    )
    state = models.CharField(max_length=10, choices=State, default=State.PENDING)
    # What it depends on. It is stale once any of that changes.
    inputs = models.JSONField(default=dict, blank=True)
    inputs_digest = models.CharField(max_length=64, blank=True)
    # Ids of the files that it drew on.
    datasets = models.JSONField(default=list, blank=True)
    result = models.JSONField(null=True, blank=True)
    refusal = models.TextField(blank=True)
    finished_at = models.DateTimeField("finished", null=True, blank=True)

    class Meta(Governed.Meta):
        ordering = ["-pk"]
        indexes = [models.Index(fields=["version"], condition=Q(state="pending"), name="pending_drills")]

    def __str__(self) -> str:
        return f"For {self.failure_mode.place}"

    @cached_property
    def report(self) -> DrillReport | None:
        return DrillReport.from_stored(self.result) if self.result else None
