"""What is due, and what waits for the caller."""

from collections.abc import Iterable
from datetime import date
from typing import Any

from django.core.exceptions import PermissionDenied
from django.http import HttpResponse
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from tenure.spreadsheets import WRITERS
from tenure_core import clock
from tenure_core.access import teams_where, visible_subjects
from tenure_core.api.viewsets import A_SPREADSHEET, ActorViewSet, Single
from tenure_core.exports import export_of

from . import calendar, summaries
from .queries import DUE_COLUMNS, own_errands, own_items


class ErrandSerializer(serializers.Serializer):
    what = serializers.CharField()
    model = serializers.CharField(source="model.key")
    due_on = serializers.DateField(allow_null=True)
    link = serializers.CharField()


class DueItemSerializer(ErrandSerializer):
    key = serializers.CharField()
    kind = serializers.CharField()
    due_on = serializers.DateField()
    owner = serializers.CharField(source="owner.username")


class DueFilters(serializers.Serializer):
    until = serializers.DateField(required=False, help_text="The last due date to include.")
    mine = serializers.BooleanField(default=False, help_text="Only those of which you are reminded.")
    model = serializers.CharField(required=False, help_text="A model’s key.")
    about = serializers.CharField(required=False, help_text="One `kind` of item.")


class DueExportFilters(DueFilters):
    kind = serializers.ChoiceField(list(WRITERS), default="csv")


class CalendarSerializer(serializers.Serializer):
    address = serializers.CharField(allow_null=True, help_text="Whoever has it can read your due items.")


class DueItems(ActorViewSet):
    """Everything with a due date among the models that you may see, earliest first."""

    serializer_class = DueItemSerializer
    filter_backends = ()

    def items(self, asked: dict[str, Any]) -> Iterable[Any]:
        until, kind = asked.get("until", date.max), asked.get("about")
        if asked["mine"]:
            own = [item for item, _ in own_items(self.user, until) if asked.get("model") in (None, item.model.key)]
            return [item for item in own if kind in (None, item.kind)]
        summaries.bring_up_to_date()
        models = visible_subjects(self.user).filter(**{"key": asked["model"]} if "model" in asked else {})
        due = summaries.due_among(models, until)
        return due.filter(kind=kind) if kind else due

    @extend_schema(parameters=[DueFilters])
    def list(self, request: Request) -> Response:
        return self.page_of(self.items(self.asked(DueFilters)))

    @extend_schema(parameters=[DueExportFilters], responses=A_SPREADSHEET)
    @action(detail=False)
    def export(self, request: Request) -> HttpResponse:
        """The same as a spreadsheet."""
        asked = self.asked(DueExportFilters)
        return export_of(self.items(asked), DUE_COLUMNS).download(f"due-{clock.today()}", asked["kind"])


class Errands(ActorViewSet):
    """What waits for your signature or role."""

    serializer_class = ErrandSerializer
    filter_backends = ()

    def list(self, request: Request) -> Response:
        return self.page_of(own_errands(self.user))


class Calendar(Single):
    """The secret address of your calendar of due items."""

    serializer_class = CalendarSerializer

    def check_permissions(self, request: Request) -> None:
        super().check_permissions(request)
        if not teams_where(self.user, "view").exists():
            raise PermissionDenied("The calendar covers all your models, so it is closed to access limited to some.")

    def list(self, request: Request) -> Response:
        return Response({"address": calendar.feed_address(self.user)})

    @extend_schema(request=None)
    @action(detail=False, methods=["post"])
    def renew(self, request: Request) -> Response:
        """Any earlier address stops working."""
        calendar.renew_feed(self.user)
        return self.list(request)

    @extend_schema(request=None)
    @action(detail=False, methods=["post"])
    def revoke(self, request: Request) -> Response:
        calendar.revoke_feed(self.user)
        return self.list(request)


ROUTES = {"due": DueItems, "waiting": Errands, "calendar": Calendar}
