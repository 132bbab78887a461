"""A restored copy may be a rehearsal, so it reaches no other system until someone says that it is the real one."""

from tenure_core import clock
from tenure_core.models.operations import Pulse

# The hold is a pulse that is never renewed, so whatever watches for silence sees it too.
HELD = "outward"
WHILE_HELD = (
    "This is a restored copy, so it sends no mail or webhooks, pulls no data and starts no scheduled diagnostics. "
    "If it has replaced the original, run `tenure resume` on the server."
)


def hold_outward_work() -> None:
    Pulse.objects.get_or_create(part=HELD, defaults={"at": clock.now()})


def resume_outward_work() -> bool:
    """False if it was not held."""
    return bool(Pulse.objects.filter(part=HELD).delete()[0])


def is_held() -> bool:
    return Pulse.objects.filter(part=HELD).exists()
