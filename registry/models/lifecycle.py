from typing import Any

from django.core.exceptions import ValidationError
from django.db import models

from tenure.upgrades import Added
from tenure_core import clock
from tenure_core.models import Governed, Signed, User
from tenure_core.quoting import in_words, quote, rows_in_words

from .inventory import Stage, Version


class StageChange(Signed):
    record_name = "registry.stagechange"
    upgrades = (Added("decision", None), Added("retirement", None))
    subject_path = "version__model"

    version = models.ForeignKey(Version, models.PROTECT, related_name="stage_changes")
    from_stage = models.CharField(max_length=15, choices=Stage)
    to_stage = models.CharField(max_length=15, choices=Stage)
    # Empty if it follows from a decision or a retirement, which has the reason.
    reason = models.TextField(blank=True)
    decision = models.ForeignKey(
        "Decision", models.PROTECT, null=True, blank=True, related_name="+", verbose_name="decision"
    )
    retirement = models.ForeignKey(
        "Retirement", models.PROTECT, null=True, blank=True, related_name="+", verbose_name="retirement"
    )
    moved_by = models.ForeignKey(User, models.PROTECT, null=True, blank=True, related_name="+")
    fallback = models.TextField("used in its place", blank=True)
    # How each gate stood at the moment of going live: its title, its state, and what was missing or waived.
    gates = models.JSONField(default=list, blank=True)

    class Meta(Signed.Meta):
        ordering = ["-pk"]

    def __str__(self) -> str:
        return (
            f"Version {self.version.number}: {self.get_from_stage_display()} to {self.get_to_stage_display().lower()}"
        )

    def clean(self) -> None:
        if not (self.reason or self.decision_id or self.retirement_id):
            raise ValidationError({"reason": "Say why."})

    @property
    def why(self) -> str:
        if cause := self.decision or self.retirement:
            return cause.why
        return quote(self, "reason")

    @property
    def stand_in(self) -> str:
        """What is used in its place."""
        return quote(self.decision if self.decision and not self.fallback else self, "fallback")

    @property
    def gates_in_words(self) -> list[dict[str, Any]]:
        return rows_in_words(self.gates)


class Waiver(Signed):
    """Lets a version through one gate until it expires. It covers only what was missing when it was signed."""

    record_name = "registry.waiver"
    code_fields = ("gate",)
    subject_path = "version__model"
    meaning = "Waived"
    editable_fields = ("reason", "expires_on")

    version = models.ForeignKey(Version, models.PROTECT, related_name="waivers")
    gate = models.CharField(max_length=40)
    title = models.CharField(max_length=200)
    # The text of each obstacle, by its key.
    covers = models.JSONField()
    reason = models.TextField(help_text="Why it cannot wait, and what limits the risk meanwhile.")
    expires_on = models.DateField("last day", help_text="At most a year ahead. The owner is reminded before it.")

    class Meta(Signed.Meta):
        ordering = ["-pk"]

    def __str__(self) -> str:
        return f"{self.title} (version {self.version.number})"

    @property
    def why(self) -> str:
        return quote(self, "reason")

    @property
    def covers_in_words(self) -> dict[str, str]:
        return {key: in_words(text) for key, text in self.covers.items()}

    @property
    def has_expired(self) -> bool:
        return self.expires_on < clock.today()


class Snapshot(Governed):
    """What a version consisted of when evidence for one of its gates was signed."""

    record_name = "registry.snapshot"
    code_fields = ("gate",)
    subject_path = "version__model"

    version = models.ForeignKey(Version, models.PROTECT, related_name="snapshots")
    gate = models.CharField(max_length=40)
    make_up = models.JSONField(blank=True)

    class Meta(Governed.Meta):
        ordering = ["-pk"]

    def __str__(self) -> str:
        return f"Version {self.version.number}, at the signing of its {self.gate}"
