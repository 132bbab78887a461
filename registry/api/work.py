"""What is due, and what waits for the caller."""

from datetime import date
from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import serializers, viewsets
from rest_framework.request import Request
from rest_framework.response import Response

from registry.work import own_errands, own_items, visible_items
from tenure_core.pages import signed_in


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


class ComputedList(viewsets.GenericViewSet):
    filter_backends = []

    def page_of(self, rows: Any) -> Response:
        return self.get_paginated_response(self.get_serializer(self.paginate_queryset(rows), many=True).data)


class DueItems(ComputedList):
    """Everything with a due date among the models that you may see, earliest first."""

    serializer_class = DueItemSerializer

    @extend_schema(parameters=[DueFilters])
    def list(self, request: Request) -> Response:
        filters = DueFilters(data=request.query_params)
        filters.is_valid(raise_exception=True)
        asked, user = filters.validated_data, signed_in(request)
        until = asked.get("until", date.max)
        items = [item for item, _ in own_items(user, until)] if asked["mine"] else visible_items(user, until)
        return self.page_of([item for item in items if asked.get("model") in (None, item.model.key)])


class Errands(ComputedList):
    """What waits for your signature or role."""

    serializer_class = ErrandSerializer

    def list(self, request: Request) -> Response:
        return self.page_of(own_errands(signed_in(request)))


ROUTES = {"due": DueItems, "waiting": Errands}
