"""Each area's share of the settings, routes and commands."""

from importlib import import_module
from typing import Any

AREAS = [import_module(f"{__name__}.{name}") for name in ["fmea", "audits", "guards", "pipelines", "accounts"]]


def commands() -> list[Any]:
    return [command for area in AREAS for name in area.COMMANDS for command in import_module(name).COMMANDS]
