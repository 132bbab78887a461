"""The outermost middleware: probes, a log line and a timing for each request, and a plain answer in an outage."""

import logging
import sys
import time
from collections.abc import Callable

from django.http import HttpRequest, HttpResponse
from django.http.response import HttpResponseBase
from django.template.loader import render_to_string

from tenure_core.api.errors import error_response

from .metrics import REQUEST_SECONDS
from .outages import outage_behind
from .probes import PROBES

RETRY_SECONDS = 30
logger = logging.getLogger(__name__)


class Operations:
    def __init__(self, get_response: Callable[[HttpRequest], HttpResponseBase]) -> None:
        self.get_response = get_response

    def __call__(self, request: HttpRequest) -> HttpResponseBase:
        if probe := PROBES.get(request.path):
            return probe(request)
        began = time.perf_counter()
        response = self.get_response(request)
        seconds = time.perf_counter() - began
        if match := request.resolver_match:
            area = "api" if match.route.startswith("api/") else "pages"
            REQUEST_SECONDS.labels(area, f"{response.status_code // 100}xx").observe(seconds)
            # The route and not the path, which may hold the secret of a link or a calendar.
            facts = {"method": request.method, "route": match.view_name, "status": response.status_code}
            logger.info(
                "Request", extra=facts | {"seconds": round(seconds, 3), "client": request.META.get("REMOTE_ADDR")}
            )
        return response


def server_error(request: HttpRequest) -> HttpResponse:
    """Django calls this while it handles whatever a view or a middleware raised. It must not need the database."""
    error = sys.exception()
    cause = error and outage_behind(error)
    text = (
        f"{cause} Try again in a moment."
        if cause
        else "Tenure could not finish this request. The server’s log has the cause."
    )
    status = 503 if cause else 500
    if request.path.startswith("/api/"):
        response: HttpResponse = error_response(status, text)
    else:
        response = HttpResponse(render_to_string("500.html", {"text": text}), status=status)
    if cause:
        response["Retry-After"] = RETRY_SECONDS
    return response
