from datetime import timedelta

from django.db import models

from tenure_core import clock
from tenure_core.models import Governed

from .inventory import PredictiveModel, Version

# A training script often logs its metrics after it has registered the model.
LOGGING_GOES_ON = timedelta(days=1)


class MlflowLink(models.Model):
    """How reading one listed server has gone."""

    name = models.CharField(max_length=100, unique=True)
    due_at = models.DateTimeField(default=clock.real_now)
    # When it was last read to the end.
    read_at = models.DateTimeField(null=True)
    problem = models.TextField(blank=True)
    # Why each registered model that could not be taken in was not, by its name.
    skipped = models.JSONField(default=dict)
    models_listed = models.PositiveIntegerField(default=0)
    versions_listed = models.PositiveIntegerField(default=0)


class MlflowModel(Governed):
    """Says which model of the inventory a registered model is."""

    record_name = "registry.mlflowmodel"
    code_fields = ("server", "name")
    subject_path = "model"

    model = models.ForeignKey(PredictiveModel, models.PROTECT, related_name="+")
    server = models.CharField(max_length=100, db_index=True)
    name = models.CharField("name in MLflow", max_length=300)
    # A name can change, or be deleted and used again. This stays with the one registered model.
    registered_at = models.DateTimeField()
    added_by_link = models.BooleanField(default=False)

    class Meta(Governed.Meta):
        verbose_name = "model in MLflow"
        ordering = ["pk"]

    def __str__(self) -> str:
        return f"{self.name} on {self.server}"


class MlflowVersion(Governed):
    """Says which version a registered version is, and keeps what MLflow knows of it."""

    record_name = "registry.mlflowversion"
    code_fields = ("run_id", "aliases", "mlflow_stage")
    subject_path = "version__model"
    working_fields = frozenset({"details_at"})

    version = models.ForeignKey(Version, models.PROTECT, related_name="+")
    registered_model = models.ForeignKey(MlflowModel, models.PROTECT, related_name="versions")
    number = models.PositiveIntegerField("number in MLflow")
    registered_at = models.DateTimeField()
    run_id = models.CharField("run", max_length=100, blank=True)
    parameters = models.JSONField(default=dict, blank=True)
    metrics = models.JSONField(default=dict, blank=True)
    # When those two were last read.
    details_at = models.DateTimeField(null=True)
    aliases = models.JSONField(default=list, blank=True)
    mlflow_stage = models.CharField("stage in MLflow", max_length=40, blank=True)
    is_listed = models.BooleanField("still listed", default=True)

    class Meta(Governed.Meta):
        verbose_name = "version in MLflow"
        ordering = ["-pk"]
        constraints = [models.UniqueConstraint(fields=["registered_model", "number"], name="one_per_mlflow_version")]

    def __str__(self) -> str:
        return f"{self.registered_model.name}, version {self.number}"

    @property
    def lacks_details(self) -> bool:
        return self.details_at is None or self.details_at < self.registered_at + LOGGING_GOES_ON

    @property
    def alarm_source(self) -> str:
        return f"mlflow:{self.pk}:{self.version_id}"
