from typing import Any

# Modules that have `urlpatterns`, `ROUTES` and `COMMANDS`.
URLS: list[str] = []
API: list[str] = []
COMMANDS: list[str] = []


def configure(settings: dict[str, Any]) -> None:
    settings["TENURE_HOOKS"]["check_equipment"] = []
