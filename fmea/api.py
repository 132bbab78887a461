from typing import Any

from rest_framework import serializers

from monitoring.models import Check
from registry.api.fields import VersionField
from tenure_core.api.serializers import PersonField, RecordSerializer, SignatureSerializer, VisibleRecordField
from tenure_core.api.viewsets import Changes, Creates, Signs

from . import rating, services
from .models import ActionClosure, Control, FailureMode, Worksheet


class WorksheetSerializer(RecordSerializer):
    version = VersionField()
    signature = SignatureSerializer(read_only=True, allow_null=True)

    class Meta:
        model = Worksheet
        fields = ["id", "version", "number", "signature"]


class FailureModeSerializer(RecordSerializer):
    action_owner = PersonField(required=False, allow_null=True)
    rpn = serializers.IntegerField(read_only=True, allow_null=True)
    action_priority = serializers.ChoiceField(list(rating.PRIORITY_NAMES), read_only=True, allow_null=True)

    class Meta:
        model = FailureMode
        fields = ["id", "worksheet", *model.editable_fields, "rpn", "action_priority", "revision"]
        given_once = ["worksheet"]


class ControlSerializer(RecordSerializer):
    check = VisibleRecordField(source="by_check", queryset=Check.objects.all(), required=False, allow_null=True)
    owner = PersonField(required=False)

    class Meta:
        model = Control
        fields = [
            "id",
            "failure_mode",
            "check",
            "watched",
            "limit",
            "frequency",
            "owner",
            "reaction",
            "removed",
            "revision",
        ]


class ActionClosureSerializer(RecordSerializer):
    closed_by = PersonField(read_only=True, allow_null=True)

    class Meta:
        model = ActionClosure
        fields = ["id", "failure_mode", "outcome", "note", "closed_by", "created_at"]
        given_once = ["failure_mode"]


class Worksheets(Creates, Signs):
    """Posting one starts a revision, as a copy of the last."""

    queryset = Worksheet.objects.select_related("version__model", "signature")
    serializer_class = WorksheetSerializer

    def add(self, values: dict[str, Any]) -> Worksheet:
        return services.start_worksheet(self.user, values["version"])

    def sign_off(self, record: Any, password: str) -> Worksheet:
        return services.approve_worksheet(self.user, record, password)


class FailureModes(Creates, Changes):
    queryset = FailureMode.objects.select_related("action_owner")
    serializer_class = FailureModeSerializer
    filter_by = ("worksheet", "removed")

    def add(self, values: dict[str, Any]) -> FailureMode:
        return services.add_failure_mode(self.user, values.pop("worksheet"), values)

    def change(self, record: Any, values: dict[str, Any], seen_revision: int | None) -> FailureMode:
        return services.change_failure_mode(self.user, record, values, seen_revision)


class Controls(Creates, Changes):
    queryset = Control.objects.select_related("owner")
    serializer_class = ControlSerializer
    filter_by = ("worksheet=failure_mode__worksheet", "removed")

    def add(self, values: dict[str, Any]) -> Control:
        return services.add_control(self.user, values)

    def change(self, record: Any, values: dict[str, Any], seen_revision: int | None) -> Control:
        return services.change_control(self.user, record, values, seen_revision)


class ActionClosures(Creates):
    """Posting one marks a failure mode's action as done or dropped."""

    queryset = ActionClosure.objects.select_related("closed_by")
    serializer_class = ActionClosureSerializer

    def add(self, values: dict[str, Any]) -> ActionClosure:
        return services.close_action(self.user, values.pop("failure_mode"), values)


ROUTES = {
    "worksheets": Worksheets,
    "failure-modes": FailureModes,
    "action-closures": ActionClosures,
    "controls": Controls,
}
