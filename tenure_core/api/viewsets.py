"""API routes that read under the visibility rule and write through services."""

from typing import Any, ClassVar, cast

from django.db.models import QuerySet
from django.http import QueryDict
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import serializers, status, viewsets
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from tenure_core.access import restrict
from tenure_core.models import Governed, User
from tenure_core.signing import sign_record

from .serializers import SignSerializer

A_FILE = {(200, "application/octet-stream"): OpenApiTypes.BINARY}


class ActorViewSet(viewsets.GenericViewSet):
    @property
    def user(self) -> User:
        return cast(User, self.request.user)

    def given(self, serializer_class: type[serializers.BaseSerializer] | None = None, **options: Any) -> dict[str, Any]:
        """The request's body, parsed."""
        serializer_class = serializer_class or self.get_serializer_class()
        serializer = serializer_class(data=self.request.data, context=self.get_serializer_context(), **options)
        serializer.is_valid(raise_exception=True)
        values = dict(serializer.validated_data)
        if isinstance(self.request.data, QueryDict):
            _as_a_script_means_it(values, cast(serializers.Serializer, serializer), self.request.data)
        return values


def _as_a_script_means_it(values: dict[str, Any], serializer: serializers.Serializer, form: QueryDict) -> None:
    """A form is read as a browser would send it: an absent box is unticked, and text for an object is passed over."""
    for name, field in serializer.fields.items():
        if isinstance(field, serializers.BooleanField) and name not in form and field.default is serializers.empty:
            values.pop(name, None)
        elif isinstance(field, serializers.DictField) and name in form:
            raise serializers.ValidationError({name: [f"Send the request as JSON, or each value as {name}.KEY."]})


class RecordViewSet(ActorViewSet, viewsets.ReadOnlyModelViewSet):
    # Query parameters beside `model`: a field's name, or `parameter=lookup`.
    filter_by: ClassVar[tuple[str, ...]] = ()

    def get_queryset(self) -> QuerySet[Any]:
        records = super().get_queryset()
        return records.none() if getattr(self, "swagger_fake_view", False) else restrict(records, self.user)

    def answer(self, record: Governed, code: int = status.HTTP_200_OK) -> Response:
        return Response(self.get_serializer(record).data, status=code)


class Creates(RecordViewSet):
    def add(self, values: dict[str, Any]) -> Governed:
        raise NotImplementedError

    def create(self, request: Request) -> Response:
        values = self.given()
        values.pop("revision", None)
        return self.answer(self.add(values), status.HTTP_201_CREATED)


class Changes(RecordViewSet):
    def change(self, record: Any, values: dict[str, Any], seen_revision: int | None) -> Governed:
        raise NotImplementedError

    def partial_update(self, request: Request, **lookup: Any) -> Response:
        record = self.get_object()
        values = self.given(instance=record, partial=True)
        return self.answer(self.change(record, values, values.pop("revision", None)))


class Signs(RecordViewSet):
    def sign_off(self, record: Any, password: str) -> Governed:
        return sign_record(self.user, record, password)

    @extend_schema(request=SignSerializer)
    @action(detail=True, methods=["post"])
    def sign(self, request: Request, **lookup: Any) -> Response:
        return self.answer(self.sign_off(self.get_object(), self.given(SignSerializer)["password"]))
