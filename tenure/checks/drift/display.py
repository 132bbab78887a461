"""The drift check's table and charts."""

import math
from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from tenure.checks.columns.profiles import LevelProfile, NumberProfile
from tenure.checks.columns.references import KnownNumbers
from tenure.checks.drift.single import Movement
from tenure.formats import digits_to_tell_apart, format_number
from tenure.results import QUOTABLE_ROWS, Chart, Listing, Series
from tenure.schema import Column

MOST_ROWS = 50
MOST_CHARTS = 4
_MOST_BARS = 12
_ROLES = {"input": "Input", "group": "Group", "prediction": "Prediction", "target": "Outcome"}


def reading(movement: Movement, material: float) -> str:
    if movement.alarm:
        return "Moved"
    if movement.changes:
        return "Usual for the season" if movement.changes[0].departure.seasonal else "Within ordinary variation"
    return "Within chance" if movement.size >= material else "Steady"


def distances(movements: Sequence[Movement], skipped: dict[Column, str], material: float) -> Listing:
    """`movements` are in the order to show."""
    rows: list[list[str | int | float | None]] = []
    for movement in movements[:MOST_ROWS]:
        numbers = movement.profile.comparison if isinstance(movement.profile, NumberProfile) else None
        wasserstein = numbers.wasserstein if numbers and math.isfinite(numbers.wasserstein) else None
        figures = [movement.psi, numbers.ks if numbers else None, wasserstein, movement.jensen_shannon]
        rows.append([movement.column.name, _ROLES[movement.column.role], reading(movement, material), *figures])
    for column, reason in list(skipped.items())[:MOST_ROWS]:
        rows.append([column.name, _ROLES[column.role], reason, None, None, None, None])
    title = (
        "Columns" if len(movements) <= MOST_ROWS else f"The {MOST_ROWS} of {len(movements)} columns that changed most"
    )
    return Listing(
        title=title, headers=["Column", "Role", "Reading", "PSI", "KS", "Wasserstein", "Jensen-Shannon"], rows=rows
    )


def comparison_chart(movement: Movement) -> Chart:
    before, after = (100 * counts / counts.sum() for counts in (movement.before, movement.after))
    used = np.flatnonzero(before + after > 0)
    if isinstance(movement.profile, LevelProfile):
        labels = [*(movement.profile.known.names[level] for level in movement.profile.common), "(rare or new)"]
        used = np.sort(used[np.argsort(-np.abs(after - before)[used], kind="stable")[:_MOST_BARS]])
    else:
        labels = _band_labels(movement.profile.known)
    x = [labels[place] for place in used]
    return Chart(
        title=f"{movement.column.name}, in the reference and now",
        x_label=movement.column.name,
        y_label="Share of rows (%)",
        x_kind="category",
        series=[
            Series(name=name, style="bars", x=x, y=shares[used].round(2).tolist())
            for name, shares in (("Reference", before), ("Now", after))
        ],
    )


def _band_labels(known: KnownNumbers) -> list[str]:
    """A name for each tenth of the reference. None gives its lowest or highest value, unless many rows share it."""
    scale = known.scale
    edges = np.concatenate([[-np.inf], scale.cuts, [np.inf]])
    inner = scale.cuts[np.diff(scale.tenths) > 0]
    digits = max((digits_to_tell_apart(*pair) for pair in pairwise(inner)), default=3)
    labels = [""] * 10
    for tenth in np.unique(scale.tenths):
        bins = np.flatnonzero(scale.tenths == tenth)
        low, high = edges[bins[0]], edges[bins[-1] + 1]
        values = known.ordered[slice(*np.searchsorted(known.ordered, [low, high], "right"))]
        if not len(values):
            labels[tenth] = "Lower" if low == -np.inf else "Higher"
        elif values[0] == values[-1] and len(values) >= QUOTABLE_ROWS:
            open_end = " or less" if low == -np.inf else " or more" if high == np.inf else ""
            labels[tenth] = format_number(values[0], digits) + open_end
        else:
            start, end = (math.floor(low) + 1 if known.whole and low > -np.inf else low), high
            end = math.floor(high) if known.whole and high < np.inf else high
            first, last = format_number(start, digits), format_number(end, digits)
            labels[tenth] = (
                f"Up to {last}" if low == -np.inf else f"From {first}" if high == np.inf else f"{first} to {last}"
            )
    return labels
