"""What an approver decides about a model."""

from typing import Any

from django.core.exceptions import ValidationError
from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models

from tenure.upgrades import Added
from tenure_core.models import Signed
from tenure_core.quoting import joined, quote, rows_in_words

from .findings import Finding
from .inventory import PredictiveModel, Stage, Version
from .relations import Dependency


class Decision(Signed):
    class Outcome(models.TextChoices):
        CARRY_ON = "carry_on", "Carry on"
        RECALIBRATE = "recalibrate", "Recalibrate"
        RETRAIN = "retrain", "Retrain"
        RESTRICT = "restrict", "Restrict"
        SUSPEND = "suspend", "Suspend"
        RETIRE = "retire", "Retire"

    class Problem(models.TextChoices):
        EXISTS = "exists", "Yes"
        CHANGED = "changed", "It has changed"
        GONE = "gone", "No"

    record_name = "registry.decision"
    upgrades = (Added("approves", False),)
    subject_path = "version__model"
    editable_fields = (
        *("completes_review", "problem", "findings", "outcome", "approves", "reason"),
        *("restrictions", "fallback", "lifts_restrictions", "ends_retraining", "calls_off"),
    )

    version = models.ForeignKey(Version, models.PROTECT, related_name="decisions")
    outcome = models.CharField("decision", max_length=15, choices=Outcome)
    approves = models.BooleanField("approve this version for use", default=False)
    reason = models.TextField(help_text="The evidence weighed, and why it leads here.")
    # Ids of findings on its version. A many-to-many table would lie outside the ledger and the signature.
    findings = models.JSONField("answers", default=list, blank=True)
    restrictions = models.TextField(
        blank=True, help_text="To restrict: where or how it may no longer be used. This replaces earlier restrictions."
    )
    fallback = models.TextField("used in its place", blank=True, help_text="To suspend: what is used meanwhile.")
    lifts_restrictions = models.BooleanField("lift the present restrictions", default=False)
    ends_retraining = models.BooleanField("end the open retraining task without retraining", default=False)
    calls_off = models.OneToOneField(
        "Retirement", models.PROTECT, null=True, blank=True, related_name="called_off_by", verbose_name="calls off"
    )
    completes_review = models.BooleanField("periodic review", default=False)
    problem = models.CharField("does the problem still exist?", max_length=10, choices=Problem, blank=True)
    # Of a periodic review: what was before the approver.
    evidence = models.JSONField(default=list, blank=True)

    class Meta(Signed.Meta):
        ordering = ["-pk"]

    def __str__(self) -> str:
        return f"{self.get_outcome_display()} (version {self.version.number})"

    @property
    def meaning(self) -> str:  # type: ignore[override]
        return "Decided and approved" if self.approves else "Decided"

    @property
    def why(self) -> str:
        return quote(self, "reason")

    @property
    def told_in_history(self) -> str:
        return joined(self.reason, self.restrictions, by="\nRestrictions: ")

    @property
    def evidence_in_words(self) -> list[dict[str, Any]]:
        return rows_in_words(self.evidence)

    def clean(self) -> None:
        if self.approves and self.outcome in (self.Outcome.SUSPEND, self.Outcome.RETIRE):
            raise ValidationError({"approves": "A decision to take it out of use cannot also approve it for use."})
        if not set(self.findings) <= set(self.version.findings.filter(closed_at=None).values_list("pk", flat=True)):
            raise ValidationError({"findings": "A decision can answer only open findings on its own version."})
        if self.calls_off and self.calls_off.model_id != self.version.model_id:
            raise ValidationError({"calls_off": "That retirement belongs to another model."})
        if self.completes_review and not self.problem:
            raise ValidationError({"problem": "A review has to say whether the problem still exists."})
        if (self.outcome == self.Outcome.RESTRICT) != bool(self.restrictions.strip()):
            raise ValidationError({"restrictions": "State the restrictions if, and only if, you decide to restrict."})


class Retirement(Signed):
    record_name = "registry.retirement"
    upgrades = (Added("decision", None),)
    subject_path = "model"
    meaning = "Retirement approved"
    editable_fields = (
        *("version", "reason", "options_weighed", "replacement", "last_day"),
        *("informed", "keep_years", "acknowledged", "closes"),
    )

    model = models.ForeignKey(PredictiveModel, models.PROTECT, related_name="retirements")
    version = models.ForeignKey(
        Version, models.PROTECT, null=True, blank=True, related_name="+", verbose_name="what is retired"
    )
    # Empty where that of the decision which drafted it stands.
    reason = models.TextField(blank=True)
    decision = models.ForeignKey(Decision, models.PROTECT, null=True, blank=True, related_name="+")
    options_weighed = models.TextField(
        blank=True, help_text="Why recalibrating, retraining or restricting will not do."
    )
    replacement = models.CharField(max_length=300, blank=True, help_text="The model or process that takes over.")
    last_day = models.DateField("last day of use")
    informed = models.TextField("who was told", blank=True, help_text="Beside the listed users, whom Tenure mails.")
    keep_years = models.PositiveSmallIntegerField(
        "years to keep the records", default=10, validators=[MinValueValidator(1), MaxValueValidator(100)]
    )
    # Ids of the live models that depend on it.
    acknowledged = models.JSONField("dependants acknowledged", default=list, blank=True)
    # Ids of the findings that its signature closes, once their versions are retired.
    closes = models.JSONField("findings that it closes", default=list, blank=True)
    withdrawn = models.BooleanField(default=False)

    class Meta(Signed.Meta):
        verbose_name = "retirement decision"
        ordering = ["-pk"]

    def __str__(self) -> str:
        return f"Retirement of version {self.version.number}" if self.version else "Retirement of the whole model"

    def get_absolute_url(self) -> str:
        return (self.version or self.model.leading).url("registry:decisions")

    @property
    def why(self) -> str:
        return self.decision.why if self.decision and not self.reason else quote(self, "reason")

    def clean(self) -> None:
        if not (self.reason or self.decision_id):
            raise ValidationError({"reason": "Say why."})
        if self.version and self.version.model_id != self.model_id:
            raise ValidationError({"version": "That version belongs to another model."})
        covered = Finding.objects.filter(
            **{"version": self.version} if self.version else {"version__model": self.model}
        )
        if not set(self.closes) <= set(covered.values_list("pk", flat=True)):
            raise ValidationError({"closes": "It can close only the findings on what it retires."})

    @property
    def is_called_off(self) -> bool:
        return self.pk is not None and Decision.objects.filter(calls_off=self).exists()

    def still_in_use(self) -> models.QuerySet[Version]:
        """The versions that this covers and that are not yet retired. Versions added after signing are not covered."""
        versions = self.model.versions.exclude(stage=Stage.RETIRED)
        if self.is_called_off:
            return versions.none()
        if self.signature:
            versions = versions.filter(created_at__lte=self.signature.created_at)
        return versions.filter(pk=self.version_id) if self.version_id else versions

    def live_dependants(self) -> models.QuerySet[PredictiveModel]:
        """None while another version of the model stays in service for them."""
        in_service = self.model.in_service
        if self.version and in_service and self.version != in_service:
            return PredictiveModel.objects.none()
        dependants = Dependency.objects.filter(upstream=self.model, removed=False).values("model")
        return PredictiveModel.objects.filter(pk__in=dependants, leading_version__stage=Stage.LIVE)

    def open_findings(self) -> models.QuerySet[Finding]:
        return Finding.objects.filter(version__in=self.still_in_use(), closed_at=None).order_by("pk")

    def has_unacknowledged_dependants(self) -> bool:
        return self.live_dependants().exclude(pk__in=self.acknowledged).exists()

    def unreported_incidents(self) -> list[str]:
        """Retirement stops reminders, and a deadline set by law must not go quiet with them."""
        waiting = (finding for finding in self.open_findings() if finding.awaits_report)
        return [f"First record the report of the incident “{each}”, or why none is needed." for each in waiting]

    def unfinished(self) -> list[str]:
        if self.has_unacknowledged_dependants():
            return ["Live models depend on this one. Edit the retirement, and acknowledge each of them."]
        return self.unreported_incidents()
