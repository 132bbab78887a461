"""What a model relies on, and who relies on it."""

from django.core.exceptions import ValidationError
from django.db import models

from tenure_core.models import Governed

from .inventory import PredictiveModel


class Dependency(Governed):
    """On another model, or on a data source. Sources that share a name are the same source."""

    record_name = "registry.dependency"
    subject_path = "model"
    editable_fields = ("upstream", "source", "note")

    model = models.ForeignKey(PredictiveModel, models.PROTECT, related_name="dependencies")
    upstream = models.ForeignKey(
        PredictiveModel, models.PROTECT, null=True, blank=True, related_name="+", verbose_name="another model"
    )
    source = models.CharField("data source", max_length=300, blank=True, db_index=True)
    note = models.CharField("what it takes from there", max_length=300, blank=True)
    removed = models.BooleanField(default=False)

    class Meta(Governed.Meta):
        verbose_name_plural = "dependencies"
        ordering = ["pk"]

    def __str__(self) -> str:
        # This goes into the history, which people who may not see the other model can read.
        return self.source or "Another model"

    def clean(self) -> None:
        if bool(self.upstream) == bool(self.source):
            raise ValidationError("Name either a model or a data source.")
        if self.upstream == self.model:
            raise ValidationError({"upstream": "A model cannot depend on itself."})


class ListedUser(Governed):
    """Someone who relies on the model. They need no account to hear of events, suspensions and retirement."""

    record_name = "registry.listeduser"
    code_fields = ("email",)
    subject_path = "model"
    editable_fields = ("name", "email", "use")

    model = models.ForeignKey(PredictiveModel, models.PROTECT, related_name="listed_users")
    name = models.CharField(max_length=200, help_text="A person, or a group with an address of its own.")
    email = models.EmailField("email address")
    use = models.CharField("what they use it for", max_length=300, blank=True)
    removed = models.BooleanField(default=False)

    class Meta(Governed.Meta):
        ordering = ["name", "pk"]

    def __str__(self) -> str:
        return self.name
