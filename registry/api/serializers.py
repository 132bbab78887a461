from rest_framework import serializers

from registry.models import (
    Agreement,
    Decision,
    Finding,
    FindingNote,
    Health,
    PredictiveModel,
    Retirement,
    Stage,
    StageChange,
    Version,
)
from tenure_core.api.serializers import PersonField, RecordSerializer, SignatureSerializer, TeamField

from .fields import ModelField, VersionField


class ModelSerializer(RecordSerializer):
    key = serializers.CharField(required=False, help_text="Derived from the name when absent.")
    team = TeamField(required=False)
    owner = PersonField(required=False)
    version = VersionField(source="leading_version", read_only=True)
    stage = serializers.ChoiceField(Stage.choices, source="leading_version.stage", required=False)
    health = serializers.ChoiceField(Health.choices, source="leading_version.health_now", read_only=True)

    class Meta:
        model = PredictiveModel
        fields = ["key", *model.editable_fields, "version", "stage", "health", "next_review_on", "revision"]


class VersionSerializer(RecordSerializer):
    model = ModelField()
    health = serializers.ChoiceField(Health.choices, source="health_now", read_only=True)

    class Meta:
        model = Version
        fields = ["id", "model", "number", "description", "stage", "health", "created_at", "revision"]
        given_once = ["stage"]


class StageChangeSerializer(RecordSerializer):
    version = VersionField()
    moved_by = PersonField(read_only=True)
    signature = SignatureSerializer(read_only=True, allow_null=True)
    password = serializers.CharField(
        write_only=True, required=False, trim_whitespace=False, help_text="Needed for approved and live."
    )

    class Meta:
        model = StageChange
        fields = ["id", "version", "from_stage", "to_stage", "reason", "moved_by", "outstanding", "signature"]
        fields += ["created_at", "password"]
        given_once = ["to_stage", "reason"]


class NoteSerializer(RecordSerializer):
    author = PersonField(read_only=True, allow_null=True)

    class Meta:
        model = FindingNote
        fields = ["author", "heading", "text", "link", "created_at"]
        given_once = ["text"]


class FindingSerializer(RecordSerializer):
    version = VersionField()
    owner = PersonField(required=False)
    status = serializers.CharField(read_only=True)
    closed_by = PersonField(read_only=True, allow_null=True)
    notes = NoteSerializer(many=True, read_only=True)

    class Meta:
        model = Finding
        fields = ["id", "version", *model.editable_fields, "status", "guards", "notes", "created_at"]
        fields += ["closed_at", "closed_by", "resolution", "revision"]


class ResolutionSerializer(serializers.Serializer):
    resolution = serializers.CharField()


class AgreementSerializer(RecordSerializer):
    model = ModelField()
    signature = SignatureSerializer(read_only=True, allow_null=True)

    class Meta:
        model = Agreement
        fields = ["id", "model", "number", *model.editable_fields, "signature", "revision"]


class DecisionSerializer(RecordSerializer):
    version = VersionField()
    signature = SignatureSerializer(read_only=True)
    password = serializers.CharField(write_only=True, trim_whitespace=False)

    class Meta:
        model = Decision
        fields = ["id", "version", *model.editable_fields, "signature", "password"]


class RetirementSerializer(RecordSerializer):
    model = ModelField()
    version = VersionField(required=False, allow_null=True, help_text="Absent for the whole model.")
    signature = SignatureSerializer(read_only=True, allow_null=True)

    class Meta:
        model = Retirement
        fields = ["id", "model", *model.editable_fields, "withdrawn", "signature", "revision"]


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
