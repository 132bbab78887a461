from typing import Any

from rest_framework import serializers

from registry.api.fields import ReadThrough, VersionField
from registry.models import Decision
from tenure_core.api.serializers import SignedAtOnceSerializer
from tenure_core.api.viewsets import Creates

from . import services


class DecisionSerializer(ReadThrough, SignedAtOnceSerializer):
    read_through = {"evidence": "evidence_in_words"}

    version = VersionField()
    findings = serializers.ListField(
        child=serializers.IntegerField(), required=False, help_text="Ids of the version’s open findings."
    )

    class Meta:
        model = Decision
        fields = ["id", "version", *model.editable_fields, "evidence", "signature", "password"]


class Decisions(Creates):
    queryset = Decision.objects.select_related("version__model", "signature")
    serializer_class = DecisionSerializer
    filter_by = ("outcome",)

    def add(self, values: dict[str, Any]) -> Decision:
        return services.decide(self.user, values.pop("version"), values, values.pop("password"))


ROUTES = {"decisions": Decisions}
