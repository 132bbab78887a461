from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from registry.api.fields import VersionField
from registry.mlflow.links import linked_servers, read_now
from registry.mlflow.matching import match_version
from registry.models import MlflowVersion
from tenure_core.access import require
from tenure_core.api.actions import post
from tenure_core.api.serializers import ReasonSerializer, RecordSerializer
from tenure_core.api.viewsets import ActorViewSet, RecordViewSet


class MlflowServerSerializer(serializers.Serializer):
    name = serializers.CharField(source="server.name")
    team = serializers.CharField(source="server.team")
    state = serializers.ChoiceField(["pass", "warn", "error", "stale", "waiting"])
    read_at = serializers.DateTimeField(source="link.read_at", allow_null=True)
    due_at = serializers.DateTimeField(source="link.due_at")
    problem = serializers.CharField(source="link.problem")
    skipped = serializers.DictField(source="link.skipped", child=serializers.CharField(), help_text="Why, by name.")
    models = serializers.IntegerField(source="link.models_listed")
    versions = serializers.IntegerField(source="link.versions_listed")


class MlflowVersionSerializer(RecordSerializer):
    version = VersionField(read_only=True)
    server = serializers.CharField(source="registered_model.server", read_only=True)
    name = serializers.CharField(source="registered_model.name", read_only=True)

    class Meta:
        model = MlflowVersion
        fields = ["id", "version", "server", "name", "number", "registered_at", "run_id", "parameters", "metrics"]
        fields += ["aliases", "mlflow_stage", "is_listed"]


class MlflowMatchSerializer(ReasonSerializer):
    version = VersionField()


class MlflowServers(ActorViewSet):
    """The MLflow servers that are listed, and how reading them has gone. For administrators."""

    serializer_class = MlflowServerSerializer
    pagination_class = None

    def list(self, request: Request) -> Response:
        require(self.user, "administer")
        return Response(MlflowServerSerializer(linked_servers(), many=True).data)

    @post(status=204, detail=False)
    def read(self) -> None:
        """Have them all read at the next tick."""
        read_now(self.user)


class MlflowVersions(RecordViewSet):
    """What MLflow knows of each version that it has."""

    queryset = MlflowVersion.objects.select_related("version__model", "registered_model")
    serializer_class = MlflowVersionSerializer
    filter_by = ("name=registered_model__name", "number", "is_listed")

    @post(MlflowMatchSerializer)
    def match(self, version: MlflowVersion) -> MlflowVersion:
        """Say that it is another version of the same model."""
        return match_version(self.user, version, **self.given())


ROUTES = {"mlflow-servers": MlflowServers, "mlflow-versions": MlflowVersions}
