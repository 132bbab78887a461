"""How fast the live version ages: the expert's estimate beside the measured trend."""

from dataclasses import dataclass
from datetime import date

import numpy as np

from registry.inventory.review_dates import months_after
from registry.models import Agreement, Version
from registry.models.limits import Limit
from tenure.formats import counted, format_number
from tenure.results import Chart, Series
from tenure.stats.trend import LEAST_POINTS, Trend, fit_trend
from tenure_core import clock
from tenure_core.dates import show_day

from .readings import in_service

DAYS_IN_MONTH = 30.44
FURTHEST_YEARS = 10


@dataclass(frozen=True)
class Outlook:
    limit: Limit
    sentence: str
    chart: Chart | None = None


def experts_estimate(agreement: Agreement, version: Version) -> str:
    if agreement.expected_life_months is None:
        return ""
    months = agreement.expected_life_months
    since = version.deployed_on
    until = f", which for version {version.number} ends on {show_day(months_after(since, months))}" if since else ""
    return f"A version lasts about {counted(months, 'month')}{until}."


def outlooks(agreement: Agreement, version: Version) -> list[Outlook]:
    return [_outlook(limit, version) for limit in agreement.triggers]


def _outlook(limit: Limit, version: Version) -> Outlook:
    # Each period's own figure, since pooled ones share their rows.
    readings = [each for each in in_service(version, limit.measure) if each.metric.value is not None]
    days = np.array([clock.day_of(reading.at).toordinal() for reading in readings], float)
    values = np.array([reading.metric.value for reading in readings], float)
    trend = fit_trend(days, values)
    if trend is None:
        return Outlook(limit, f"A trend needs {LEAST_POINTS} periods, and there are {len(readings)} so far.")
    x = [date.fromordinal(int(day)).isoformat() for day in days]
    ends = (days[0], days[-1])
    series = [
        Series(name=limit.label, style="points", x=x, y=values.tolist()),
        Series(name="Trend", style="line", x=[x[0], x[-1]], y=[trend.at(day) for day in ends]),
        *(Series(name="Agreed limit", style="guide", x=[x[0], x[-1]], y=[edge, edge]) for edge in limit.edges),
    ]
    chart = Chart(
        key="ageing",
        title=f"{limit.label} over time",
        x_label="Period",
        y_label=limit.label,
        x_kind="date",
        series=series,
    )
    return Outlook(limit, _sentence(limit, trend, days[-1], len(readings)), chart)


def _sentence(limit: Limit, trend: Trend, last_day: float, periods: int) -> str:
    if not limit.allows(trend.at(last_day)):
        return f"On the trend of {periods} periods it is already outside the limit."
    if not trend.is_shown:
        return f"No trend is shown in {periods} periods, so there is no date to give."
    pace = f"It {'rises' if trend.slope > 0 else 'falls'} by {format_number(abs(trend.slope) * DAYS_IN_MONTH)} a month"
    edge = limit.most if trend.slope > 0 else limit.least
    if edge is None:
        return f"{pace}, away from the limit."
    horizon = last_day + 365 * FURTHEST_YEARS
    crossing = trend.crossing(edge)
    if crossing[0] > horizon:
        return f"{pace}, too slowly to reach {edge:g} within {FURTHEST_YEARS} years."
    best, earliest, latest = (show_day(date.fromordinal(int(min(max(day, last_day), horizon)))) for day in crossing)
    latest = f"beyond {latest}" if crossing[2] > horizon else latest
    return f"{pace}. If that went on, it would cross {edge:g} about {best} (95% range {earliest} to {latest})."
