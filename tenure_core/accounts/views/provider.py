"""Going to the OpenID Connect provider and back, either to sign in or to sign a record."""

import secrets
from typing import Any

from django.conf import settings
from django.contrib import admin
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_GET

from tenure.errors import Refused
from tenure_core import clock
from tenure_core.accounts import federation, oidc, trail
from tenure_core.accounts.confirmation import proof_of_fresh_login
from tenure_core.accounts.sessions import sign_in
from tenure_core.models import User
from tenure_core.pages import explanation, signed_in

from .sign_in import destination

TRIP = "trip_to_provider"
SECONDS_FOR_TRIP = 15 * 60


@never_cache
@require_GET
def start(request: HttpRequest) -> HttpResponse:
    if not settings.TENURE_OIDC["issuer"]:
        raise Http404
    try:
        return redirect(_set_out(request, {"destination": destination(request)}))
    except Refused as refusal:
        return explanation(request, "Single sign-on is not working", str(refusal), 502)


@never_cache
def ask_for_fresh_login(request: HttpRequest) -> HttpResponse:
    """Keeps the form that was posted. It is posted again, with a proof for a password, when the person is back."""
    user = signed_in(request)
    left_out = ("password", "csrfmiddlewaretoken")
    fields = [(name, value) for name, values in request.POST.lists() for value in values if name not in left_out]
    trip = {"destination": request.get_full_path(), "fields": fields, "signer": user.pk}
    try:
        address = _set_out(request, trip, afresh_as=user.username)
    except Refused as refusal:
        return explanation(request, "Nothing is signed", str(refusal), 502)
    # A page and not a redirect, since the content security policy lets no form lead to another site.
    return _page(request, "to_provider", "Confirm that it is you", address=address)


@never_cache
@require_GET
def come_back(request: HttpRequest) -> HttpResponse:
    trip = request.session.get(TRIP, {})
    # A refusal signs nobody in, and some providers leave the state out of it.
    is_awaited = trip and (trip["state"] == request.GET.get("state") or "error" in request.GET)
    if not is_awaited or clock.now().timestamp() - trip["began"] > SECONDS_FOR_TRIP:
        return explanation(
            request, "Start again", "This login began elsewhere, took too long, or is already over.", 400
        )
    del request.session[TRIP]
    visitor = None
    try:
        visitor = oidc.returning_visitor(request)
        if "signer" in trip:
            return _finish_signing(request, visitor, trip)
        sign_in(request, federation.admit(visitor), "By single sign-on")
    except Refused as refusal:
        # A visitor whom the provider did not vouch for could otherwise fill the log at will.
        if visitor:
            known = User.objects.filter(identity=visitor.identity).first()
            trail.record(
                known, "refusal", f"Single sign-on as {visitor.username}: {refusal}", trail.address_of(request)
            )
        return explanation(
            request, "Nothing is signed" if "signer" in trip else "You are not signed in", str(refusal), 403
        )
    return redirect(trip["destination"])


def _set_out(request: HttpRequest, trip: dict[str, Any], afresh_as: str = "") -> str:
    state = secrets.token_urlsafe(24)
    address = oidc.address_to_log_in(request, state, afresh_as)
    request.session[TRIP] = trip | {"state": state, "began": clock.now().timestamp()}
    return address


def _finish_signing(request: HttpRequest, visitor: oidc.Visitor, trip: dict[str, Any]) -> HttpResponse:
    user = request.user
    provider = settings.TENURE_OIDC["name"]
    if not isinstance(user, User) or (user.pk, user.identity) != (trip["signer"], visitor.identity):
        raise Refused(f"You logged in to {provider} as someone else.")
    # The browser carried the request for a fresh login and could have dropped it, so only this claim shows one.
    if visitor.logged_in_at is None:
        raise Refused(f"{provider} did not say when you logged in. An administrator must have it send auth_time.")
    if visitor.logged_in_at < trip["began"] - oidc.CLOCK_SKEW_SECONDS:
        raise Refused(f"{provider} did not ask you to log in again, and a signature needs that.")
    # Someone who has since left the group that gave them their role can no longer sign.
    federation.admit(visitor)
    trail.record(user, "sign_in", "Afresh by single sign-on, in order to sign")
    fields = [*trip["fields"], ("password", proof_of_fresh_login(user))]
    return _page(request, "from_provider", "Signing", address=trip["destination"], fields=fields)


def _page(request: HttpRequest, template: str, title: str, **context: Any) -> HttpResponse:
    context |= {"title": title, "provider": settings.TENURE_OIDC["name"]}
    return render(request, f"tenure_core/accounts/{template}.html", admin.site.each_context(request) | context)
