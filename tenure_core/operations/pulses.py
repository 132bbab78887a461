"""Whether the scheduler and workers are at work. A pulse comes from work, not from merely running."""

import logging
import time
from datetime import datetime, timedelta
from typing import Any, Literal

from django.db import DatabaseError
from django.http import HttpRequest

from tenure_core import clock
from tenure_core.dates import show_time
from tenure_core.models.operations import Pulse

from .hold import HELD, WHILE_HELD

Part = Literal["scheduler", "light", "heavy"]
EVERY_SECONDS = 20
SILENT_AFTER = timedelta(minutes=5)
# The scheduler is first because idle workers hear nothing without it.
SILENCES: dict[Part, tuple[str, str]] = {
    "scheduler": ("The scheduler", "No checks, reminders or mail go out"),
    "light": ("The worker for checks and reminders", "No checks, reminders or mail go out"),
    "heavy": ("The worker for heavy jobs", "Diagnostics, drills and PDFs wait"),
}
logger = logging.getLogger(__name__)
_last_done: dict[str, float] = {}


def is_time_for(chore: str, every_seconds: float) -> bool:
    """True at most once in so many seconds in each process."""
    now = time.monotonic()
    if chore in _last_done and now - _last_done[chore] < every_seconds:
        return False
    _last_done[chore] = now
    return True


def note_pulse(*parts: Part) -> None:
    pulses = [Pulse(part=part, at=clock.now()) for part in parts]
    Pulse.objects.bulk_create(pulses, update_conflicts=True, unique_fields=["part"], update_fields=["at"])


def note_pulse_now_and_then(part: Part) -> None:
    if is_time_for(part, EVERY_SECONDS):
        try:
            note_pulse(part)
        except DatabaseError as error:
            logger.warning("Could not note that the %s part is at work: %s", part, error)


def expect_pulses() -> None:
    """A part that never starts is then silent from now."""
    Pulse.objects.bulk_create([Pulse(part=part, at=clock.now()) for part in SILENCES], ignore_conflicts=True)


def last_pulses() -> dict[str, datetime]:
    return dict(Pulse.objects.values_list("part", "at"))


def silences() -> list[str]:
    last = last_pulses()
    now = clock.now()
    said = [WHILE_HELD] if HELD in last else []
    for part, (who, effect) in SILENCES.items():
        if now - last.get(part, now) > SILENT_AFTER:
            since = show_time(last[part])
            said.append(f"{who} has been silent since {since}. {effect} until it is back. Tell an administrator.")
            if part == "scheduler":
                break
    return said


def banner(request: HttpRequest) -> dict[str, Any]:
    return {"silences": silences}
