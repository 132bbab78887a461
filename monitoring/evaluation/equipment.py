"""What a check needs from the apps above, beside its data."""

from collections.abc import Callable

from monitoring.models import Check
from registry.models import Version
from tenure.errors import Refused
from tenure.methods import Method
from tenure_core.hooks import Hook

# Handed over by a hook, since a parameter that named a stored file could name another team's.
EQUIPMENT = Hook[Callable[[Version, Method], Method]]()


def equipped(check: Check) -> Method:
    """The check's method, ready to run. Refused, with what it waits for, if that is not there yet."""
    if check.unrunnable:
        raise Refused(check.unrunnable)
    method = check.method
    for equip in EQUIPMENT:
        method = equip(check.version, method)
    return method
