"""The drift check's table and charts."""

import math
from collections.abc import Mapping, Sequence

import numpy as np

from tenure.checks.columns.profiles import NumberProfile
from tenure.checks.drift import lasting
from tenure.checks.drift.bands import band_labels
from tenure.checks.drift.movement import LARGE_PSI, MODERATE_PSI, Movement
from tenure.checks.drift.stretches import Look
from tenure.results import Chart, Listing, Series
from tenure.schema import Column
from tenure.stats.distances import jensen_shannon

MOST_ROWS = 50
MOST_CHARTS = 4
_MOST_BARS = 12
_ROLES = {
    "input": "Input",
    "group": "Group",
    "protected": "Protected",
    "prediction": "Prediction",
    "class_probability": "Prediction",
    "target": "Outcome",
}


def reading(movement: Movement, look: Look) -> str:
    if movement.alarm:
        return "Drifted" if movement.alarm.season is None else "Drifted for the season"
    if movement.column in look.unsettled:
        return "Too few values to tell"
    if not movement.changes and movement.size >= look.terms.material:
        return "Within chance"
    size = "Large" if movement.psi >= LARGE_PSI else "Moderate" if movement.psi >= MODERATE_PSI else "Small"
    if not movement.changes:
        return "Steady" if size == "Small" else "Within chance"
    if lasting.is_outside(movement):
        return f"{size} change, beyond the reference's periods"
    excuse = "usual for the season" if movement.changes[0].departure.seasonal else "within ordinary variation"
    return f"{size} change, {excuse}"


def distances(movements: Sequence[Movement], looks: Mapping[Column, Look], skipped: Mapping[Column, str]) -> Listing:
    """`movements` are in the order to show."""
    headers = ["Column", "Role", "Reading", "PSI", "KS", "Wasserstein", "Jensen-Shannon", "Periods pooled"]
    rows: list[list[str | int | float | None]] = []
    for movement in movements[:MOST_ROWS]:
        column, binned = movement.column, movement.binned
        numbers = binned.profile.comparison if isinstance(binned.profile, NumberProfile) else None
        wasserstein = numbers.wasserstein if numbers and math.isfinite(numbers.wasserstein) else None
        ks = _seen(numbers.ks) if numbers else None
        figures = [_seen(movement.psi), ks, wasserstein, _seen(jensen_shannon(binned.before, binned.after))]
        look = looks[column]
        rows.append([column.name, _ROLES[column.role], reading(movement, look), *figures, look.stretch.periods])
    for column, reason in list(skipped.items())[:MOST_ROWS]:
        rows.append([column.name, _ROLES[column.role], reason, None, None, None, None, None])
    shown = slice(None if any(look.stretch.pooled for look in looks.values()) else -1)
    title = (
        "Columns" if len(movements) <= MOST_ROWS else f"The {MOST_ROWS} of {len(movements)} columns that changed most"
    )
    return Listing(key="columns", title=title, headers=headers[shown], rows=[row[shown] for row in rows])


def _seen(distance: float) -> float:
    """A distance without units that is too small to matter reads 0, and not 2.0e-07."""
    return distance if distance >= 0.001 else 0.0


def comparison_chart(movement: Movement) -> Chart:
    name, compared = "Reference", (movement.binned.before, movement.binned.after)
    if movement.alarm and movement.alarm.season is not None:
        name, compared = "Reference, at this time of year", (movement.alarm.season, movement.binned.after[:-1])
    before, after = (100 * counts / counts.sum() for counts in compared)
    used = np.flatnonzero(before + after > 0)
    used = np.sort(used[np.argsort(-np.abs(after - before)[used], kind="stable")[:_MOST_BARS]])
    labels = band_labels(movement.binned)
    x = [labels[place] for place in used]
    return Chart(
        key=f"distribution:{movement.column.name}",
        title=f"{movement.column.name}, in the reference and now",
        x_label=movement.column.name,
        y_label="Share of rows (%)",
        x_kind="category",
        series=[
            Series(name=side, style="bars", x=x, y=shares[used].round(2).tolist())
            for side, shares in ((name, before), ("Now", after))
        ],
    )
