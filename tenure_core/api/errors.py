"""Services raise the same errors for pages and API. Here they become responses."""

from typing import Any

from django.core.exceptions import NON_FIELD_ERRORS, ValidationError
from rest_framework import exceptions
from rest_framework.response import Response
from rest_framework.settings import api_settings
from rest_framework.views import exception_handler

from tenure.errors import Refused
from tenure_core.errors import Conflict


def handle_exception(error: Exception, context: dict[str, Any]) -> Response | None:
    if isinstance(error, Conflict):
        differences = [
            {"field": each.field, "label": each.label, "saved": _text(each.saved), "yours": _text(each.yours)}
            for each in error.differences
        ]
        return Response({"detail": str(error), "revision": error.revision, "differences": differences}, status=409)
    if isinstance(error, Refused):
        error = ValidationError(str(error))
    if isinstance(error, ValidationError):
        by_field = error.message_dict if hasattr(error, "error_dict") else {NON_FIELD_ERRORS: error.messages}
        general = api_settings.NON_FIELD_ERRORS_KEY
        error = exceptions.ValidationError(
            {general if name == NON_FIELD_ERRORS else name: texts for name, texts in by_field.items()}
        )
    return exception_handler(error, context)


def _text(value: Any) -> str:
    return "" if value is None else str(value)
