from typing import Any

from rest_framework import serializers

from fmea.models import Control, ControlLog
from monitoring.models import Check
from tenure_core.api.actions import post
from tenure_core.api.serializers import PersonField, RecordSerializer, VisibleRecordField
from tenure_core.api.viewsets import Changes, Creates

from . import services


class ControlSerializer(RecordSerializer):
    check = VisibleRecordField(source="by_check", queryset=Check.objects.all(), required=False, allow_null=True)
    owner = PersonField(required=False)
    planned = serializers.DictField(read_only=True, help_text="A check that this version does not have yet.")
    frequency = serializers.CharField(read_only=True)

    class Meta:
        model = Control
        fields = [
            *("id", "failure_mode", "check", "planned", "watched", "limit", "every_days", "frequency"),
            *("owner", "reaction", "removed", "revision"),
        ]


class ControlLogSerializer(RecordSerializer):
    class Meta:
        model = ControlLog
        fields = ["id", "control", "outcome", "note", "done_by", "finding", "created_at"]
        given_once = ["control"]


class Controls(Creates, Changes):
    queryset = Control.objects.select_related("owner", "by_check")
    serializer_class = ControlSerializer
    filter_by = ("worksheet=failure_mode__worksheet", "removed")
    change_service = services.change_control
    add_service = services.add_control

    @post()
    def set_up(self, control: Control) -> Control:
        """Create the planned check that came with a copy or an import."""
        return services.set_up_planned_check(self.user, control)


class ControlLogs(Creates):
    """Posting one says that a manual control was carried out."""

    queryset = ControlLog.objects.select_related("done_by")
    serializer_class = ControlLogSerializer

    def add(self, values: dict[str, Any]) -> ControlLog:
        return services.log_control(self.user, values.pop("control"), values)
