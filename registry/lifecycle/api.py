from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from registry.api.fields import ModelField, ReadThrough, VersionField
from registry.dependencies.graph import HIDDEN
from registry.models import Decision, Retirement, StageChange, Waiver
from registry.retirement import services as retirement
from registry.reviews import services as decisions
from tenure_core.access import can
from tenure_core.api.serializers import (
    PersonField,
    ReasonSerializer,
    SignedAtOnceSerializer,
    SignedSerializer,
    password_field,
)
from tenure_core.api.viewsets import Changes, Creates, Signs

from . import services


class StageChangeSerializer(ReadThrough, SignedSerializer):
    read_through = {"reason": "why", "fallback": "stand_in", "gates": "gates_in_words"}

    version = VersionField()
    moved_by = PersonField(read_only=True)
    password = password_field("Needed for approved and live, in a signed-in session. A token cannot sign.")

    class Meta:
        model = StageChange
        fields = ["id", "version", "from_stage", "to_stage", "reason", "fallback", "moved_by", "gates", "signature"]
        fields += ["created_at", "password"]
        given_once = ["to_stage", "reason", "fallback"]
        extra_kwargs = {"reason": {"required": True}}


class WaiverSerializer(ReadThrough, SignedAtOnceSerializer):
    read_through = {"covers": "covers_in_words"}

    version = VersionField()

    class Meta:
        model = Waiver
        fields = ["id", "version", "gate", "title", "covers", *model.editable_fields, "signature", "password"]
        given_once = ["gate"]


class DecisionSerializer(ReadThrough, SignedAtOnceSerializer):
    read_through = {"evidence": "evidence_in_words"}

    version = VersionField()
    findings = serializers.ListField(
        child=serializers.IntegerField(), required=False, help_text="Ids of the version’s open findings."
    )

    class Meta:
        model = Decision
        fields = ["id", "version", *model.editable_fields, "evidence", "signature", "password"]


class RetirementSerializer(ReadThrough, SignedSerializer):
    read_through = {"reason": "why"}

    model = ModelField()
    version = VersionField(required=False, allow_null=True, help_text="Absent for the whole model.")
    acknowledged = serializers.ListField(child=serializers.IntegerField(), required=False)
    closes = serializers.ListField(
        child=serializers.IntegerField(), required=False, help_text="Ids of the findings that it is to close."
    )

    class Meta:
        model = Retirement
        fields = ["id", "model", *model.editable_fields, "withdrawn", "signature", "revision"]


class RetirementDetailSerializer(RetirementSerializer):
    live_dependants = serializers.SerializerMethodField(help_text="Each id must be in `acknowledged` before signing.")

    class Meta(RetirementSerializer.Meta):
        fields = [*RetirementSerializer.Meta.fields, "live_dependants"]

    def get_live_dependants(self, record: Retirement) -> dict[int, str]:
        user = self.context["request"].user
        return {each.pk: each.key if can(user, "view", each) else HIDDEN for each in record.live_dependants()}


class StageChanges(Creates):
    """Post one to move a version to another stage."""

    queryset = StageChange.objects.select_related("version__model", "moved_by", "signature", "decision", "retirement")
    serializer_class = StageChangeSerializer
    filter_by = ("to_stage",)

    def add(self, values: dict[str, Any]) -> StageChange:
        return services.move_version(self.user, stage=values.pop("to_stage"), **values)


class Waivers(Creates):
    queryset = Waiver.objects.select_related("version__model", "signature")
    serializer_class = WaiverSerializer
    filter_by = ("gate",)

    def add(self, values: dict[str, Any]) -> Waiver:
        return services.waive_gate(self.user, values.pop("version"), values.pop("gate"), values, values.pop("password"))


class Decisions(Creates):
    queryset = Decision.objects.select_related("version__model", "signature")
    serializer_class = DecisionSerializer
    filter_by = ("outcome",)

    def add(self, values: dict[str, Any]) -> Decision:
        return decisions.decide(self.user, values.pop("version"), values, values.pop("password"))


class Retirements(Creates, Changes, Signs):
    queryset = Retirement.objects.select_related("model", "version__model", "signature", "decision")
    filter_by = ("withdrawn",)

    def get_serializer_class(self) -> Any:
        return RetirementSerializer if self.action == "list" else RetirementDetailSerializer

    def add(self, values: dict[str, Any]) -> Retirement:
        return retirement.propose_retirement(self.user, values.pop("model"), values)

    def change(self, record: Any, values: dict[str, Any], seen_revision: int | None) -> Retirement:
        return retirement.change_retirement(self.user, record, values, seen_revision)

    def sign_off(self, record: Any, password: str) -> Retirement:
        return retirement.sign_retirement(self.user, record, password)

    @extend_schema(request=ReasonSerializer)
    @action(detail=True, methods=["post"])
    def withdraw(self, request: Request, pk: str) -> Response:
        return self.answer(retirement.withdraw_retirement(self.user, self.get_object(), **self.given(ReasonSerializer)))

    @extend_schema(request=None)
    @action(detail=True, methods=["post"])
    def complete(self, request: Request, pk: str) -> Response:
        """Take the versions out of use, where the decision was signed before their last day."""
        return self.answer(retirement.complete_retirement(self.user, self.get_object()))


ROUTES = {"stage-changes": StageChanges, "waivers": Waivers, "decisions": Decisions, "retirements": Retirements}
