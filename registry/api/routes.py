from typing import Any

from django.utils import timezone
from drf_spectacular.utils import extend_schema
from rest_framework.decorators import action
from rest_framework.exceptions import NotFound
from rest_framework.request import Request
from rest_framework.response import Response

from registry.models import Agreement, Decision, Finding, PredictiveModel, Retirement, StageChange, Version
from registry.services import agreements, decisions, findings, inventory, lifecycle
from tenure_core.api.serializers import ReasonSerializer
from tenure_core.api.viewsets import Changes, Creates, Signs
from tenure_core.ledger.history import describe, with_previous_body
from tenure_core.models import Entry

from . import serializers as shapes


class Models(Creates, Changes):
    """The inventory. Registering a model adds its first version."""

    queryset = PredictiveModel.objects.select_related("team", "owner", "leading_version__model")
    serializer_class = shapes.ModelSerializer
    lookup_field = "key"
    filter_by = ("tier",)

    def add(self, values: dict[str, Any]) -> PredictiveModel:
        first_version = values.pop("leading_version", {})
        return inventory.register_model(self.user, values, values.pop("key", ""), **first_version)

    def change(self, record: Any, values: dict[str, Any], seen_revision: int | None) -> PredictiveModel:
        return inventory.change_model(self.user, record, values, seen_revision)

    @extend_schema(parameters=[shapes.MomentSerializer], responses=shapes.VersionSerializer)
    @action(detail=True)
    def live(self, request: Request, key: str) -> Response:
        """The version that is live, or that was live at a given time."""
        query = shapes.MomentSerializer(data=request.query_params)
        query.is_valid(raise_exception=True)
        version = lifecycle.live_at(self.get_object(), query.validated_data.get("at", timezone.now()))
        if version is None:
            raise NotFound("No version was live then.")
        return Response(shapes.VersionSerializer(version).data)

    @extend_schema(responses=shapes.EventSerializer(many=True))
    @action(detail=True, filter_backends=[])
    def history(self, request: Request, key: str) -> Response:
        entries = with_previous_body(Entry.objects.filter(subject_id=self.get_object().pk))
        events = describe(self.paginate_queryset(entries) or [])
        return self.get_paginated_response(shapes.EventSerializer(events, many=True).data)


class Versions(Creates, Changes):
    queryset = Version.objects.select_related("model")
    serializer_class = shapes.VersionSerializer
    filter_by = ("number", "stage")

    def add(self, values: dict[str, Any]) -> Version:
        return inventory.add_version(self.user, **values)

    def change(self, record: Any, values: dict[str, Any], seen_revision: int | None) -> Version:
        return inventory.change_version(self.user, record, values, seen_revision)


class StageChanges(Creates):
    """Post one to move a version to another stage."""

    queryset = StageChange.objects.select_related("version__model", "moved_by", "signature")
    serializer_class = shapes.StageChangeSerializer

    def add(self, values: dict[str, Any]) -> StageChange:
        return lifecycle.move_version(self.user, stage=values.pop("to_stage"), **values)


class Findings(Creates, Changes):
    queryset = Finding.objects.select_related("version__model", "owner", "closed_by").prefetch_related("notes__author")
    serializer_class = shapes.FindingSerializer
    filter_by = ("severity",)

    def add(self, values: dict[str, Any]) -> Finding:
        return findings.open_finding(self.user, values.pop("version"), values)

    def change(self, record: Any, values: dict[str, Any], seen_revision: int | None) -> Finding:
        return findings.change_finding(self.user, record, values, seen_revision)

    @extend_schema(request=shapes.NoteSerializer)
    @action(detail=True, methods=["post"])
    def comment(self, request: Request, pk: str) -> Response:
        note = findings.comment_on_finding(self.user, self.get_object(), self.given(shapes.NoteSerializer)["text"])
        return self.answer(note.finding)

    @extend_schema(request=shapes.ResolutionSerializer)
    @action(detail=True, methods=["post"])
    def close(self, request: Request, pk: str) -> Response:
        return self.answer(
            findings.close_finding(self.user, self.get_object(), **self.given(shapes.ResolutionSerializer))
        )


class Agreements(Creates, Changes, Signs):
    queryset = Agreement.objects.select_related("model", "signature")
    serializer_class = shapes.AgreementSerializer

    def add(self, values: dict[str, Any]) -> Agreement:
        return agreements.draft_agreement(self.user, values.pop("model"), values)

    def change(self, record: Any, values: dict[str, Any], seen_revision: int | None) -> Agreement:
        return agreements.change_agreement(self.user, record, values, seen_revision)

    def sign_off(self, record: Any, password: str) -> Agreement:
        return agreements.sign_agreement(self.user, record, password)


class Decisions(Creates):
    queryset = Decision.objects.select_related("version__model", "signature")
    serializer_class = shapes.DecisionSerializer

    def add(self, values: dict[str, Any]) -> Decision:
        return decisions.decide(self.user, values.pop("version"), values, values.pop("password"))


class Retirements(Creates, Changes, Signs):
    queryset = Retirement.objects.select_related("model", "version__model", "signature")
    serializer_class = shapes.RetirementSerializer

    def add(self, values: dict[str, Any]) -> Retirement:
        return decisions.propose_retirement(self.user, values.pop("model"), values)

    def change(self, record: Any, values: dict[str, Any], seen_revision: int | None) -> Retirement:
        return decisions.change_retirement(self.user, record, values, seen_revision)

    def sign_off(self, record: Any, password: str) -> Retirement:
        return decisions.sign_retirement(self.user, record, password)

    @extend_schema(request=ReasonSerializer)
    @action(detail=True, methods=["post"])
    def withdraw(self, request: Request, pk: str) -> Response:
        return self.answer(decisions.withdraw_retirement(self.user, self.get_object(), **self.given(ReasonSerializer)))

    @extend_schema(request=None)
    @action(detail=True, methods=["post"])
    def complete(self, request: Request, pk: str) -> Response:
        """Take the versions out of use, where the decision was signed before their last day."""
        return self.answer(decisions.complete_retirement(self.user, self.get_object()))


ROUTES = {
    "models": Models,
    "versions": Versions,
    "stage-changes": StageChanges,
    "findings": Findings,
    "agreements": Agreements,
    "decisions": Decisions,
    "retirements": Retirements,
}
