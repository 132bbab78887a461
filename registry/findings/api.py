from typing import Any

import django_filters
from django.db.models import QuerySet
from django.http import FileResponse, Http404
from drf_spectacular.utils import extend_schema
from rest_framework import serializers, status
from rest_framework.request import Request
from rest_framework.response import Response

from registry import filters
from registry.admin import EventAdmin
from registry.api.fields import ModelField, ReadThrough, VersionField, change_reason
from registry.exports import export_findings
from registry.models import Finding, FindingNote, Impact, OutsideEvent, RiskAcceptance
from registry.strikes.api import StrikeSerializer, WordsSerializer
from registry.strikes.services import request_strike
from tenure_core import files
from tenure_core.access import require
from tenure_core.api.actions import get, post
from tenure_core.api.filters import YesOrNoFilter, by_condition, by_words, in_order
from tenure_core.api.receipts import IDEMPOTENCY_KEY
from tenure_core.api.serializers import PersonField, RecordSerializer, SignedAtOnceSerializer
from tenure_core.api.viewsets import A_FILE, Changes, Creates, Exports, RecordViewSet
from tenure_core.exports import Export, export_of

from . import alarms, outside_events, services
from .failure_modes import Mode, shown_modes


class NoteSerializer(RecordSerializer):
    file = serializers.FileField(write_only=True, required=False)
    source = serializers.CharField(source="alarm_source", read_only=True, help_text="Of an alarm, such as check:12.")  # type: ignore[assignment]

    class Meta:
        model = FindingNote
        fields = ["id", "author", "source", "heading", "text", "link", "is_void", "file", "file_name", "created_at"]
        given_once = ["text"]


class AcceptanceSerializer(SignedAtOnceSerializer):
    class Meta:
        model = RiskAcceptance
        fields = [*model.editable_fields, "signature", "password"]


class FindingListSerializer(serializers.ListSerializer):
    def to_representation(self, data: Any) -> list[Any]:
        findings = list(data)
        self.modes = shown_modes(findings)
        return super().to_representation(findings)


class FindingSerializer(ReadThrough, RecordSerializer):
    read_through = {"resolution": "whole_resolution"}

    failure_modes = serializers.SerializerMethodField()
    version = VersionField()
    owner = PersonField(required=False)
    status = serializers.CharField(read_only=True)
    notes = NoteSerializer(many=True, read_only=True)
    acceptances = AcceptanceSerializer(many=True, read_only=True)
    reason = change_reason()

    class Meta:
        model = Finding
        fields = ["id", "version", *model.editable_fields, "status", "answered_on", "failure_modes", "notes"]
        fields += ["created_at", "extensions"]
        fields += ["reported_on", "reported_to", "acceptances", "closed_at", "closed_by", "resolution"]
        fields += ["reason", "revision"]
        list_serializer_class = FindingListSerializer

    def get_failure_modes(self, finding: Finding) -> list[Mode]:
        """Those that a person put it down to (`is_cause`), and those that its alarms only watched for."""
        return self.parent.modes[finding.pk] if isinstance(self.parent, FindingListSerializer) else finding.modes


class ReportSerializer(serializers.Serializer):
    reported_on = serializers.DateField()
    reported_to = serializers.CharField()


class ResolutionSerializer(serializers.Serializer):
    resolution = serializers.CharField()
    root_cause = serializers.CharField(required=False, help_text="Needed unless the finding has one.")


class SplitSerializer(serializers.Serializer):
    source = serializers.CharField(help_text="That of the alarms to split off, as `notes` gives it.")  # type: ignore[assignment]
    reason = serializers.CharField()


class OutsideEventSerializer(RecordSerializer):
    models = serializers.ListField(child=ModelField(), write_only=True, required=False)

    class Meta:
        model = OutsideEvent
        fields = ["id", *model.editable_fields, "models"]


class ImpactSerializer(RecordSerializer):
    model = ModelField(read_only=True)
    event = OutsideEventSerializer(read_only=True)

    class Meta:
        model = Impact
        fields = ["id", "model", "event", "reviewed_on"]


class Findings(Creates, Changes, Exports):
    """An incident is a finding with `report_by`. A later `due_on` counts as an extension, and needs a `reason`."""

    queryset = Finding.objects.select_related("version__model", "owner", "closed_by", "closed_with").prefetch_related(
        "notes__author", "acceptances__signature"
    )
    serializer_class = FindingSerializer
    filter_by = ("severity", "owner=owner__username")

    def get_queryset(self) -> QuerySet[Any]:
        visible = super().get_queryset()
        return visible if self.detail else visible.filter(version__model__voided_at=None)

    def more_filters(self) -> dict[str, django_filters.Filter]:
        return {
            "status": by_condition(filters.StatusFilter),
            "incident": by_condition(filters.IncidentFilter),
            "search": by_words("title", "description", "version__model__name"),
            "order": in_order(due_on="due_on", created_at="created_at"),
        }

    def spreadsheet(self, records: QuerySet[Any]) -> Export:
        return export_findings(records.prefetch_related(None))

    def add(self, values: dict[str, Any]) -> Finding:
        values.pop("reason", None)
        return services.open_finding(self.user, values.pop("version"), values)

    def change(self, record: Any, values: dict[str, Any], seen_revision: int | None) -> Finding:
        return services.change_finding(self.user, record, values, seen_revision, values.pop("reason", ""))

    @post(NoteSerializer, parameters=[IDEMPOTENCY_KEY])
    def comment(self, finding: Finding) -> Finding:
        self.once(lambda: services.comment_on_finding(self.user, finding, **self.given()))
        return self.get_object()

    @post(ReportSerializer)
    def report(self, finding: Finding) -> Finding:
        """Record that an incident was reported."""
        return services.record_report(self.user, finding, **self.given())

    @post(AcceptanceSerializer)
    def accept(self, finding: Finding) -> Finding:
        """Accept the risk until a day."""
        given = self.given()
        services.accept_risk(self.user, finding, given, given.pop("password"))
        return self.get_object()

    @post(WordsSerializer, gives=StrikeSerializer, status=202)
    def strike(self, finding: Finding) -> object:
        """Ask for a name to be struck from the whole record of this finding's model. It goes once that is signed."""
        return request_strike(self.user, finding.subject, **self.given())

    @post(ResolutionSerializer)
    def close(self, finding: Finding) -> Finding:
        return services.close_finding(self.user, finding, **self.given())

    @post(SplitSerializer, parameters=[IDEMPOTENCY_KEY])
    def split(self, finding: Finding) -> Finding:
        """Move the alarms of a check that joined it to a finding of their own, which is the answer."""
        return self.once(lambda: alarms.split_finding(self.user, finding, **self.given()))


class Notes(RecordViewSet):
    queryset = FindingNote.objects.select_related("author", "finding")
    serializer_class = NoteSerializer
    filter_by = ("finding",)

    @get(gives=A_FILE)
    def file(self, note: FindingNote) -> FileResponse:
        require(self.user, "download_files", note)
        if not note.file:
            raise Http404
        note.refuse_if_erased()
        return files.download(note.file, note.file_name)


class OutsideEvents(Exports):
    """An event is listed once for each model that it touches."""

    queryset = Impact.objects.select_related("model", "event")
    serializer_class = ImpactSerializer
    filter_by = ("event_kind=event__kind",)

    def more_filters(self) -> dict[str, django_filters.Filter]:
        return {
            "unreviewed": YesOrNoFilter("reviewed_on", "isnull"),
            "search": by_words("event__title", "event__description", "model__name"),
        }

    def spreadsheet(self, records: QuerySet[Any]) -> Export:
        return export_of(records, EventAdmin.export_columns)

    @extend_schema(
        request=OutsideEventSerializer, responses={201: OutsideEventSerializer}, parameters=[IDEMPOTENCY_KEY]
    )
    def create(self, request: Request) -> Response:
        given = self.given(OutsideEventSerializer)
        event = self.once(lambda: outside_events.record_event(self.user, given, given.pop("models", ())))
        return Response(OutsideEventSerializer(event).data, status.HTTP_201_CREATED)


ROUTES = {"findings": Findings, "finding-notes": Notes, "outside-events": OutsideEvents}
