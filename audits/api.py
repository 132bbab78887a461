from typing import Any

from django.http import FileResponse, Http404
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.decorators import action
from rest_framework.request import Request

from registry.api.fields import ModelField, VersionField
from tenure_core import files
from tenure_core.api.serializers import PersonField, RecordSerializer, SignatureSerializer
from tenure_core.api.viewsets import A_FILE, Changes, Creates, Signs

from . import services
from .checklists import DEFAULT_CHECKLIST
from .models import Answer, Audit, Dossier, Evidence


class EvidenceSerializer(RecordSerializer):
    file = serializers.FileField(write_only=True)
    sha256 = serializers.CharField(source="file", read_only=True)

    class Meta:
        model = Evidence
        fields = ["id", "answer", "file", "name", "size", "sha256", "removed"]
        given_once = ["answer"]


class AnswerSerializer(RecordSerializer):
    task = serializers.CharField(source="question.task", read_only=True)
    question = serializers.CharField(source="question.question", read_only=True)
    evidence = EvidenceSerializer(source="attached", many=True, read_only=True)

    class Meta:
        model = Answer
        fields = ["id", "audit", "question_id", "task", "question", "answer", "notes", "evidence", "revision"]


class AuditSerializer(RecordSerializer):
    version = VersionField()
    checklist = serializers.CharField(source="checklist_id", default=DEFAULT_CHECKLIST)
    signature = SignatureSerializer(read_only=True, allow_null=True)
    answers = AnswerSerializer(many=True, read_only=True)

    class Meta:
        model = Audit
        fields = ["id", "version", "checklist", "checklist_edition", "conclusion", "signature", "answers", "revision"]


class DossierSerializer(RecordSerializer):
    model = ModelField()
    sha256 = serializers.CharField(source="file", read_only=True)
    issued_by = PersonField(read_only=True, allow_null=True)

    class Meta:
        model = Dossier
        fields = ["id", "model", "sha256", "checkpoint", "issued_by", "created_at"]


class Audits(Creates, Changes, Signs):
    queryset = Audit.objects.select_related("version__model", "signature").prefetch_related("answers__evidence")
    serializer_class = AuditSerializer

    def add(self, values: dict[str, Any]) -> Audit:
        audit = services.start_audit(self.user, values.pop("version"), values.pop("checklist_id"))
        return services.change_audit(self.user, audit, values)

    def change(self, record: Any, values: dict[str, Any], seen_revision: int | None) -> Audit:
        return services.change_audit(self.user, record, values, seen_revision)


class Answers(Changes):
    queryset = Answer.objects.select_related("audit").prefetch_related("evidence")
    serializer_class = AnswerSerializer
    filter_by = ("audit", "answer")

    def change(self, record: Any, values: dict[str, Any], seen_revision: int | None) -> Answer:
        return services.answer_question(self.user, record, values, seen_revision)


class EvidenceFiles(Creates, Changes):
    queryset = Evidence.objects.all()
    serializer_class = EvidenceSerializer
    filter_by = ("answer", "removed")

    def add(self, values: dict[str, Any]) -> Evidence:
        return services.attach_evidence(self.user, values["answer"], values["file"])

    def change(self, record: Any, values: dict[str, Any], seen_revision: int | None) -> Evidence:
        return services.change_evidence(self.user, record, values)

    @extend_schema(responses=A_FILE)
    @action(detail=True)
    def file(self, request: Request, pk: str) -> FileResponse:
        evidence = self.get_object()
        if evidence.removed:
            raise Http404
        return files.download(evidence.file, evidence.name)


class Dossiers(Creates):
    """Audit PDFs. Posting one issues it."""

    queryset = Dossier.objects.select_related("model", "issued_by")
    serializer_class = DossierSerializer

    def add(self, values: dict[str, Any]) -> Dossier:
        return services.issue_dossier(self.user, values["model"])

    @extend_schema(responses=A_FILE)
    @action(detail=True)
    def pdf(self, request: Request, pk: str) -> FileResponse:
        dossier = self.get_object()
        return files.download(dossier.file, str(dossier))


ROUTES = {"audits": Audits, "answers": Answers, "evidence": EvidenceFiles, "dossiers": Dossiers}
