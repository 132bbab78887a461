"""A viewset's further routes. Each declares once what it takes and gives, for the handler and the OpenAPI document.

A handler of one record is passed that record. It reads the request with `given` or `asked`, so that it can check a
permission first, and returns what is to be answered with, or else a whole response.
"""

from collections.abc import Callable, Sequence
from functools import partial, wraps
from typing import Any

from django.http.response import HttpResponseBase
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework.decorators import action
from rest_framework.fields import empty
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.serializers import Serializer

Handler = Callable[..., Any]


def _route(
    method: Any,
    takes: type[Serializer] | None = None,
    *,
    gives: Any = None,
    status: int = 200,
    detail: bool = True,
    path: str = "",
    parameters: Sequence[OpenApiParameter] = (),
    **view_options: Any,
) -> Callable[[Handler], Handler]:
    """`gives` is what `ActorViewSet.answer` takes, or the responses by status of a handler that makes its own."""

    def decorate(handler: Handler) -> Handler:
        @wraps(handler)
        def respond(view: Any, request: Request, **lookup: Any) -> HttpResponseBase:
            result = handler(view, view.get_object()) if detail else handler(view)
            if isinstance(result, HttpResponseBase):
                return result
            return Response(status=status) if status == 204 else view.answer(result, status, gives)

        name = path or handler.__name__.replace("_", "-")
        routed = action([method], detail, name, name, takes=takes, **view_options)(respond)
        return extend_schema(
            request=takes if method == "post" else None,
            parameters=[takes, *parameters] if takes and method == "get" else parameters,
            responses=(gives or empty) if status == 200 else {status: gives},
        )(routed)

    return decorate


# `takes` describes the query string of the one, and the body of the other.
get = partial(_route, "get")
post = partial(_route, "post")
