"""The ledger, as people read it."""

from typing import Any

from django.db.models import QuerySet
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from tenure_core.ledger.history import describe, with_previous_body
from tenure_core.models import Entry, Head

from .actions import get
from .viewsets import ActorViewSet, ForAdministrators


class ChangeSerializer(serializers.Serializer):
    field = serializers.CharField(source="label")
    before = serializers.CharField()
    after = serializers.CharField()


class EventSerializer(serializers.Serializer):
    sequence = serializers.IntegerField()
    at = serializers.DateTimeField()
    actor = serializers.CharField()
    event = serializers.CharField(source="code", help_text="A code that never changes.")
    what = serializers.CharField()
    record = serializers.CharField(source="label")
    reason = serializers.CharField()
    changes = ChangeSerializer(many=True)
    migration = serializers.CharField(help_text="The migration that wrote the entry, if one did.")
    struck = serializers.CharField(help_text="Who struck words from the entry, and when.")


class CheckpointSerializer(serializers.Serializer):
    checkpoint = serializers.CharField(help_text="Keep it elsewhere, for `tenure verify --ledger --checkpoint`.")


def page_of_events(view: ActorViewSet, entries: QuerySet[Entry]) -> Response:
    events = describe(view.paginate_queryset(with_previous_body(entries)) or [])
    return view.get_paginated_response(EventSerializer(events, many=True).data)


class Ledger(ForAdministrators):
    """Every entry, newest first. For administrators."""

    serializer_class = EventSerializer

    def list(self, request: Request) -> Response:
        return page_of_events(self, Entry.objects.all())

    @get(gives=CheckpointSerializer, detail=False)
    def checkpoint(self) -> Response:
        return Response({"checkpoint": Head.objects.get().checkpoint})


ROUTES: dict[str, Any] = {"ledger": Ledger}
