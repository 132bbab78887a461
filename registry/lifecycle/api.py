from typing import Any

from registry.api.fields import ReadThrough, VersionField
from registry.models import StageChange, Waiver
from tenure_core.api.serializers import SignedAtOnceSerializer, SignedSerializer, password_field
from tenure_core.api.viewsets import Creates

from . import services


class StageChangeSerializer(ReadThrough, SignedSerializer):
    read_through = {"reason": "why", "fallback": "stand_in", "gates": "gates_in_words"}

    version = VersionField()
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


ROUTES = {"stage-changes": StageChanges, "waivers": Waivers}
