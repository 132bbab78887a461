from typing import Any

from django.utils import timezone
from drf_spectacular.utils import extend_schema
from rest_framework import serializers, status
from rest_framework.decorators import action
from rest_framework.exceptions import NotFound
from rest_framework.request import Request
from rest_framework.response import Response

from registry.changes import compare
from registry.dependencies import HIDDEN
from registry.gates import standings
from registry.keeping import clauses_of
from registry.models import (
    Dependency,
    Health,
    ListedUser,
    PredictiveModel,
    Stage,
    Tier,
    Version,
)
from registry.reviews import period_evidence
from registry.services import (
    inventory,
    lifecycle,
    policies,
    relations,
)
from registry.tiering import QUESTIONS
from tenure_core.access import can
from tenure_core.api.serializers import (
    PersonField,
    ReasonSerializer,
    RecordSerializer,
    TeamField,
)
from tenure_core.api.viewsets import Changes, Creates
from tenure_core.ledger.history import describe, with_previous_body
from tenure_core.models import Entry

from .fields import ModelField, VersionField, change_reason


class ModelSerializer(RecordSerializer):
    key = serializers.CharField(required=False, help_text="Derived from the name when absent.")
    team = TeamField(required=False)
    owner = PersonField(required=False)
    custom = serializers.DictField(required=False, help_text="By name. Those left out keep their values.")
    version = VersionField(source="leading_version", read_only=True)
    stage = serializers.ChoiceField(Stage.choices, source="leading_version.stage", required=False)
    health = serializers.ChoiceField(Health.choices, source="leading_version.health_now", read_only=True)
    reason = change_reason()

    class Meta:
        model = PredictiveModel
        fields = ["key", *model.editable_fields, "tier", "tier_answers", "tier_reason", "version", "stage", "health"]
        fields += ["last_review_on", "next_review_on", "voided_at", "reason", "revision"]


class RatingSerializer(serializers.Serializer):
    answers = serializers.DictField(
        child=serializers.IntegerField(), help_text=f"0, 1 or 2 for {', '.join(QUESTIONS)}."
    )
    override = serializers.ChoiceField(Tier.choices, required=False)
    reason = serializers.CharField(required=False)


class VersionSerializer(RecordSerializer):
    model = ModelField()
    health = serializers.ChoiceField(Health.choices, source="health_now", read_only=True)
    reason = change_reason()

    class Meta:
        model = Version
        fields = ["id", "model", "number", *model.editable_fields, "stage", "health", "restrictions", "deployed_on"]
        fields += ["approved_on", "approved_before_tenure", "created_at", "reason", "revision"]
        given_once = ["stage"]


class MomentSerializer(serializers.Serializer):
    at = serializers.DateTimeField(required=False, help_text="Now, when absent.")


class ChangeSerializer(serializers.Serializer):
    field = serializers.CharField(source="label")
    before = serializers.CharField()
    after = serializers.CharField()


class EventSerializer(serializers.Serializer):
    sequence = serializers.IntegerField()
    at = serializers.DateTimeField()
    actor = serializers.CharField()
    what = serializers.CharField()
    record = serializers.CharField(source="label")
    reason = serializers.CharField()
    changes = ChangeSerializer(many=True)


class ObstacleSerializer(serializers.Serializer):
    text = serializers.CharField()
    link = serializers.CharField()


class GateSerializer(serializers.Serializer):
    key = serializers.CharField()
    title = serializers.CharField()
    state = serializers.ChoiceField(["passed", "waived", "not_required", "blocked"])
    obstacles = ObstacleSerializer(many=True)
    remarks = serializers.ListField(child=serializers.CharField())


class EvidenceLineSerializer(ObstacleSerializer):
    topic = serializers.CharField()


class ClauseSerializer(serializers.Serializer):
    asks = serializers.CharField()
    kept = serializers.BooleanField(allow_null=True)
    found = serializers.CharField()


class ComparisonSerializer(serializers.Serializer):
    predecessor = VersionField(read_only=True, allow_null=True)
    clauses = ClauseSerializer(many=True)
    obstacles = serializers.ListField(child=serializers.CharField())


class UpstreamField(ModelField):
    def to_representation(self, model: Any) -> str:
        return model.key if can(self.context["request"].user, "view", model) else HIDDEN


class DependencySerializer(RecordSerializer):
    model = ModelField()
    upstream = UpstreamField(required=False, allow_null=True)

    class Meta:
        model = Dependency
        fields = ["id", "model", *model.editable_fields]


class ListedUserSerializer(RecordSerializer):
    model = ModelField()

    class Meta:
        model = ListedUser
        fields = ["id", "model", *model.editable_fields]


UNPAGED: dict[str, Any] = {"detail": True, "filter_backends": [], "pagination_class": None}


class Models(Creates, Changes):
    """The inventory. Registering a model adds its first version."""

    queryset = PredictiveModel.objects.select_related("team", "owner", "leading_version__model")
    serializer_class = ModelSerializer
    lookup_field = "key"
    filter_by = ("tier", "stage=leading_version__stage")

    def get_queryset(self) -> Any:
        return super().get_queryset().filter(voided_at=None) if self.action == "list" else super().get_queryset()

    def add(self, values: dict[str, Any]) -> PredictiveModel:
        first_version = values.pop("leading_version", {})
        return inventory.register_model(self.user, values, values.pop("key", ""), **first_version)

    def change(self, record: Any, values: dict[str, Any], seen_revision: int | None) -> PredictiveModel:
        return inventory.change_model(self.user, record, values, seen_revision, values.pop("reason", ""))

    @extend_schema(request=RatingSerializer)
    @action(detail=True, methods=["post"])
    def rate(self, request: Request, key: str) -> Response:
        """Answer the questionnaire that gives the risk tier."""
        return self.answer(policies.rate_model(self.user, self.get_object(), **self.given(RatingSerializer)))

    @extend_schema(request=ReasonSerializer)
    @action(detail=True, methods=["post"])
    def void(self, request: Request, key: str) -> Response:
        return self.answer(lifecycle.void_model(self.user, self.get_object(), **self.given(ReasonSerializer)))

    @extend_schema(parameters=[MomentSerializer], responses=VersionSerializer)
    @action(detail=True)
    def live(self, request: Request, key: str) -> Response:
        """The version that is live, or that was live at a given time."""
        query = MomentSerializer(data=request.query_params)
        query.is_valid(raise_exception=True)
        version = lifecycle.live_at(self.get_object(), query.validated_data.get("at", timezone.now()))
        if version is None:
            raise NotFound("No version was live then.")
        return Response(VersionSerializer(version).data)

    @extend_schema(responses=EventSerializer(many=True))
    @action(detail=True, filter_backends=[])
    def history(self, request: Request, key: str) -> Response:
        entries = with_previous_body(Entry.objects.filter(subject_id=self.get_object().pk))
        page = describe(self.paginate_queryset(entries) or [])
        return self.get_paginated_response(EventSerializer(page, many=True).data)

    @extend_schema(responses=ClauseSerializer(many=True))
    @action(**UNPAGED)
    def keeping(self, request: Request, key: str) -> Response:
        """Whether the retraining agreement is being kept, clause by clause."""
        return Response(ClauseSerializer(clauses_of(self.get_object()), many=True).data)

    @extend_schema(responses=EvidenceLineSerializer(many=True))
    @action(**UNPAGED, url_path="review-evidence")
    def review_evidence(self, request: Request, key: str) -> Response:
        """What a periodic review held now would have before it."""
        return Response(period_evidence(self.get_object().leading))


class Versions(Creates, Changes):
    queryset = Version.objects.select_related("model")
    serializer_class = VersionSerializer
    filter_by = ("number", "stage")

    def add(self, values: dict[str, Any]) -> Version:
        values.pop("reason", None)
        return inventory.add_version(self.user, **values)

    def change(self, record: Any, values: dict[str, Any], seen_revision: int | None) -> Version:
        return inventory.change_version(self.user, record, values, seen_revision, values.pop("reason", ""))

    @extend_schema(responses=GateSerializer(many=True))
    @action(**UNPAGED)
    def gates(self, request: Request, pk: str) -> Response:
        """What it needs in order to go live."""
        return Response(GateSerializer(standings(self.get_object()), many=True).data)

    @extend_schema(responses=ComparisonSerializer)
    @action(detail=True)
    def comparison(self, request: Request, pk: str) -> Response:
        """Against the version before it, and the retraining agreement."""
        return Response(ComparisonSerializer(compare(self.get_object())).data)


class Removable(Creates):
    def destroy(self, request: Request, pk: str) -> Response:
        """It stays in the model's history."""
        relations.remove(self.user, self.get_object())
        return Response(status=status.HTTP_204_NO_CONTENT)


class Dependencies(Removable):
    queryset = Dependency.objects.filter(removed=False).select_related("model", "upstream")
    serializer_class = DependencySerializer
    filter_by = ("source",)

    def add(self, values: dict[str, Any]) -> Dependency:
        return relations.add_dependency(self.user, values.pop("model"), values)


class ListedUsers(Removable):
    queryset = ListedUser.objects.filter(removed=False).select_related("model")
    serializer_class = ListedUserSerializer

    def add(self, values: dict[str, Any]) -> ListedUser:
        return relations.list_user(self.user, values.pop("model"), values)


ROUTES = {"models": Models, "versions": Versions, "dependencies": Dependencies, "listed-users": ListedUsers}
