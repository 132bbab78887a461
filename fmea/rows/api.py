from typing import Any

from rest_framework import serializers

from fmea import rating
from fmea.controls.api import ControlSerializer
from fmea.controls.services import add_suggested_control
from fmea.drills.api import DrillSerializer, TrialsSerializer, fault_field
from fmea.drills.services import apply_remedy
from fmea.findings.services import add_unforeseen, name_in_finding, take_back_from_finding
from fmea.models import ActionClosure, FailureMode, Justification
from registry.findings.api import FindingSerializer
from registry.models import Finding
from tenure_core.api.actions import post
from tenure_core.api.serializers import PersonField, RecordSerializer, SignedAtOnceSerializer, VisibleRecordField
from tenure_core.api.viewsets import Changes, Creates

from . import services


class FailureModeSerializer(RecordSerializer):
    action_owner = PersonField(required=False, allow_null=True)
    drill_fault = fault_field()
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


class ActionClosureSerializer(RecordSerializer):
    class Meta:
        model = ActionClosure
        fields = ["id", "failure_mode", "outcome", "note", "closed_by", "created_at"]
        given_once = ["failure_mode"]


class JustificationSerializer(SignedAtOnceSerializer):
    class Meta:
        model = Justification
        fields = ["id", "failure_mode", "about", "basis", "text", "signature", "password"]
        given_once = ["failure_mode", "about", "text"]


class FailureModes(Creates, Changes):
    """The rows of worksheets. Rows that share a failure mode give it several causes and effects."""

    queryset = FailureMode.objects.select_related("action_owner", "worksheet").order_by(
        "worksheet_id", "position", "pk"
    )
    serializer_class = FailureModeSerializer
    filter_by = ("worksheet", "removed")
    change_service = services.change_failure_mode

    def add(self, values: dict[str, Any]) -> FailureMode:
        return services.add_failure_mode(self.user, values.pop("worksheet"), values)

    @post(UnforeseenSerializer, gives=FailureModeSerializer, status=201, detail=False)
    def from_finding(self) -> FailureMode:
        """Add the failure mode that nobody foresaw. A new revision is started if there is no draft."""
        given = self.given()
        finding = given.pop("finding")
        reaction = given.pop("reaction")
        return add_unforeseen(self.user, finding, given, reaction)

    @post(NamingFindingSerializer)
    def name_in_finding(self, row: FailureMode) -> FailureMode:
        """Put a finding or incident down to this row. It then gives the row's agreed reactions."""
        name_in_finding(self.user, self.given()["finding"], row)
        return row

    @post(TakingBackSerializer, gives=FindingSerializer, detail=False)
    def take_back(self) -> object:
        """Have a finding no longer put down to a failure mode."""
        return take_back_from_finding(self.user, **self.given())

    @post(NewActionSerializer)
    def new_action(self, row: FailureMode) -> FailureMode:
        """Put a new action in the place of a closed one. Editing a closed action leaves it closed."""
        return services.start_new_action(self.user, row, self.given())

    @post(gives=ControlSerializer, status=201)
    def suggested_control(self, row: FailureMode) -> object:
        """Add the control that Tenure suggests, and its check if the version lacks it."""
        return add_suggested_control(self.user, row)

    @post(TrialsSerializer, gives=DrillSerializer, status=201)
    def remedy(self, row: FailureMode) -> object:
        """Make the change that the row's drill names, and drill it again."""
        return apply_remedy(self.user, row, **self.given())


class ActionClosures(Creates):
    """Posting one marks a failure mode's action as done or dropped."""

    queryset = ActionClosure.objects.select_related("closed_by")
    serializer_class = ActionClosureSerializer

    def add(self, values: dict[str, Any]) -> ActionClosure:
        return services.close_action(self.user, values.pop("failure_mode"), values)


class Justifications(Creates):
    """Of a High priority with no action, or of a detection rating that a drill does not bear out."""

    queryset = Justification.objects.select_related("signature")
    serializer_class = JustificationSerializer

    def add(self, values: dict[str, Any]) -> Justification:
        return services.justify(self.user, values.pop("failure_mode"), **values)
