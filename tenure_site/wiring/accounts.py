from typing import Any

from django.urls import reverse_lazy

from tenure_site.appearance import ADMINISTRATOR

# Modules that have `urlpatterns`, `ROUTES` and `COMMANDS`.
URLS: list[str] = []
API: list[str] = []
COMMANDS: list[str] = []


def configure(settings: dict[str, Any]) -> None:
    env = settings["env"]
    issuer = env.str("TENURE_OIDC_ISSUER", default="").strip()
    settings["TENURE_OIDC"] = {
        "issuer": issuer,
        "client_id": issuer and env.str("TENURE_OIDC_CLIENT_ID").strip(),
        "client_secret": env.str("TENURE_OIDC_CLIENT_SECRET", default="").strip(),
        "name": env.str("TENURE_OIDC_NAME", default="your organisation’s login"),
        "scopes": env.str("TENURE_OIDC_SCOPES", default="openid profile email"),
        "groups_claim": env.str("TENURE_OIDC_GROUPS_CLAIM", default="groups"),
        "username_claim": env.str("TENURE_OIDC_USERNAME_CLAIM", default="preferred_username"),
    }

    settings["INSTALLED_APPS"] = [app for app in settings["INSTALLED_APPS"] if app != "knox"]
    settings["INSTALLED_APPS"] += ["tenure_core.accounts", "csp"]
    middleware = settings["MIDDLEWARE"]
    middleware.insert(middleware.index("whitenoise.middleware.WhiteNoiseMiddleware"), "csp.middleware.CSPMiddleware")
    middleware += [
        "tenure_core.accounts.sessions.ExpireSessions",
        "tenure_core.accounts.limits.LimitPages",
        "tenure_core.accounts.trail.RecordExports",
    ]
    settings["REST_FRAMEWORK"].update(
        DEFAULT_AUTHENTICATION_CLASSES=[
            "tenure_core.accounts.bearer.TokenAuthentication",
            "rest_framework.authentication.SessionAuthentication",
        ],
        DEFAULT_PERMISSION_CLASSES=["tenure_core.accounts.permission.WithinLimits"],
    )
    settings["CONTENT_SECURITY_POLICY"] = {
        "DIRECTIVES": {
            "default-src": ["'self'"],
            # Unfold's Alpine.js evaluates attributes, and its pages have inline styles.
            "script-src": ["'self'", "'unsafe-eval'"],
            "style-src": ["'self'", "'unsafe-inline'"],
            "img-src": ["'self'", "data:"],
            "form-action": ["'self'"],
            "base-uri": ["'none'"],
            "frame-ancestors": ["'none'"],
            "object-src": ["'none'"],
        }
    }

    account = settings["UNFOLD"]["ACCOUNT"]["navigation"]
    account[1:2] = [
        {"title": "Second factor", "link": reverse_lazy("core:second-factor")},
        {"title": "API tokens", "link": reverse_lazy("core:token")},
    ]
    administration = settings["UNFOLD"]["SIDEBAR"]["navigation"][-1]["items"]
    administration[-1:-1] = [
        _link("Access log", "fingerprint", "admin:tenure_core_accessevent_changelist"),
        _link("Signing in", "lock", "core:sign-in-policy"),
    ]


def _link(title: str, icon: str, url_name: str) -> dict[str, Any]:
    return {"title": title, "icon": icon, "link": reverse_lazy(url_name), "permission": ADMINISTRATOR}
