from django.core.exceptions import ValidationError
from django.core.validators import RegexValidator
from django.db import models
from django.db.models import Case, F, Q, Value, When
from django.urls import reverse
from django.utils import timezone

from tenure_core.models import Governed, Team, User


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
        return [(stage.value, str(stage.label)) for stage in (cls.PROPOSED, cls.DEVELOPMENT, cls.VALIDATION)]


class Health(models.TextChoices):
    """Worst first."""

    FAIL = "fail", "Fail"
    ERROR = "error", "Error"
    STALE = "stale", "Stale"
    INSUFFICIENT = "insufficient", "Insufficient"
    WARN = "warn", "Warn"
    WAITING = "waiting", "Waiting"
    UNMONITORED = "unmonitored", "Not monitored"
    PASS = "pass", "Pass"


# Silence is never green: these turn stale once the next result is overdue. Worse states stay as they are.
PERISHABLE = (Health.INSUFFICIENT, Health.WARN, Health.WAITING, Health.PASS)


class HasHealth(Governed):
    """Health is stored with its expiry, so that it goes stale by itself even when the scheduler is down."""

    working_fields = frozenset({"health", "health_expires_at"})

    health = models.CharField(max_length=15, choices=Health, default=Health.UNMONITORED, editable=False)
    health_expires_at = models.DateTimeField(null=True, editable=False)

    class Meta(Governed.Meta):
        abstract = True

    @property
    def health_now(self) -> Health:
        expired = self.health_expires_at is not None and self.health_expires_at <= timezone.now()
        return Health.STALE if expired and self.health in PERISHABLE else Health(self.health)


def health_now(prefix: str) -> Case:
    """`HasHealth.health_now` for a query."""
    expired = Q(**{f"{prefix}health_expires_at__lte": timezone.now(), f"{prefix}health__in": PERISHABLE})
    return Case(When(expired, then=Value(Health.STALE.value)), default=F(f"{prefix}health"))


class PredictiveModel(Governed):
    class Tier(models.TextChoices):
        HIGH = "high"
        MEDIUM = "medium"
        LOW = "low"

    class Origin(models.TextChoices):
        IN_HOUSE = "in_house", "Built in house"
        VENDOR = "vendor", "From a vendor"

    subject_path = ""
    working_fields = frozenset({"leading_version"})
    editable_fields = (
        "name",
        "purpose",
        "team",
        "owner",
        "tier",
        "origin",
        "developer",
        "approved_uses",
        "limitations",
    )

    key = models.CharField(
        max_length=80,
        unique=True,
        validators=[RegexValidator(r"^[a-z0-9][a-z0-9_-]*\Z", "Use lower-case letters, digits and hyphens.")],
        error_messages={"unique": "That key is taken."},
    )
    name = models.CharField(max_length=300)
    purpose = models.TextField(blank=True, help_text="What it predicts, and which decision that informs.")
    team = models.ForeignKey(Team, models.PROTECT, related_name="+", help_text="Only this team can see the model.")
    owner = models.ForeignKey(User, models.PROTECT, related_name="+", help_text="Receives its alarms and reminders.")
    tier = models.CharField("risk tier", max_length=10, choices=Tier, blank=True)
    origin = models.CharField(max_length=10, choices=Origin, default=Origin.IN_HOUSE)
    developer = models.CharField(max_length=300, blank=True, help_text="The team or vendor that built it.")
    approved_uses = models.TextField(blank=True)
    limitations = models.TextField(blank=True, help_text="Where it is known or suspected not to work.")
    next_review_on = models.DateField("next review", null=True, blank=True, db_index=True)
    # The version that speaks for the model in lists: the one in service, or else the newest that is not retired.
    leading_version = models.ForeignKey("Version", models.PROTECT, null=True, editable=False, related_name="+")

    class Meta(Governed.Meta):
        verbose_name = "model"
        ordering = ["name", "pk"]

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("registry:model", args=[self.key])

    @property
    def leading(self) -> "Version":
        assert self.leading_version is not None, "A model is registered together with its first version."
        return self.leading_version


class Version(HasHealth):
    subject_path = "model"
    editable_fields = ("description",)

    model = models.ForeignKey(PredictiveModel, models.PROTECT, related_name="versions")
    number = models.PositiveIntegerField()
    description = models.TextField("about this version", blank=True, help_text="Method, training data, what changed.")
    stage = models.CharField(max_length=15, choices=Stage, default=Stage.DEVELOPMENT)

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

    def refuse_if_retired(self) -> None:
        if self.is_retired:
            raise ValidationError(f"Version {self.number} is retired. Its record stays as it is.")
