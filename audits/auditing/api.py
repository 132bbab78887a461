from typing import Any

from django.db.models import Prefetch
from django.http import FileResponse
from rest_framework import serializers

from audits.evidence import VersionEvidence, contradiction
from audits.models import Answer, Audit, AuditOutcome, Evidence, Pin, Stance
from audits.questions import DEFAULT_CHECKLIST
from registry.api.fields import VersionField
from registry.models import Finding
from tenure_core.api.actions import get, post
from tenure_core.api.receipts import IDEMPOTENCY_KEY
from tenure_core.api.serializers import (
    PersonField,
    ReasonSerializer,
    RecordSerializer,
    SignedSerializer,
    SignSerializer,
)
from tenure_core.api.viewsets import A_FILE, Changes, Creates, RecordViewSet

from . import services, signing
from .views import download_evidence

BESIDE_AN_ANSWER: list[Any] = [
    Prefetch("evidence", Evidence.objects.select_related("added_by")),
    Prefetch("pins", Pin.objects.select_related("added_by")),
    "contradictions",
    "raised",
]
WHOLE_ANSWERS = Answer.objects.select_related("answered_by", "noted_by", "previous").prefetch_related(*BESIDE_AN_ANSWER)


class AuditEvidenceSerializer(RecordSerializer):
    file = serializers.FileField(write_only=True)
    sha256 = serializers.CharField(source="file", read_only=True)

    class Meta:
        model = Evidence
        fields = ["id", "answer", "file", "name", "size", "sha256", "added_by", "removed"]
        given_once = ["answer"]


class PinSerializer(RecordSerializer):
    text = serializers.CharField(source="wording", read_only=True)

    class Meta:
        model = Pin
        fields = ["id", "answer", "offer", "topic", "title", "text", "stance", "link", "entry", "added_by", "removed"]
        given_once = ["answer", "offer"]


class AuditAnswerSerializer(RecordSerializer):
    topics = serializers.ListField(child=serializers.CharField(), read_only=True)
    noted_by = PersonField(
        source="note_writer", read_only=True, allow_null=True, help_text="Who last edited the notes in this audit."
    )
    credit = serializers.CharField(read_only=True, help_text="Whose the answer and the notes are, in words.")
    change = serializers.CharField(read_only=True, help_text="How it differs from the last audit, if it does.")
    evidence = AuditEvidenceSerializer(source="attached", many=True, read_only=True)
    pins = PinSerializer(source="pinned", many=True, read_only=True)
    contradictions: Any = serializers.StringRelatedField(
        many=True, read_only=True, help_text="The warnings that stood at signing."
    )
    findings: Any = serializers.SerializerMethodField()

    class Meta:
        model = Answer
        fields = [
            *("id", "audit", "phase", "question_id", "task", "question", "guidance", "topics", "needs_name"),
            *("is_added", *model.editable_fields, "answered_by", "noted_by", "credit", "carried", "previous", "change"),
            *("evidence", "pins", "contradictions", "findings", "revision"),
        ]

    def get_findings(self, answer: Answer) -> list[int]:
        return [each.finding_id for each in answer.raised.all()]


class AuditSerializer(SignedSerializer):
    version = VersionField()
    checklist = serializers.CharField(source="checklist_id", default=DEFAULT_CHECKLIST)
    counts_as = serializers.ChoiceField(
        AuditOutcome.choices,
        read_only=True,
        allow_null=True,
        help_text="The `outcome`, or what the answers come to if it was signed without one. Null until it is signed.",
    )
    version_changes = serializers.ListField(child=serializers.DictField(child=serializers.CharField()), read_only=True)
    answers = AuditAnswerSerializer(source="asked", many=True, read_only=True)

    class Meta:
        model = Audit
        fields = [
            *("id", "version", "checklist", "checklist_edition", "title", "tier", "previous", "version_changes"),
            *("conclusion", "concluded_by", "outcome", "conditions", "counts_as"),
            *("abandoned", "signature", "answers", "revision"),
        ]


class SignAuditSerializer(SignSerializer):
    outcome = serializers.ChoiceField(AuditOutcome.choices)
    conditions = serializers.CharField(default="", allow_blank=True, help_text="For `passed_with_conditions`.")


class SkippedPhaseSerializer(ReasonSerializer):
    phase = serializers.CharField(help_text="Its title.")


class FollowUpSerializer(serializers.Serializer):
    question = serializers.CharField()


class OfferSerializer(serializers.Serializer):
    id = serializers.CharField(help_text="Post it to `pins` as `offer`. It changes when the evidence does.")
    topic = serializers.CharField()
    title = serializers.CharField()
    text = serializers.CharField()
    stance = serializers.ChoiceField(Stance.choices)
    link = serializers.CharField()


class OffersSerializer(serializers.Serializer):
    offers = OfferSerializer(many=True)
    warning = serializers.CharField(help_text="Empty unless the answer contradicts the evidence.")


class FindingFromAnswerSerializer(RecordSerializer):
    owner = PersonField(required=False)

    class Meta:
        model = Finding
        fields = ["id", "title", "description", "severity", "owner", "due_on"]


class ReadsAhead(RecordViewSet):
    @staticmethod
    def read_ahead(records: list[Any], /) -> None:
        """So that a page of them does not ask the ledger about each in turn."""
        raise NotImplementedError

    def paginate_queryset(self, queryset: Any) -> Any:
        page = super().paginate_queryset(queryset)
        self.read_ahead(page or [])
        return page


class AuditRecords(ReadsAhead, Creates, Changes):
    queryset = Audit.objects.select_related("version__model", "signature", "concluded_by").prefetch_related(
        Prefetch("answers", WHOLE_ANSWERS)
    )
    serializer_class = AuditSerializer
    filter_by = ("checklist=checklist_id", "abandoned", "outcome")
    change_service = services.change_audit

    @staticmethod
    def read_ahead(audits: list[Audit]) -> None:
        Answer.read_ahead([answer for audit in audits for answer in audit.asked()])

    def add(self, values: dict[str, Any]) -> Audit:
        audit = services.start_audit(self.user, values.pop("version"), values.pop("checklist_id"))
        return services.change_audit(self.user, audit, values)

    @post(SignAuditSerializer)
    def sign(self, audit: Audit) -> Audit:
        """Needs a signed-in session. A token cannot sign."""
        return signing.sign_audit(self.user, audit, **self.given())

    @post(ReasonSerializer)
    def abandon(self, audit: Audit) -> Audit:
        return services.abandon_audit(self.user, audit, **self.given())

    @post(SkippedPhaseSerializer)
    def skip_phase(self, audit: Audit) -> Audit:
        """Marks every question of one phase as not applicable."""
        services.skip_phase(self.user, audit, **self.given())
        return self.get_object()


class AuditAnswers(ReadsAhead, Changes):
    """Sending `answer` also confirms one that was carried over from the last audit."""

    queryset = WHOLE_ANSWERS.select_related("audit")
    serializer_class = AuditAnswerSerializer
    filter_by = ("audit", "answer")
    change_service = services.answer_question
    read_ahead = staticmethod(Answer.read_ahead)

    @get(gives=OffersSerializer)
    def offers(self, answer: Answer) -> object:
        """The evidence that Tenure holds on this question now."""
        offers = VersionEvidence(answer.version).on(answer.topics)
        return {"offers": offers, "warning": contradiction(answer.answer, offers, answer.pinned)}

    @post(FollowUpSerializer, gives=AuditAnswerSerializer, status=201, parameters=[IDEMPOTENCY_KEY])
    def follow_up(self, answer: Answer) -> Answer:
        """Adds a question below this one."""
        return self.once(lambda: services.add_question(self.user, answer, **self.given()))

    @post(FindingFromAnswerSerializer, gives=FindingFromAnswerSerializer, status=201, parameters=[IDEMPOTENCY_KEY])
    def finding(self, answer: Answer) -> object:
        values = self.given()
        return self.once(lambda: services.raise_finding(self.user, answer, values))


class Exhibits(Creates, Changes):
    filter_by = ("answer", "removed")

    def change(self, record: Any, values: dict[str, Any], seen_revision: int | None) -> Evidence | Pin:
        return services.change_evidence(self.user, record, values)


class EvidenceFiles(Exhibits):
    queryset = Evidence.objects.select_related("added_by")
    serializer_class = AuditEvidenceSerializer

    def add(self, values: dict[str, Any]) -> Evidence:
        return services.attach_evidence(self.user, values["answer"], values["file"])

    @get(gives=A_FILE)
    def file(self, evidence: Evidence) -> FileResponse:
        return download_evidence(self.user, evidence)


class Pins(ReadsAhead, Exhibits):
    """Evidence that Tenure offered and the auditor accepted."""

    queryset = Pin.objects.select_related("added_by")
    serializer_class = PinSerializer
    read_ahead = staticmethod(Pin.read_ahead)

    def add(self, values: dict[str, Any]) -> Pin:
        return services.pin_evidence(self.user, values["answer"], values["offer"])
