from typing import Any

import django_filters
from django.db.models import QuerySet
from rest_framework import serializers
from rest_framework.exceptions import NotFound
from rest_framework.response import Response

from registry import filters
from registry.api.fields import ModelField, ReadThrough, VersionField, change_reason
from registry.concerns.places import next_steps, period_evidence
from registry.dependencies.api import GraphSerializer
from registry.dependencies.graph import downstream_of_trouble, graph_of
from registry.exports import export_models
from registry.history.queries import events_for
from registry.lifecycle import services as lifecycle
from registry.lifecycle.clearance import clearance_of
from registry.lifecycle.gates import gate_statuses
from registry.models import Health, PredictiveModel, Stage, Tier, Version
from registry.policies import services as policies
from registry.policies.questionnaire import QUESTIONS
from tenure_core import clock
from tenure_core.api.actions import get, post
from tenure_core.api.filters import by_condition, by_text, in_order
from tenure_core.api.history import EventSerializer
from tenure_core.api.serializers import PersonField, ReasonSerializer, RecordSerializer, TeamField
from tenure_core.api.viewsets import UNPAGED, Changes, Creates, Exports
from tenure_core.exports import Export
from tenure_core.ledger.history import by_people, with_previous_body
from tenure_core.models import Entry

from . import services
from .queries import search, tagged, with_status, with_trouble_upstream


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
    text = serializers.CharField(source="as_step")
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

    @get(gives=GateSerializer(many=True), **UNPAGED)
    def gates(self, version: Version) -> object:
        """What it needs in order to go live."""
        return gate_statuses(version)

    @get(gives=ClearanceSerializer)
    def clearance(self, version: Version) -> Response:
        """Whether it may be deployed now, and if not, why."""
        return Response(clearance_of(version))

    @get(gives=NextStepSerializer(many=True), **UNPAGED)
    def steps(self, version: Version) -> object:
        """What to do next, most urgent first."""
        return next_steps(version)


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
        child=serializers.IntegerField(), help_text=f"0, 1 or 2 for {', '.join(QUESTIONS)}. See risk-questions/."
    )
    override = serializers.ChoiceField(Tier.choices, required=False)
    reason = serializers.CharField(required=False)


class MomentSerializer(serializers.Serializer):
    at = serializers.DateTimeField(required=False, help_text="Now, when absent.")


class HistoryFilters(serializers.Serializer):
    by_people = serializers.BooleanField(default=False, help_text="Leave out what Tenure did by itself.")


class EvidenceLineSerializer(serializers.Serializer):
    topic = serializers.CharField()
    text = serializers.CharField()
    link = serializers.CharField()


class Models(Creates, Changes, Exports):
    """The inventory. Registering a model adds its first version."""

    queryset = PredictiveModel.objects.select_related("team", "owner", "leading_version__model")
    serializer_class = ModelSerializer
    lookup_field = "key"
    filter_by = ("name", "tier", "stage=leading_version__stage", "origin", "team=team__name", "owner=owner__username")
    sending_actions = ("retrieve", "live")

    def get_queryset(self) -> QuerySet[Any]:
        models = super().get_queryset()
        if self.action not in ("list", "export") or getattr(self, "swagger_fake_view", False):
            return models
        query = self.request.query_params
        models = with_status(models if query.get("void") else models.filter(voided_at=None))
        return with_trouble_upstream(models, downstream_of_trouble()) if "attention" in query else models

    def more_filters(self) -> dict[str, django_filters.Filter]:
        return {
            "search": by_text(search, "Words, or phrases in quotation marks, that must all occur"),
            "tag": by_text(tagged, "One tag"),
            "health": by_condition(filters.HealthFilter),
            "attention": by_condition(filters.AttentionFilter),
            "void": by_condition(filters.VoidFilter),
            "order": in_order(
                name="name",
                health="health_rank",
                tier="tier_rank",
                open_findings="open_findings",
                next_review_on="next_review_on",
            ),
        }

    def spreadsheet(self, records: QuerySet[Any]) -> Export:
        return export_models(self.user, records)

    def add(self, values: dict[str, Any]) -> PredictiveModel:
        first_version = values.pop("leading_version", {})
        values.pop("reason", None)
        return services.register_model(self.user, values, values.pop("key", ""), **first_version)

    def change(self, record: Any, values: dict[str, Any], seen_revision: int | None) -> PredictiveModel:
        return services.change_model(self.user, record, values, seen_revision, values.pop("reason", ""))

    @post(RatingSerializer)
    def rate(self, model: PredictiveModel) -> PredictiveModel:
        """Answer the questionnaire that gives the risk tier."""
        return policies.rate_model(self.user, model, **self.given())

    @post(ReasonSerializer)
    def void(self, model: PredictiveModel) -> PredictiveModel:
        """For a registration that should never have been made."""
        return lifecycle.void_model(self.user, model, **self.given())

    @get(MomentSerializer, gives=VersionSerializer)
    def live(self, model: PredictiveModel) -> object:
        """The version that is live, or that was live at a given time."""
        version = lifecycle.live_at(model, self.asked().get("at", clock.now()))
        if version is None:
            raise NotFound("No version was live then." if "at" in self.request.query_params else "No version is live.")
        return version

    @get(HistoryFilters, gives=EventSerializer(many=True), filter_backends=[])
    def history(self, model: PredictiveModel) -> Response:
        """The model's entries in the ledger, newest first."""
        entries = Entry.objects.filter(subject_id=model.pk)
        asked = by_people(entries) if self.asked()["by_people"] else entries
        events = events_for(self.user, model, list(self.paginate_queryset(with_previous_body(asked)) or ()))
        return self.get_paginated_response(EventSerializer(events, many=True).data)

    @get(gives=GraphSerializer)
    def graph(self, model: PredictiveModel) -> object:
        """What it depends on and what depends on it, with any trouble there."""
        return graph_of(model, self.user)

    @get(gives=EvidenceLineSerializer(many=True), **UNPAGED)
    def review_evidence(self, model: PredictiveModel) -> Response:
        """What a periodic review held now would have before it."""
        return Response(period_evidence(model.leading))


ROUTES = {"models": Models, "versions": Versions}
