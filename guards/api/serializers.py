from typing import Any

from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers

from guards.models import GuardRevision
from guards.serving import MOST_CASES
from monitoring.models import Dataset
from registry.api.fields import OneVersionSerializer, VersionField
from registry.models import Stage
from tenure.guard.choices import CAUSES, Limits, Wording
from tenure_core.api.serializers import SignedSerializer, VisibleRecordField

ANSWERED = "As a share of the validation cases, with every limit applied. Null if it could not be run on any."


def _reason() -> serializers.CharField:
    return serializers.CharField(default="", allow_blank=True, help_text="Needed if a guard is already in force.")


def _figure(help_text: str = "", **options: Any) -> serializers.FloatField:
    return serializers.FloatField(allow_null=True, help_text=help_text, **options)


def _limits() -> serializers.DictField:
    names = "outlier, error_ratio, most_error, required and ranges"
    return serializers.DictField(required=False, help_text=f"Any of {names}. Those left out keep their values.")


class GuardSerializer(SignedSerializer):
    version = VersionField(read_only=True)
    state = serializers.ChoiceField(GuardRevision.State.choices, read_only=True)
    limits = serializers.SerializerMethodField()
    wording = serializers.SerializerMethodField()
    answered = _figure(ANSWERED, source="trades.at_limits.answered", read_only=True)
    error = _figure("The mean among the cases answered.", source="trades.at_limits.error", read_only=True)

    class Meta:
        model = GuardRevision
        fields = ["id", "version", "number", "state", "file", "dataset", "limits", "wording", "reason", "signature"]
        fields += ["answered", "error", "created_at", "revision"]

    def get_limits(self, record: GuardRevision) -> dict[str, Any]:
        return Limits.from_stored(record.limits).model_dump(mode="json")

    def get_wording(self, record: GuardRevision) -> dict[str, Any]:
        return Wording.from_stored(record.wording).model_dump(mode="json")


class GuardFitSerializer(serializers.Serializer):
    version = VersionField()
    dataset = VisibleRecordField(queryset=Dataset.objects.all(), required=False, help_text="By default, the reference.")
    coverage = serializers.FloatField(min_value=0.5, max_value=0.999, default=0.9)
    rivals = serializers.ListField(
        child=serializers.CharField(),
        required=False,
        help_text="Columns set aside that hold other models' predictions.",
    )
    ignore = serializers.ListField(
        child=serializers.CharField(), required=False, help_text="Inputs to leave unwatched."
    )
    reason = _reason()


class GuardUploadSerializer(serializers.Serializer):
    version = VersionField()
    file = serializers.FileField(help_text="As Guard.save wrote it.")
    reason = _reason()


class GuardChoicesSerializer(serializers.Serializer):
    limits = _limits()
    wording = serializers.DictField(required=False, help_text="Those left out keep their values.")
    reason = _reason()
    revision = serializers.IntegerField(required=False, help_text="The one that you read. A later one gives 409.")


class GuardLimitsSerializer(serializers.Serializer):
    limits = _limits()


class TradePointSerializer(serializers.Serializer):
    limit = _figure("The value of the limit that is varied.")
    answered = _figure(ANSWERED)
    error = _figure("The mean among the cases answered.")


class TradeSerializer(serializers.Serializer):
    error_name = serializers.CharField()
    at_limits = TradePointSerializer()
    by_outlier = TradePointSerializer(many=True)
    by_most_error = TradePointSerializer(many=True)
    tables = serializers.ListField(
        child=serializers.DictField(), help_text="What is withheld of the stored cases, the regions and the inputs."
    )


class GuardStatusSerializer(serializers.Serializer):
    version = VersionField(read_only=True)
    stage = serializers.ChoiceField(Stage.choices, source="version.stage")
    halt = serializers.ChoiceField(
        ["suspended", "out_of_service"], allow_null=True, help_text="Why every case is to be withheld."
    )
    fallback = serializers.CharField(allow_blank=True)
    guard = serializers.IntegerField(source="revision.pk", allow_null=True, help_text="The id of the one in force.")
    sha256 = serializers.CharField(source="revision.file", allow_null=True)


class GuardCasesSerializer(serializers.Serializer):
    cases = serializers.ListField(
        child=serializers.DictField(),
        max_length=MOST_CASES,
        help_text="Each has the inputs and the model's prediction, by column. Null is missing.",
    )


class GuardRequestSerializer(OneVersionSerializer, GuardCasesSerializer):
    pass


@extend_schema_field({"oneOf": [{"type": "number"}, {"type": "string"}]})
class PredictionField(serializers.JSONField):
    pass


class GuardAnswerSerializer(serializers.Serializer):
    use = serializers.BooleanField()
    reason = serializers.CharField(allow_blank=True)
    cause = serializers.ChoiceField(CAUSES, allow_blank=True)
    prediction = PredictionField(allow_null=True, help_text="The recalibrated number, or the likeliest class.")
    probability = _figure("That the class is right.", required=False)
    classes = serializers.ListField(child=serializers.CharField(), allow_null=True, required=False)
    low = _figure()
    high = _figure()
    model = serializers.CharField(allow_null=True)
    region = serializers.CharField(allow_null=True)
    error = _figure("Of the model in the region, on validation cases.")
    error_low = _figure()
    error_high = _figure()
    false_negative_rate = _figure("With a decision threshold.", required=False)
    false_positive_rate = _figure("With a decision threshold.", required=False)


class GuardAnswersSerializer(serializers.Serializer):
    guard = serializers.IntegerField()
    sha256 = serializers.CharField()
    answers = GuardAnswerSerializer(many=True)
