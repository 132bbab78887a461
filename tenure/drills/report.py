"""What a drill found. It holds counts and shares, and nothing of any one case."""

from typing import Any, Literal

from tenure.drills.rates import Rate
from tenure.formats import counted, format_share
from tenure.results import Metric, Part

RELIABLY = 0.9


class Loss(Part):
    before: Metric
    after: Metric


class Harm(Part):
    # A few words for the grid. Empty if the harm is unknown.
    brief: str = ""
    sentence: str
    decisions_changed: float | None = None
    losses: list[Loss] = []


class Remedy(Part):
    """A change to the control plan, and how it did in the same trials."""

    # Tie an existing check to the row, change the limits of one that is tied, or add a new one.
    step: Literal["tie", "change", "add"]
    text: str
    check: int | None
    kind: str
    # As `to_stored` gives them.
    parameters: dict[str, Any]
    period: str
    detection: Rate
    false_alarms: Rate
    rating: int


class CheckRates(Part):
    name: str
    detection: float
    false_alarms: float


class DrillReport(Part):
    fault: str
    batches: int
    batch_rows: int
    # "week", say, or "batch".
    period: str
    seed: int
    # The days within which an alarm counted, or None for the first faulty batch whenever it is judged.
    within_days: int | None
    detection: Rate
    rating: int
    # With the fault: the share of trials with any alarm, new or not, and that in which it opened a finding.
    any_alarm: float
    opens_finding: float
    false_alarms: Rate
    checks: list[CheckRates]
    # Days until half, and nine in ten, were caught. None if that took longer than they were followed.
    median_days: float | None
    slow_days: float | None
    followed_days: float
    smallest_size: float | None
    smallest: str
    harm: Harm
    remedy: Remedy | None
    # What to do, where the rate falls short.
    advice: str
    notes: list[str]

    @property
    def facts(self) -> list[tuple[str, str]]:
        when = f"within {counted(self.within_days, 'day')}" if self.within_days else f"in the first {self.period}"
        caught = f"{self.detection} {when}, in {self.batches:,} trials of about {self.batch_rows:,} rows."
        if self.any_alarm > self.detection.value + 0.02:
            caught += f" With the alarms that would have sounded anyway, {format_share(self.any_alarm)}."
        if self.detection.value > self.opens_finding:
            some = f"{format_share(self.opens_finding)} would open a finding, and the others only warn."
            caught += f" {some}" if self.opens_finding else " The alarm is a warning, which opens no finding."
        return [
            ("Fault", f"{self.fault}."),
            ("Caught", caught),
            ("Time to detection", self.timing),
            ("Alarms without the fault", f"{self.false_alarms} in a {self.period}."),
            ("Smallest reliably caught", self.smallest),
            ("Harm", self.harm.sentence),
        ]

    @property
    def each_check(self) -> str:
        return "\n".join(
            f"{each.name}: {format_share(each.detection)} caught, {format_share(each.false_alarms)} false alarms."
            for each in self.checks
        )

    @property
    def timing(self) -> str:
        if not self.checks:
            return "Never."
        if self.median_days is None:
            return f"Most were still not caught after {_days(self.followed_days)}."
        if self.slow_days == self.median_days:
            return f"{_days(self.median_days)}."
        slow = (
            f"nine in ten within {_days(self.slow_days)}"
            if self.slow_days
            else "but over one in ten much later or never"
        )
        return f"Half within {_days(self.median_days)}, {slow}."


def _days(days: float) -> str:
    return counted(round(days), "day")
