"""Pages whose cost does not grow with the list: they count only so far ahead."""

from typing import Any

from django.db.models import QuerySet
from rest_framework import serializers
from rest_framework.exceptions import NotFound
from rest_framework.pagination import BasePagination
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.utils.urls import replace_query_param

COUNTED_AHEAD = 10_000
LAST_PAGE = 10_000_000
USUAL_SIZE = 100
LARGEST_SIZE = 500


class PageSerializer(serializers.Serializer):
    page = serializers.IntegerField(default=1, min_value=1, max_value=LAST_PAGE)
    page_size = serializers.IntegerField(default=USUAL_SIZE, min_value=1, max_value=LARGEST_SIZE)


class Pages(BasePagination):
    def paginate_queryset(self, queryset: Any, request: Request, view: Any = None) -> list[Any]:
        asked = PageSerializer(data=request.query_params)
        asked.is_valid(raise_exception=True)
        self.address = request.build_absolute_uri()
        self.number = asked.validated_data["page"]
        size = asked.validated_data["page_size"]
        start = (self.number - 1) * size
        rows = list(queryset[start : start + size])
        if start and not rows:
            raise NotFound("The list has no such page.")
        self.count = start + len(rows)
        self.is_exact = True
        if len(rows) == size and isinstance(queryset, QuerySet):
            found = queryset.order_by().values("pk")[: start + COUNTED_AHEAD + 1].count()
            self.count = min(found, start + COUNTED_AHEAD)
            self.is_exact = found == self.count
        elif len(rows) == size:
            self.count = len(queryset)
        self.has_next = self.count > start + size
        return rows

    def get_paginated_response(self, data: Any) -> Response:
        def link(number: int) -> str:
            return replace_query_param(self.address, "page", number)

        return Response(
            {
                "count": self.count,
                "count_is_exact": self.is_exact,
                "next": link(self.number + 1) if self.has_next else None,
                "previous": link(self.number - 1) if self.number > 1 else None,
                "results": data,
            }
        )

    def get_paginated_response_schema(self, schema: Any) -> dict[str, Any]:
        properties = {
            "count": {
                "type": "integer",
                "description": f"Counting stops {COUNTED_AHEAD:,} rows after this page begins.",
            },
            "count_is_exact": {"type": "boolean", "description": "False if there are more rows than `count`."},
            "next": {"type": ["string", "null"]},
            "previous": {"type": ["string", "null"]},
            "results": schema,
        }
        return {"type": "object", "required": list(properties), "properties": properties}

    def get_schema_operation_parameters(self, view: Any) -> list[Any]:
        bounds = {"page": (1, LAST_PAGE), "page_size": (USUAL_SIZE, LARGEST_SIZE)}
        return [
            {
                "name": name,
                "in": "query",
                "schema": {"type": "integer", "default": usual, "minimum": 1, "maximum": most},
            }
            for name, (usual, most) in bounds.items()
        ]
