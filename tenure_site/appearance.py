"""The admin's navigation and colours."""

from collections.abc import Callable
from typing import Any

from django.contrib.messages import constants as levels
from django.http import HttpRequest
from django.templatetags.static import static
from django.urls import reverse, reverse_lazy

ADMINISTRATOR = "tenure_core.pages.shell.is_administrator"
BLUES = "#eff6ff #dbeafe #bfdbfe #93c5fd #60a5fa #60a5fa #2563eb #1d4ed8 #1e40af #1e3a8a #172554"
WEIGHTS = (50, 100, 200, 300, 400, 500, 600, 700, 800, 900, 950)
MESSAGE_TONES = {levels.INFO: "plain", levels.SUCCESS: "good", levels.WARNING: "caution", levels.ERROR: "bad"}
DASHBOARD = "registry:dashboard"
MODELS = "admin:registry_predictivemodel_changelist"
# The sidebar's links: a title, an icon and a route.
WORK = (
    ("Dashboard", "space_dashboard", DASHBOARD),
    ("My work", "task_alt", "registry:work"),
    ("Models", "inventory_2", MODELS),
    ("Findings", "flag", "admin:registry_finding_changelist"),
    ("Outside events", "public", "admin:registry_impact_changelist"),
    ("Failure modes", "menu_book", "fmea:library"),
    ("Dossiers", "verified", "audits:dossiers"),
)
INBOX = ("Inbox", "inbox", "core:inbox")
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


def _asset(name: str) -> Callable[[HttpRequest], str]:
    return lambda request: static(f"tenure/{name}")


def _current_link(request: HttpRequest) -> str:
    """The one whose address this page lies under. A model's pages have many addresses, so they are the rest."""
    match = request.resolver_match
    if match is None or match.url_name in ("dashboard", "due"):
        return DASHBOARD
    above = (name for *_, name in (*WORK, INBOX, *ADMINISTRATION) if request.path.startswith(reverse(name)))
    return next((name for name in above if name != DASHBOARD), "" if match.namespace in ("admin", "core") else MODELS)


def _link(title: str, icon: str, url_name: str, **options: Any) -> dict[str, Any]:
    def is_current(request: HttpRequest) -> bool:
        kept = vars(request)
        if "current_link" not in kept:
            kept["current_link"] = _current_link(request)
        return kept["current_link"] == url_name

    return {"title": title, "icon": icon, "link": reverse_lazy(url_name), "active": is_current, **options}


UNFOLD: dict[str, Any] = {
    "SITE_TITLE": "Tenure",
    "SITE_FAVICONS": [{"rel": "icon", "type": "image/svg+xml", "href": _asset("icon.svg")}],
    "STYLES": [_asset("shell.css"), _asset("tenure.css")],
    "SCRIPTS": [_asset("shell.js")],
    "GLOBAL_CALLBACK": "tenure_core.pages.shell.shell_context",
    "COLORS": {"primary": {str(weight): colour for weight, colour in zip(WEIGHTS, BLUES.split(), strict=True)}},
    "SIDEBAR": {
        "navigation": [
            {"items": [*(_link(*each) for each in WORK), _link(*INBOX, badge="tenure_core.pages.shell.unread_count")]},
            {"title": "Administration", "items": [_link(*each, permission=ADMINISTRATOR) for each in ADMINISTRATION]},
        ]
    },
}
