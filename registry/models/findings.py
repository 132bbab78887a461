from django.db import models
from django.db.models import Q
from django.urls import reverse
from django.utils import timezone

from tenure_core.models import Governed, Signed, StoredFileField, User

from .inventory import Version


class Finding(Governed):
    class Severity(models.TextChoices):
        HIGH = "high"
        MEDIUM = "medium"
        LOW = "low"

    subject_path = "version__model"
    editable_fields = ("title", "description", "severity", "owner", "due_on", "root_cause", "report_by")

    version = models.ForeignKey(Version, models.PROTECT, related_name="findings")
    title = models.CharField(max_length=300)
    description = models.TextField(blank=True)
    severity = models.CharField(max_length=10, choices=Severity, default=Severity.MEDIUM)
    owner = models.ForeignKey(User, models.PROTECT, related_name="+")
    due_on = models.DateField("due")
    extensions = models.PositiveSmallIntegerField(default=0)
    root_cause = models.TextField(blank=True)
    accepted_until = models.DateField("risk accepted until", null=True, blank=True)
    # An incident is a finding that has this deadline.
    report_by = models.DateField("to be reported by", null=True, blank=True)
    reported_on = models.DateField("reported", null=True, blank=True)
    reported_to = models.TextField(blank=True)
    # What raised it, such as one check. Further alarms from the same source join it. Empty if a person did.
    source = models.CharField(max_length=100, blank=True)
    # The failure modes that the alarm watches for and the reactions agreed for them, as worded at the time.
    failure_modes = models.JSONField(default=list, blank=True)
    closed_at = models.DateTimeField("closed", null=True, blank=True)
    closed_by = models.ForeignKey(User, models.PROTECT, null=True, blank=True, related_name="+")
    closed_by_owner = models.BooleanField("self-approved", default=False)
    resolution = models.TextField(blank=True)

    class Meta(Governed.Meta):
        ordering = ["-pk"]
        constraints = [
            models.UniqueConstraint(
                fields=["source"], condition=Q(closed_at=None) & ~Q(source=""), name="one_open_finding_per_source"
            )
        ]

    def __str__(self) -> str:
        return self.title

    def get_absolute_url(self) -> str:
        return reverse("registry:finding", args=[self.pk])

    @property
    def is_incident(self) -> bool:
        return self.report_by is not None

    @property
    def is_accepted(self) -> bool:
        return self.accepted_until is not None and self.accepted_until >= timezone.localdate()

    @property
    def blocks_release(self) -> bool:
        return self.severity == self.Severity.HIGH and self.status in ("open", "overdue")

    @property
    def status(self) -> str:
        if self.closed_at:
            return "closed"
        if self.is_accepted:
            return "accepted"
        return "overdue" if self.due_on < timezone.localdate() else "open"


class FindingNote(Governed):
    """A person's comment, or, without an author, an alarm that belongs to the finding."""

    subject_path = "finding__version__model"

    finding = models.ForeignKey(Finding, models.PROTECT, related_name="notes")
    author = models.ForeignKey(User, models.PROTECT, null=True, blank=True, related_name="+")
    heading = models.CharField(max_length=300, blank=True)
    text = models.TextField()
    link = models.CharField(max_length=300, blank=True)
    file = StoredFileField(blank=True)
    file_name = models.CharField("evidence", max_length=255, blank=True)

    class Meta(Governed.Meta):
        verbose_name = "note on finding"
        ordering = ["pk"]

    def __str__(self) -> str:
        return self.finding.title + (f" ({self.heading})" if self.heading else "")

    @property
    def version(self) -> Version:
        return self.finding.version


class RiskAcceptance(Signed):
    """The finding stays open, but neither blocks release nor counts as overdue until this expires."""

    subject_path = "finding__version__model"
    meaning = "Risk accepted"
    editable_fields = ("reason", "expires_on")

    finding = models.ForeignKey(Finding, models.PROTECT, related_name="acceptances")
    reason = models.TextField(help_text="Why the risk can be borne, and what limits it meanwhile.")
    expires_on = models.DateField("last day", help_text="At most a year ahead. The finding then falls due again.")

    class Meta(Signed.Meta):
        verbose_name = "acceptance of risk"
        ordering = ["pk"]

    def __str__(self) -> str:
        return self.finding.title

    def authors(self) -> set[int]:
        return {self.finding.owner_id, *self.subject.owners_of(self.finding.version)}
