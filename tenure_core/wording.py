"""Puts facts into a sentence."""

from collections.abc import Callable
from datetime import date
from functools import reduce
from string import Formatter
from typing import Any

from tenure.formats import counted
from tenure_core.dates import show_day
from tenure_core.models import Governed
from tenure_core.quoting import joined, quote


def filled(template: str, look_up: Callable[[str], Any]) -> str:
    """Like `str.format`, but it calls methods and keeps quotations.

    `{count:row}` gives "3 rows", and `{record:title}` quotes that field.
    """
    pieces = []
    for literal, path, spec, _ in Formatter().parse(template):
        pieces.append(literal)
        if path:
            first, *rest = path.split(".")
            value = reduce(getattr, rest, look_up(first))
            pieces.append(_shown(value() if callable(value) else value, spec))
    return joined(*pieces)


def _shown(value: Any, spec: str | None) -> str:
    if spec:
        return quote(value, spec) if isinstance(value, Governed) else counted(value, spec)
    if value is None or isinstance(value, date):
        return show_day(value)
    return value if isinstance(value, str) else str(value)
