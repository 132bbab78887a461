"""What an administrator decides for the whole inventory."""

import math
from datetime import date
from typing import Any

from django.core.exceptions import ValidationError
from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models
from django.db.models.functions import Lower

from tenure_core.models import Governed


class Tier(models.TextChoices):
    HIGH = "high"
    MEDIUM = "medium"
    LOW = "low"


DEFAULT_REVIEW_MONTHS: dict[str, int] = {Tier.HIGH: 12, Tier.MEDIUM: 24, Tier.LOW: 36}
FULL_EVIDENCE = ("audit", "fmea", "diagnostics", "monitoring", "agreement")
LIGHT_EVIDENCE = ("audit", "monitoring")


def months_field(label: str, **options: Any) -> Any:
    return models.PositiveSmallIntegerField(label, validators=[MinValueValidator(1), MaxValueValidator(120)], **options)


class TierPolicy(Governed):
    record_name = "registry.tierpolicy"
    code_fields = ("required_evidence",)
    editable_fields = ("review_months", "required_evidence", "needs_second_person")

    tier = models.CharField(max_length=10, choices=Tier, unique=True)
    review_months = months_field("most months between reviews")
    # Keys of gates.
    required_evidence = models.JSONField("required before going live", default=list, blank=True)
    needs_second_person = models.BooleanField(
        "a second person must sign",
        default=True,
        help_text="Without this, people may sign off their own work, and the signature reads “self-approved”.",
    )

    class Meta(Governed.Meta):
        verbose_name = "tier policy"

    def __str__(self) -> str:
        return f"{self.get_tier_display()} risk"

    @classmethod
    def of(cls, tier: str) -> "TierPolicy":
        """Unsaved while it has its defaults. A model that is not rated yet is held to the highest tier's."""
        tier = tier or Tier.HIGH
        evidence = LIGHT_EVIDENCE if tier == Tier.LOW else FULL_EVIDENCE
        default = cls(tier=tier, review_months=DEFAULT_REVIEW_MONTHS[tier], required_evidence=list(evidence))
        return cls.objects.filter(tier=tier).first() or default


class CustomField(Governed):
    """Models keep its values under its name, which therefore never changes."""

    class Kind(models.TextChoices):
        TEXT = "text"
        NUMBER = "number"
        DATE = "date"
        CHOICE = "choice", "One of a list"

    record_name = "registry.customfield"
    code_fields = ("name", "options")
    editable_fields = ("options", "help_text", "is_active")

    name = models.CharField(max_length=300)
    kind = models.CharField(max_length=10, choices=Kind, default=Kind.TEXT)
    options = models.TextField(blank=True, help_text="For one of a list: one to a line.")
    help_text = models.CharField("guidance", max_length=300, blank=True)
    is_active = models.BooleanField("active", default=True, help_text="Untick to stop asking for it. Its values stay.")

    class Meta(Governed.Meta):
        ordering = ["pk"]
        constraints = [
            models.UniqueConstraint(
                Lower("name"), name="one_custom_field_per_name", violation_error_message="That name is taken."
            )
        ]

    def __str__(self) -> str:
        return self.name

    def clean(self) -> None:
        if self.kind == self.Kind.CHOICE and not self.listed_options:
            raise ValidationError({"options": "List what can be chosen."})

    @property
    def listed_options(self) -> list[str]:
        return [line.strip() for line in self.options.splitlines() if line.strip()]

    def as_stored(self, text: str) -> str:
        """Every value is kept as text, and a date as an ISO date. Raises ValueError for one that does not suit."""
        if self.kind == self.Kind.DATE:
            return date.fromisoformat(text).isoformat()
        if self.kind == self.Kind.NUMBER and not math.isfinite(float(text)):
            raise ValueError(text)
        if self.kind == self.Kind.CHOICE and text not in self.listed_options:
            raise ValueError(text)
        return text
