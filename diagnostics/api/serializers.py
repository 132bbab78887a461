from typing import Any

from rest_framework import serializers

from diagnostics.models import Assessment, Download, Reply, Setup
from monitoring.api.serializers import WORKINGS, CheckKindSerializer, PresentField
from monitoring.models import Dataset
from registry.api.fields import OneVersionSerializer, VersionField
from tenure_core.api.serializers import RecordSerializer, VisibleRecordField


class SetupSerializer(RecordSerializer):
    version = VersionField()
    threshold = serializers.FloatField(required=False, allow_null=True, help_text="The same one as the feed's.")
    bands = serializers.ListField(child=serializers.FloatField(), required=False)
    rivals = serializers.ListField(child=serializers.IntegerField(), required=False, help_text="Version numbers.")
    parameters = PresentField("present_parameters", read_only=True)

    class Meta:
        model = Setup
        fields = ["id", "version", "threshold", *model.editable_fields, "model_name", "model_file", "parameters"]
        fields += ["left_out", "due_at", "revision"]


class ModelFileSerializer(serializers.Serializer):
    version = VersionField()
    file = serializers.FileField()
    reason = serializers.CharField(default="", help_text="Needed to replace a file.")


class ConfigurationSerializer(serializers.Serializer):
    version = VersionField()
    key = serializers.CharField(help_text="See diagnostic-kinds/. A value of `needs`, such as refit, names a group.")
    parameters = serializers.DictField(required=False, help_text="Those left out keep their values.")
    enabled = serializers.BooleanField(required=False, allow_null=True)
    reason = serializers.CharField(required=False)


class DiagnosticKindSerializer(CheckKindSerializer):
    needs = serializers.ChoiceField(["predictions", "model", "refit"])


class DownloadSerializer(RecordSerializer):
    class Meta:
        model = Download
        fields = ["id", "assessment", "diagnostic", "name", "title", "about_cases", "erased_at"]


class AssessmentSerializer(RecordSerializer):
    version = VersionField()
    dataset = VisibleRecordField(
        queryset=Dataset.objects.all(),
        required=False,
        allow_null=True,
        help_text="Leave it out for the reference. Null stands for recent production cases.",
    )

    class Meta:
        model = Assessment
        fields = ["id", "version", "dataset", "supplied", "requested_by", "created_at", "state", "progress", "step"]
        fields += ["finished_at", "verdict", "summary", "rows"]


class ReportField(PresentField):
    def get_attribute(self, record: Any) -> Any:
        return super().get_attribute(record) | {"not_run": record.report.not_run}


class AssessmentDetailSerializer(AssessmentSerializer):
    inputs = PresentField("present_inputs", read_only=True)
    report = ReportField("report", {"results": {"__all__": WORKINGS}}, read_only=True)
    downloads = DownloadSerializer(many=True, read_only=True)

    class Meta(AssessmentSerializer.Meta):
        fields = [*AssessmentSerializer.Meta.fields, "inputs", "model_file", "report", "downloads"]


class PlanFilters(OneVersionSerializer):
    dataset = VisibleRecordField(
        queryset=Dataset.objects.all(), required=False, help_text="A test, external or training set, or the reference."
    )


class SuppliedSerializer(PlanFilters):
    file = serializers.FileField(help_text="The report as JSON, as `tenure.Client` writes it.")


class DiagnosticPlanSerializer(serializers.Serializer):
    dataset = serializers.IntegerField()
    split = serializers.CharField()
    reference = serializers.IntegerField()
    training = serializers.IntegerField(allow_null=True)
    layout = serializers.DictField()
    threshold = serializers.FloatField(allow_null=True)
    bands = serializers.ListField(child=serializers.FloatField())
    parameters = serializers.DictField(help_text="By the key of each diagnostic that is not left out.")
    answers = serializers.DictField(child=serializers.CharField())
    earlier_uses = serializers.IntegerField()
    can_call_model = serializers.BooleanField()
    scikit_learn = serializers.CharField(help_text="A skops file must have been saved with this version.")


class ReplySerializer(RecordSerializer):
    version = VersionField(read_only=True)

    class Meta:
        model = Reply
        fields = ["id", "version", "key", "question", "answer", "given_by", "created_at"]


class StartingCaseSerializer(OneVersionSerializer):
    case_id = serializers.CharField(default="", help_text="Of a case in the reference. Leave it out for a typical one.")


class OneCaseSerializer(serializers.Serializer):
    case = serializers.DictField()


class AnswersSerializer(serializers.Serializer):
    answers = serializers.DictField(child=serializers.CharField(), help_text="By the key of each question.")


class WhatIfSerializer(serializers.Serializer):
    version = VersionField()
    case = serializers.DictField(child=serializers.CharField(allow_null=True, allow_blank=True))
    frozen = serializers.ListField(child=serializers.CharField(), required=False)
    bounds = serializers.DictField(
        child=serializers.ListField(child=serializers.FloatField(allow_null=True), min_length=2, max_length=2),
        required=False,
        help_text="The least and the most for each input. Either may be null.",
    )
    goal = serializers.CharField(required=False)


class WaySerializer(serializers.Serializer):
    changes = serializers.DictField(help_text="The old and the new value of each input that changes.")
    prediction = serializers.JSONField()
    distance = serializers.FloatField()


class WhatIfAnswerSerializer(serializers.Serializer):
    prediction = serializers.JSONField()
    ways = WaySerializer(many=True)
    obstacle = serializers.CharField(allow_null=True)
