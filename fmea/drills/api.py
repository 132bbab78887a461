from typing import Any

from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from fmea.models import Drill
from monitoring.api.serializers import PresentField
from tenure.drills.fault import Fault
from tenure.drills.faults import FAULTS
from tenure.drills.report import DrillReport
from tenure_core.api.serializers import RecordSerializer
from tenure_core.api.viewsets import ActorViewSet, Creates

from . import services


def fault_field() -> serializers.ChoiceField:
    return serializers.ChoiceField(list(FAULTS), required=False, allow_blank=True)


# drf-spectacular takes a pydantic model too, though its annotations do not say so.
@extend_schema_field(DrillReport)  # type: ignore[arg-type]
class DrillReportField(PresentField):
    pass


class DrillSerializer(RecordSerializer):
    report = DrillReportField("report", read_only=True, allow_null=True)

    class Meta:
        model = Drill
        fields = ["id", "failure_mode", "trials", "state", "report", "refusal", "created_at", "finished_at"]
        given_once = ["failure_mode"]


class TrialsSerializer(RecordSerializer):
    revision: Any = None

    class Meta:
        model = Drill
        fields = ["trials"]


class FaultSerializer(serializers.Serializer):
    key = serializers.CharField()
    title = serializers.CharField()
    size = serializers.SerializerMethodField(help_text="What its size means, and the range.")
    usual_size = serializers.FloatField()
    column_kinds = serializers.ListField(source="kinds", child=serializers.CharField())
    detail = serializers.CharField(source="detail_label", allow_blank=True)

    def get_size(self, kind: type[Fault]) -> str | None:
        return f"{kind.sizes.label}: {kind.sizes.rule}." if kind.sizes else None


class Drills(Creates):
    """Posting one asks the worker for it. A worksheet's `standing` says which are stale."""

    queryset = Drill.objects.all()
    serializer_class = DrillSerializer
    filter_by = ("failure_mode", "state")

    def add(self, values: dict[str, Any]) -> Drill:
        return services.request_drill(self.user, values.pop("failure_mode"), **values)


class Faults(ActorViewSet):
    """What a drill can inject."""

    serializer_class = FaultSerializer
    pagination_class = None

    def list(self, request: Request) -> Response:
        return Response(FaultSerializer(list(FAULTS.values()), many=True).data)
