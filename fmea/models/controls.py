from collections.abc import Mapping, Sequence
from datetime import date, timedelta
from typing import Any

from django.core.exceptions import ValidationError
from django.db import models
from django.utils import timezone

from monitoring.models import Check
from registry.models import Finding, Version
from tenure_core import clock
from tenure_core.models import Governed, User

from .fields import ControlInterval, new_key


class Control(Governed):
    """A row of the control plan: what watches for a failure mode, and what happens when it is seen."""

    record_name = "fmea.control"
    code_fields = ("key", "planned")
    subject_path = "failure_mode__worksheet__version__model"
    editable_fields = ("failure_mode", "by_check", "watched", "limit", "every_days", "owner", "reaction", "removed")

    failure_mode = models.ForeignKey("fmea.FailureMode", models.PROTECT, related_name="+")
    # These two are the same in each copy of the control, so that its reminders run on.
    key = models.CharField(max_length=20, default=new_key)
    since = models.DateField(default=timezone.localdate)  # noqa: TID251
    # Not `check`, which is a method of every Django model.
    by_check = models.ForeignKey(
        Check,
        models.PROTECT,
        null=True,
        blank=True,
        related_name="+",
        verbose_name="check",
        help_text="When it fails, its finding gives the reaction below.",
    )
    # A check that came with a copy or an import, and that this version lacks: its `recipe`.
    planned = models.JSONField("planned check", default=dict, blank=True)
    watched = models.CharField(
        "manual control", max_length=300, blank=True, help_text="What a person looks at, if no check does."
    )
    limit = models.CharField(max_length=300, blank=True, help_text="For a manual control. A check has its own limits.")
    every_days = models.PositiveSmallIntegerField(
        "frequency",
        choices=ControlInterval,
        default=ControlInterval.QUARTER,
        help_text="For a manual control. Its owner is reminded.",
    )
    owner = models.ForeignKey(
        User, models.PROTECT, related_name="+", help_text="Told of the finding, beside the model’s owner."
    )
    reaction = models.TextField("agreed reaction", help_text="What is done, and by whom, when the limit is crossed.")
    removed = models.BooleanField("remove this control", default=False)

    class Meta(Governed.Meta):
        ordering = ["failure_mode_id", "pk"]

    def __str__(self) -> str:
        return f"{self.watched if self.is_manual else 'A check'}, for {self.failure_mode.place}"

    @property
    def frozen(self) -> bool:
        return self.failure_mode.frozen

    @property
    def version(self) -> Version:
        return self.failure_mode.worksheet.version

    @property
    def is_manual(self) -> bool:
        return self.by_check_id is None and not self.planned

    @property
    def name(self) -> str:
        return self.recipe.get("name") or self.watched

    @property
    def recipe(self) -> dict[str, Any]:
        """What it takes to make the same check elsewhere. Empty for a manual control."""
        names = ("name", "kind", "parameters", "period")
        return {name: getattr(self.by_check, name) for name in names} if self.by_check else self.planned

    @property
    def frequency(self) -> str:
        return self.get_every_days_display() if self.is_manual else (self.by_check or Check(**self.planned)).frequency

    def due_on(self, last: "ControlLog | None") -> date:
        return (last.done_on if last else self.since) + timedelta(days=self.every_days)

    def clean(self) -> None:
        if self.is_manual and not self.watched:
            raise ValidationError({"by_check": "Choose a check, or describe a manual control."})
        if self.by_check and self.by_check.version_id != self.version.pk:
            raise ValidationError({"by_check": "That check belongs to another model or version."})


def placed(recipe: Mapping[str, Any], checks: Sequence[Check], origin: Check | None = None) -> dict[str, Any]:
    """A control's fields for a check that comes from elsewhere: its counterpart among `checks`, or else the plan."""
    if not recipe:
        return {"by_check": None, "planned": {}}
    # A key holds within one model, whose check is the `origin`. A file, a plan or another model gives only a name.
    alike = [each for each in checks if origin and each.key == origin.key]
    alike = alike or [each for each in checks if (each.kind, each.name) == (recipe["kind"], recipe["name"])]
    settings = (recipe.get("parameters"), recipe.get("period"))
    check = max(alike, key=lambda each: (each.parameters, each.period) == settings, default=None)
    return {"by_check": check, "planned": {} if check else dict(recipe)}


class ControlLog(Governed):
    """Someone carried out a manual control."""

    class Outcome(models.TextChoices):
        WITHIN = "within", "Within the limit"
        CROSSED = "crossed", "The limit is crossed: open a finding"

    record_name = "fmea.controllog"
    code_fields = ("control_key",)
    subject_path = "version__model"
    editable_fields = ("outcome", "note")

    version = models.ForeignKey(Version, models.PROTECT, related_name="+")
    control = models.ForeignKey(Control, models.PROTECT, related_name="+")
    control_key = models.CharField(max_length=20, db_index=True)
    outcome = models.CharField(max_length=10, choices=Outcome, default=Outcome.WITHIN)
    note = models.TextField(help_text="What you looked at, and what you saw.")
    done_by = models.ForeignKey(User, models.PROTECT, null=True, blank=True, related_name="+")
    finding = models.ForeignKey(Finding, models.PROTECT, null=True, blank=True, related_name="+")

    class Meta(Governed.Meta):
        verbose_name = "result of a manual control"
        ordering = ["pk"]

    def __str__(self) -> str:
        return f"For {self.control.failure_mode.place}"

    @property
    def done_on(self) -> date:
        return clock.day_of(self.created_at)

    @classmethod
    def latest(cls, among: models.QuerySet["ControlLog"]) -> dict[tuple[int, str], "ControlLog"]:
        """By the ids of the version and the key of the control."""
        newest = among.order_by().values("version", "control_key").annotate(last=models.Max("pk")).values("last")
        return {(log.version_id, log.control_key): log for log in cls.objects.filter(pk__in=newest)}
