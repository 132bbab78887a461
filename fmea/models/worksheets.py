from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models
from django.db.models import Q
from django.urls import reverse

from fmea import rating
from registry.inventory.configuration import take_snapshot
from registry.models import Finding, Version
from tenure.drills.fault import Fault
from tenure.drills.faults import FAULTS
from tenure.upgrades import Added
from tenure_core.models import Entry, Governed, Signed, User
from tenure_core.models.governed import fingerprint

from .controls import Control
from .fields import check_fault, new_key, rating_field

MOST_ROWS = 2_000


class Worksheet(Signed):
    """Only `approve_worksheet` may sign it: what stops approval is in its status, which lies above the tables."""

    record_name = "fmea.worksheet"
    subject_path = "version__model"
    editable_fields = ("method", "batch_rows")

    version = models.ForeignKey(Version, models.PROTECT, related_name="+")
    number = models.PositiveIntegerField()
    method = models.CharField(
        "way to rate",
        max_length=10,
        choices=[(key, method.label) for key, method in rating.METHODS.items()],
        default=rating.SOD,
        help_text="Ratings that were given another way are kept, and show again if you switch back.",
    )
    batch_rows = models.PositiveIntegerField(
        "rows in a production batch",
        null=True,
        blank=True,
        validators=[MinValueValidator(1), MaxValueValidator(100_000_000)],
        help_text="For drills before any batch has arrived. Leave it empty to take the size from the data.",
    )
    # By the key of each hazard that the approver accepted: its `risk` and their `reason`. Set with the signature.
    acceptances = models.JSONField("accepted hazards", default=dict, blank=True)

    class Meta(Signed.Meta):
        verbose_name = "FMEA worksheet"
        ordering = ["-pk"]
        constraints = [models.UniqueConstraint(fields=["version", "number"], name="one_worksheet_per_number")]

    def __str__(self) -> str:
        return f"Revision {self.number}"

    def get_absolute_url(self) -> str:
        return self.url("worksheet")

    def url(self, name: str) -> str:
        return reverse(f"fmea:{name}", args=[self.pk])

    @property
    def rated_by(self) -> rating.RatingMethod:
        return rating.METHODS[self.method]

    @classmethod
    def ids_in_force(cls, among: models.QuerySet["Worksheet"], lineages: Mapping[int, Sequence[int]]) -> set[int]:
        """For each version: its newest approved revision, or else one that it inherits, or else its draft.

        A lineage is a version's id, and then those of the versions that it inherits from.
        """
        drafts = dict[int, int]()
        approved = dict[int, int]()
        for version, pk, signature in among.order_by("pk").values_list("version", "pk", "signature"):
            (approved if signature else drafts)[version] = pk
        chosen = (next(filter(None, map(approved.get, each)), drafts.get(own)) for own, each in lineages.items())
        return set(filter(None, chosen))

    @classmethod
    def in_force(cls, version: Version, inherited: Iterable[Version] = ()) -> "Worksheet | None":
        lineage = [version.pk, *(each.pk for each in inherited)]
        chosen = cls.ids_in_force(cls.objects.filter(version__in=lineage), {version.pk: lineage})
        return cls.objects.filter(pk__in=chosen).select_related("version__model", "signature").first()

    @classmethod
    def newest(cls, version: Version) -> "Worksheet | None":
        return cls.objects.filter(version=version).first()

    def rows(self) -> models.QuerySet["FailureMode"]:
        return self.failure_modes.filter(removed=False).select_related("action_owner")

    def controls(self) -> models.QuerySet[Control]:
        controls = Control.objects.filter(failure_mode__worksheet=self, failure_mode__removed=False, removed=False)
        return controls.select_related("failure_mode__worksheet", "by_check__version", "owner")

    def controls_by_row(self) -> defaultdict[int, list[Control]]:
        by_row = defaultdict(list)
        for control in self.controls():
            by_row[control.failure_mode_id].append(control)
        return by_row

    def parts(self) -> Iterable[Governed]:
        return [*self.rows(), *self.controls()]

    def authors(self) -> set[int]:
        written = Q(record_type=FailureMode.record_name, record_id__in=self.failure_modes.values("pk"))
        written |= Q(record_type=Control.record_name, record_id__in=self.controls().values("pk"))
        writers = Entry.objects.filter(written).order_by().values_list("actor_id", flat=True)
        return super().authors() | {writer for writer in writers if writer}

    def signed(self) -> None:
        take_snapshot(self.version, "fmea")


class FailureMode(Governed):
    """One row: a failure mode with one cause and effect, the pair that is rated. Rows of the same name add more."""

    class Status(models.TextChoices):
        OPEN = "open"
        TRANSFERRED = "transferred"
        CLOSED = "closed"

    record_name = "fmea.failuremode"
    upgrades = (Added("action_identity", ""),)
    code_fields = ("key", "drill_fault", "drill_column", "drill_detail", "library_key")
    subject_path = "worksheet__version__model"
    # Only a hazard log shows these.
    HAZARD_TEXTS = ("hazard_id", "hazard_description", "hazard_status")
    RATINGS = (*rating.STEPS, *(f"new_{name}" for name in rating.STEPS))
    DRILL = ("drill_fault", "drill_column", "drill_detail", "drill_size", "drill_within_days")
    NEW_ACTION = ("action", "action_owner", "action_owner_name", "action_due_on")
    # All that a copy or an export carries.
    CONTENT = (
        *("step", "failure_mode", "effect", "cause", "prevention", "detection_control"),
        *HAZARD_TEXTS,
        *("action", "action_owner", "action_owner_name", "action_due_on", "action_taken"),
        *RATINGS,
        *("priority_justification", "detection_justification", "notes"),
        *DRILL,
        "library_key",
    )
    editable_fields = (*CONTENT, "position", "removed")

    worksheet = models.ForeignKey(Worksheet, models.PROTECT, related_name="failure_modes")
    # The same in each copy of the row, in later revisions and versions, so that drills and justifications carry over.
    key = models.CharField(max_length=20, default=new_key)
    position = models.PositiveIntegerField(default=0, help_text="Rows are shown in this order, and then by age.")
    step = models.TextField(blank=True)
    failure_mode = models.TextField()
    effect = models.TextField(blank=True)
    cause = models.TextField(blank=True)
    prevention = models.TextField("prevention control", blank=True)
    detection_control = models.TextField(blank=True)
    hazard_id = models.CharField("hazard ID", max_length=60, blank=True)
    hazard_description = models.TextField(blank=True)
    hazard_status = models.CharField(max_length=12, choices=Status, blank=True)
    severity = rating_field()
    occurrence = rating_field()
    detection = rating_field()
    overall_priority = rating_field()
    hazard_severity = rating_field(5)
    hazard_likelihood = rating_field(5)

    action = models.TextField(blank=True)
    # Read it as `action_key`. It stays when the action is reworded, and only starting a new action changes it.
    action_identity = models.CharField(max_length=64, blank=True, default=new_key)
    action_owner = models.ForeignKey(User, models.PROTECT, null=True, blank=True, related_name="+")
    action_owner_name = models.CharField("action owner with no account", max_length=200, blank=True)
    action_due_on = models.DateField("target date", null=True, blank=True)
    action_taken = models.TextField(blank=True)
    new_severity = rating_field()
    new_occurrence = rating_field()
    new_detection = rating_field()
    new_overall_priority = rating_field()
    new_hazard_severity = rating_field(5)
    new_hazard_likelihood = rating_field(5)
    # These count once a `Justification` has signed them.
    priority_justification = models.TextField("justification for taking no action", blank=True)
    detection_justification = models.TextField("justification of the detection rating", blank=True)
    notes = models.TextField(blank=True)

    # A key of FAULTS. It has no choices here, so that a new fault needs no migration.
    drill_fault = models.CharField("fault", max_length=40, blank=True)
    drill_column = models.CharField("fault’s column", max_length=300, blank=True)
    drill_detail = models.CharField("fault’s detail", max_length=300, blank=True)
    drill_size = models.FloatField("fault’s size", null=True, blank=True)
    drill_within_days = models.PositiveSmallIntegerField(
        "days allowed to catch it",
        null=True,
        blank=True,
        validators=[MinValueValidator(1), MaxValueValidator(3660)],
        help_text="A later alarm counts as a miss. Leave it empty to count alarms on the first faulty batch.",
    )

    library_key = models.CharField("library entry", max_length=60, blank=True)
    finding = models.ForeignKey(Finding, models.PROTECT, null=True, blank=True, related_name="+")
    removed = models.BooleanField(default=False)

    class Meta(Governed.Meta):
        ordering = ["position", "pk"]
        indexes = [
            models.Index(fields=["worksheet", "position", "id"]),
            models.Index(fields=["worksheet"], condition=Q(action_due_on=None) & ~Q(action=""), name="undated_actions"),
        ]
        constraints = [
            models.UniqueConstraint(fields=["worksheet", "key"], condition=Q(removed=False), name="one_row_per_key")
        ]

    def __str__(self) -> str:
        return self.failure_mode

    def get_absolute_url(self) -> str:
        return reverse("fmea:row", args=[self.pk])

    def clean(self) -> None:
        # A fault that this release no longer has may stay on its row, and on that row's copies.
        if self.fault or not FailureMode.objects.filter(key=self.key, drill_fault=self.drill_fault).exists():
            check_fault(self.drill_fault, self.drill_size)

    def controls(self) -> models.QuerySet[Control]:
        return Control.objects.filter(failure_mode=self, removed=False)

    @property
    def frozen(self) -> bool:
        return self.worksheet.frozen

    @property
    def version(self) -> Version:
        return self.worksheet.version

    @property
    def place(self) -> str:
        """Names it in another record's label, which must not copy its words."""
        above = Q(position__lt=self.position) | Q(position=self.position, pk__lt=self.pk)
        return f"row {self.worksheet.rows().filter(above).count() + 1} of revision {self.worksheet.number}"

    @property
    def content(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in self.CONTENT}

    @property
    def ratings(self) -> list[int | None]:
        return [getattr(self, name) for name in self.worksheet.rated_by.fields]

    @property
    def new_ratings(self) -> list[int | None]:
        """After the action. A rating that it does not change need not be repeated."""
        return [getattr(self, f"new_{name}") or getattr(self, name) for name in self.worksheet.rated_by.fields]

    @property
    def risk(self) -> rating.RatedRisk | None:
        return self.worksheet.rated_by.risk(self.ratings)

    @property
    def new_risk(self) -> rating.RatedRisk | None:
        is_rated_anew = any(getattr(self, f"new_{name}") for name in self.worksheet.rated_by.fields)
        return self.worksheet.rated_by.risk(self.new_ratings) if is_rated_anew else None

    @property
    def rank(self) -> tuple[int, ...]:
        return self.worksheet.rated_by.rank(self.ratings)

    @property
    def rpn(self) -> int | None:
        return risk.score if self.worksheet.method == rating.SOD and (risk := self.risk) else None

    @property
    def action_priority(self) -> str | None:
        return risk.priority if (risk := self.risk) else None

    @property
    def gravity(self) -> int | None:
        return self.worksheet.rated_by.gravity(self.ratings)

    @property
    def is_grave(self) -> bool:
        return self.worksheet.method != rating.OVERALL and (self.gravity or 0) >= rating.GRAVE_SEVERITY

    @property
    def fault(self) -> Fault | None:
        if (kind := FAULTS.get(self.drill_fault)) is None:
            return None
        size = self.drill_size if kind.sizes and self.drill_size else kind.usual_size
        return kind(size, self.drill_column if kind.kinds else "", self.drill_detail if kind.detail_label else "")

    @property
    def digest(self) -> str:
        """Of what the row is about. A justification holds for no other."""
        return fingerprint([self.key, self.failure_mode, self.effect, self.cause])

    @property
    def action_key(self) -> str:
        """What a closure and the reminders go by. An action that has no identity yet is known by its wording."""
        wording = [self.worksheet.version_id, self.key, self.action, str(self.action_due_on)]
        return self.action_identity or fingerprint(wording)

    def text_digests(self) -> list[str]:
        return [self.digest, self.action_key]
