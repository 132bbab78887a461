from typing import Any

from django.db import transaction
from django.http import Http404
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework import serializers, status
from rest_framework.request import Request
from rest_framework.response import Response

from audits.catalogue import ListedChecklist, catalogue, edition_of, listed_or_404
from audits.datafiles import ID_PATTERN
from audits.evidence import TOPICS
from audits.models import ChecklistEdition, ChecklistUse
from audits.questions import FROM_TIER, Checklist
from tenure_core.access import require
from tenure_core.api.actions import get, post
from tenure_core.api.viewsets import IMPORTING, UNPAGED, ActorViewSet

from . import services

BY_ID = OpenApiParameter("checklist", str, OpenApiParameter.PATH)


class ChecklistQuestionSerializer(serializers.Serializer):
    id = serializers.RegexField(ID_PATTERN, max_length=60, help_text="Keep it from edition to edition.")
    task = serializers.CharField(max_length=200)
    question = serializers.CharField()
    guidance = serializers.CharField(required=False, allow_blank=True)
    evidence = serializers.ListField(child=serializers.CharField(), required=False, help_text="Keys of topics.")
    from_tier = serializers.ChoiceField(list(FROM_TIER), required=False, help_text="The lowest that is asked it.")
    needs_name = serializers.BooleanField(required=False)


class ChecklistPhaseSerializer(serializers.Serializer):
    title = serializers.CharField(max_length=200)
    questions = ChecklistQuestionSerializer(many=True, allow_empty=False)


class ChecklistSerializer(serializers.Serializer):
    id = serializers.CharField(read_only=True)
    edition = serializers.IntegerField(
        required=False, help_text="Send back the one that you read, and a change made meanwhile gives 409."
    )
    title = serializers.CharField(max_length=200)
    about = serializers.CharField(allow_blank=True)
    phases = ChecklistPhaseSerializer(many=True, allow_empty=False)
    is_own = serializers.BooleanField(read_only=True, help_text="Only an organisation’s own can be reworded.")
    offered = serializers.BooleanField()
    required_from = serializers.ChoiceField(
        list(FROM_TIER), allow_blank=True, help_text="The lowest tier that must be audited against it, if any."
    )
    vendors_only = serializers.BooleanField()


class ChecklistCopySerializer(serializers.Serializer):
    copy_of = serializers.CharField()
    title = serializers.CharField(max_length=200)


class TomlFileSerializer(serializers.Serializer):
    file = serializers.FileField(help_text="In TOML.")


class EditionSerializer(serializers.Serializer):
    edition = serializers.IntegerField(required=False, min_value=1, max_value=2**31 - 1, help_text="Or the newest.")


class TopicSerializer(serializers.Serializer):
    key = serializers.CharField()
    name = serializers.CharField()


def _shown(listed: ListedChecklist, checklist: Checklist | None = None) -> dict[str, Any]:
    use = {name: getattr(listed.use, name) for name in ChecklistUse.editable_fields}
    return (checklist or listed.checklist).model_dump() | use | {"is_own": listed.own is not None}


class Checklists(ActorViewSet):
    """Everyone may read them. Administrators copy and change them, and each change of wording is a new edition."""

    serializer_class = ChecklistSerializer
    lookup_url_kwarg = "checklist"

    def list(self, request: Request) -> Response:
        return self.page_of([_shown(each) for each in catalogue().values()])

    @extend_schema(parameters=[BY_ID, EditionSerializer])
    def retrieve(self, request: Request, checklist: str) -> Response:
        listed = listed_or_404(checklist)
        edition = self.asked(EditionSerializer).get("edition")
        try:
            return Response(_shown(listed, edition and edition_of(checklist, edition)))
        except ChecklistEdition.DoesNotExist:
            raise Http404 from None

    @extend_schema(request=ChecklistCopySerializer, responses={201: ChecklistSerializer})
    def create(self, request: Request) -> Response:
        require(self.user, "administer")
        values = self.given(ChecklistCopySerializer)
        copy = services.copy_checklist(self.user, values["copy_of"], values["title"])
        return Response(_shown(catalogue()[copy.key]), status.HTTP_201_CREATED)

    @extend_schema(parameters=[BY_ID])
    def partial_update(self, request: Request, checklist: str) -> Response:
        read = _shown(listed_or_404(checklist))
        require(self.user, "administer")
        values = self.given(instance=read, partial=True)
        seen_edition = values.pop("edition", None)
        with transaction.atomic():
            if use := {name: values.pop(name) for name in ChecklistUse.editable_fields if name in values}:
                services.set_use(self.user, checklist, use)
            if values:
                services.revise_checklist(self.user, checklist, values, seen_edition)
        return Response(_shown(listed_or_404(checklist)))

    @post(TomlFileSerializer, gives=ChecklistSerializer, status=201, **IMPORTING)
    def import_file(self) -> Response:
        """Adds a checklist, or the next edition of one with the same id."""
        require(self.user, "administer")
        edition = services.import_checklist(self.user, self.given()["file"])
        return Response(_shown(catalogue()[edition.key]), status.HTTP_201_CREATED)

    @get(gives=TopicSerializer(many=True), detail=False, **UNPAGED)
    def topics(self) -> Response:
        """The kinds of evidence that Tenure can offer beside a question."""
        return Response([{"key": key, "name": topic.label} for key, topic in TOPICS.items()])
