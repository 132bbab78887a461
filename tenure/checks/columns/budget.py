"""The false alarms that a check may raise in a year."""

from pydantic import Field

from tenure.upgrades import Converted, State


def yearly_rate(default: float) -> float:
    return Field(
        default=default,
        ge=1e-6,
        le=1,
        title="False alarms a year",
        description="How many alarms chance alone may raise in a year, over all tests, however often the check runs.",
    )


def _per_year(state: State) -> State:
    if "false_alarm_rate" in state:
        state["false_alarm_rate"] = min(1, round(12 * state["false_alarm_rate"], 9))
    return state


# The rate used to hold for each period.
RATE_PER_YEAR = Converted(_per_year)
