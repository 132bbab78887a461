"""What an organisation writes for all of its worksheets."""

import tomllib
from datetime import datetime
from functools import cache
from pathlib import Path
from typing import Any

from django.core.exceptions import ValidationError
from django.db import models

from fmea import rating
from tenure.checks.catalogue import CHECKS
from tenure_core.ledger.past import records_at
from tenure_core.models import Governed

from .fields import ControlInterval, check_fault

LONGEST_STEP = 200


@cache
def _usual_scales() -> dict[str, Any]:
    return tomllib.loads((Path(__file__).parents[1] / "scales.toml").read_text("utf-8"))


class Scale(Governed):
    record_name = "fmea.scale"
    code_fields = ("key",)
    editable_fields = ("steps",)

    # One of `rating.STEPS`.
    key = models.CharField(max_length=20, unique=True)
    steps = models.JSONField(help_text="What each rating means, from 1 upwards.")

    class Meta(Governed.Meta):
        verbose_name = "rating scale"
        ordering = ["pk"]

    def __str__(self) -> str:
        return _usual_scales()[self.key]["title"]

    def clean(self) -> None:
        count = rating.STEPS[self.key]
        if len(self.steps) != count or not all(0 < len(step.strip()) <= LONGEST_STEP for step in self.steps):
            raise ValidationError(
                {"steps": f"Describe each of the {count} ratings in up to {LONGEST_STEP} characters."}
            )

    @classmethod
    def in_use(cls, moment: datetime | None = None) -> dict[str, "Scale"]:
        """Now, or at some moment. One that was never edited is unsaved."""
        own = records_at(cls, moment).values() if moment else cls.objects.all()
        usual = {key: cls(key=key, steps=each["steps"]) for key, each in _usual_scales().items()}
        return usual | {scale.key: scale for scale in own}

    @property
    def described(self) -> list[str]:
        names = rating.HAZARD_NAMES.get(self.key)
        return [f"{name}: {step}" for name, step in zip(names, self.steps, strict=True)] if names else self.steps


class LibraryEntry(Governed):
    """A failure mode that an organisation adds to the library."""

    record_name = "fmea.libraryentry"
    code_fields = ("applies_to", "check_kind", "drill_fault")
    editable_fields = (
        *("title", "topic", "effect", "cause", "prevention", "applies_to"),
        *("check_kind", "watched", "every_days", "reaction", "drill_fault", "drill_size", "is_active"),
    )

    title = models.CharField("failure mode", max_length=300)
    topic = models.CharField(max_length=60, help_text="It becomes the row’s step. Entries are grouped by it.")
    effect = models.TextField("typical effects", blank=True, help_text="One on each line.")
    cause = models.TextField("typical causes", blank=True, help_text="One on each line.")
    prevention = models.TextField(blank=True)
    applies_to = models.JSONField("suggest it for models that", default=list, blank=True)
    check_kind = models.CharField("suggested check", max_length=40, blank=True)
    watched = models.CharField("or a manual control", max_length=300, blank=True)
    every_days = models.PositiveSmallIntegerField(
        "its frequency", choices=ControlInterval, default=ControlInterval.QUARTER
    )
    reaction = models.TextField("suggested reaction", blank=True)
    drill_fault = models.CharField("fault to drill", max_length=40, blank=True)
    drill_size = models.FloatField("fault’s size", null=True, blank=True, help_text="Empty for the fault’s usual one.")
    is_active = models.BooleanField("offered", default=True)

    class Meta(Governed.Meta):
        verbose_name_plural = "library entries"
        ordering = ["pk"]

    def __str__(self) -> str:
        return self.title

    def clean(self) -> None:
        check_fault(self.drill_fault, self.drill_size)
        if self.check_kind and self.check_kind not in CHECKS:
            raise ValidationError({"check_kind": f"The kinds of check are {', '.join(CHECKS)}."})
