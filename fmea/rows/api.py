from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import serializers, status
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from fmea import rating
from fmea.controls.api import ControlSerializer
from fmea.controls.services import add_suggested_control
from fmea.drills.api import DrillSerializer, TrialsSerializer, fault_field
from fmea.drills.services import apply_remedy
from fmea.findings.services import add_unforeseen, name_in_finding, take_back_from_finding
from fmea.models import (
    ActionClosure,
    FailureMode,
    Justification,
)
from registry.findings.api import FindingSerializer
from registry.models import Finding
from tenure_core.api.serializers import (
    PersonField,
    RecordSerializer,
    SignedAtOnceSerializer,
    VisibleRecordField,
)
from tenure_core.api.viewsets import Changes, Creates

from . import services


class FailureModeSerializer(RecordSerializer):
    action_owner = PersonField(required=False, allow_null=True)
    drill_fault = fault_field()
    rpn = serializers.IntegerField(read_only=True, allow_null=True)
    action_priority = serializers.ChoiceField(list(rating.PRIORITY_NAMES), read_only=True, allow_null=True)

    class Meta:
        model = FailureMode
        fields = ["id", "worksheet", "key", *model.editable_fields, "finding", "rpn", "action_priority", "revision"]
        given_once = ["worksheet"]


class NewActionSerializer(serializers.Serializer):
    action = serializers.CharField()
    action_owner = PersonField(required=False, allow_null=True)
    action_owner_name = serializers.CharField(required=False, allow_blank=True, max_length=200)
    action_due_on = serializers.DateField(required=False, allow_null=True)


class NamingFindingSerializer(serializers.Serializer):
    finding = VisibleRecordField(queryset=Finding.objects.all())


class TakingBackSerializer(NamingFindingSerializer):
    failure_mode = serializers.CharField(help_text="As the finding words it.", trim_whitespace=False)
    reason = serializers.CharField()


class UnforeseenSerializer(NamingFindingSerializer):
    failure_mode = serializers.CharField()
    effect = serializers.CharField(required=False, allow_blank=True)
    cause = serializers.CharField(required=False, allow_blank=True)
    reaction = serializers.CharField(
        default="", allow_blank=True, help_text="With one, the finding’s check is tied to it."
    )


class ActionClosureSerializer(RecordSerializer):
    closed_by = PersonField(read_only=True, allow_null=True)

    class Meta:
        model = ActionClosure
        fields = ["id", "failure_mode", "outcome", "note", "closed_by", "created_at"]
        given_once = ["failure_mode"]


class JustificationSerializer(SignedAtOnceSerializer):
    class Meta:
        model = Justification
        fields = ["id", "failure_mode", "about", "basis", "text", "signature", "password"]
        given_once = ["failure_mode", "about", "text"]


class FailureModes(Creates, Changes):
    """The rows of worksheets. Rows that share a failure mode give it several causes and effects."""

    queryset = FailureMode.objects.select_related("action_owner", "worksheet").order_by(
        "worksheet_id", "position", "pk"
    )
    serializer_class = FailureModeSerializer
    filter_by = ("worksheet", "removed")
    change_service = services.change_failure_mode

    def add(self, values: dict[str, Any]) -> FailureMode:
        return services.add_failure_mode(self.user, values.pop("worksheet"), values)

    @extend_schema(request=UnforeseenSerializer, responses={201: FailureModeSerializer})
    @action(detail=False, methods=["post"], url_path="from-finding")
    def from_finding(self, request: Request) -> Response:
        """Add the failure mode that nobody foresaw. A new revision is started if there is no draft."""
        given = self.given(UnforeseenSerializer)
        finding = given.pop("finding")
        reaction = given.pop("reaction")
        return self.answer(add_unforeseen(self.user, finding, given, reaction), status.HTTP_201_CREATED)

    @extend_schema(request=NamingFindingSerializer)
    @action(detail=True, methods=["post"], url_path="name-in-finding")
    def name_in_finding(self, request: Request, **lookup: Any) -> Response:
        """Put a finding or incident down to this row. It then gives the row's agreed reactions."""
        row = self.get_object()
        name_in_finding(self.user, self.given(NamingFindingSerializer)["finding"], row)
        return self.answer(row)

    @extend_schema(request=TakingBackSerializer, responses=FindingSerializer)
    @action(detail=False, methods=["post"], url_path="take-back")
    def take_back(self, request: Request) -> Response:
        """Have a finding no longer put down to a failure mode."""
        finding = take_back_from_finding(self.user, **self.given(TakingBackSerializer))
        return Response(FindingSerializer(finding, context=self.get_serializer_context()).data)

    @extend_schema(request=NewActionSerializer)
    @action(detail=True, methods=["post"], url_path="new-action")
    def new_action(self, request: Request, **lookup: Any) -> Response:
        """Put a new action in the place of a closed one. Editing a closed action leaves it closed."""
        row = self.get_object()
        return self.answer(services.start_new_action(self.user, row, self.given(NewActionSerializer)))

    @extend_schema(request=None, responses={201: ControlSerializer})
    @action(detail=True, methods=["post"], url_path="suggested-control")
    def suggested_control(self, request: Request, **lookup: Any) -> Response:
        """Add the control that Tenure suggests, and its check if the version lacks it."""
        control = add_suggested_control(self.user, self.get_object())
        return Response(ControlSerializer(control).data, status.HTTP_201_CREATED)

    @extend_schema(request=TrialsSerializer, responses={201: DrillSerializer})
    @action(detail=True, methods=["post"])
    def remedy(self, request: Request, **lookup: Any) -> Response:
        """Make the change that the row's drill names, and drill it again."""
        drill = apply_remedy(self.user, self.get_object(), **self.given(TrialsSerializer))
        return Response(DrillSerializer(drill).data, status.HTTP_201_CREATED)


class ActionClosures(Creates):
    """Posting one marks a failure mode's action as done or dropped."""

    queryset = ActionClosure.objects.select_related("closed_by")
    serializer_class = ActionClosureSerializer

    def add(self, values: dict[str, Any]) -> ActionClosure:
        return services.close_action(self.user, values.pop("failure_mode"), values)


class Justifications(Creates):
    """Of a High priority with no action, or of a detection rating that a drill does not bear out."""

    queryset = Justification.objects.select_related("signature")
    serializer_class = JustificationSerializer

    def add(self, values: dict[str, Any]) -> Justification:
        return services.justify(self.user, values.pop("failure_mode"), **values)
