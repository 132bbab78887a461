from typing import TYPE_CHECKING, Any

from django.db import models
from django.db.models import Q
from django.urls import reverse

from tenure.upgrades import Added
from tenure_core import clock
from tenure_core.models import Governed, Signed, StoredFileField, User
from tenure_core.quoting import joined

from .inventory import Version

if TYPE_CHECKING:
    from registry.findings.failure_modes import Mode


class Finding(Governed):
    class Severity(models.TextChoices):
        HIGH = "high"
        MEDIUM = "medium"
        LOW = "low"

    record_name = "registry.finding"
    upgrades = (Added("known_on", None), Added("closed_with", None), Added("kept_apart", []))
    code_fields = ("source", "kept_apart")
    subject_path = "version__model"
    editable_fields = (
        *("title", "description", "severity", "owner", "due_on", "root_cause"),
        *("occurred_on", "known_on", "report_by"),
    )
    # Where someone may have typed a person's name.
    FREE_TEXT = ("title", "description", "root_cause", "reported_to", "resolution")

    version = models.ForeignKey(Version, models.PROTECT, related_name="findings")
    title = models.CharField(max_length=300, help_text="It goes out in mail, so it must not identify anyone.")
    description = models.TextField(
        blank=True,
        help_text="Name no patient or customer: give a case number. The ledger keeps every wording.",
    )
    severity = models.CharField(max_length=10, choices=Severity, default=Severity.MEDIUM)
    owner = models.ForeignKey(User, models.PROTECT, related_name="+")
    due_on = models.DateField("due")
    extensions = models.PositiveSmallIntegerField(default=0)
    root_cause = models.TextField(blank=True)
    accepted_until = models.DateField("risk accepted until", null=True, blank=True)
    # The day of the latest signed decision on it.
    answered_on = models.DateField("answered", null=True, blank=True)
    occurred_on = models.DateField("happened on", null=True, blank=True)
    known_on = models.DateField("became known on", null=True, blank=True)
    # An incident is a finding that has this deadline.
    report_by = models.DateField("to be reported by", null=True, blank=True)
    reported_on = models.DateField("reported", null=True, blank=True)
    reported_to = models.TextField(blank=True)
    # What raised it, such as one check. Further alarms from the same source join it. Empty if a person did.
    source = models.CharField(max_length=100, blank=True)
    # The sources whose alarms a person said have another cause.
    kept_apart = models.JSONField(default=list, blank=True)
    # Each is a `ModeLink`. Read them through `modes`.
    failure_modes = models.JSONField(default=list, blank=True)
    closed_at = models.DateTimeField("closed", null=True, blank=True)
    closed_by = models.ForeignKey(User, models.PROTECT, null=True, blank=True, related_name="+")
    closed_by_owner = models.BooleanField("self-approved", default=False)
    resolution = models.TextField(blank=True)
    closed_with = models.ForeignKey(
        "Retirement", models.PROTECT, null=True, blank=True, related_name="+", verbose_name="closed with"
    )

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
    def modes(self) -> list["Mode"]:
        from registry.findings.failure_modes import shown_modes

        return shown_modes([self])[self.pk]

    @property
    def causes(self) -> list[str]:
        """The failure modes that a person put it down to."""
        return list(dict.fromkeys(mode["failure_mode"] for mode in self.modes if mode["is_cause"]))

    @property
    def is_incident(self) -> bool:
        return self.report_by is not None

    @property
    def is_accepted(self) -> bool:
        return self.accepted_until is not None and self.accepted_until >= clock.today()

    @property
    def blocks_release(self) -> bool:
        return self.severity == self.Severity.HIGH and self.status not in ("closed", "accepted")

    @property
    def status(self) -> str:
        if self.closed_at:
            return "closed"
        if self.is_accepted:
            return "accepted"
        if self.due_on < clock.today():
            return "overdue"
        return "answered" if self.answered_on else "open"

    def owners(self) -> set[int]:
        """Those who are not independent of it."""
        return {self.owner_id, *self.version.model.owners_of(self.version)}

    def bars(self, user: User) -> bool:
        """Whether it is the person's own, where someone else must judge it."""
        return user.pk in self.owners() and self.version.model.needs_second_person

    @property
    def whole_resolution(self) -> str:
        return joined(self.resolution, self.closed_with.why if self.closed_with else "", by=" ")

    @property
    def awaits_report(self) -> bool:
        return self.is_incident and not self.reported_on

    @property
    def latest_alarm(self) -> "FindingNote | None":
        return self.notes.filter(author=None, is_void=False).last() if self.source else None

    @property
    def leading_alarm(self) -> "FindingNote | None":
        """That of its cause, and not one that joined it."""
        return FindingNote.raised_by(self.source).filter(finding=self, is_void=False).last() or self.latest_alarm

    @property
    def sources(self) -> list[str]:
        """Its own, and those whose alarms joined it."""
        joining = self.notes.exclude(source="").values_list("source", flat=True) if self.source else []
        return list(dict.fromkeys(filter(None, [self.source, *joining])))

    @property
    def what_was_found(self) -> str:
        """The description of an alarm's finding is its first alarm, which may since have become void."""
        if alarm := self.leading_alarm:
            return f"{alarm.heading}: {alarm.text}"
        return (
            "Each of its alarms is void, because the results behind them no longer count."
            if self.source
            else self.description
        )

    @property
    def decisions(self) -> models.QuerySet[Any]:
        taken = self.version.decisions.all()
        return taken.filter(pk__in=[each.pk for each in taken if self.pk in each.findings] if self.answered_on else [])


class FindingNote(Governed):
    """A person's comment, or, without an author, an alarm that belongs to the finding."""

    record_name = "registry.findingnote"
    upgrades = (Added("erased_at", None), Added("source", ""))
    erasure_field = "erased_at"
    is_erasable_after_strike = True
    code_fields = ("link", "source")
    # The ledger has the same tie as `link`.
    working_fields = frozenset({"result_type", "result_id", "results"})
    subject_path = "finding__version__model"
    borrows_name = True
    FREE_TEXT = ("text", "file_name")

    finding = models.ForeignKey(Finding, models.PROTECT, related_name="notes")
    author = models.ForeignKey(User, models.PROTECT, null=True, blank=True, related_name="+")
    heading = models.CharField(max_length=300, blank=True)
    text = models.TextField()
    link = models.CharField(max_length=300, blank=True, db_index=True)
    # What raised the alarm. Empty in older ones, which all came from their finding's source.
    source = models.CharField(max_length=100, blank=True)
    # The `record_name` and id of the result that it leads to, and the ids of all that it has stood for.
    result_type = models.CharField(max_length=100, blank=True)
    result_id = models.BigIntegerField(null=True, db_index=True)
    results = models.JSONField(default=list)
    # Of an alarm whose result no longer counts, or no longer fails.
    is_void = models.BooleanField("void", default=False)
    file = StoredFileField(blank=True)
    file_name = models.CharField("evidence", max_length=255, blank=True)
    erased_at = models.DateTimeField("erased", null=True, blank=True)

    class Meta(Governed.Meta):
        verbose_name = "note on finding"
        ordering = ["pk"]

    def __str__(self) -> str:
        return self.finding.title + (f" ({self.heading})" if self.heading else "")

    @classmethod
    def raised_by(cls, *sources: str) -> models.QuerySet["FindingNote"]:
        return cls.objects.filter(Q(source__in=sources) | Q(source="", finding__source__in=sources), author=None)

    @property
    def alarm_source(self) -> str:
        return "" if self.author_id else self.source or self.finding.source

    @property
    def why(self) -> str:
        """A person's note has a heading if it explains an extension."""
        return self.text if self.author_id and self.heading else ""

    @property
    def version(self) -> Version:
        return self.finding.version


class RiskAcceptance(Signed):
    """The finding stays open, but neither blocks release nor counts as overdue until this expires."""

    record_name = "registry.riskacceptance"
    subject_path = "finding__version__model"
    borrows_name = True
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

    @property
    def why(self) -> str:
        return self.reason

    def authors(self) -> set[int]:
        return self.finding.owners()
