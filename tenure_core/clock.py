"""The time by which anything is overdue, stale or expired. A dossier stops it, to read the past."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from datetime import date, datetime

from django.utils import timezone

_stopped_at: ContextVar[datetime | None] = ContextVar("stopped_at", default=None)

# For the defaults of fields: a row is stamped when it is really made.
real_now = timezone.now


def now() -> datetime:
    return _stopped_at.get() or real_now()


def today() -> date:
    return day_of(now())


def day_of(moment: datetime) -> date:
    """In the installation's zone."""
    return timezone.localdate(moment)


@contextmanager
def stopped_at(moment: datetime | None) -> Iterator[None]:
    """For this thread or task alone. With None it runs."""
    token = _stopped_at.set(moment)
    try:
        yield
    finally:
        _stopped_at.reset(token)
