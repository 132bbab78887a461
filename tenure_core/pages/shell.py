"""What every page's frame shows."""

from typing import Any

from django.conf import settings
from django.http import HttpRequest

from tenure_core.access import can
from tenure_core.models import Installation
from tenure_core.notices import inbox
from tenure_core.pages import signed_in
from tenure_core.services import setup_code


def shell_context(request: HttpRequest) -> dict[str, Any]:
    if not request.user.is_authenticated:
        return {"awaits_setup": setup_code() is not None}
    return {
        "installation": Installation.get(),
        "csrf_cookie": settings.CSRF_COOKIE_NAME,
        "sends_mail": settings.TENURE_SENDS_MAIL,
        "regulators_last_day": getattr(request, "regulators_last_day", None),
    }


def is_administrator(request: HttpRequest) -> bool:
    # Each link of the sidebar asks.
    kept = vars(request)
    if "is_administrator" not in kept:
        kept["is_administrator"] = can(signed_in(request), "administer")
    return kept["is_administrator"]


def unread_count(request: HttpRequest) -> int:
    return inbox(signed_in(request)).filter(read_at=None).count()
