from typing import Any

from tenure.commands.gate import gate_command
from tenure.errors import Refused

from .startup import open_installation


def _from_the_database(key: str, number: int) -> dict[str, Any]:
    try:
        open_installation()
    except Refused as refusal:
        raise Refused(f"{refusal} To ask a server instead, set TENURE_URL and TENURE_TOKEN.") from None
    from registry.lifecycle.clearance import clearance_of
    from registry.models import Version

    version = Version.objects.filter(model__key=key, number=number).first()
    if version is None:
        raise Refused(f"No model has the key {key} with a version {number}.")
    return clearance_of(version)


COMMANDS = [gate_command(_from_the_database)]
