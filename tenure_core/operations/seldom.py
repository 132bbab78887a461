import time
from collections.abc import Hashable

_last_done: dict[Hashable, float] = {}


def is_time_for(chore: Hashable, every_seconds: float) -> bool:
    """True at most once in so many seconds in each process."""
    now = time.monotonic()
    if chore in _last_done and now - _last_done[chore] < every_seconds:
        return False
    _last_done[chore] = now
    return True
