"""How old the newest row was when it arrived."""

from tenure.checks.base import Window
from tenure.checks.columns.findings import Findings
from tenure.checks.columns.wording import written_hours
from tenure.results import Metric, Signal

# Clocks and zones disagree by up to this many hours.
_CLOCK_SLACK = 26


def judge_delay(window: Window, most_hours: float | None, found: Findings) -> None:
    span, time = window.table.span(), window.table.schema.named("time")
    if span is None or time is None or window.received_at is None:
        found.leave_out("timeliness", "Timeliness needs each row's time, and the time of arrival.")
        return
    hours = (window.received_at - span[1]).total_seconds() / 3600
    found.metrics["lag_hours"] = Metric(label="Delay of the newest row, in hours", value=hours)
    if hours < -_CLOCK_SLACK:
        message = f"The newest {time} is {written_hours(-hours)} after the rows arrived."
        found.signals.append(
            Signal(check="future", key="future", verdict="warn", columns=[time], message=message, value=hours)
        )
    elif most_hours is None:
        found.leave_out("timeliness", "No limit on delay is set.")
    elif hours > most_hours:
        message = f"The newest row was {written_hours(hours)} old on arrival; the limit is {written_hours(most_hours)}."
        found.signals.append(
            Signal(
                check="late", key="late", verdict="fail", columns=[time], message=message, value=hours, limit=most_hours
            )
        )
