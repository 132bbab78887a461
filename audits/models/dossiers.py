from django.db import models
from django.urls import reverse

from registry.models import PredictiveModel
from tenure.upgrades import Added
from tenure_core import clock
from tenure_core.models import Governed, StoredFileField, User

from .audits import Audit


class Dossier(Governed):
    """The signed PDF for a regulator. Once it is issued its bytes are kept, and never drawn again."""

    class Scope(models.TextChoices):
        MODEL = "model", "Model dossier"
        AUDIT = "audit", "Audit dossier"
        SAFETY_CASE = "safety_case", "Clinical safety case"
        INVENTORY = "inventory", "Inventory dossier"

    class State(models.TextChoices):
        PENDING = "pending"
        ISSUED = "issued"
        FAILED = "failed"

    record_name = "audits.dossier"
    upgrades = (Added("erased_at", None),)
    erasure_field = "erased_at"
    is_erasable_after_strike = True
    code_fields = ("framework", "checkpoint", "fingerprint")
    subject_path = "model"

    scope = models.CharField(max_length=15, choices=Scope, default=Scope.MODEL)
    # None for the inventory.
    model = models.ForeignKey(PredictiveModel, models.PROTECT, null=True, blank=True, related_name="+")
    audit = models.ForeignKey(Audit, models.PROTECT, null=True, blank=True, related_name="+")
    # The end of that day. None for the moment of issue.
    as_of = models.DateField(null=True, blank=True)
    framework = models.CharField(max_length=40, blank=True)
    # Every model that it may name. Only someone who sees all of them sees the dossier, whoever asked for it.
    names = models.ManyToManyField(PredictiveModel, related_name="+")
    issued_by = models.ForeignKey(User, models.PROTECT, null=True, blank=True, related_name="+")

    state = models.CharField(max_length=10, choices=State, default=State.PENDING, db_index=True)
    problem = models.TextField(blank=True)
    issued_at = models.DateTimeField("issued", null=True, blank=True)
    file = StoredFileField(blank=True)
    erased_at = models.DateTimeField("erased", null=True, blank=True)
    checkpoint = models.CharField(max_length=100, blank=True)
    fingerprint = models.CharField("certificate", max_length=100, blank=True)

    class Meta(Governed.Meta):
        ordering = ["-pk"]

    def __str__(self) -> str:
        day = self.as_of or clock.day_of(self.issued_at or self.created_at)
        scope = "" if self.scope == self.Scope.MODEL else self.scope.replace("_", "-")
        about = [self.model.key if self.model else "", scope]
        return "-".join(filter(None, [*about, f"dossier-{self.pk}", self.framework, f"{day}.pdf"]))

    def get_absolute_url(self) -> str:
        return reverse("audits:dossier", args=[self.pk])

    @property
    def frozen(self) -> bool:
        return not self._state.adding and self.state != self.State.PENDING


class OwnFramework(Governed):
    """A framework's map that an administrator uploaded. A later one with the same key takes its place."""

    record_name = "audits.ownframework"
    code_fields = ("key", "content")

    key = models.CharField(max_length=40)
    # As in a data file.
    content = models.JSONField()

    class Meta(Governed.Meta):
        verbose_name = "framework"
        ordering = ["-pk"]

    def __str__(self) -> str:
        return self.content["title"]

    @property
    def frozen(self) -> bool:
        return not self._state.adding


class LedgerCheck(models.Model):
    """One scheduled verification. It is kept outside the ledger, which may be too damaged to take an entry."""

    requested_at = models.DateTimeField(default=clock.real_now)
    finished_at = models.DateTimeField(null=True, db_index=True)
    # False if it took only what was new since the last one.
    is_whole = models.BooleanField(default=True)
    checkpoint = models.CharField(max_length=100, blank=True)
    problem_count = models.PositiveIntegerField(default=0)
    # The first few.
    problems = models.JSONField(default=list)

    class Meta:
        ordering = ["-pk"]

    @classmethod
    def finished(cls) -> models.QuerySet["LedgerCheck"]:
        """The newest first."""
        return cls.objects.exclude(finished_at=None)

    @classmethod
    def last_whole(cls) -> "LedgerCheck | None":
        return cls.finished().filter(is_whole=True).first()
