"""What a reader asks next about drift: since when, is it the season, is it the mix of groups, and does it hurt."""

from collections.abc import Sequence
from datetime import date

from tenure.checks.base import Reference, Window
from tenure.checks.columns.ordinary import Ordinary
from tenure.checks.columns.wording import listed, written_day
from tenure.checks.drift.single import Movement
from tenure.checks.performance import harm
from tenure.periods import Period

SINCE, DIRECTION = "since:", "direction:"


def carried_on(window: Window, names: Sequence[str], moved: Sequence[Movement]) -> dict[str, float]:
    """When each of these columns began to alarm without a break, and which way it went."""
    if window.period is None:
        return {}
    judged = [result for result in window.earlier if result.verdict not in ("insufficient", "error")]
    last = judged[-1].carried if judged else {}
    carried = {SINCE + name: last.get(SINCE + name, window.period.first_day.toordinal()) for name in names}
    return carried | {DIRECTION + each.column.name: each.alarm.effect for each in moved if each.alarm}


def since(window: Window, carried: dict[str, float], names: Sequence[str]) -> str:
    """When the earliest of these columns began, as in "since March 2009". Empty if that is this period."""
    if window.period is None or not names:
        return ""
    first_day = date.fromordinal(int(min(carried[SINCE + name] for name in names)))
    if first_day == window.period.first_day:
        return ""
    if window.period.unit == "week":
        return f"since the week of {written_day(first_day)}"
    return f"since {Period(first_day, window.period.unit).label}"


def season(window: Window, ordinary: Ordinary, moved: Sequence[Movement]) -> str:
    if not moved or ordinary.split is None:
        return ""
    if repeated := _as_last_year(window, moved):
        return f"It looks seasonal in {listed(repeated)}, which moved the same way a year ago and came back."
    if ordinary.season_covered:
        return "It does not look seasonal, since the reference covers this time of year."
    return "It may be seasonal, since the reference does not cover this time of year."


def _as_last_year(window: Window, moved: Sequence[Movement]) -> list[str]:
    if window.period is None:
        return []
    ages = [((window.period.first_day - result.period).days, result) for result in window.earlier if result.period]
    year_ago = [result for age, result in ages if abs(age - 365) <= 8]
    between = [result for age, result in ages if age < 357 and result.verdict in ("pass", "warn", "fail")]

    def went_this_way(movement: Movement, carried: dict[str, float]) -> bool:
        return bool(movement.alarm and carried.get(DIRECTION + movement.column.name, 0) * movement.alarm.effect > 0)

    return [
        movement.column.name
        for movement in moved
        if any(went_this_way(movement, result.carried) for result in year_ago)
        and 3 * sum(not went_this_way(movement, result.carried) for result in between) > len(between)
    ]


def group_mix(movements: Sequence[Movement]) -> str:
    groups = [movement for movement in movements if movement.column.role == "group"]
    if moved := [movement.column.name for movement in groups if movement.alarm]:
        return f"The mix of groups has moved ({listed(moved)}), which may account for other changes."
    return "The mix of groups has not moved unusually." if groups else ""


def harm_and_advice(reference: Reference, window: Window) -> tuple[str, str]:
    found = harm(reference, window)
    if found is None:
        return (
            "Harm unknown: there are no outcomes to judge it by.",
            "Ask the data's owners whether the population or the way it is recorded has changed, and obtain outcomes "
            "for these cases as soon as you can.",
        )
    if found.shown:
        return (
            found.sentence,
            "Read the calibration and performance results for this period, and consider recalibrating or retraining "
            "on recent data.",
        )
    return (
        found.sentence,
        "Find out what changed, and keep watching the outcomes. If the change is lasting and understood, consider "
        "replacing the baseline.",
    )
