from typing import Any

from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers

from fmea import rating
from fmea.exports import KINDS
from fmea.library.traits import TRAITS
from fmea.models import (
    ActionClosure,
    Control,
    ControlLog,
    Drill,
    FailureMode,
    Justification,
    LibraryEntry,
    Scale,
    Worksheet,
)
from monitoring.api.serializers import PresentField
from monitoring.models import Check
from registry.api.fields import VersionField
from registry.models import Finding
from tenure.drills.faults import FAULTS
from tenure.drills.report import DrillReport
from tenure_core.api.serializers import (
    PersonField,
    RecordSerializer,
    SignedAtOnceSerializer,
    SignedSerializer,
    SignSerializer,
    VisibleRecordField,
)
from tenure_core.importing.api import SheetSerializer
from tenure_core.importing.sheet import MAX_COLUMNS, MAX_ROWS


def _fault() -> serializers.ChoiceField:
    return serializers.ChoiceField(list(FAULTS), required=False, allow_blank=True)


class WorksheetSerializer(SignedSerializer):
    version = VersionField()
    acceptances = serializers.DictField(read_only=True, help_text="By row key: the risk accepted, and the reason.")

    class Meta:
        model = Worksheet
        fields = ["id", "version", "number", *model.editable_fields, "acceptances", "signature", "revision"]


class WorksheetApprovalSerializer(SignSerializer):
    reasons = serializers.DictField(
        child=serializers.CharField(),
        required=False,
        help_text="By row key, why each hazard is accepted whose residual risk is unacceptable or unrated.",
    )


class FailureModeSerializer(RecordSerializer):
    action_owner = PersonField(required=False, allow_null=True)
    drill_fault = _fault()
    rpn = serializers.IntegerField(read_only=True, allow_null=True)
    action_priority = serializers.ChoiceField(list(rating.PRIORITY_NAMES), read_only=True, allow_null=True)

    class Meta:
        model = FailureMode
        fields = ["id", "worksheet", "key", *model.editable_fields, "finding", "rpn", "action_priority", "revision"]
        given_once = ["worksheet"]


class NewActionSerializer(serializers.Serializer):
    action = serializers.CharField()
    action_owner = PersonField(required=False, allow_null=True)
    action_owner_name = serializers.CharField(required=False, allow_blank=True, max_length=200)
    action_due_on = serializers.DateField(required=False, allow_null=True)


class NamingFindingSerializer(serializers.Serializer):
    finding = VisibleRecordField(queryset=Finding.objects.all())


class TakingBackSerializer(NamingFindingSerializer):
    failure_mode = serializers.CharField(help_text="As the finding words it.", trim_whitespace=False)
    reason = serializers.CharField()


class UnforeseenSerializer(NamingFindingSerializer):
    failure_mode = serializers.CharField()
    effect = serializers.CharField(required=False, allow_blank=True)
    cause = serializers.CharField(required=False, allow_blank=True)
    reaction = serializers.CharField(
        default="", allow_blank=True, help_text="With one, the finding’s check is tied to it."
    )


class ControlSerializer(RecordSerializer):
    check = VisibleRecordField(source="by_check", queryset=Check.objects.all(), required=False, allow_null=True)
    owner = PersonField(required=False)
    planned = serializers.DictField(read_only=True, help_text="A check that this version does not have yet.")
    frequency = serializers.CharField(read_only=True)

    class Meta:
        model = Control
        fields = [
            *("id", "failure_mode", "check", "planned", "watched", "limit", "every_days", "frequency"),
            *("owner", "reaction", "removed", "revision"),
        ]


class ControlLogSerializer(RecordSerializer):
    done_by = PersonField(read_only=True, allow_null=True)

    class Meta:
        model = ControlLog
        fields = ["id", "control", "outcome", "note", "done_by", "finding", "created_at"]
        given_once = ["control"]


class ActionClosureSerializer(RecordSerializer):
    closed_by = PersonField(read_only=True, allow_null=True)

    class Meta:
        model = ActionClosure
        fields = ["id", "failure_mode", "outcome", "note", "closed_by", "created_at"]
        given_once = ["failure_mode"]


class JustificationSerializer(SignedAtOnceSerializer):
    class Meta:
        model = Justification
        fields = ["id", "failure_mode", "about", "basis", "text", "signature", "password"]
        given_once = ["failure_mode", "about", "text"]


# drf-spectacular takes a pydantic model too, though its annotations do not say so.
@extend_schema_field(DrillReport)  # type: ignore[arg-type]
class DrillReportField(PresentField):
    pass


class DrillSerializer(RecordSerializer):
    report = DrillReportField("report", read_only=True, allow_null=True)

    class Meta:
        model = Drill
        fields = ["id", "failure_mode", "trials", "state", "report", "refusal", "created_at", "finished_at"]
        given_once = ["failure_mode"]


class TrialsSerializer(RecordSerializer):
    revision: Any = None

    class Meta:
        model = Drill
        fields = ["trials"]


class LibraryKeysSerializer(serializers.Serializer):
    keys = serializers.ListField(child=serializers.CharField(), allow_empty=False, max_length=500)
    columns = serializers.DictField(child=serializers.CharField(), required=False, help_text="Each fault’s, by key.")
    with_controls = serializers.BooleanField(default=True, help_text="Put the suggested controls in the plan.")


class ComparedWithSerializer(serializers.Serializer):
    earlier = VisibleRecordField(queryset=Worksheet.objects.all(), help_text="Another worksheet of the same model.")


class WorksheetKindSerializer(serializers.Serializer):
    kind = serializers.ChoiceField(list(KINDS), default="csv", help_text="`xlsx` and `workbook` are the same file.")


class WorksheetImportSerializer(SheetSerializer):
    version = VersionField()
    leave_out_ratings = serializers.BooleanField(required=False, help_text="For a file with other scales.")
    ratings_as_written = serializers.BooleanField(required=False, help_text="Vouch for ratings that look unusual.")


class PastedSerializer(serializers.Serializer):
    cells = serializers.ListField(
        child=serializers.ListField(child=serializers.CharField(allow_blank=True), max_length=MAX_COLUMNS),
        max_length=MAX_ROWS,
        help_text="A list of texts for each row.",
    )


class LibraryEntrySerializer(RecordSerializer):
    applies_to = serializers.ListField(child=serializers.ChoiceField(list(TRAITS)), required=False)
    drill_fault = _fault()

    class Meta:
        model = LibraryEntry
        fields = ["id", *model.editable_fields, "revision"]


class ScaleSerializer(RecordSerializer):
    title = serializers.CharField(source="__str__", read_only=True)
    steps = serializers.ListField(child=serializers.CharField(), help_text="What each rating means, from 1 upwards.")

    class Meta:
        model = Scale
        fields = ["key", "title", "steps", "revision"]


class FaultSerializer(serializers.Serializer):
    key = serializers.CharField()
    title = serializers.CharField()
    size = serializers.CharField(allow_null=True, help_text="What its size means, and the range.")
    usual_size = serializers.FloatField()
    column_kinds = serializers.ListField(child=serializers.CharField())
    detail = serializers.CharField(allow_blank=True)
