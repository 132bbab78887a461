"""What people agree and decide about a model."""

from django.core.exceptions import ValidationError
from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models

from tenure_core.models import Signed, User

from .findings import Finding
from .inventory import PredictiveModel, Stage, Version


class StageChange(Signed):
    subject_path = "version__model"

    version = models.ForeignKey(Version, models.PROTECT, related_name="stage_changes")
    from_stage = models.CharField(max_length=15, choices=Stage)
    to_stage = models.CharField(max_length=15, choices=Stage)
    reason = models.TextField()
    moved_by = models.ForeignKey(User, models.PROTECT, null=True, blank=True, related_name="+")
    # The steps towards release that were still undone when the approver signed.
    outstanding = models.JSONField(default=list, blank=True)

    class Meta(Signed.Meta):
        ordering = ["-pk"]

    def __str__(self) -> str:
        return (
            f"Version {self.version.number}: {self.get_from_stage_display()} to {self.get_to_stage_display().lower()}"
        )


class Agreement(Signed):
    subject_path = "model"
    meaning = "Agreed"
    editable_fields = (
        "review_months",
        "first_review_on",
        "retrain_when",
        "allowed_changes",
        "acceptance_criteria",
        "rollback",
    )

    model = models.ForeignKey(PredictiveModel, models.PROTECT, related_name="agreements")
    number = models.PositiveIntegerField()
    review_months = models.PositiveSmallIntegerField(
        "months between reviews", default=12, validators=[MinValueValidator(1), MaxValueValidator(60)]
    )
    first_review_on = models.DateField(
        "first review", blank=True, help_text="Leave empty to count the interval from today."
    )
    retrain_when = models.TextField(help_text="The calendar dates, checks or limits that call for retraining.")
    allowed_changes = models.TextField(blank=True, help_text="What retraining may change without a new audit.")
    acceptance_criteria = models.TextField(blank=True, help_text="What a retrained version must show before release.")
    rollback = models.TextField(blank=True, help_text="What happens if the new version turns out worse.")

    class Meta(Signed.Meta):
        verbose_name = "retraining agreement"
        ordering = ["model_id", "-number"]
        constraints = [models.UniqueConstraint(fields=["model", "number"], name="one_agreement_per_number")]

    def __str__(self) -> str:
        return f"Revision {self.number}"

    def get_absolute_url(self) -> str:
        return self.model.leading.url("registry:decisions")

    @classmethod
    def in_force(cls, model: PredictiveModel) -> "Agreement | None":
        """The newest signed revision. Until there is one, the draft sets the reminders."""
        return model.agreements.exclude(signature=None).first() or model.agreements.first()


class Decision(Signed):
    class Outcome(models.TextChoices):
        CARRY_ON = "carry_on", "Carry on"
        RECALIBRATE = "recalibrate", "Recalibrate"
        RETRAIN = "retrain", "Retrain"
        SUSPEND = "suspend", "Suspend"

    subject_path = "version__model"
    meaning = "Decided"
    editable_fields = ("outcome", "rationale", "finding", "completes_review")

    version = models.ForeignKey(Version, models.PROTECT, related_name="decisions")
    outcome = models.CharField("decision", max_length=15, choices=Outcome)
    rationale = models.TextField(help_text="The evidence weighed, and why it leads here.")
    finding = models.ForeignKey(
        Finding, models.PROTECT, null=True, blank=True, related_name="decisions", verbose_name="answers the finding"
    )
    completes_review = models.BooleanField(
        "this completes the periodic review", default=False, help_text="The next one is then counted from today."
    )

    class Meta(Signed.Meta):
        ordering = ["-pk"]

    def __str__(self) -> str:
        return f"{self.get_outcome_display()} (version {self.version.number})"

    def clean(self) -> None:
        if self.finding and self.finding.version.model_id != self.version.model_id:
            raise ValidationError({"finding": "That finding belongs to another model."})


class Retirement(Signed):
    subject_path = "model"
    meaning = "Retirement approved"
    editable_fields = ("version", "reason", "options_weighed", "replacement", "last_day", "informed", "keep_years")

    model = models.ForeignKey(PredictiveModel, models.PROTECT, related_name="retirements")
    version = models.ForeignKey(
        Version, models.PROTECT, null=True, blank=True, related_name="+", verbose_name="what is retired"
    )
    reason = models.TextField()
    options_weighed = models.TextField(
        blank=True, help_text="Why recalibrating, retraining or restricting will not do."
    )
    replacement = models.CharField(max_length=300, blank=True, help_text="The model or process that takes over.")
    last_day = models.DateField("last day of use")
    informed = models.TextField("who was told", blank=True)
    keep_years = models.PositiveSmallIntegerField(
        "years to keep the records", default=10, validators=[MinValueValidator(1), MaxValueValidator(100)]
    )
    withdrawn = models.BooleanField(default=False)

    class Meta(Signed.Meta):
        verbose_name = "retirement decision"
        ordering = ["-pk"]

    def __str__(self) -> str:
        return f"Retirement of version {self.version.number}" if self.version else "Retirement of the whole model"

    def get_absolute_url(self) -> str:
        return (self.version or self.model.leading).url("registry:decisions")

    def clean(self) -> None:
        if self.version and self.version.model_id != self.model_id:
            raise ValidationError({"version": "That version belongs to another model."})

    def still_in_use(self) -> models.QuerySet[Version]:
        """The versions that this covers and that are not yet retired. Versions added after signing are not covered."""
        versions = self.model.versions.exclude(stage=Stage.RETIRED)
        if self.signature:
            versions = versions.filter(created_at__lte=self.signature.created_at)
        return versions.filter(pk=self.version_id) if self.version_id else versions
