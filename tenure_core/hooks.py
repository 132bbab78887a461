"""Lower packages reach higher ones only through providers that `TENURE_HOOKS` lists by dotted path."""

from typing import Any

from django.conf import settings
from django.utils.module_loading import import_string


def providers(hook: str) -> list[Any]:
    return [import_string(path) for path in settings.TENURE_HOOKS[hook]]
