"""What a check needs from the apps above, beside its data (the `check_equipment` hook)."""

from monitoring.models import Check
from tenure.errors import Refused
from tenure.methods import Method
from tenure_core.hooks import providers


def equipped(check: Check) -> Method:
    """The check's method, ready to run. Refused, with what it waits for, if that is not there yet."""
    if check.unrunnable:
        raise Refused(check.unrunnable)
    method = check.method
    for equip in providers("check_equipment"):
        method = equip(check.version, method)
    return method
