"""What a load balancer or monitor asks. These come before the checks of host and scheme, since it asks by address."""

from collections.abc import Callable

from django.conf import settings
from django.db import DatabaseError
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.utils.crypto import constant_time_compare
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4

from tenure.errors import Refused

from .agreement import require_same_store
from .metrics import exposition
from .upgrades import require_up_to_date


def alive(request: HttpRequest) -> HttpResponse:
    """Asks nothing of the database, whose outage no restart of this process would mend."""
    return JsonResponse({"status": "ok"})


def ready(request: HttpRequest) -> HttpResponse:
    parts = {"database": _state(require_up_to_date), "files": _state(require_same_store)}
    is_ready = set(parts.values()) == {"ok"}
    return JsonResponse({"status": "ok" if is_ready else "not ready", **parts}, status=200 if is_ready else 503)


def metrics(request: HttpRequest) -> HttpResponse:
    token = settings.TENURE_METRICS_TOKEN
    if not token or not constant_time_compare(request.headers.get("Authorization", ""), f"Bearer {token}"):
        refusal = {"detail": "Send TENURE_METRICS_TOKEN as a bearer token. Metrics are off until it is set."}
        return JsonResponse(refusal, status=401, headers={"WWW-Authenticate": "Bearer"})
    return HttpResponse(exposition(), content_type=CONTENT_TYPE_PLAIN_0_0_4)


def _state(require: Callable[[], None]) -> str:
    try:
        require()
    except (DatabaseError, OSError):
        return "unavailable"
    except Refused:
        return "does not match"
    return "ok"


PROBES = {"/healthz": alive, "/readyz": ready, "/metrics": metrics}
