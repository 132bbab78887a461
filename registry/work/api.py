"""What is due, and what waits for the caller."""

from datetime import date
from typing import Any

from django.core.exceptions import PermissionDenied
from django.db.models import QuerySet
from django.http import HttpResponse
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from registry.models import Concern
from tenure.spreadsheets import WRITERS
from tenure_core import clock
from tenure_core.access import teams_where
from tenure_core.api.actions import get, post
from tenure_core.api.viewsets import A_SPREADSHEET, ActorViewSet, Single
from tenure_core.exports import export_of

from . import calendar
from .queries import DUE_COLUMNS, due_items, own_items, own_tasks


class ErrandSerializer(serializers.Serializer):
    what = serializers.CharField(source="as_task")
    model = serializers.CharField(source="model.key")
    due_on = serializers.DateField(allow_null=True)
    link = serializers.CharField()


class DueItemSerializer(ErrandSerializer):
    what = serializers.CharField(source="as_due")
    key = serializers.CharField()
    kind = serializers.CharField(source="group")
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

    def items(self, asked: dict[str, Any]) -> QuerySet[Concern]:
        items = (own_items if asked["mine"] else due_items)(self.user, asked.get("until", date.max), asked.get("about"))
        return items.filter(model__key=asked["model"]) if "model" in asked else items

    @extend_schema(parameters=[DueFilters])
    def list(self, request: Request) -> Response:
        return self.page_of(self.items(self.asked(DueFilters)))

    @get(DueExportFilters, gives=A_SPREADSHEET, detail=False)
    def export(self) -> HttpResponse:
        """The same as a spreadsheet."""
        asked = self.asked()
        return export_of(self.items(asked), DUE_COLUMNS).download(f"due-{clock.today()}", asked["kind"])


class WaitingTasks(ActorViewSet):
    """What waits for your signature or role."""

    serializer_class = ErrandSerializer

    def list(self, request: Request) -> Response:
        return self.page_of(own_tasks(self.user))


class Calendar(Single):
    """The secret address of your calendar of due items."""

    serializer_class = CalendarSerializer

    def check_permissions(self, request: Request) -> None:
        super().check_permissions(request)
        if not teams_where(self.user, "view").exists():
            raise PermissionDenied("The calendar covers all your models, so it is closed to access limited to some.")

    def list(self, request: Request) -> Response:
        return Response({"address": calendar.feed_address(self.user)})

    @post(detail=False)
    def renew(self) -> Response:
        """Any earlier address stops working."""
        calendar.renew_feed(self.user)
        return self.list(self.request)

    @post(detail=False)
    def revoke(self) -> Response:
        calendar.revoke_feed(self.user)
        return self.list(self.request)


ROUTES = {"due": DueItems, "waiting": WaitingTasks, "calendar": Calendar}
