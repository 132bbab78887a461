from typing import Any

# Modules that have `urlpatterns`, `ROUTES` and `COMMANDS`.
URLS: list[str] = ["guards.urls"]
API: list[str] = ["guards.api.routes"]
COMMANDS: list[str] = []


def configure(settings: dict[str, Any]) -> None:
    hooks = settings["TENURE_HOOKS"]
    hooks["sections"].insert(hooks["sections"].index("monitoring.hooks.Monitoring"), "guards.hooks.Guards")
    hooks["gates"].insert(hooks["gates"].index("monitoring.hooks.WorkingMonitoring"), "guards.hooks.ApprovedGuard")
    hooks["errands"].append("guards.hooks.unapproved_guards")
    hooks["check_equipment"] = ["guards.hooks.equip_check"]
    settings["TENURE_WEBHOOK_TOPICS"]["guards.GuardRevision"] = "lifecycle"
