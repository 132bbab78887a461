"""The outermost middleware: probes, a log line and a timing for each request, and a plain answer in an outage."""

import logging
import time
from collections.abc import Callable

from django.http import HttpRequest, HttpResponse, JsonResponse
from django.http.response import HttpResponseBase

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

    def process_exception(self, request: HttpRequest, error: Exception) -> HttpResponse | None:
        if not (cause := outage_behind(error)):
            return None
        logger.error(cause, exc_info=error)
        return unavailable(request, cause)


def unavailable(request: HttpRequest, cause: str) -> HttpResponse:
    # The usual page frame would need the database.
    text, headers = f"{cause} Try again in a moment, or tell an administrator.", {"Retry-After": str(RETRY_SECONDS)}
    if request.path.startswith("/api/"):
        return JsonResponse({"code": "unavailable", "detail": text, "fields": {}}, status=503, headers=headers)
    return HttpResponse(text, content_type="text/plain; charset=utf-8", status=503, headers=headers)
