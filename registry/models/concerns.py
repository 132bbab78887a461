"""The one shape of whatever is wrong, due or to be weighed. It holds a code and facts, and is put into words last."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from copy import copy
from dataclasses import KW_ONLY, dataclass, field
from datetime import date, datetime
from functools import cached_property
from typing import Any, ClassVar

from django.db import models

from tenure.formats import counted
from tenure_core import clock
from tenure_core.models import Governed, Team, User
from tenure_core.models.governed import kind_named
from tenure_core.roles import Action
from tenure_core.wording import filled

from .inventory import PredictiveModel, Version

# A template over a concern's facts and attributes, or a function of it.
Wording = str | Callable[["Concern"], str]
KINDS: dict[str, "Kind"] = {}
IS_DUE = ~models.Q(group="")
IS_TASK = models.Q(priority__isnull=False)


class Severity(models.IntegerChoices):
    GRAVE = 0
    WRONG = 1
    MISSING = 2
    CAUTION = 3
    NOTE = 4


@dataclass(eq=False)
class Kind:
    """Declare it as an attribute of a class, which gives it its code. It shows wherever it has a wording.

    Concerns with a `step`, `task` or `due` are stored, so their facts hold nothing that a person typed. Such words
    come from `{record}` when they are shown.
    """

    # What is so, as a gate, a review or a dossier says it.
    text: Wording = ""
    severity: Severity = Severity.NOTE
    _: KW_ONLY
    # The same for as long as it is the same thing. Waivers and sent reminders have stored it, so it never changes.
    key: str = ""
    # The name of the version's page that it leads to. Without one, it leads to its record.
    page: str = ""
    # Lower comes first: among next steps, and among a dossier's concerns of one severity.
    urgency: int = 50

    # On the version's overview, for those who may do `action`.
    step: Wording = ""
    action: Action = "view"

    # Under "Waiting for you": for its owner, or else for all who may do `task_for`.
    task: Wording = ""
    task_for: Action | None = None
    # Whether that leaves out its owner and the model's, unless the policy allows self-approval.
    needs_second_person: bool = True
    # Lower comes first: an alarm at 0, then colleagues who wait, and the calendar at 100.
    priority: int = 50

    # In due lists, reminders, calendars and the dashboard, under `group`.
    due: Wording = ""
    group: str = "Other"

    # In a periodic review: its heading, and its words if they are not `text`.
    topic: Wording = ""
    evidence: Wording = ""

    # In a dossier's summary: the anchor of the detail, and the badge where the severity does not say enough.
    section: str = ""
    label: str = ""

    code: str = field(init=False)
    do_not_call_in_templates = True

    def __set_name__(self, owner: type, name: str) -> None:
        assert name not in KINDS, f"Another kind of concern has the code {name}."
        self.code = name
        KINDS[name] = self

    def __call__(
        self,
        about: Version | PredictiveModel | None,
        record: Governed | None = None,
        *,
        link: str | None = None,
        due_on: date | None = None,
        since: date | None = None,
        owner: User | None = None,
        severity: Severity | None = None,
        urgency: int | None = None,
        **facts: Any,
    ) -> "Concern":
        concern = Concern(code=self.code, due_on=due_on, facts=facts)
        concern.group = self.group if self.due else ""
        concern.priority = self.priority if self.task else None
        concern.severity = self.severity if severity is None else severity
        concern.urgency = self.urgency if urgency is None else urgency
        concern.since = clock.day_of(since) if isinstance(since, datetime) else since
        if isinstance(about, Version):
            concern.version = about
            about = about.model
        if about:
            concern.model = about
            concern.team_id = about.team_id
            concern.owner_id = owner.pk if owner else about.owner_id
        concern.record = record
        if record:
            concern.record_type = record.record_name
            concern.record_id = record.pk
        if link is None and self.page:
            link = (concern.version or concern.model.leading).url(self.page)
        concern.link = getattr(record, "get_absolute_url", str)() if link is None else link
        concern.key = concern.words(self.key) or self.code
        return concern


class ConcernQuerySet(models.QuerySet["Concern"]):
    def __iter__(self) -> Iterator[Any]:
        """Concerns that are read together cost one query for each kind of record that their words need."""
        by_type: dict[str, list[Concern]] = defaultdict(list)
        rows = list(super().__iter__())
        for each in (row for row in rows if isinstance(row, Concern)):
            each.fellows = by_type[each.record_type]
            by_type[each.record_type].append(each)
        return iter(rows)


class Concern(models.Model):
    """Made by calling its `Kind`. Stored ones are derived, and stay out of the ledger: see `concerns.table`."""

    subject_path: ClassVar[str] = "model"

    code = models.CharField(max_length=60)
    key = models.TextField()
    model = models.ForeignKey(PredictiveModel, models.PROTECT, related_name="+")
    # None if it is about the model as a whole.
    version = models.ForeignKey(Version, models.PROTECT, null=True, related_name="+", db_index=False)
    record_type = models.CharField(max_length=100)
    record_id = models.BigIntegerField(null=True)
    severity = models.SmallIntegerField(choices=Severity)
    urgency = models.IntegerField()
    # Copies, so that lists can be indexed. Only a due item has a group, and only a task a priority.
    team = models.ForeignKey(Team, models.PROTECT, related_name="+", db_index=False)
    group = models.CharField(max_length=60, default="")
    priority = models.IntegerField(null=True)
    due_on = models.DateField(null=True)
    # From when it has waited, or the day on which its owner was told some other way. Reminders begin after that.
    since = models.DateField(null=True)
    owner = models.ForeignKey(User, models.PROTECT, related_name="+", db_index=False)
    facts = models.JSONField()
    link = models.TextField()
    scope = models.CharField(max_length=10)

    objects = ConcernQuerySet.as_manager()
    # Those whose records are fetched together with this one's.
    fellows: Sequence["Concern"] = ()

    class Meta:
        indexes = [
            models.Index(fields=["due_on", "key"]),
            models.Index(fields=["code", "urgency"]),
            # It finds a team's due items in order, and anyone's are counted from it alone.
            models.Index("team", "due_on", "key", "group", "owner", "model", condition=IS_DUE, name="concerns_due"),
            models.Index("priority", "due_on", "since", "model", "key", condition=IS_TASK, name="concerns_to_do"),
        ]

    def __repr__(self) -> str:
        return f"<Concern {self.code} {self.key} {self.facts}>"

    @property
    def kind(self) -> Kind:
        return KINDS[self.code]

    @cached_property
    def record(self) -> Any:
        kind = kind_named(self.record_type)
        fellows = self.fellows or [self]
        records = kind.objects.select_related().in_bulk({each.record_id for each in fellows}) if kind else {}
        for each in fellows:
            each.record = records.get(each.record_id)
        return self.record

    @property
    def people(self) -> list[str]:
        return [person.name for person in User.objects.filter(pk__in=self.facts["people_ids"])]

    def words(self, wording: Wording) -> str:
        if callable(wording):
            return wording(self)
        return filled(wording, lambda name: self.facts[name] if name in self.facts else getattr(self, name))

    @cached_property
    def text(self) -> str:
        return self.words(self.kind.text)

    def seen_from(self, version: Version) -> "Concern":
        """One about the whole model leads to that version's own page."""
        if self.version_id is None and self.kind.page:
            self.link = version.url(self.kind.page)
        return self

    def reworded(self, text: str) -> "Concern":
        other = copy(self)
        other.text = text
        return other

    @cached_property
    def as_step(self) -> str:
        return self.words(self.kind.step)

    @property
    def as_task(self) -> str:
        return self.words(self.kind.task)

    @property
    def as_due(self) -> str:
        return self.words(self.kind.due)

    @property
    def as_evidence(self) -> dict[str, str]:
        """As a signed review keeps it."""
        kind = self.kind
        return {"topic": self.words(kind.topic), "text": self.words(kind.evidence or kind.text), "link": self.link}

    @property
    def section(self) -> str:
        return self.words(self.kind.section)

    @cached_property
    def label(self) -> str:
        return self.words(self.kind.label) or self.get_severity_display()

    @property
    def lateness(self) -> str:
        assert self.due_on
        return f"{counted((clock.today() - self.due_on).days, 'day')} late"


class ConcernMark(models.Model):
    """Vouches that a model's stored concerns of one scope are current. Any change to the model blanks it."""

    model = models.ForeignKey(PredictiveModel, models.PROTECT, related_name="+", db_index=False)
    scope = models.CharField(max_length=10)
    # The day, the release and the kinds that they were found with. While they are being found, a random claim.
    basis = models.CharField(max_length=16)
    # The next moment at which they may change though nothing is written, as when a result becomes overdue.
    expires_at = models.DateTimeField(null=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["model", "scope"], name="one_concern_mark")]
        indexes = [models.Index(fields=["scope", "basis"]), models.Index(fields=["expires_at"])]
