"""The records of the `retraining` package.

They are here because the ledger and signatures name them by this app's label, a model points at its agreement, and
gates follow a change review.
"""

from django.core.exceptions import ValidationError
from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models
from django.db.models import Exists, OuterRef, Q

from tenure.upgrades import Added
from tenure_core import clock
from tenure_core.access import people_who_can
from tenure_core.models import Governed, Signed, User
from tenure_core.quoting import joined

from .inventory import PredictiveModel, Stage, Version
from .limits import Limit, checked_limits, limits_from
from .policies import months_field

# What may differ between two versions. They are keys of `configuration_of`.
CHANGES = {
    "training_data": "Training data",
    "seeds": "Seeds",
    "settings": "Settings",
    "code_revision": "Code revision",
    "environment": "Environment",
    "preprocessing": "Preprocessing",
    "threshold": "Decision threshold",
    "inputs": "Inputs",
    "architecture": "Architecture",
}
DAYS = [MinValueValidator(1), MaxValueValidator(3660)]


class Agreement(Signed):
    """The owner's signature freezes it. It comes into force when each user that it names has signed too."""

    record_name = "registry.agreement"
    code_fields = ("trigger_checks", "trigger_limits", "allowed_changes", "criteria")
    subject_path = "model"
    signing_action = "edit"
    meaning = "Agreed as owner"
    editable_fields = (
        *("review_months", "first_review_on", "check_days", "expected_life_months"),
        *("retrain_months", "trigger_checks", "trigger_limits", "retrain_when", "days_to_retrain"),
        *("allowed_changes", "change_protocol", "criteria", "other_criteria", "rollback", "users"),
    )

    model = models.ForeignKey(PredictiveModel, models.PROTECT, related_name="agreements")
    number = models.PositiveIntegerField()
    review_months = months_field(
        "months between reviews", default=12, help_text="The tier’s policy applies where it is shorter."
    )
    first_review_on = models.DateField(
        "first review", blank=True, help_text="Leave empty to count the interval from today."
    )
    check_days = models.PositiveSmallIntegerField(
        "most days between checks", null=True, blank=True, validators=DAYS, help_text="On new data, while it is live."
    )
    expected_life_months = months_field(
        "months until it needs retraining, in the expert’s view",
        null=True,
        blank=True,
        help_text="Tenure shows this beside the measured trend.",
    )
    retrain_months = months_field(
        "months between retrainings", null=True, blank=True, help_text="Counted from the day that a version goes live."
    )
    # Keys of checks and not ids, since each version has checks of its own.
    trigger_checks = models.JSONField("retrain when one of these checks fails", default=list, blank=True)
    trigger_limits = models.JSONField("retrain when a measure leaves these limits", default=list, blank=True)
    retrain_when = models.TextField(
        "other reasons to retrain", blank=True, help_text="Tenure cannot see these, so people must watch for them."
    )
    days_to_retrain = models.PositiveSmallIntegerField("days to retrain once triggered", default=60, validators=DAYS)
    # Keys of CHANGES.
    allowed_changes = models.JSONField("may change without a new audit", default=list, blank=True)
    change_protocol = models.TextField("how changes are made and tested", blank=True)
    criteria = models.JSONField("acceptance criteria", default=list, blank=True)
    other_criteria = models.TextField(blank=True, help_text="Whatever the reviewer must judge beside these.")
    rollback = models.TextField(blank=True, help_text="What happens if the new version turns out worse.")
    # Ids of people.
    users = models.JSONField("signs for those who use it", default=list, blank=True)

    class Meta(Signed.Meta):
        verbose_name = "retraining agreement"
        ordering = ["model_id", "-number"]
        constraints = [models.UniqueConstraint(fields=["model", "number"], name="one_agreement_per_number")]

    def __str__(self) -> str:
        return f"Revision {self.number}"

    def get_absolute_url(self) -> str:
        return self.model.leading.url("retraining:tab")

    @classmethod
    def pending(cls, among: models.QuerySet[PredictiveModel]) -> models.QuerySet["Agreement"]:
        """Each model's newest, if it is not yet in force."""
        newer = cls.objects.filter(model=OuterRef("model"), number__gt=OuterRef("number"))
        in_force = PredictiveModel.objects.filter(agreement=OuterRef("pk"))
        return cls.objects.filter(~Exists(newer), ~Exists(in_force), model__in=among)

    def clean(self) -> None:
        for name in ("trigger_limits", "criteria"):
            try:
                setattr(self, name, [limit.model_dump() for limit in checked_limits(getattr(self, name))])
            except ValueError as error:
                raise ValidationError({name: str(error)}) from None
        if not set(self.allowed_changes) <= CHANGES.keys():
            raise ValidationError({"allowed_changes": f"Choose among {', '.join(CHANGES)}."})
        if not (self.retrain_months or self.trigger_checks or self.trigger_limits or self.retrain_when.strip()):
            raise ValidationError("Say what calls for retraining: the calendar, a check, a limit or something else.")

    def authors(self) -> set[int]:
        return set() if self.named_users().exclude(pk=self.model.owner_id).exists() else super().authors()

    def unfinished(self) -> list[str]:
        if gone := self.awaited_users().exclude(pk__in=people_who_can("view", self.model.team_id)).first():
            return [f"{gone} can no longer sign. Name someone else in a draft of the agreement."]
        if self.authors() and self.model.needs_second_person:
            return ["Name someone other than the owner to sign for those who use the model."]
        return []

    def refers_to(self, check_key: str) -> bool:
        limits = [*self.triggers, *self.acceptance]
        return check_key in self.trigger_checks or any(limit.measure == check_key for limit in limits)

    def named_users(self) -> models.QuerySet[User]:
        return User.objects.filter(pk__in=self.users)

    def awaited_users(self) -> models.QuerySet[User]:
        signed = [self.signature.signer_id] if self.signature else []
        return self.named_users().exclude(pk__in=[*signed, *self.countersignatures.values_list("user", flat=True)])

    @property
    def triggers(self) -> list[Limit]:
        return limits_from(self.trigger_limits)

    @property
    def acceptance(self) -> list[Limit]:
        return limits_from(self.criteria)


class Countersignature(Signed):
    record_name = "registry.countersignature"
    subject_path = "agreement__model"
    signing_action = "view"
    meaning = "Agreed as user"

    agreement = models.ForeignKey(Agreement, models.PROTECT, related_name="countersignatures")
    user = models.ForeignKey(User, models.PROTECT, related_name="+")
    agreement_digest = models.CharField(max_length=64)

    class Meta(Signed.Meta):
        verbose_name = "user’s agreement"
        ordering = ["pk"]
        constraints = [models.UniqueConstraint(fields=["agreement", "user"], name="one_countersignature_each")]

    def __str__(self) -> str:
        return str(self.agreement)

    def authors(self) -> set[int]:
        return set()


class RetrainingTask(Governed):
    """It ends when another version goes live, when the model is retired, by a signed decision, or as void."""

    record_name = "registry.retrainingtask"
    upgrades = (Added("opened_by", None), Added("ended_by", None), Added("agreement", None), Added("is_void", False))
    code_fields = ("link",)
    subject_path = "version__model"

    # The version that is to be replaced.
    version = models.ForeignKey(Version, models.PROTECT, related_name="retraining_tasks")
    # Names what set it off, so that the same occasion opens no second task.
    occasion = models.CharField(max_length=400)
    cause = models.TextField()
    # The one that was in force when it opened. Older tasks do not say.
    agreement = models.ForeignKey(Agreement, models.PROTECT, null=True, blank=True, related_name="+")
    opened_by = models.ForeignKey(
        "Decision", models.PROTECT, null=True, blank=True, related_name="+", verbose_name="opened by"
    )
    link = models.CharField(max_length=300, blank=True)
    due_on = models.DateField("due")
    closed_at = models.DateTimeField("ended", null=True, blank=True)
    outcome = models.TextField(blank=True)
    # Whether it ended because the results no longer call for it.
    is_void = models.BooleanField("void", default=False)
    ended_by = models.ForeignKey(
        "Decision", models.PROTECT, null=True, blank=True, related_name="+", verbose_name="ended by"
    )

    class Meta(Governed.Meta):
        ordering = ["-pk"]
        constraints = [
            models.UniqueConstraint(fields=["version"], condition=Q(closed_at=None), name="one_open_retraining_task")
        ]

    def __str__(self) -> str:
        return f"Retrain version {self.version.number}"

    def get_absolute_url(self) -> str:
        return self.version.url("retraining:tab")

    @property
    def is_overdue(self) -> bool:
        return self.due_on < clock.today()

    @property
    def whole_cause(self) -> str:
        return joined(self.cause, self.opened_by.why if self.opened_by else "", by=" ")

    @property
    def whole_outcome(self) -> str:
        return joined(self.outcome, self.ended_by.why if self.ended_by else "", by=" ")

    def successor(self) -> Version | None:
        """The newest later version that is on its way to going live."""
        later = self.version.model.versions.filter(number__gt=self.version.number, deployed_on=None)
        return later.exclude(stage=Stage.RETIRED).first()


class ChangeReview(Signed):
    """Lets a retrained version inherit the audit and the FMEA of an earlier one."""

    record_name = "registry.changereview"
    subject_path = "version__model"
    signing_action = "review"
    meaning = "Change reviewed"
    editable_fields = ("conclusion",)

    version = models.ForeignKey(Version, models.PROTECT, related_name="change_reviews")
    predecessor = models.ForeignKey(Version, models.PROTECT, related_name="+")
    agreement = models.ForeignKey(Agreement, models.PROTECT, related_name="+")
    # The clauses as the reviewer saw them.
    comparison = models.JSONField()
    # Of what both versions were then. If that changes, the review no longer holds.
    version_digest = models.CharField(max_length=64)
    conclusion = models.TextField(help_text="Why the earlier audit and FMEA still describe this version.")

    class Meta(Signed.Meta):
        ordering = ["-pk"]

    def text_digests(self) -> list[str]:
        from registry.inventory.configuration import configuration_digest

        return [configuration_digest(self.version, self.predecessor)]

    def __str__(self) -> str:
        return f"Version {self.version.number} against version {self.predecessor.number}"
