from functools import cached_property
from typing import Any

import django_filters
from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers
from rest_framework.response import Response

from registry.api.fields import ModelField, ReadThrough, VersionField
from registry.inventory.api import Models, Versions
from registry.models import Agreement, ChangeReview, PredictiveModel, RetrainingTask, Version
from registry.models.agreements import CHANGES
from tenure_core.api.actions import get
from tenure_core.api.filters import YesOrNoFilter
from tenure_core.api.serializers import (
    PersonField,
    RecordSerializer,
    SignatureSerializer,
    SignedAtOnceSerializer,
    SignedSerializer,
)
from tenure_core.api.viewsets import UNPAGED, Changes, Creates, RecordViewSet, Signs
from tenure_core.models import User

from . import ageing, services
from .adherence import clauses_of
from .change_review import compare


class LimitSerializer(serializers.Serializer):
    measure = serializers.CharField(
        help_text="A metric's key, such as auc, or the key or name of a typed-in metric's check."
    )
    least = serializers.FloatField(allow_null=True, default=None)
    most = serializers.FloatField(allow_null=True, default=None)


@extend_schema_field({"type": "array", "items": {"type": "string"}, "description": "Usernames."})
class PeopleField(serializers.Field):
    @cached_property
    def usernames(self) -> dict[int, str]:
        return dict(User.objects.values_list("pk", "username"))

    def to_representation(self, ids: list[int]) -> list[str]:
        return [self.usernames[pk] for pk in ids]

    def to_internal_value(self, usernames: Any) -> list[int]:
        people = PersonField(many=True)
        people.bind("users", self.parent)
        return sorted({each.pk for each in people.to_internal_value(usernames)})


class CountersignatureSerializer(serializers.Serializer):
    signature = SignatureSerializer()


class AgreementSerializer(SignedSerializer):
    model = ModelField()
    trigger_checks = serializers.ListField(
        child=serializers.CharField(), required=False, help_text="Keys or names of checks."
    )
    trigger_limits = serializers.ListField(child=LimitSerializer(), required=False)
    allowed_changes = serializers.ListField(child=serializers.ChoiceField(list(CHANGES)), required=False)
    criteria = serializers.ListField(child=LimitSerializer(), required=False)
    users = PeopleField(required=False)
    countersignatures = CountersignatureSerializer(many=True, read_only=True)
    in_force = serializers.SerializerMethodField()

    class Meta:
        model = Agreement
        fields = ["id", "model", "number", *model.editable_fields, "signature", "countersignatures", "in_force"]
        fields += ["revision"]

    def get_in_force(self, agreement: Agreement) -> bool:
        return agreement.model.agreement_id == agreement.pk


class TaskSerializer(ReadThrough, RecordSerializer):
    read_through = {"cause": "whole_cause", "outcome": "whole_outcome"}

    version = VersionField(read_only=True)

    class Meta:
        model = RetrainingTask
        fields = ["id", "version", "cause", "created_at", "due_on", "closed_at", "outcome", "is_void"]


class ChangeReviewSerializer(SignedAtOnceSerializer):
    version = VersionField()
    predecessor = VersionField(read_only=True)

    class Meta:
        model = ChangeReview
        fields = ["id", "version", "predecessor", "agreement", "comparison", "conclusion", "signature", "password"]


class ClauseSerializer(serializers.Serializer):
    asks = serializers.CharField()
    kept = serializers.BooleanField(allow_null=True)
    label = serializers.CharField()  # type: ignore[assignment]
    found = serializers.CharField()


class ComparisonSerializer(serializers.Serializer):
    predecessor = VersionField(read_only=True, allow_null=True)
    clauses = ClauseSerializer(many=True)
    obstacles = serializers.ListField(child=serializers.CharField())


class OutlookSerializer(serializers.Serializer):
    limit = serializers.CharField()
    sentence = serializers.CharField()


class AgeingSerializer(serializers.Serializer):
    estimate = serializers.CharField(help_text="The expert’s, from the agreement.")
    outlooks = OutlookSerializer(many=True)


class Agreements(Creates, Changes, Signs):
    """The owner signs first, and then each of `users`."""

    queryset = Agreement.objects.select_related("model", "signature").prefetch_related("countersignatures__signature")
    serializer_class = AgreementSerializer
    change_service = services.change_agreement
    sign_service = services.sign_agreement

    def add(self, values: dict[str, Any]) -> Agreement:
        return services.draft_agreement(self.user, values.pop("model"), values)


class Tasks(RecordViewSet):
    queryset = RetrainingTask.objects.select_related("version__model", "opened_by", "ended_by")
    serializer_class = TaskSerializer

    def more_filters(self) -> dict[str, django_filters.Filter]:
        return {"open": YesOrNoFilter("closed_at", "isnull")}


class ChangeReviews(Creates):
    queryset = ChangeReview.objects.select_related("version__model", "predecessor__model", "signature")
    serializer_class = ChangeReviewSerializer

    def add(self, values: dict[str, Any]) -> ChangeReview:
        return services.review_change(self.user, **values)


class ModelsUnderAgreement(Models):
    @get(gives=ClauseSerializer(many=True), **UNPAGED)
    def keeping(self, model: PredictiveModel) -> object:
        """Whether the retraining agreement is being kept, clause by clause."""
        return clauses_of(model)

    @get(gives=AgeingSerializer)
    def ageing(self, model: PredictiveModel) -> Response:
        """When the version in service would cross each agreed limit, on its trend so far."""
        agreement = model.agreement
        version = model.in_service
        if not (agreement and version):
            return Response({"estimate": "", "outlooks": []})
        found = {
            "estimate": ageing.experts_estimate(agreement, version),
            "outlooks": ageing.outlooks(agreement, version),
        }
        return Response(AgeingSerializer(found).data)


class ComparedVersions(Versions):
    @get(gives=ComparisonSerializer)
    def comparison(self, version: Version) -> object:
        """Against the version before it, and the retraining agreement."""
        return compare(version)


ROUTES = {
    "models": ModelsUnderAgreement,
    "versions": ComparedVersions,
    "agreements": Agreements,
    "retraining-tasks": Tasks,
    "change-reviews": ChangeReviews,
}
