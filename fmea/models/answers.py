"""What answers a risk: the end of its action, or a signed justification."""

from django.db import models
from django.db.models import OuterRef, Subquery

from registry.models import Version
from tenure.upgrades import Added
from tenure_core.models import Entry, Governed, Signed, User

from .worksheets import FailureMode, Worksheet


class ActionClosure(Governed):
    """The end of a failure mode's action. It is a record of its own, since an approved worksheet is frozen."""

    class Outcome(models.TextChoices):
        DONE = "done"
        DROPPED = "dropped"

    record_name = "fmea.actionclosure"
    subject_path = "failure_mode__worksheet__version__model"
    editable_fields = ("outcome", "note")

    failure_mode = models.ForeignKey(FailureMode, models.PROTECT, related_name="+")
    action_key = models.CharField(max_length=64, unique=True)
    outcome = models.CharField(max_length=10, choices=Outcome, default=Outcome.DONE)
    note = models.TextField(help_text="What was done, or why it is no longer needed.")
    closed_by = models.ForeignKey(User, models.PROTECT, null=True, blank=True, related_name="+")

    class Meta(Governed.Meta):
        verbose_name = "end of an FMEA action"
        ordering = ["pk"]

    def __str__(self) -> str:
        return f"For {self.failure_mode.place}"

    @property
    def version(self) -> Version:
        return self.failure_mode.worksheet.version

    @property
    def action(self) -> str:
        """As it was worded when it was closed, for one from `by_key`. Its row may be a draft's, and edited since."""
        return Entry(record_type=FailureMode.record_name, body=vars(self)["row_when_closed"]).state["action"]

    @classmethod
    def by_key(cls, worksheet: Worksheet) -> dict[str, "ActionClosure"]:
        closing = Entry.objects.filter(record_type=cls.record_name, record_id=OuterRef("pk")).order_by("sequence")
        row = Entry.objects.filter(record_type=FailureMode.record_name, record_id=OuterRef("failure_mode"))
        row_then = row.filter(sequence__lt=OuterRef("closed_in")).order_by("-sequence")
        closures = (
            cls.objects.filter(failure_mode__worksheet__version__model=worksheet.version.model_id)
            .annotate(closed_in=Subquery(closing.values("sequence")[:1]))
            .annotate(row_when_closed=Subquery(row_then.values("body")[:1]))
        )
        return {closure.action_key: closure for closure in closures.select_related("closed_by")}


class Justification(Signed):
    """It holds in any revision of the version for as long as the row's text and ratings are those that were signed."""

    class About(models.TextChoices):
        PRIORITY = "priority", "A High priority, or a hazard of risk 3 or more, with no action"
        DETECTION = "detection", "A detection rating that the drill does not bear out"

    record_name = "fmea.justification"
    upgrades = (Added("ratings", []),)
    code_fields = ("ratings",)
    subject_path = "version__model"
    signing_action = "assess"
    meaning = "Justified"

    version = models.ForeignKey(Version, models.PROTECT, related_name="+")
    failure_mode = models.ForeignKey(FailureMode, models.PROTECT, related_name="+")
    # `FailureMode.digest`, when it was signed.
    row_digest = models.CharField(max_length=64)
    about = models.CharField(max_length=10, choices=About)
    # Those that it explains. One of release 0.1.0 has none, and holds for as long as `basis` reads the same.
    ratings = models.JSONField(default=list, blank=True)
    # The same in words, such as "Rated 2, measured 9".
    basis = models.CharField(max_length=100)
    text = models.TextField()

    class Meta(Signed.Meta):
        ordering = ["pk"]

    def __str__(self) -> str:
        return f"For {self.failure_mode.place} ({self.basis})"

    def authors(self) -> set[int]:
        """People sign their own. The second person is whoever approves the worksheet."""
        return set()
