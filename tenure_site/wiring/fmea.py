from typing import Any

from django.urls import reverse_lazy

# Modules that have `urlpatterns`, `ROUTES` and `COMMANDS`.
URLS: list[str] = []
API: list[str] = []
COMMANDS: list[str] = []


def configure(settings: dict[str, Any]) -> None:
    settings["TENURE_HOOKS"]["jobs"].append("fmea.drilling.job.RunDrills")
    settings["TENURE_HOOKS"]["due_items"].append("fmea.due.manual_controls")
    settings["TENURE_HOOKS"]["risk_ranks"].append("fmea.due.risk_ranks")
    settings["UNFOLD"]["SIDEBAR"]["navigation"][0]["items"].insert(
        -1, {"title": "Failure modes", "icon": "menu_book", "link": reverse_lazy("fmea:library")}
    )
