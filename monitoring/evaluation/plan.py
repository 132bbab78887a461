"""Which periods a check has to judge, and from which files. It reads no rows."""

from collections import defaultdict
from dataclasses import dataclass, field
from datetime import date, datetime, time, timedelta
from typing import cast
from zoneinfo import ZoneInfo

from monitoring.models import Check, Dataset, Feed, Match
from tenure.checks import base
from tenure.periods import Period, Unit, periods_between
from tenure_core.dates import show_day
from tenure_core.models.governed import fingerprint

# After a period ends, how long its last rows may take to arrive.
LATE_ROWS = timedelta(days=1)
# One stray early time must not turn into years of empty periods. The next period with rows reports the whole gap.
MOST_EMPTY_IN_A_ROW = 31


@dataclass
class Slice:
    """One period, or one batch."""

    key: str
    label: str
    starts_at: datetime
    ends_at: datetime
    period: Period | None = None
    batches: list[Dataset] = field(default_factory=list)
    # Files of outcomes and trusted values that name its cases, oldest first.
    additions: list[Dataset] = field(default_factory=list)
    outcomes_due: bool = True

    def files(self, kind: Dataset.Kind) -> list[Dataset]:
        return [dataset for dataset in self.datasets if dataset.kind == kind]

    @property
    def datasets(self) -> list[Dataset]:
        usable = [each for each in self.additions if self.outcomes_due or each.kind != Dataset.Kind.OUTCOMES]
        return self.batches + usable

    @property
    def is_purged(self) -> bool:
        return any(each.erased_at for each in self.batches + self.additions)

    @property
    def data_digest(self) -> str:
        return fingerprint([[(each.kind, each.table) for each in self.datasets], self.outcomes_due])


@dataclass
class Plan:
    batches: list[Dataset]
    slices: list[Slice] = field(default_factory=list)
    # When the clock alone will next give something to do, and a sentence on what is being waited for.
    wake_at: datetime | None = None
    waiting_for: str = ""

    @property
    def feed_span(self) -> tuple[datetime, datetime] | None:
        times = [edge for batch in self.batches for edge in (batch.first_at, batch.last_at) if edge]
        return (min(times), max(times)) if times else None

    def wait(self, until: datetime, why: str = "") -> None:
        self.wake_at = min(until, self.wake_at or until)
        if why and not self.waiting_for:
            self.waiting_for = f"{why}, on {show_day(until)}."


def make_plan(check: Check, method: base.Check, feed: Feed, now: datetime) -> Plan:
    plan = Plan(list(Dataset.not_withdrawn(check.version).filter(kind=Dataset.Kind.BATCH).order_by("pk")))
    if not plan.batches:
        plan.waiting_for = "No batch has arrived yet."
        return plan
    matches = Match.objects.filter(batch__in=Dataset.not_withdrawn(check.version), addition__withdrawn_at=None)
    matches = matches.select_related("addition").order_by("addition_id")
    if check.period == Check.Period.BATCH:
        slices = _by_batch(plan, list(matches))
    else:
        slices = _by_period(plan, list(matches), cast(Unit, check.period), feed.schema.zone)
    newest_arrival = plan.batches[-1].created_at
    empty_in_a_row = 0
    for piece in slices:
        empty_in_a_row = 0 if piece.batches else empty_in_a_row + 1
        if empty_in_a_row > (MOST_EMPTY_IN_A_ROW if method.judges_empty_periods else 0):
            continue
        if piece.period and newest_arrival < piece.ends_at and now < piece.ends_at + LATE_ROWS:
            plan.wait(piece.ends_at + LATE_ROWS, f"{piece.label} is judged once it is complete")
            continue
        outcomes_at = piece.ends_at + timedelta(days=feed.outcome_days or 0)
        piece.outcomes_due = not feed.outcome_days or outcomes_at <= now
        if not piece.outcomes_due:
            plan.wait(
                outcomes_at, f"{piece.label} is judged when its outcomes are due" if method.needs_outcomes else ""
            )
        if piece.outcomes_due or not method.needs_outcomes:
            plan.slices.append(piece)
    return plan


def _by_batch(plan: Plan, matches: list[Match]) -> list[Slice]:
    slices = {
        batch.pk: Slice(
            f"batch:{batch.pk}", batch.covers or batch.name, batch.created_at, batch.newest_time, batches=[batch]
        )
        for batch in plan.batches
    }
    for match in matches:
        if match.batch_id in slices:
            slices[match.batch_id].additions.append(match.addition)
    return list(slices.values())


def _by_period(plan: Plan, matches: list[Match], unit: Unit, zone: str) -> list[Slice]:
    def periods_of(days: list[str]) -> set[Period]:
        noons = (datetime.combine(date.fromisoformat(day), time(12), ZoneInfo(zone)) for day in days)
        return {Period.holding(noon, unit, zone) for noon in noons}

    span = plan.feed_span
    assert span, "A check judges periods only where every batch has times."
    batches: dict[Period, list[Dataset]] = defaultdict(list)
    additions: dict[Period, dict[int, Dataset]] = defaultdict(dict)
    for batch in plan.batches:
        for period in periods_of(batch.days):
            batches[period].append(batch)
    for match in matches:
        for period in periods_of(match.days):
            additions[period][match.addition_id] = match.addition
    return [
        Slice(
            key=f"{unit}:{period.first_day}",
            label=period.label,
            starts_at=period.start,
            ends_at=period.end,
            period=period,
            batches=batches[period],
            additions=list(additions[period].values()),
        )
        for period in periods_between(*span, unit, zone)
    ]
