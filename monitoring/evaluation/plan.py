"""Which periods are ready to be judged today, and whether with their outcomes. It reads no rows."""

from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import NamedTuple

from monitoring.models import Feed
from tenure.checks import base
from tenure_core.dates import show_day

from .slices import Slice, Slicer

# After a period ends or its outcomes fall due, how long the last of them may take to arrive.
LATE_ROWS = timedelta(days=1)
# When a period that has no outcomes at all is recorded as such: after this, or a quarter of the delay if that is more.
OUTCOMES_OVERDUE = timedelta(days=7)
OVERDUE_IF_UNSTATED = timedelta(days=366)
# One stray early time must not turn into years of empty periods. The next period with rows reports the whole gap.
MOST_EMPTY_IN_A_ROW = 31


def longest_wait(delay: timedelta) -> timedelta:
    """From a period's end until it is judged, with or without its outcomes."""
    return delay + max(OUTCOMES_OVERDUE, delay / 4)


class Task(NamedTuple):
    """A slice as one check is given it."""

    piece: Slice
    reads: frozenset[base.Extra]
    # Whether it has outcomes that came with a batch, while nobody has said how long they take.
    is_unconfirmed: bool


@dataclass
class CheckPlan:
    tasks: list[Task] = field(default_factory=list)
    # When the clock alone will next give something to do, and a sentence on what is being waited for.
    wake_at: datetime | None = None
    waiting_for: str = ""

    def wait(self, until: datetime) -> None:
        self.wake_at = min(until, self.wake_at or until)


class Planner:
    def __init__(self, feed: Feed, now: datetime) -> None:
        self.slicer = Slicer(feed)
        self.delay = None if feed.outcome_days is None else timedelta(days=feed.outcome_days)
        self.now = now
        self._slices: dict[str, list[Slice]] = {}

    def slices(self, unit: str) -> list[Slice]:
        if unit not in self._slices:
            self._slices[unit] = self.slicer.slices(unit)
        return self._slices[unit]

    def plan(self, unit: str, method: base.Check) -> CheckPlan:
        plan = CheckPlan(waiting_for="" if self.slices(unit) else "No batch has arrived yet.")
        declared = method.reads
        needs_outcomes = method.needs_outcomes
        with_outcomes: frozenset[base.Extra] = declared | {"outcomes"}
        without_outcomes = declared - {"outcomes"}
        empty_in_a_row = 0
        for piece in self.slices(unit):
            empty_in_a_row = 0 if piece.cohorts else empty_in_a_row + 1
            if empty_in_a_row > (MOST_EMPTY_IN_A_ROW if method.judges_empty_periods else 0):
                continue
            if piece.period and self.slicer.last_batch_at < piece.ends_at and self.now < piece.ends_at + LATE_ROWS:
                plan.wait(complete_at := piece.ends_at + LATE_ROWS)
                why = f"{piece.label} is judged once it is complete, on {show_day(complete_at)}."
                plan.waiting_for = plan.waiting_for or why
                continue
            # A trusted sample may hold outcomes too.
            reads = with_outcomes if piece.has_trusted and "trusted" in declared else declared
            if "outcomes" not in reads:
                plan.tasks.append(Task(piece, reads, False))
                continue
            is_unconfirmed = self.delay is None and piece.from_batches > 0
            ready_at = self._outcomes_ready_at(piece)
            is_ready = ready_at <= self.now
            if not is_ready and (needs_outcomes or piece.known):
                plan.wait(ready_at)
            if not needs_outcomes:
                has_outcomes = is_ready and piece.known and not is_unconfirmed
                plan.tasks.append(Task(piece, reads if has_outcomes else without_outcomes, False))
            elif is_ready or piece.is_purged:
                plan.tasks.append(Task(piece, reads if piece.known else without_outcomes, is_unconfirmed))
            elif not plan.waiting_for:
                plan.waiting_for = self._awaited(piece)
        return plan

    def _outcomes_ready_at(self, piece: Slice) -> datetime:
        """Outcomes are sent some hours after they fall due, and a verdict in between would only be taken back."""
        if self.delay is None:
            return self.now if piece.known else piece.ends_at + OVERDUE_IF_UNSTATED
        due_at = piece.ends_at + self.delay
        if not self.delay or (piece.received_at and piece.received_at >= due_at):
            return self.now
        if not piece.known:
            return piece.ends_at + longest_wait(self.delay)
        # A warehouse may give a stand-in until an outcome is known, and is counted again only once they are due.
        is_known = piece.known == piece.cases and not piece.counted_at
        is_whole = is_known or (self.slicer.last_outcomes_at or piece.ends_at) >= due_at
        return due_at if is_whole else due_at + LATE_ROWS

    def _awaited(self, piece: Slice) -> str:
        if self.delay is None:
            return f"{piece.label} is judged when its outcomes arrive."
        due_at = piece.ends_at + self.delay
        if due_at > self.now:
            return f"{piece.label} is judged when its outcomes are due, on {show_day(due_at)}."
        return f"{piece.label} is judged when its outcomes arrive. They were due on {show_day(due_at)}."
