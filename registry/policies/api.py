from typing import Any

from django.http import Http404
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from registry.models import CustomField, Tier, TierPolicy
from tenure_core import services
from tenure_core.api.serializers import RecordSerializer
from tenure_core.api.viewsets import ActorViewSet, Changes, Creates

from . import services as policies
from .questionnaire import QUESTIONS


class PolicySerializer(RecordSerializer):
    required_evidence = serializers.ListField(child=serializers.CharField(), help_text="Keys of gates.")

    class Meta:
        model = TierPolicy
        fields = ["tier", *model.editable_fields, "revision"]


class CustomFieldSerializer(RecordSerializer):
    class Meta:
        model = CustomField
        fields = ["id", "name", "kind", *model.editable_fields, "revision"]
        given_once = ["name", "kind"]


class RiskQuestionSerializer(serializers.Serializer):
    key = serializers.CharField()
    text = serializers.CharField()
    answers = serializers.ListField(child=serializers.CharField(), help_text="They score 0, 1 and 2.")


class RiskQuestions(ActorViewSet):
    """The questionnaire that gives a model its tier."""

    serializer_class = RiskQuestionSerializer
    pagination_class = None

    def list(self, request: Request) -> Response:
        return Response([{"key": key, **question._asdict()} for key, question in QUESTIONS.items()])


class Policies(Changes):
    """Everyone may read them, and administrators change them."""

    queryset = TierPolicy.objects.all()
    serializer_class = PolicySerializer
    lookup_field = "tier"
    filter_backends = ()

    def get_object(self) -> TierPolicy:
        if self.kwargs["tier"] not in Tier.values:
            raise Http404
        return TierPolicy.of(self.kwargs["tier"])

    def list(self, request: Request, *args: Any, **kwargs: Any) -> Response:
        return self.page_of([TierPolicy.of(tier) for tier in Tier.values])

    def change(self, record: Any, values: dict[str, Any], seen_revision: int | None) -> TierPolicy:
        return policies.change_policy(self.user, record.tier, values, seen_revision)


class CustomFields(Creates, Changes):
    """Everyone may read them, and administrators add and change them."""

    queryset = CustomField.objects.all()
    serializer_class = CustomFieldSerializer
    filter_backends = ()
    change_service = services.administer

    def get_queryset(self) -> Any:
        return CustomField.objects.all()

    def add(self, values: dict[str, Any]) -> CustomField:
        return policies.add_custom_field(self.user, **values)


ROUTES = {"tier-policies": Policies, "risk-questions": RiskQuestions, "custom-fields": CustomFields}
