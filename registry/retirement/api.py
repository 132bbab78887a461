from typing import Any

from rest_framework import serializers

from registry.api.fields import ModelField, ReadThrough, VersionField
from registry.dependencies.graph import HIDDEN
from registry.models import Retirement
from tenure_core.access import can
from tenure_core.api.actions import post
from tenure_core.api.serializers import ReasonSerializer, SignedSerializer
from tenure_core.api.viewsets import Changes, Creates, Signs

from . import services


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


class Retirements(Creates, Changes, Signs):
    queryset = Retirement.objects.select_related("model", "version__model", "signature", "decision")
    filter_by = ("withdrawn",)
    change_service = services.change_retirement
    sign_service = services.sign_retirement

    def get_serializer_class(self) -> Any:
        return RetirementSerializer if self.action == "list" else RetirementDetailSerializer

    def add(self, values: dict[str, Any]) -> Retirement:
        return services.propose_retirement(self.user, values.pop("model"), values)

    @post(ReasonSerializer)
    def withdraw(self, retirement: Retirement) -> Retirement:
        return services.withdraw_retirement(self.user, retirement, **self.given())

    @post()
    def complete(self, retirement: Retirement) -> Retirement:
        """Take the versions out of use, where the decision was signed before their last day."""
        return services.complete_retirement(self.user, retirement)


ROUTES = {"retirements": Retirements}
