"""Recognising an API token."""

from datetime import timedelta
from typing import Any

from django.db.models import QuerySet
from drf_spectacular.extensions import OpenApiAuthenticationExtension
from rest_framework import authentication
from rest_framework.exceptions import AuthenticationFailed
from rest_framework.request import Request

from tenure.sealing.chain import sha256
from tenure_core import clock
from tenure_core.access import can
from tenure_core.models import Token, User
from tenure_core.models.people import LONGEST_ABSENCE

from . import trail

# Noting every use would make each read wait for SQLite's write lock.
NOTE_USE_EVERY = timedelta(minutes=5)
REFUSALS = {
    "revoked": "This token was revoked.",
    "expired": "This token has expired.",
    "paused": f"This token’s holder has not signed in for {LONGEST_ABSENCE.days} days. It works again once they do.",
}


class TokenAuthentication(authentication.TokenAuthentication):
    keyword = "Bearer"

    def authenticate(self, request: Request) -> Any:
        if found := super().authenticate(request):
            found[0].address = trail.address_of(request)
        return found

    def authenticate_credentials(self, key: str) -> tuple[User, Token]:
        token = token_of(key)
        now = clock.now()
        if token is None:
            raise AuthenticationFailed("This is not a token that Tenure issued.")
        if token.state != "active" or not token.user.is_active:
            raise AuthenticationFailed(REFUSALS.get(token.state, REFUSALS["revoked"]))
        if token.last_used_at is None or now - token.last_used_at > NOTE_USE_EVERY:
            Token.objects.filter(pk=token.pk).update(last_used_at=now)
        token.user.token = token
        return token.user, token


class BearerScheme(OpenApiAuthenticationExtension):
    target_class = TokenAuthentication
    name = "token"
    priority = 1

    def get_security_definition(self, auto_schema: Any) -> dict[str, str]:
        return {"type": "http", "scheme": "bearer"}


def token_of(secret: str) -> Token | None:
    return Token.objects.select_related("user").filter(digest=sha256(secret)).first()


def visible_tokens(user: User) -> QuerySet[Token]:
    """One's own, or everyone's for an administrator. A limited token sees only itself."""
    tokens = Token.objects.select_related("user")
    if user.token and user.token.is_limited:
        return tokens.filter(pk=user.token.pk)
    return tokens if can(user, "administer") else tokens.filter(user=user)
