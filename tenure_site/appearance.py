"""The admin's navigation and colours."""

from collections.abc import Callable
from typing import Any

from django.http import HttpRequest
from django.templatetags.static import static
from django.urls import reverse_lazy

ADMINISTRATOR = "tenure_core.shell.is_administrator"
BLUES = "#eff6ff #dbeafe #bfdbfe #93c5fd #60a5fa #60a5fa #2563eb #1d4ed8 #1e40af #1e3a8a #172554"
WEIGHTS = (50, 100, 200, 300, 400, 500, 600, 700, 800, 900, 950)
ADMINISTRATION = (
    ("People", "person", "admin:tenure_core_user_changelist"),
    ("Teams", "groups", "admin:tenure_core_team_changelist"),
    ("Roles", "badge", "admin:tenure_core_grant_changelist"),
    ("Signing in", "lock", "core:sign-in-policy"),
    ("Tier policies", "policy", "registry:policies"),
    ("Checklists", "fact_check", "audits:checklists"),
    ("Custom fields", "tune", "admin:registry_customfield_changelist"),
    ("Dossier settings", "approval", "audits:dossier-settings"),
    ("Retention", "auto_delete", "monitoring:retention"),
    ("MLflow", "link", "mlflow:servers"),
    ("Ledger", "history_edu", "core:ledger"),
    ("Access log", "fingerprint", "admin:tenure_core_accessevent_changelist"),
    ("Settings", "settings", "core:settings"),
)


def _link(title: str, icon: str, url_name: str, **options: Any) -> dict[str, Any]:
    return {"title": title, "icon": icon, "link": reverse_lazy(url_name), **options}


def _asset(name: str) -> Callable[[HttpRequest], str]:
    return lambda request: static(f"tenure/{name}")


def _is_about_a_model(request: HttpRequest) -> bool:
    """A model's pages have many addresses, so these are the ones that belong to no other link."""
    match = request.resolver_match
    if match is None or match.url_name in ("dashboard", "due"):
        return False
    if match.namespace in ("admin", "core"):
        return str(match.url_name).startswith("registry_predictivemodel")
    links = {str(item["link"]) for group in UNFOLD["SIDEBAR"]["navigation"] for item in group["items"]}
    return not request.path.startswith(tuple(links - {"/"}))


UNFOLD: dict[str, Any] = {
    "SITE_TITLE": "Tenure",
    "SITE_HEADER": "Tenure",
    "SITE_URL": None,
    "SITE_ICON": _asset("icon.svg"),
    "SITE_FAVICONS": [{"rel": "icon", "type": "image/svg+xml", "href": _asset("icon.svg")}],
    "STYLES": [_asset("tenure.css")],
    "SCRIPTS": [_asset("shell.js")],
    "GLOBAL_CALLBACK": "tenure_core.shell.shell_context",
    "COLORS": {"primary": {str(weight): colour for weight, colour in zip(WEIGHTS, BLUES.split(), strict=True)}},
    "ACCOUNT": {
        "navigation": [
            {"title": "Change password", "link": reverse_lazy("core:password")},
            {"title": "Second factor", "link": reverse_lazy("core:second-factor")},
            {"title": "API tokens", "link": reverse_lazy("core:token")},
            {"title": "API reference", "link": reverse_lazy("api-viewer")},
        ]
    },
    "SIDEBAR": {
        "navigation": [
            {
                "items": [
                    _link("Dashboard", "space_dashboard", "registry:dashboard"),
                    _link("My work", "task_alt", "registry:work"),
                    _link(
                        "Models", "inventory_2", "admin:registry_predictivemodel_changelist", active=_is_about_a_model
                    ),
                    _link("Findings", "flag", "admin:registry_finding_changelist"),
                    _link("Outside events", "public", "admin:registry_impact_changelist"),
                    _link("Failure modes", "menu_book", "fmea:library"),
                    _link("Dossiers", "verified", "audits:dossiers"),
                    _link("Inbox", "inbox", "core:inbox", badge="tenure_core.shell.unread_count"),
                ]
            },
            {
                "title": "Administration",
                "separator": True,
                "items": [_link(*each, permission=ADMINISTRATOR) for each in ADMINISTRATION],
            },
        ]
    },
}
