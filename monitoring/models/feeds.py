import math
from typing import Any

from django.core.exceptions import ValidationError
from django.core.validators import MaxValueValidator
from django.db import models

from monitoring.column_words import columns_in_words
from registry.models import PredictiveModel, Version
from registry.models.inventory import IN_SERVICE
from tenure.formats import counted
from tenure.schema import Schema
from tenure.upgrades import Added
from tenure_core.models import Entry, Governed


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
    upgrades = (Added("outcome_days_confirmed", False),)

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
        null=True,
        blank=True,
        validators=[MaxValueValidator(3660)],
        help_text="0 if it is known at once. Only cases this old are judged, since early outcomes are rarely typical.",
    )
    # Earlier releases stored 0 where nothing was stated, so a 0 alone does not show that anyone chose it.
    outcome_days_confirmed = models.BooleanField("days until an outcome are confirmed", default=False)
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
    def stated_days(self) -> int | None:
        """The days until an outcome is known, if the record shows that a person chose them."""
        if self.outcome_days != 0 or self.outcome_days_confirmed:
            return self.outcome_days
        # Only a person can have changed them to 0 from something else.
        was_changed = self.revision > 1 and any(entry.state["outcome_days"] for entry in Entry.objects.about(self))
        return 0 if was_changed else None

    @property
    def has_stated_days(self) -> bool:
        return self.stated_days is not None

    @property
    def awaits_delay(self) -> bool:
        """Data with no outcome column needs no statement."""
        return not self.has_stated_days and self.schema.named("target") is not None

    @classmethod
    def awaiting_delay(cls, feeds: models.QuerySet["Feed"]) -> list["Feed"]:
        unsure = feeds.filter(models.Q(outcome_days=None) | models.Q(outcome_days=0, outcome_days_confirmed=False))
        return [feed for feed in unsure if feed.awaits_delay]

    @property
    def stated_settings(self) -> dict[str, Any]:
        """What a form shows, and what the next version takes over."""
        return {name: getattr(self, name) for name in self.editable_fields} | {"outcome_days": self.stated_days}

    @property
    def delay_in_words(self) -> str:
        if self.outcome_days is None:
            return "Not stated"
        if self.outcome_days:
            return f"After {counted(self.outcome_days, 'day')}"
        return "At once" if self.has_stated_days else "Taken to be at once, which nobody has confirmed"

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
        return cls._leading(cls.objects.filter(version__model=version.model, version__number__lt=version.number))

    @classmethod
    def known_for(cls, version: Version) -> "Feed | None":
        """The one that a reference of this version starts from."""
        return cls.of(version) or cls.before(version)

    @classmethod
    def followed_next(cls, model: PredictiveModel) -> "Feed | None":
        """The one that a version which is yet to be added will follow."""
        return cls._leading(cls.objects.filter(version__model=model))

    @staticmethod
    def _leading(earlier: models.QuerySet["Feed"]) -> "Feed | None":
        return earlier.filter(version__stage__in=IN_SERVICE).first() or earlier.order_by("-version__number").first()
