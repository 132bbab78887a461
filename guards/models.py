from functools import cached_property, lru_cache
from typing import Any

from django.db import models
from django.db.models import Q
from django.urls import reverse

from monitoring.models import Dataset, Feed
from monitoring.reports import with_hash
from registry.models import Version
from tenure.guard import Guard
from tenure.guard.describing import trade_sentence, written_share
from tenure.guard.trade import Trades, recorded_trades
from tenure.upgrades import Added
from tenure_core import files
from tenure_core.models import Entry, Signed, StoredFileField

from .measuring import GuardMeasures, measure


@lru_cache(maxsize=32)
def _stored(digest: str) -> Guard:
    return Guard.load(files.path(digest))


class GuardRevision(Signed):
    """A version's guard. The newest that is signed is in force, and any change to that makes a new draft."""

    class State(models.TextChoices):
        DRAFT = "draft"
        IN_FORCE = "in_force", "In force"
        SUPERSEDED = "superseded"
        DISCARDED = "discarded"

    record_name = "guards.guardrevision"
    upgrades = (
        Added("measured_on", None),
        Added("measures", None),
    )
    code_fields = ("limits", "wording")
    subject_path = "version__model"

    version = models.ForeignKey(Version, models.PROTECT, related_name="+")
    number = models.PositiveIntegerField()
    file = StoredFileField()
    # None if its owner fitted it elsewhere and uploaded it.
    dataset = models.ForeignKey(
        Dataset, models.PROTECT, null=True, blank=True, related_name="+", verbose_name="fitted on"
    )
    # Copies of what the file holds, so that the history shows each change.
    limits = models.JSONField()
    wording = models.JSONField()
    # What running it showed, and on which file. None if Tenure had no cases to run it on.
    # Kept out of the guard's file, since installed clients refuse one with new fields.
    measures = models.JSONField("share answered", null=True, blank=True)
    measured_on = models.ForeignKey(
        Dataset, models.PROTECT, null=True, blank=True, related_name="+", verbose_name="run on"
    )
    # What the version consisted of when the guard was fitted or uploaded.
    make_up = models.JSONField("fitted to", default=dict, blank=True)
    reason = models.TextField("reason for the revision", blank=True)
    discarded = models.BooleanField(default=False)

    class Meta(Signed.Meta):
        verbose_name = "guard"
        ordering = ["-pk"]
        constraints = [
            models.UniqueConstraint(fields=["version", "number"], name="one_guard_per_number"),
            models.UniqueConstraint(
                fields=["version"], condition=Q(signature=None, discarded=False), name="one_draft_guard"
            ),
        ]

    def __str__(self) -> str:
        return f"Revision {self.number} (version {self.version.number})"

    def get_absolute_url(self) -> str:
        return reverse("guards:revision", args=[self.pk])

    @classmethod
    def approved(cls, version: Version) -> models.QuerySet["GuardRevision"]:
        return (
            cls.objects.filter(version=version)
            .exclude(signature=None)
            .select_related("signature", "dataset", "measured_on")
        )

    @classmethod
    def in_force(cls, version: Version) -> "GuardRevision | None":
        return cls.approved(version).first()

    @classmethod
    def draft(cls, version: Version) -> "GuardRevision | None":
        return cls.objects.filter(version=version, signature=None, discarded=False).first()

    @classmethod
    def newest(cls, version: Version) -> "GuardRevision | None":
        """The one that changes start from."""
        return cls.draft(version) or cls.in_force(version)

    @classmethod
    def before(cls, version: Version) -> "GuardRevision | None":
        """The one in force on the version that this one follows."""
        feed = Feed.before(version) if version.number > 1 else None
        return cls.in_force(feed.version) if feed else None

    @classmethod
    def with_state(cls) -> models.QuerySet["GuardRevision"]:
        """Lets a list show `state` without a query for each."""
        later = cls.objects.filter(version=models.OuterRef("version"), number__gt=models.OuterRef("number"))
        listed = cls.objects.annotate(is_superseded=models.Exists(later.exclude(signature=None)))
        return listed.select_related("version__model", "signature", "dataset", "measured_on")

    @property
    def state(self) -> "GuardRevision.State":
        if not self.frozen:
            return self.State.DISCARDED if self.discarded else self.State.DRAFT
        superseded = getattr(self, "is_superseded", None)
        if superseded is None:
            superseded = self != self.in_force(self.version)
        return self.State.SUPERSEDED if superseded else self.State.IN_FORCE

    @property
    def guard(self) -> Guard:
        """Shared by the whole process, so it must not be suspended."""
        return _stored(self.file)

    @cached_property
    def measured(self) -> GuardMeasures | None:
        """One that was saved without being run is run now, if its file cannot tell what its limits do."""
        if self.measured_on and self.measures:
            return GuardMeasures(self.measured_on, Trades.from_stored(self.measures))
        return None if recorded_trades(self.guard.spec) else measure(self.guard, self.version, self.dataset)

    @property
    def trades(self) -> Trades | None:
        return self.measured.trades if self.measured else recorded_trades(self.guard.spec)

    @property
    def trade_sentence(self) -> str:
        return trade_sentence(self.guard.spec, self.trades)

    @staticmethod
    def history_of_measures(measures: dict[str, Any]) -> str:
        return written_share(Trades.from_stored(measures).at_limits)

    def refresh_from_db(self, *args: Any, **kwargs: Any) -> None:
        vars(self).pop("measured", None)
        super().refresh_from_db(*args, **kwargs)

    @property
    def origin(self) -> str:
        if self.dataset is None:
            return "Supplied by the owner, with errors and intervals by region that Tenure did not measure"
        return self.dataset.kind_and_name

    @property
    def citation(self) -> str:
        return with_hash(f"Revision {self.number} of the guard", self.file)

    @property
    def file_name(self) -> str:
        state = "" if self.frozen else "-unapproved"
        return f"{self.version.model.key}-v{self.version.number}-guard-{self.number}{state}.json"

    @property
    def lost_its_data(self) -> bool:
        return self.dataset is not None and self.dataset.withdrawn_at is not None

    def authors(self) -> set[int]:
        """Its editors too, since limits are a judgement of their own."""
        edits = Entry.objects.about(self).exclude(actor_id=None)
        return super().authors() | {pk for pk in edits.values_list("actor_id", flat=True) if pk}

    def unfinished(self) -> list[str]:
        faults = {
            "This draft was discarded.": self.discarded,
            "The version is retired.": self.version.is_retired,
            "The file that it was fitted on is no longer in use. Fit it again.": self.lost_its_data,
        }
        return [fault for fault, holds in faults.items() if holds]
