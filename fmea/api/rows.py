from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import status
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from fmea import services
from fmea.models import ActionClosure, Control, ControlLog, Drill, FailureMode, Justification
from registry.findings.api import FindingSerializer
from tenure_core.api.viewsets import Changes, Creates

from . import serializers as shapes


class FailureModes(Creates, Changes):
    """The rows of worksheets. Rows that share a failure mode give it several causes and effects."""

    queryset = FailureMode.objects.select_related("action_owner", "worksheet").order_by(
        "worksheet_id", "position", "pk"
    )
    serializer_class = shapes.FailureModeSerializer
    filter_by = ("worksheet", "removed")

    def add(self, values: dict[str, Any]) -> FailureMode:
        return services.add_failure_mode(self.user, values.pop("worksheet"), values)

    def change(self, record: Any, values: dict[str, Any], seen_revision: int | None) -> FailureMode:
        return services.change_failure_mode(self.user, record, values, seen_revision)

    @extend_schema(request=shapes.UnforeseenSerializer, responses={201: shapes.FailureModeSerializer})
    @action(detail=False, methods=["post"], url_path="from-finding")
    def from_finding(self, request: Request) -> Response:
        """Add the failure mode that nobody foresaw. A new revision is started if there is no draft."""
        given = self.given(shapes.UnforeseenSerializer)
        finding, reaction = given.pop("finding"), given.pop("reaction")
        return self.answer(services.add_unforeseen(self.user, finding, given, reaction), status.HTTP_201_CREATED)

    @extend_schema(request=shapes.NamingFindingSerializer)
    @action(detail=True, methods=["post"], url_path="name-in-finding")
    def name_in_finding(self, request: Request, **lookup: Any) -> Response:
        """Put a finding or incident down to this row. It then gives the row's agreed reactions."""
        row = self.get_object()
        services.name_in_finding(self.user, self.given(shapes.NamingFindingSerializer)["finding"], row)
        return self.answer(row)

    @extend_schema(request=shapes.TakingBackSerializer, responses=FindingSerializer)
    @action(detail=False, methods=["post"], url_path="take-back")
    def take_back(self, request: Request) -> Response:
        """Have a finding no longer put down to a failure mode."""
        finding = services.take_back_from_finding(self.user, **self.given(shapes.TakingBackSerializer))
        return Response(FindingSerializer(finding, context=self.get_serializer_context()).data)

    @extend_schema(request=shapes.NewActionSerializer)
    @action(detail=True, methods=["post"], url_path="new-action")
    def new_action(self, request: Request, **lookup: Any) -> Response:
        """Put a new action in the place of a closed one. Editing a closed action leaves it closed."""
        row = self.get_object()
        return self.answer(services.start_new_action(self.user, row, self.given(shapes.NewActionSerializer)))

    @extend_schema(request=None, responses={201: shapes.ControlSerializer})
    @action(detail=True, methods=["post"], url_path="suggested-control")
    def suggested_control(self, request: Request, **lookup: Any) -> Response:
        """Add the control that Tenure suggests, and its check if the version lacks it."""
        control = services.add_suggested_control(self.user, self.get_object())
        return Response(shapes.ControlSerializer(control).data, status.HTTP_201_CREATED)

    @extend_schema(request=shapes.TrialsSerializer, responses={201: shapes.DrillSerializer})
    @action(detail=True, methods=["post"])
    def remedy(self, request: Request, **lookup: Any) -> Response:
        """Make the change that the row's drill names, and drill it again."""
        drill = services.apply_remedy(self.user, self.get_object(), **self.given(shapes.TrialsSerializer))
        return Response(shapes.DrillSerializer(drill).data, status.HTTP_201_CREATED)


class Controls(Creates, Changes):
    queryset = Control.objects.select_related("owner", "by_check")
    serializer_class = shapes.ControlSerializer
    filter_by = ("worksheet=failure_mode__worksheet", "removed")

    def add(self, values: dict[str, Any]) -> Control:
        return services.add_control(self.user, values)

    def change(self, record: Any, values: dict[str, Any], seen_revision: int | None) -> Control:
        return services.change_control(self.user, record, values, seen_revision)

    @extend_schema(request=None)
    @action(detail=True, methods=["post"], url_path="set-up")
    def set_up(self, request: Request, **lookup: Any) -> Response:
        """Create the planned check that came with a copy or an import."""
        return self.answer(services.set_up_planned_check(self.user, self.get_object()))


class ControlLogs(Creates):
    """Posting one says that a manual control was carried out."""

    queryset = ControlLog.objects.select_related("done_by")
    serializer_class = shapes.ControlLogSerializer

    def add(self, values: dict[str, Any]) -> ControlLog:
        return services.log_control(self.user, values.pop("control"), values)


class ActionClosures(Creates):
    """Posting one marks a failure mode's action as done or dropped."""

    queryset = ActionClosure.objects.select_related("closed_by")
    serializer_class = shapes.ActionClosureSerializer

    def add(self, values: dict[str, Any]) -> ActionClosure:
        return services.close_action(self.user, values.pop("failure_mode"), values)


class Justifications(Creates):
    """Of a High priority with no action, or of a detection rating that a drill does not bear out."""

    queryset = Justification.objects.select_related("signature")
    serializer_class = shapes.JustificationSerializer

    def add(self, values: dict[str, Any]) -> Justification:
        return services.justify(self.user, values.pop("failure_mode"), **values)


class Drills(Creates):
    """Posting one asks the worker for it. A worksheet's `standing` says which are stale."""

    queryset = Drill.objects.all()
    serializer_class = shapes.DrillSerializer
    filter_by = ("failure_mode", "state")

    def add(self, values: dict[str, Any]) -> Drill:
        return services.request_drill(self.user, values.pop("failure_mode"), **values)
