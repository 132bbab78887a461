"""What a reader asks next about drift: since when, is it the season, is it the mix of groups, and does it hurt."""

from collections.abc import Sequence
from datetime import date

from tenure.checks.base import Reference, Window
from tenure.checks.columns.ordinary import Ordinary
from tenure.checks.columns.wording import written_slot
from tenure.checks.drift import lasting, memory
from tenure.checks.drift.movement import Movement
from tenure.checks.harm import Harm, harm
from tenure.formats import listed
from tenure.schema import SUBGROUP_ROLES, Column


def _since_key(column: Column) -> str:
    return memory.key(column, f"since:{column.name}")


def _began(window: Window, column: Column) -> float | None:
    last = next(memory.judged(window, column), None)
    return last.carried.get(_since_key(column)) if last else None


def spells(window: Window, names: Sequence[str], movements: Sequence[Movement]) -> dict[str, float]:
    """When each of the `names` began to drift.

    A spell of drift lasts while the column differs, even through a period in which that is not enough to alarm.
    """
    if window.period is None:
        return {}
    today, columns = window.period.first_day.toordinal(), map(window.table.schema.column, names)
    carried = {_since_key(column): _began(window, column) or today for column in columns}
    for movement in movements:
        key = _since_key(movement.column)
        if movement.changes and (began := _began(window, movement.column)):
            carried[key] = began
        elif movement.alarm and (lead_up := lasting.lead_up(window, movement, movement.alarm)):
            carried[key] = min(lead_up).toordinal()
    return carried


def since(window: Window, carried: dict[str, float], names: Sequence[str]) -> str:
    """When the earliest of these columns began, as in "since March 2009". Empty if that is this period."""
    if window.period is None or not names:
        return ""
    today, columns = window.period.first_day.toordinal(), map(window.table.schema.column, names)
    first_day = date.fromordinal(int(min(carried.get(_since_key(column), today) for column in columns)))
    if first_day == window.period.first_day:
        return ""
    return f"since {written_slot(first_day, window.period.unit)}"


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

    def went_this_way(movement: Movement, carried: dict[str, float]) -> bool:
        change = movement.alarm
        return change is not None and carried.get(lasting.direction(movement, change), 0) * change.effect > 0

    def came_back(movement: Movement) -> bool:
        between = [result for age, result in ages if age < 357 and memory.was_judged(result, movement.column)]
        return 3 * sum(not went_this_way(movement, result.carried) for result in between) > len(between)

    return [
        movement.column.name
        for movement in moved
        if any(went_this_way(movement, result.carried) for result in year_ago) and came_back(movement)
    ]


def group_mix(movements: Sequence[Movement]) -> str:
    groups = [movement for movement in movements if movement.column.role in SUBGROUP_ROLES]
    if moved := [movement.column.name for movement in groups if movement.alarm]:
        return f"The mix of groups has moved ({listed(moved)}), which may account for other changes."
    return "The mix of groups has not moved unusually." if groups else ""


def outcome_alone(movements: Sequence[Movement], names: Sequence[str]) -> str:
    roles = {movement.column.name: movement.column.role for movement in movements}
    if {roles[name] for name in names} != {"target"} or "input" not in roles.values():
        return ""
    return "No input has drifted, so the cause may be something that the model does not see."


def harm_and_advice(reference: Reference, window: Window) -> tuple[Harm, str]:
    found = harm(reference, window)
    if found is None:
        predicted = reference.schema.having("prediction", "class_probability") or not reference.schema.named("target")
        lacking = "outcomes" if predicted else "predictions"
        return (
            Harm(f"There are no {lacking} to judge the model by.", unknown=True),
            "Ask the data's owners whether the population or the way it is recorded has changed, and obtain "
            f"{lacking} for these cases as soon as you can.",
        )
    if found.shown:
        return (
            found,
            "Act on the calibration or performance check, which gives the fail for this period. Consider "
            "recalibrating, or retraining on recent data.",
        )
    return (
        found,
        "Find out what changed, and keep watching the outcomes. If the change is lasting and understood, consider "
        "replacing the reference.",
    )
