"""Every kind of check. To add one, write its class and list it here."""

from tenure.checks.base import Check
from tenure.schema import Schema

_KINDS: tuple[type[Check], ...] = ()

CHECKS: dict[str, type[Check]] = {kind.key: kind for kind in _KINDS}


def proposed_checks(schema: Schema) -> list[Check]:
    """The default set for data of this shape."""
    return [check for kind in _KINDS for check in kind.proposed(schema)]
