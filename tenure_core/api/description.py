"""What the OpenAPI document says of every operation."""

from typing import Any

from drf_spectacular.openapi import AutoSchema
from drf_spectacular.plumbing import force_instance, get_lib_doc_excludes
from rest_framework import serializers

from .errors import CODES, IN_PROGRESS

REFUSALS = {
    "400": "The request is refused. `detail` says why.",
    "401": "The token is missing, expired or revoked.",
    "403": "The caller’s roles or token do not allow it.",
    "404": "There is no such record or page, or the caller may not see it.",
}
REFUSED_WRITES = {
    "409": "Someone else changed the record first, or a request with the same idempotency key has not ended.",
    "413": "The request is too large.",
    "415": "The body is neither JSON nor a form.",
    "429": "There were too many attempts. Wait, and try again.",
}


class DifferenceSerializer(serializers.Serializer):
    field = serializers.CharField()
    label: Any = serializers.CharField()
    saved = serializers.CharField()
    yours = serializers.CharField()


class ErrorSerializer(serializers.Serializer):
    """Every refusal has this shape."""

    def get_fields(self) -> dict[str, serializers.Field]:
        # Declared here because a serializer already has an attribute named `fields`.
        return {
            "code": serializers.ChoiceField([*CODES.values(), IN_PROGRESS]),
            "detail": serializers.CharField(help_text="Every message, for a person to read."),
            "fields": serializers.DictField(
                child=serializers.ListField(child=serializers.CharField()),
                help_text="The messages about each field. A nested field has a dotted name.",
            ),
            "revision": serializers.IntegerField(required=False, help_text="Of a conflict: the one now saved."),
            "differences": DifferenceSerializer(many=True, required=False, help_text="Of a conflict: both texts."),
        }


def undescribed_bases() -> list[type]:
    """Classes whose docstrings are for programmers, and must not describe every route and record."""
    from .serializers import RecordSerializer, SignedAtOnceSerializer
    from .viewsets import Single

    return [*get_lib_doc_excludes(), RecordSerializer, SignedAtOnceSerializer, Single]


class Description(AutoSchema):
    def get_operation(self, *args: Any, **kwargs: Any) -> Any:
        operation = super().get_operation(*args, **kwargs)
        if operation:
            for status, meaning in (REFUSALS if self.method == "GET" else REFUSALS | REFUSED_WRITES).items():
                operation["responses"][status] = self._refusal(meaning, operation["responses"].get(status))
        return operation

    def get_description(self) -> str:  # type: ignore[override]
        is_open = getattr(self.view, "action", None) in getattr(self.view, "sending_actions", ())
        note = "A token that is limited to sending data may call it." if is_open else ""
        return "\n\n".join(filter(None, [super().get_description(), note]))

    def map_parsers(self) -> list[Any]:
        """A file travels only in a form. Other routes read simple forms too, but only JSON can say everything."""
        fields = getattr(force_instance(self.get_request_serializer()), "fields", {})
        has_file = any(isinstance(field, serializers.FileField) for field in fields.values())
        return ["multipart/form-data" if has_file else "application/json"]

    def _is_list_view(self, serializer: Any = None) -> bool:
        return not getattr(self.view, "is_single", False) and super()._is_list_view(serializer)

    def _map_basic_serializer(self, serializer: Any, direction: Any) -> Any:
        schema = super()._map_basic_serializer(serializer, direction)
        return schema | {"additionalProperties": False} if schema and direction == "request" else schema

    def _map_serializer_field(self, field: Any, direction: Any, bypass_extensions: bool = False) -> Any:
        schema = super()._map_serializer_field(field, direction, bypass_extensions)
        # For any JSON or null, drf-spectacular writes a choice that null fails by matching both sides.
        if schema and {} in schema.get("oneOf", ()):
            del schema["oneOf"]
        return schema

    def _refusal(self, meaning: str, declared: Any) -> dict[str, Any]:
        schema = self.resolve_serializer(ErrorSerializer, "response").ref
        if report := (declared or {}).get("content", {}).get("application/json"):
            schema = {"anyOf": [{"allOf": [schema, report["schema"]]}, schema]}
        return {"description": meaning, "content": {"application/json": {"schema": schema}}}
