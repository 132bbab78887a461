"""Calendar days, weeks (from Monday), months and quarters in a model's own zone."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta
from typing import Literal, Self
from zoneinfo import ZoneInfo

Unit = Literal["day", "week", "month", "quarter"]
# The units that are whole months.
MONTHS_IN: dict[Unit, int] = {"month": 1, "quarter": 3}


@dataclass(frozen=True, order=True)
class Period:
    first_day: date
    unit: Unit
    zone: str = "UTC"

    @classmethod
    def holding(cls, moment: datetime, unit: Unit, zone: str) -> Self:
        day = moment.astimezone(ZoneInfo(zone)).date()
        if unit == "week":
            day -= timedelta(days=day.weekday())
        elif unit in MONTHS_IN:
            day = date(day.year, day.month - (day.month - 1) % MONTHS_IN[unit], 1)
        return cls(day, unit, zone)

    @property
    def following(self) -> Self:
        if self.unit in MONTHS_IN:
            day = (self.first_day + timedelta(days=31 * MONTHS_IN[self.unit])).replace(day=1)
        else:
            day = self.first_day + timedelta(days=7 if self.unit == "week" else 1)
        return type(self)(day, self.unit, self.zone)

    @property
    def start(self) -> datetime:
        return datetime.combine(self.first_day, time(), ZoneInfo(self.zone)).astimezone(UTC)

    @property
    def end(self) -> datetime:
        """The first moment after the period."""
        return self.following.start

    @property
    def label(self) -> str:
        month = f"{self.first_day:%B %Y}"
        day = f"{self.first_day.day} {month}"
        quarter = f"Q{(self.first_day.month + 2) // 3} {self.first_day.year}"
        return {"day": day, "week": f"Week of {day}", "month": month, "quarter": quarter}[self.unit]


def periods_between(first: datetime, last: datetime, unit: Unit, zone: str) -> Iterator[Period]:
    """Every period from the one that holds `first` to the one that holds `last`."""
    period = Period.holding(first, unit, zone)
    while period.start <= last:
        yield period
        period = period.following
