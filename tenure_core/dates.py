"""Days and times as people read them, in the installation's zone."""

from datetime import date, datetime

from django.core.exceptions import ValidationError
from django.utils import formats, timezone

from . import clock


def show_day(day: date | datetime | None) -> str:
    return formats.date_format(clock.day_of(day) if isinstance(day, datetime) else day) if day else ""


def show_time(moment: datetime | None) -> str:
    return formats.date_format(timezone.localtime(moment), "DATETIME_FORMAT") if moment else ""


def refuse_past(field: str, day: date | None) -> None:
    """For a deadline that is being set."""
    if day and day < clock.today():
        raise ValidationError({field: "That day is past. Choose today or a later one."})


def refuse_future(field: str, day: date | None) -> None:
    """For the day on which something is said to have happened."""
    if day and day > clock.today():
        raise ValidationError({field: "That day is still to come."})


def refuse_before(field: str, day: date | None, earliest: date | None, event: str) -> None:
    if day and earliest and day < earliest:
        raise ValidationError({field: f"That is before {event}, on {show_day(earliest)}."})
