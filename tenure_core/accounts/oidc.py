"""Talking to the OpenID Connect provider. docs/operations/access.md lists what this assumes of it and of Authlib.

allauth would not do: it sends no nonce, ignores `auth_time`, and saves people around the ledger.
"""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any
from urllib.parse import urlsplit

from django.conf import settings
from django.http import HttpRequest
from django.urls import reverse

from tenure.errors import Refused

TIMEOUT_SECONDS = 10
CLOCK_SKEW_SECONDS = 60
LOOPBACK = ("127.0.0.1", "::1", "localhost")

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Visitor:
    """Whom the provider vouches for."""

    # The issuer and the subject. Nothing else is certain to stay with one person.
    identity: str
    username: str
    name: str
    email: str
    groups: frozenset[str]
    logged_in_at: float | None


def return_address() -> str:
    return settings.TENURE_URL + reverse("core:sso-return")


def address_to_log_in(request: HttpRequest, state: str, afresh_as: str = "") -> str:
    """Authlib keeps the nonce and the PKCE verifier in the session, under `state`."""
    fresh = {"prompt": "login", "max_age": "0", "login_hint": afresh_as} if afresh_as else {}
    with _provider() as client:
        return client.authorize_redirect(request, return_address(), state=state, **fresh)["Location"]


def returning_visitor(request: HttpRequest) -> Visitor:
    options = settings.TENURE_OIDC
    with _provider() as client:
        token = client.authorize_access_token(request, leeway=CLOCK_SKEW_SECONDS)
        # Without an ID token, Authlib has checked nothing.
        if "id_token" not in token:
            raise ValueError("The answer has no ID token.")
        claims = signed = dict(token["userinfo"])
        wanted = (options["groups_claim"], options["username_claim"], "name", "email")
        if "userinfo_endpoint" in client.server_metadata and any(_claim(signed, name) is None for name in wanted):
            claims = dict(client.userinfo(token=token)) | signed
    groups = _claim(claims, options["groups_claim"])
    if groups is None and options["groups_claim"] in (claims.get("_claim_names") or ()):
        raise Refused(f"You are in more groups than {options['name']} lists. Ask to have it send only Tenure’s.")
    email = _text(claims.get("email")) if claims.get("email_verified") not in (False, "false") else ""
    username = _text(_claim(claims, options["username_claim"])) if options["username_claim"] != "email" else ""
    return Visitor(
        identity=f"{signed['iss']} {signed['sub']}",
        username=username or email,
        name=_text(claims.get("name")),
        email=email,
        groups=frozenset(map(str, groups if isinstance(groups, list) else [groups] if groups else [])),
        logged_in_at=signed.get("auth_time"),
    )


@contextmanager
def _provider() -> Iterator[Any]:
    """A new client each time, so that its keys are never older than the sign-in."""
    from authlib.common.errors import AuthlibBaseError
    from authlib.integrations.django_client import OAuth
    from joserfc.errors import JoseError

    options = settings.TENURE_OIDC
    client: Any = OAuth().register(
        "provider",
        client_id=options["client_id"],
        client_secret=options["client_secret"] or None,
        issuer=options["issuer"],
        server_metadata_url=f"{options['issuer'].rstrip('/')}/.well-known/openid-configuration",
        client_kwargs={
            "scope": " ".join(dict.fromkeys(["openid", *options["scopes"].split()])),
            "code_challenge_method": "S256",
            "default_timeout": TIMEOUT_SECONDS,
        },
    )
    try:
        _require_tls(options["issuer"])
        metadata = client.load_server_metadata()
        for name in ("authorization_endpoint", "token_endpoint", "jwks_uri", "userinfo_endpoint"):
            _require_tls(metadata.get(name, options["issuer"]))
        methods = metadata.get("token_endpoint_auth_methods_supported", ["client_secret_basic"])
        if options["client_secret"] and "client_secret_basic" not in methods:
            client.client_kwargs["token_endpoint_auth_method"] = "client_secret_post"
        yield client
    except OSError as error:  # Which every error of `requests` is.
        logger.warning("Single sign-on failed: %r", error)
        raise Refused(f"Tenure got no usable answer from {options['name']}. The server’s log has the cause.") from None
    except (AuthlibBaseError, JoseError, RuntimeError, ValueError) as error:
        logger.warning("Single sign-on failed: %r", error)
        if getattr(error, "error", "") == "access_denied":
            raise Refused(f"The login was cancelled, or {options['name']} refused it.") from None
        raise Refused(f"Tenure cannot accept what {options['name']} said. The server’s log has the cause.") from None


def _require_tls(address: str) -> None:
    parts = urlsplit(address)
    if parts.scheme != "https" and (parts.scheme != "http" or parts.hostname not in LOOPBACK):
        raise ValueError(f"{address} must use HTTPS.")


def _claim(claims: Any, name: str) -> Any:
    """A name may hold dots, as a URL does, or lead into an object, as `realm_access.roles` does."""
    if name in claims:
        return claims[name]
    for part in name.split("."):
        claims = claims.get(part) if isinstance(claims, dict) else None
    return claims


def _text(value: Any) -> str:
    return " ".join(value.replace("\0", "").split()) if isinstance(value, str) else ""
