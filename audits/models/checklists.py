from django.core.exceptions import ValidationError
from django.db import models

from audits.questions import DEFAULT_CHECKLIST, FROM_TIER, Checklist, reaches
from registry.models import PredictiveModel
from tenure_core.models import Governed, User

VENDORS = (PredictiveModel.Origin.VENDOR, PredictiveModel.Origin.JOINT)


class ChecklistEdition(Governed):
    """One edition of an organisation's own checklist."""

    record_name = "audits.checklistedition"
    code_fields = ("key", "content", "copied_from")

    key = models.CharField(max_length=34)
    edition = models.PositiveIntegerField()
    # As in a data file.
    content = models.JSONField()
    copied_from = models.CharField(max_length=300)
    saved_by = models.ForeignKey(User, models.PROTECT, null=True, blank=True, related_name="+")

    class Meta(Governed.Meta):
        verbose_name = "checklist"
        ordering = ["-pk"]
        constraints = [models.UniqueConstraint(fields=["key", "edition"], name="one_checklist_per_edition")]

    def __str__(self) -> str:
        return f"{self.content['title']}, edition {self.edition}"

    @property
    def frozen(self) -> bool:
        return not self._state.adding

    @property
    def checklist(self) -> Checklist:
        return Checklist(id=self.key, edition=self.edition, **self.content)


class ChecklistUse(Governed):
    """Whether a checklist is on offer, and which models must be audited against it."""

    record_name = "audits.checklistuse"
    code_fields = ("key",)
    editable_fields = ("offered", "required_from", "vendors_only")

    key = models.CharField(max_length=34, unique=True)
    offered = models.BooleanField(
        "offer it for new audits", default=True, help_text="Audits that have begun stay as they are."
    )
    required_from = models.CharField(
        "required for",
        max_length=10,
        choices=FROM_TIER,
        blank=True,
        help_text="The gate “Signed audit” then asks for this checklist, and its audits fall due again.",
    )
    vendors_only = models.BooleanField("require it only of models from, or built with, a vendor", default=False)

    class Meta(Governed.Meta):
        verbose_name = "use of a checklist"
        ordering = ["pk"]

    def __str__(self) -> str:
        return self.key

    def clean(self) -> None:
        if self.required_from and not self.offered:
            raise ValidationError({"offered": "A checklist that is required has to be on offer."})

    @classmethod
    def by_key(cls) -> dict[str, "ChecklistUse"]:
        """Until an administrator says otherwise, every model is audited against CRISP-DM."""
        default = cls(key=DEFAULT_CHECKLIST, required_from="low")
        return {default.key: default} | {use.key: use for use in cls.objects.all()}

    @classmethod
    def required_of(cls, model: PredictiveModel) -> list[str]:
        return [key for key, use in cls.by_key().items() if use.binds(model)]

    def binds(self, model: PredictiveModel) -> bool:
        in_tier = bool(self.required_from) and reaches(model.tier, self.required_from)
        return in_tier and (model.origin in VENDORS or not self.vendors_only)

    @property
    def requirement(self) -> str:
        if not self.required_from:
            return "Optional" if self.offered else "Not on offer"
        return self.get_required_from_display() + (", if from a vendor" if self.vendors_only else "")
