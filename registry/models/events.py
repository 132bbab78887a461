from django.db import models

from tenure_core.models import Governed, User

from .inventory import PredictiveModel


class OutsideEvent(Governed):
    """Recorded once. It may touch several teams, so people reach it only through its impacts on their own models."""

    class Kind(models.TextChoices):
        LAW = "law", "Law or regulation"
        WORLD = "world", "A change in the world, such as a new variant or a crash"
        VENDOR = "vendor", "A vendor’s release"
        DATA = "data", "A change to a data source"
        OTHER = "other", "Something else"

    record_name = "registry.outsideevent"
    editable_fields = ("title", "kind", "description", "happened_on", "review_by", "source")

    title = models.CharField(max_length=300)
    kind = models.CharField(max_length=10, choices=Kind)
    description = models.TextField(help_text="Every team that it touches can read this, and so can the listed users.")
    happened_on = models.DateField("takes effect")
    review_by = models.DateField("review the models by")
    source = models.CharField("data source", max_length=300, blank=True)
    recorded_by = models.ForeignKey(User, models.PROTECT, null=True, blank=True, related_name="+")

    class Meta(Governed.Meta):
        ordering = ["-pk"]

    def __str__(self) -> str:
        return self.title


class Impact(Governed):
    """An event's call for one model's review. A row for each, as a ledger entry concerns at most one model."""

    record_name = "registry.impact"
    subject_path = "model"
    borrows_name = True

    event = models.ForeignKey(OutsideEvent, models.PROTECT, related_name="impacts")
    model = models.ForeignKey(PredictiveModel, models.PROTECT, related_name="impacts")
    reviewed_on = models.DateField("reviewed", null=True, blank=True)

    class Meta(Governed.Meta):
        verbose_name = "outside event"
        ordering = ["-pk"]
        constraints = [models.UniqueConstraint(fields=["event", "model"], name="one_impact_per_model")]

    def __str__(self) -> str:
        return self.event.title

    def get_absolute_url(self) -> str:
        return self.model.leading.url("registry:findings")
