from collections.abc import Iterable
from typing import Any

from django.core.exceptions import ValidationError
from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models
from django.db.models import Q
from django.urls import reverse

from monitoring.models import Check
from registry.models import Version
from registry.observed import take_snapshot
from tenure_core.models import Entry, Governed, Signed, User
from tenure_core.models.governed import canonical_json, sha256

from . import rating


def rating_field() -> Any:
    message = "A rating is a whole number from 1 to 10."
    bounds = [MinValueValidator(1, message), MaxValueValidator(10, message)]
    return models.PositiveSmallIntegerField(null=True, blank=True, validators=bounds)


class Worksheet(Signed):
    subject_path = "version__model"

    version = models.ForeignKey(Version, models.PROTECT, related_name="+")
    number = models.PositiveIntegerField()

    class Meta(Signed.Meta):
        verbose_name = "FMEA worksheet"
        ordering = ["-pk"]
        constraints = [models.UniqueConstraint(fields=["version", "number"], name="one_worksheet_per_number")]

    def __str__(self) -> str:
        return f"Revision {self.number}"

    def get_absolute_url(self) -> str:
        return reverse("fmea:worksheet", args=[self.pk])

    @classmethod
    def in_force(cls, version: Version) -> "Worksheet | None":
        """The newest approved revision, or the draft until there is one."""
        revisions = cls.objects.filter(version=version)
        return revisions.exclude(signature=None).first() or revisions.first()

    def rows(self) -> models.QuerySet["FailureMode"]:
        return self.failure_modes.filter(removed=False).select_related("action_owner")

    def rows_by_risk(self) -> list["FailureMode"]:
        order = {"H": 0, "M": 1, "L": 2, None: 3}
        return sorted(self.rows(), key=lambda row: (order[row.action_priority], -(row.rpn or 0)))

    def controls(self) -> models.QuerySet["Control"]:
        controls = Control.objects.filter(failure_mode__in=self.rows(), removed=False)
        return controls.select_related("failure_mode", "by_check", "owner")

    def parts(self) -> Iterable[Governed]:
        return [*self.rows(), *self.controls()]

    def authors(self) -> set[int]:
        written = Q(record_type=FailureMode._meta.label_lower, record_id__in=self.failure_modes.values("pk"))
        written |= Q(record_type=Control._meta.label_lower, record_id__in=self.controls().values("pk"))
        writers = Entry.objects.filter(written).order_by().values_list("actor_id", flat=True)
        return super().authors() | {writer for writer in writers if writer}

    def signed(self) -> None:
        take_snapshot(self.version, "fmea")

    def unfinished(self) -> list[str]:
        rows = list(self.rows())
        if not rows:
            return ["Add at least one failure mode."]
        return [f"Rate the severity, occurrence and detection of “{row}”." for row in rows if row.rpn is None]


class FailureMode(Governed):
    subject_path = "worksheet__version__model"
    editable_fields = (
        "step",
        "failure_mode",
        "effect",
        "severity",
        "cause",
        "prevention",
        "occurrence",
        "detection_control",
        "detection",
        "action",
        "action_owner",
        "action_due_on",
        "removed",
    )

    worksheet = models.ForeignKey(Worksheet, models.PROTECT, related_name="failure_modes")
    step = models.CharField(max_length=200, blank=True)
    failure_mode = models.TextField()
    effect = models.TextField(blank=True)
    severity = rating_field()
    cause = models.TextField(blank=True)
    prevention = models.TextField("prevention control", blank=True)
    occurrence = rating_field()
    detection_control = models.TextField(blank=True)
    detection = rating_field()
    action = models.TextField(blank=True)
    action_owner = models.ForeignKey(User, models.PROTECT, null=True, blank=True, related_name="+")
    action_due_on = models.DateField("target date", null=True, blank=True)
    removed = models.BooleanField(default=False)

    class Meta(Governed.Meta):
        ordering = ["pk"]

    def __str__(self) -> str:
        return self.failure_mode

    @property
    def frozen(self) -> bool:
        return self.worksheet.frozen

    @property
    def version(self) -> Version:
        return self.worksheet.version

    @property
    def rpn(self) -> int | None:
        return (
            self.severity * self.occurrence * self.detection
            if self.severity and self.occurrence and self.detection
            else None
        )

    @property
    def action_priority(self) -> str | None:
        return rating.action_priority(self.severity, self.occurrence, self.detection) if self.rpn else None

    @property
    def priority_name(self) -> str:
        return rating.PRIORITY_NAMES.get(self.action_priority or "", "Unrated")

    @property
    def is_grave(self) -> bool:
        return (self.severity or 0) >= rating.GRAVE_SEVERITY

    @property
    def action_key(self) -> str:
        """The same in each revision that copies the action unchanged."""
        parts = [self.worksheet.version_id, self.failure_mode, self.action, str(self.action_due_on)]
        return sha256(canonical_json(parts))


class ActionClosure(Governed):
    """The end of a failure mode's action. It is a record of its own, since an approved worksheet is frozen."""

    class Outcome(models.TextChoices):
        DONE = "done"
        DROPPED = "dropped"

    subject_path = "failure_mode__worksheet__version__model"
    editable_fields = ("outcome", "note")

    failure_mode = models.ForeignKey(FailureMode, models.PROTECT, related_name="+")
    action_key = models.CharField(max_length=64, unique=True)
    outcome = models.CharField(max_length=10, choices=Outcome, default=Outcome.DONE)
    note = models.TextField(help_text="What was done, or why it is no longer needed.")
    closed_by = models.ForeignKey(User, models.PROTECT, null=True, blank=True, related_name="+")

    class Meta(Governed.Meta):
        verbose_name = "end of an FMEA action"
        ordering = ["pk"]

    def __str__(self) -> str:
        return self.failure_mode.action

    @property
    def version(self) -> Version:
        return self.failure_mode.worksheet.version


class Control(Governed):
    """A row of the control plan: what watches for a failure mode, and what happens when it is seen."""

    subject_path = "failure_mode__worksheet__version__model"
    editable_fields = ("failure_mode", "by_check", "watched", "limit", "frequency", "owner", "reaction", "removed")

    failure_mode = models.ForeignKey(FailureMode, models.PROTECT, related_name="+")
    # Not `check`, which is a method of every Django model.
    by_check = models.ForeignKey(
        Check,
        models.PROTECT,
        null=True,
        blank=True,
        related_name="+",
        verbose_name="check",
        help_text="When it fails, the finding names this failure mode and the reaction below.",
    )
    watched = models.CharField(
        "manual control", max_length=300, blank=True, help_text="What a person looks at, if no check does."
    )
    limit = models.CharField(max_length=300, blank=True, help_text="For a manual control. A check has its own limits.")
    frequency = models.CharField(max_length=100, blank=True, help_text="For a manual control, such as “every quarter”.")
    owner = models.ForeignKey(
        User, models.PROTECT, related_name="+", help_text="Told of the finding, beside the model’s owner."
    )
    reaction = models.TextField("agreed reaction", help_text="What is done, and by whom, when the limit is crossed.")
    removed = models.BooleanField("remove this control", default=False)

    class Meta(Governed.Meta):
        ordering = ["failure_mode_id", "pk"]

    def __str__(self) -> str:
        return f"{self.by_check or self.watched}, for “{self.failure_mode}”"

    @property
    def frozen(self) -> bool:
        return self.failure_mode.frozen

    @property
    def version(self) -> Version:
        return self.failure_mode.worksheet.version

    def clean(self) -> None:
        if self.by_check is None and not self.watched:
            raise ValidationError({"by_check": "Choose a check, or describe a manual control."})
        if self.by_check and self.by_check.version_id != self.version.pk:
            raise ValidationError({"by_check": "That check belongs to another model or version."})
