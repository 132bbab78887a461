"""API routes that read under the visibility rule and write through services."""

from collections.abc import Callable, Sequence
from typing import Any, ClassVar, TypeVar, cast

import django_filters
import pydantic
from django.db.models import QuerySet
from django.http import Http404, HttpResponse
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework import serializers, status, viewsets
from rest_framework.decorators import action
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.settings import api_settings

from tenure_core import clock
from tenure_core.access import require, restrict
from tenure_core.exports import CONTENT_TYPES, Export
from tenure_core.models import Governed, OneRow, User
from tenure_core.signing import sign_record

from .actions import post
from .parsing import UNSTORABLE, parsed, refuse_unstorable
from .receipts import IDEMPOTENCY_KEY, made_once
from .serializers import SignSerializer

R = TypeVar("R")
A_PDF = {(200, "application/pdf"): OpenApiTypes.BINARY}
# A stored file goes out as a PDF if it is named like one.
A_FILE = {(200, "application/octet-stream"): OpenApiTypes.BINARY, **A_PDF}
A_SPREADSHEET = {(200, kind.partition(";")[0]): OpenApiTypes.BINARY for kind in CONTENT_TYPES.values()}
SPREADSHEET_KIND = OpenApiParameter("kind", enum=list(CONTENT_TYPES), default="csv")
# Options of an action that answers with a short list, whole.
UNPAGED: dict[str, Any] = {"filter_backends": [], "pagination_class": None}
# And of the one that imports a file.
IMPORTING: dict[str, Any] = {"detail": False, "path": "import", "parser_classes": [MultiPartParser]}


class ActorViewSet(viewsets.GenericViewSet):
    filter_backends: Sequence[Any] = ()
    # What the action in hand has declared: see `actions`.
    takes: Any = None

    @property
    def user(self) -> User:
        return cast(User, self.request.user)

    def initial(self, request: Request, *args: Any, **kwargs: Any) -> None:
        super().initial(request, *args, **kwargs)
        if UNSTORABLE.search(request.path):
            raise Http404
        refuse_unstorable(request.query_params)

    def visible(self) -> QuerySet[Any]:
        return super().get_queryset()

    def get_queryset(self) -> QuerySet[Any]:
        # The OpenAPI document is made with nobody signed in.
        return super().get_queryset().none() if getattr(self, "swagger_fake_view", False) else self.visible()

    def given(self, serializer_class: type[serializers.BaseSerializer] | None = None, **options: Any) -> dict[str, Any]:
        """The request's body, parsed."""
        shape: Any = serializer_class or self.takes or self.get_serializer_class()
        values = parsed(shape(data=self.request.data, context=self.get_serializer_context(), **options))
        if self.action == "create":
            values.pop("revision", None)
        return values

    def asked(self, serializer_class: type[serializers.Serializer] | None = None) -> dict[str, Any]:
        """The query string, parsed."""
        query = self.request.query_params.copy()
        for name in ("page", "page_size"):
            query.pop(name, None)
        return parsed((serializer_class or self.takes)(data=query, context=self.get_serializer_context()))

    def once(self, make: Callable[[], R]) -> R:
        """The record that `make` adds, or the one that it added for the same request and idempotency key."""
        return made_once(self.request, self.user, make)

    def answer(self, result: Any, code: int = status.HTTP_200_OK, shape: Any = None) -> Response:
        """`shape` is a serializer's class, a serializer with `many=True`, or the result's own pydantic class."""
        if isinstance(result, pydantic.BaseModel) and shape is type(result):
            return Response(result.model_dump(mode="json"), code)
        many = isinstance(shape, serializers.ListSerializer)
        shape = type(shape.child) if many else shape or self.get_serializer_class()
        if many and self.paginator:
            return self.page_of(result, shape)
        return Response(shape(result, many=many, context=self.get_serializer_context()).data, code)

    def page_of(self, rows: Any, serializer_class: type[serializers.BaseSerializer] | None = None) -> Response:
        shape = serializer_class or self.get_serializer_class()
        page = shape(self.paginate_queryset(rows), many=True, context=self.get_serializer_context())
        return self.get_paginated_response(page.data)


class ForAdministrators(ActorViewSet):
    open_actions: tuple[str, ...] = ()

    def check_permissions(self, request: Request) -> None:
        super().check_permissions(request)
        if self.action not in self.open_actions:
            require(self.user, "administer")

    def show_or_change(self, kind: type[OneRow], change_service: Callable[..., Any]) -> Response:
        """The service takes the actor, the values and the revision that was read."""
        if self.request.method == "PATCH":
            values = self.given(instance=kind.get(), partial=True)
            change_service(self.user, values, values.pop("revision", None))
        return self.answer(kind.get())


class Single(ActorViewSet):
    """A route whose `list` gives one object, such as the dashboard."""

    pagination_class = None
    is_single = True


class RecordViewSet(ActorViewSet, viewsets.ReadOnlyModelViewSet):
    filter_backends = api_settings.DEFAULT_FILTER_BACKENDS
    # Query parameters beside those that every list has: a field's name, or `parameter=lookup`.
    filter_by: ClassVar[tuple[str, ...]] = ()

    def more_filters(self) -> dict[str, django_filters.Filter]:
        """Those that are more than a field's exact value."""
        return {}

    def visible(self) -> QuerySet[Any]:
        return restrict(super().visible(), self.user)


class Creates(RecordViewSet):
    # Takes the actor and the values. Override `add` for a service that needs more.
    add_service: ClassVar[Callable[..., Governed]]

    def add(self, values: dict[str, Any]) -> Governed:
        return type(self).add_service(self.user, values)

    @extend_schema(parameters=[IDEMPOTENCY_KEY])
    def create(self, request: Request) -> Response:
        return self.answer(self.once(lambda: self.add(self.given())), status.HTTP_201_CREATED)


class Changes(RecordViewSet):
    # Takes the actor and what `change` takes.
    change_service: ClassVar[Callable[..., Governed]]

    def change(self, record: Any, values: dict[str, Any], seen_revision: int | None) -> Governed:
        return type(self).change_service(self.user, record, values, seen_revision)

    def partial_update(self, request: Request, **lookup: Any) -> Response:
        record = self.get_object()
        values = self.given(instance=record, partial=True)
        return self.answer(self.change(record, values, values.pop("revision", None)))


class Signs(RecordViewSet):
    # Takes the actor, the record and the password.
    sign_service: ClassVar[Callable[..., Governed]] = sign_record

    @post(SignSerializer)
    def sign(self, record: Governed) -> Governed:
        """Needs a signed-in session. A token cannot sign."""
        return type(self).sign_service(self.user, record, self.given()["password"])


class Exports(RecordViewSet):
    def spreadsheet(self, records: QuerySet[Any]) -> Export:
        raise NotImplementedError

    @extend_schema(parameters=[SPREADSHEET_KIND], responses=A_SPREADSHEET, filters=True)
    @action(detail=False)
    def export(self, request: Request) -> HttpResponse:
        """The whole list as a spreadsheet, under the same filters."""
        export = self.spreadsheet(self.filter_queryset(self.get_queryset()))
        return export.download(f"{self.basename}-{clock.today()}", request.query_params.get("kind", "csv"))
