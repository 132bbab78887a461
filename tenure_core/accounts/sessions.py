"""Starting a session, and ending it when it is idle or old."""

from collections.abc import Callable
from typing import Any

from django.conf import settings
from django.contrib import messages
from django.contrib.auth import login
from django.contrib.auth.models import AnonymousUser
from django.http import HttpRequest
from django.http.response import HttpResponseBase

from tenure_core import clock
from tenure_core.models import SignInPolicy, User

from . import trail

STARTED_AT = "started_at"


def sign_in(request: HttpRequest, user: User, how: str) -> None:
    login(request, user)
    trail.record(user, "sign_in", how, trail.address_of(request))


def note_start(request: HttpRequest, **signal: Any) -> None:
    request.session[STARTED_AT] = clock.now().timestamp()


def note_sign_out(user: User | None, **signal: Any) -> None:
    if user:
        trail.record(user, "sign_out", "")


class ExpireSessions:
    """The time of the last request is a signed cookie. In the database, each page would wait for SQLite's lock."""

    def __init__(self, get_response: Callable[[HttpRequest], HttpResponseBase]) -> None:
        self.get_response = get_response
        self.cookie = f"{settings.SESSION_COOKIE_NAME}_seen"

    def __call__(self, request: HttpRequest) -> HttpResponseBase:
        if isinstance(request.user, User):
            request.user.address = trail.address_of(request)
            policy = vars(request)["sign_in_policy"] = SignInPolicy.get()
            if self._has_expired(request, policy):
                request.session.flush()
                request.user = AnonymousUser()
                messages.info(request, "Your session has ended. Sign in again.")
        response = self.get_response(request)
        if request.session.session_key and STARTED_AT in request.session:
            response.set_signed_cookie(
                self.cookie,
                str(clock.now().timestamp()),
                salt=request.session.session_key,
                max_age=settings.SESSION_COOKIE_AGE,
                secure=settings.SESSION_COOKIE_SECURE,
                httponly=True,
                samesite="Lax",
            )
        return response

    def _has_expired(self, request: HttpRequest, policy: SignInPolicy) -> bool:
        now = clock.now().timestamp()
        started_at = request.session.get(STARTED_AT, 0)
        seen_at = request.get_signed_cookie(self.cookie, "0", salt=request.session.session_key or "")
        idle = now - max(started_at, float(seen_at or 0))
        return idle > policy.idle_minutes * 60 or now - started_at > policy.session_hours * 3600
