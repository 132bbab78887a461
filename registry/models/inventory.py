from datetime import date, timedelta
from itertools import dropwhile
from typing import TYPE_CHECKING, Any

from django.core.exceptions import ValidationError
from django.core.validators import RegexValidator
from django.db import models
from django.db.models import Q
from django.db.models.functions import Lower
from django.urls import reverse

from tenure.upgrades import Added
from tenure_core import clock
from tenure_core.models import Entry, Governed, Installation, Team, User
from tenure_core.quoting import quote

from .health import HasHealth
from .policies import Tier, TierPolicy

if TYPE_CHECKING:
    from .agreements import RetrainingTask


class Stage(models.TextChoices):
    PROPOSED = "proposed", "Proposed"
    DEVELOPMENT = "development", "In development"
    VALIDATION = "validation", "In validation"
    APPROVED = "approved", "Approved"
    LIVE = "live", "Live"
    SUSPENDED = "suspended", "Suspended"
    RETIRED = "retired", "Retired"

    @classmethod
    def at_registration(cls) -> list[tuple[str, str]]:
        return [(stage.value, str(stage.label)) for stage in BEFORE_APPROVAL]


BEFORE_APPROVAL = (Stage.PROPOSED, Stage.DEVELOPMENT, Stage.VALIDATION)
IN_SERVICE = (Stage.LIVE, Stage.SUSPENDED)
NEED_SIGNATURE = (Stage.APPROVED, Stage.LIVE)


class PredictiveModel(Governed):
    class Origin(models.TextChoices):
        IN_HOUSE = "in_house", "Built in house"
        VENDOR = "vendor", "From a vendor"
        JOINT = "joint", "Built with a vendor"
        OPEN_SOURCE = "open_source", "Open source"

    record_name = "registry.predictivemodel"
    code_fields = ("key", "tier_answers")
    subject_path = ""
    working_fields = frozenset({"leading_version", "import_digest"})
    editable_fields = (
        *("name", "purpose", "problem", "tags"),
        *("team", "owner", "reviewer", "approver"),
        *("origin", "developer", "vendor"),
        *("approved_uses", "population", "operating_limits", "limitations", "fallback"),
        "custom",
    )

    key = models.CharField(
        max_length=80,
        unique=True,
        validators=[RegexValidator(r"^[a-z0-9][a-z0-9_-]*\Z", "Use lower-case letters, digits and hyphens.")],
        error_messages={"unique": "That key is taken."},
    )
    name = models.CharField(max_length=300)
    purpose = models.TextField(blank=True, help_text="What it predicts, and which decision that informs.")
    problem = models.TextField(
        "problem that it solves", blank=True, help_text="Each review asks whether this problem still exists."
    )
    # Kept as "one, two", which both databases can search.
    tags = models.CharField(max_length=1000, blank=True, help_text="Separate them with commas.")
    team = models.ForeignKey(Team, models.PROTECT, related_name="+", help_text="Only this team can see the model.")
    owner = models.ForeignKey(User, models.PROTECT, related_name="+", help_text="Receives its alarms and reminders.")
    reviewer = models.CharField(max_length=300, blank=True, help_text="The person or unit that validates it.")
    approver = models.CharField(max_length=300, blank=True, help_text="The person or committee that approves it.")
    origin = models.CharField(max_length=15, choices=Origin, blank=True)
    developer = models.CharField(max_length=300, blank=True, help_text="The people who built it.")
    vendor = models.CharField(max_length=300, blank=True)
    approved_uses = models.TextField(blank=True)
    population = models.TextField("intended population", blank=True, help_text="The cases that it is meant for.")
    operating_limits = models.TextField(blank=True, help_text="The ranges and conditions within which it may be used.")
    limitations = models.TextField(blank=True, help_text="Where it is known or suspected not to work.")
    fallback = models.TextField(blank=True, help_text="What is used while the model is not.")
    # Text, by the name of a CustomField.
    custom = models.JSONField("custom fields", default=dict, blank=True)

    tier = models.CharField("risk tier", max_length=10, choices=Tier, blank=True)
    # The chosen answer's score, by the id of each question.
    tier_answers = models.JSONField("answers on risk", default=dict, blank=True)
    tier_reason = models.TextField("reason for overriding the tier", blank=True)

    last_review_on = models.DateField("last review", null=True, blank=True)
    # A date brought in from before Tenure. Until a review is held, it can bring the next one forward.
    planned_review_on = models.DateField("review planned before Tenure", null=True, blank=True)
    next_review_on = models.DateField("next review", null=True, blank=True, db_index=True)
    agreement = models.ForeignKey(
        "Agreement", models.PROTECT, null=True, blank=True, related_name="+", verbose_name="agreement in force"
    )
    voided_at = models.DateTimeField("voided", null=True, blank=True)
    void_reason = models.TextField("reason for voiding", blank=True)
    imported_on = models.DateField("imported", null=True, blank=True)
    # Of the spreadsheet row that it was last read from, by which a repeated import knows it without a key.
    import_digest = models.CharField(max_length=64, blank=True, editable=False)
    # The version that speaks for the model in lists: the one in service, or else the newest that is not retired.
    leading_version = models.ForeignKey("Version", models.PROTECT, null=True, editable=False, related_name="+")

    class Meta(Governed.Meta):
        verbose_name = "model"
        ordering = [Lower("name"), "pk"]
        indexes = [models.Index(Lower("name"), "id", name="models_by_name")]

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("registry:model", args=[self.key])

    @property
    def leading(self) -> "Version":
        assert self.leading_version is not None, "A model is registered together with its first version."
        if not Version.model.is_cached(self.leading_version):
            self.leading_version.model = self
        return self.leading_version

    @staticmethod
    def history_of_tier_answers(scores: dict[str, int]) -> dict[str, str]:
        from registry.policies.questionnaire import answers_in_words

        return answers_in_words(scores)

    @property
    def policy(self) -> TierPolicy:
        return TierPolicy.of(self.tier)

    @property
    def needs_second_person(self) -> bool:
        return self.policy.needs_second_person and not Installation.get().allows_self_approval

    def owners_of(self, version: "Version | None") -> set[int]:
        """Whoever has owned the model in that version's life, so that lending it to a colleague changes nothing.

        Someone who only held it because they imported it is not among them.
        """
        since, owners, importer = (version or self.leading).created_at, list[int](), None
        for entry in Entry.objects.about(self).order_by("sequence"):
            owner = entry.state["owner"]
            owners = [owner] if entry.at <= since else [*owners, owner]
            if entry.event == "imported":
                importer = entry.actor_id
        return {*dropwhile(lambda owner: owner == importer, owners), self.owner_id}

    def refuse_if_retired(self) -> None:
        """A model is retired once all of its versions are, as those of a void one are."""
        if self.voided_at:
            raise ValidationError("This registration is void. Its record stays as it is.")
        if self.leading.is_retired:
            raise ValidationError("This model is retired. Its record stays as it is.")

    @property
    def review_is_overdue(self) -> bool:
        return self.next_review_on is not None and self.next_review_on < clock.today()

    @property
    def has_served(self) -> bool:
        return self.versions.filter(stage_changes__to_stage__in=IN_SERVICE).exists()

    @property
    def in_service(self) -> "Version | None":
        return self.leading if self.leading.is_in_service else None


def training_field(label: str, help_text: str) -> Any:
    return models.TextField(label, blank=True, help_text=help_text)


class Version(HasHealth):
    TRAINING_RECORD = (
        *("architecture", "settings", "preprocessing", "seeds"),
        *("training_data", "code_revision", "environment"),
    )

    record_name = "registry.version"
    upgrades = (Added("restricted_by", None),)
    subject_path = "model"
    editable_fields = ("description", *TRAINING_RECORD)

    model = models.ForeignKey(PredictiveModel, models.PROTECT, related_name="versions")
    number = models.PositiveIntegerField()
    description = models.TextField("about this version", blank=True, help_text="What is new in it, and why.")
    stage = models.CharField(max_length=15, choices=Stage, default=Stage.DEVELOPMENT)
    architecture = training_field("architecture", "The kind of model, such as gradient-boosted trees.")
    settings = training_field("settings", "Its hyperparameters.")
    preprocessing = training_field("preprocessing", "How inputs are cleaned, encoded and scaled.")
    seeds = training_field("seeds", "Whatever fixes its random draws.")
    training_data = training_field("training data", "Which rows, from where and when.")
    code_revision = training_field("code revision", "The repository and commit.")
    environment = training_field("environment", "The language and libraries, with their versions.")

    deployed_on = models.DateField("first deployed", null=True, blank=True)
    approved_on = models.DateField("approved", null=True, blank=True)
    approved_before_tenure = models.BooleanField("approved before Tenure", default=False)
    # Those that it was imported with. A decision's stay in the decision.
    restrictions = models.TextField("restrictions on use", blank=True)
    restricted_by = models.ForeignKey(
        "Decision", models.PROTECT, null=True, blank=True, related_name="+", verbose_name="restricted by"
    )

    class Meta(Governed.Meta):
        ordering = ["model_id", "-number"]
        constraints = [
            models.UniqueConstraint(fields=["model", "number"], name="one_version_per_number"),
            models.UniqueConstraint(fields=["model"], condition=Q(stage="live"), name="one_live_version"),
        ]

    def __str__(self) -> str:
        return f"{self.model}, version {self.number}"

    def get_absolute_url(self) -> str:
        return self.url("registry:overview")

    def url(self, name: str) -> str:
        return reverse(name, args=[self.model.key, self.number])

    @property
    def is_retired(self) -> bool:
        return self.stage == Stage.RETIRED

    @property
    def is_in_service(self) -> bool:
        return self.stage in IN_SERVICE

    @property
    def restrictions_in_force(self) -> str:
        return quote(self.restricted_by or self, "restrictions")

    @property
    def is_replaced(self) -> bool:
        """It has left service for another version, and stays approved for a rollback."""
        return self.stage == Stage.APPROVED and self.deployed_on is not None and self.model.in_service is not None

    @property
    def stage_label(self) -> str:
        return "Replaced" if self.is_replaced else self.get_stage_display()

    @property
    def open_retraining_task(self) -> "RetrainingTask | None":
        return self.retraining_tasks.filter(closed_at=None).first()

    def predecessor(self) -> "Version | None":
        """The newest earlier version that was approved."""
        earlier = self.model.versions.filter(number__lt=self.number) if self.number > 1 else ()
        return next((version for version in earlier if version.was_approved), None)

    def refuse_if_retired(self) -> None:
        if self.is_retired:
            raise ValidationError(f"Version {self.number} is retired. Its record stays as it is.")

    @property
    def day_of_approval(self) -> date | None:
        """`approved_on`, if an approval stands behind it. Release 0.1.0 set it at any review of an imported model."""
        if self.approved_on is None or self.approved_before_tenure or self.number > 1 or not self.model.imported_on:
            return self.approved_on
        # A later approval must not vouch for an earlier state. The day's grace is for one signed across midnight.
        in_time = Q(created_at__date__lte=self.approved_on + timedelta(days=1))
        moves = self.stage_changes.filter(in_time, to_stage__in=NEED_SIGNATURE, signature__isnull=False)
        is_signed = moves.exists() or self.decisions.filter(in_time, approves=True).exists()
        return self.approved_on if is_signed else None

    @property
    def was_approved(self) -> bool:
        return self.approved_before_tenure or self.day_of_approval is not None

    @property
    def lacks_approval(self) -> bool:
        """Only a version that was imported as live can."""
        return self.stage == Stage.LIVE and not self.was_approved
