from typing import Any

from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers

from monitoring.models import METHODS, Check, Dataset, Feed, Run, Source
from registry.api.fields import VersionField
from registry.models import Health, Stage
from tenure_core.api.serializers import PersonField, RecordSerializer, TeamField


def _names() -> serializers.ListField:
    return serializers.ListField(child=serializers.CharField(), required=False)


class RolesSerializer(serializers.Serializer):
    target = serializers.CharField(required=False)
    prediction = serializers.CharField(required=False)
    positive = serializers.CharField(required=False)
    time = serializers.CharField(required=False)
    id = serializers.CharField(required=False)
    group = _names()
    categorical = _names()
    ignore = _names()
    aside = _names()
    class_probability = _names()
    band_order = _names()
    subject = serializers.CharField(required=False)
    duration = serializers.CharField(required=False)
    horizon = serializers.FloatField(required=False)
    zone = serializers.CharField(required=False)
    day_first = serializers.BooleanField(required=False, allow_null=True)


class ColumnsSerializer(RolesSerializer):
    """What the columns of a first reference are, and how later data will arrive."""

    file = serializers.FileField()
    batch_days = serializers.ChoiceField(Feed.Interval.choices, required=False)
    outcome_days = serializers.IntegerField(required=False)
    influence = serializers.ChoiceField(Feed.Influence.choices, required=False)


class ReferenceSerializer(ColumnsSerializer):
    version = VersionField()
    reason = serializers.CharField(required=False, help_text="Needed to replace a baseline.")


class RegistrationSerializer(ColumnsSerializer):
    name = serializers.CharField()
    key = serializers.CharField(required=False)
    purpose = serializers.CharField(required=False)
    team = TeamField(required=False)
    owner = PersonField(required=False)
    stage = serializers.ChoiceField(Stage.at_registration(), required=False)


class DatasetSerializer(RecordSerializer):
    version = VersionField()
    kind = serializers.ChoiceField(Dataset.Kind.choices, default=Dataset.Kind.BATCH)
    file = serializers.FileField(write_only=True)
    sha256 = serializers.CharField(source="original", read_only=True)
    sent_by = PersonField(read_only=True, allow_null=True)

    class Meta:
        model = Dataset
        fields = ["id", "version", "kind", "file", "name", "sha256", "rows", "first_at", "last_at", "sent_by"]
        fields += ["created_at", "withdrawn_at", "withdrawal_reason", "erased_at"]


class ErasureSerializer(serializers.Serializer):
    destroyed = serializers.BooleanField(help_text="False if the bytes stay because another upload holds the same.")


class FeedSerializer(RecordSerializer):
    version = VersionField(read_only=True)

    class Meta:
        model = Feed
        fields = ["id", "version", "layout", *model.editable_fields, "revision"]


class SourceSerializer(RecordSerializer):
    version = VersionField()
    refused = serializers.ListField(source="refused.keys", child=serializers.CharField(), read_only=True)

    class Meta:
        model = Source
        fields = ["id", "version", "location", *model.editable_fields, "pulled_at", "problem", "refused", "revision"]
        given_once = ["location"]


class CheckSerializer(RecordSerializer):
    version = VersionField()
    kind = serializers.ChoiceField(list(METHODS))
    parameters = serializers.DictField(required=False, help_text="See check-kinds/. Those left out keep their values.")
    period = serializers.ChoiceField(Check.Period.choices, required=False)
    health = serializers.ChoiceField(Health.choices, source="health_now", read_only=True)
    reason = serializers.CharField(write_only=True, required=False, help_text="Why it is changed.")

    class Meta:
        model = Check
        fields = [
            "id",
            "version",
            "kind",
            "name",
            *model.editable_fields,
            "health",
            "waiting_for",
            "reason",
            "revision",
        ]


class VersionOnlySerializer(serializers.Serializer):
    version = VersionField()


class ValueSerializer(serializers.Serializer):
    value = serializers.FloatField()
    day = serializers.DateField()
    note = serializers.CharField(required=False, max_length=500)


class CheckKindSerializer(serializers.Serializer):
    key = serializers.CharField()
    title = serializers.CharField()
    purpose = serializers.CharField()
    parameters = serializers.DictField(help_text="A JSON Schema.")


class RunSerializer(RecordSerializer):
    version = VersionField(read_only=True)
    check = serializers.IntegerField(source="of_check_id", read_only=True)
    kind = serializers.CharField(source="of_check.kind", read_only=True)

    class Meta:
        model = Run
        fields = ["id", "version", "check", "kind", "period_label", "starts_at", "created_at", "state", "verdict"]
        fields += ["summary", "headline", "rows_read", "rows_used"]


class RunDetailSerializer(RunSerializer):
    result = serializers.SerializerMethodField()

    class Meta(RunSerializer.Meta):
        fields = [*RunSerializer.Meta.fields, "parameters", "method_version", "inputs", "result"]

    @extend_schema_field(OpenApiTypes.OBJECT)
    def get_result(self, run: Run) -> dict[str, Any]:
        return run.result.model_dump(mode="json")
