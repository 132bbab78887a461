from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from registry.api.fields import ModelField, ReadThrough, change_reason
from registry.hooks import next_steps
from registry.lifecycle.clearance import clearance_of
from registry.lifecycle.gates import standings
from registry.models import Health, Stage, Version
from tenure_core.api.serializers import RecordSerializer
from tenure_core.api.viewsets import UNPAGED, Changes, Creates

from . import services


class VersionSerializer(ReadThrough, RecordSerializer):
    read_through = {"restrictions": "restrictions_in_force"}

    model = ModelField()
    health = serializers.ChoiceField(Health.choices, source="health_now", read_only=True)
    approved_on = serializers.DateField(source="day_of_approval", read_only=True, allow_null=True)
    reason = change_reason()

    class Meta:
        model = Version
        fields = ["id", "model", "number", *model.editable_fields, "stage", "health", "restrictions", "deployed_on"]
        fields += ["approved_on", "approved_before_tenure", "created_at", "reason", "revision"]
        given_once = ["stage"]


class ObstacleSerializer(serializers.Serializer):
    key = serializers.CharField()
    text = serializers.CharField()
    link = serializers.CharField()


class GateSerializer(serializers.Serializer):
    key = serializers.CharField()
    title = serializers.CharField()
    state = serializers.ChoiceField(["passed", "waived", "not_required", "blocked"])
    obstacles = ObstacleSerializer(many=True)
    remarks = serializers.ListField(child=serializers.CharField())


class ClearanceSerializer(serializers.Serializer):
    version = serializers.CharField()
    stage = serializers.ChoiceField(Stage.choices)
    deployable = serializers.BooleanField()
    obstacles = ObstacleSerializer(many=True)
    restrictions = serializers.CharField()
    conditions = serializers.ListField(child=serializers.CharField())
    cautions = serializers.ListField(child=serializers.CharField(), help_text="They do not stand in the way.")
    unchecked = serializers.ListField(child=serializers.CharField(), help_text="What the evidence left out.")


class NextStepSerializer(serializers.Serializer):
    text = serializers.CharField()
    link = serializers.CharField()


class Versions(Creates, Changes):
    queryset = Version.objects.select_related("model", "restricted_by")
    serializer_class = VersionSerializer
    filter_by = ("number", "stage")
    sending_actions = ("list", "retrieve", "gates", "clearance")

    def add(self, values: dict[str, Any]) -> Version:
        values.pop("reason", None)
        return services.add_version(self.user, **values)

    def change(self, record: Any, values: dict[str, Any], seen_revision: int | None) -> Version:
        return services.change_version(self.user, record, values, seen_revision, values.pop("reason", ""))

    @extend_schema(responses=GateSerializer(many=True))
    @action(detail=True, **UNPAGED)
    def gates(self, request: Request, pk: str) -> Response:
        """What it needs in order to go live."""
        return Response(GateSerializer(standings(self.get_object()), many=True).data)

    @extend_schema(responses=ClearanceSerializer)
    @action(detail=True)
    def clearance(self, request: Request, pk: str) -> Response:
        """Whether it may be deployed now, and if not, why."""
        return Response(clearance_of(self.get_object()))

    @extend_schema(responses=NextStepSerializer(many=True))
    @action(detail=True, **UNPAGED)
    def steps(self, request: Request, pk: str) -> Response:
        """What to do next, most urgent first."""
        return Response(NextStepSerializer(next_steps(self.get_object()), many=True).data)


ROUTES = {"versions": Versions}
