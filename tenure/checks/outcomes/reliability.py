"""Observed against predicted, as a diagram and a table. A bin of fewer than ten cases shows only its count."""

import numpy as np

from tenure.checks.outcomes.cases import Cases
from tenure.formats import format_number, format_share
from tenure.results import QUOTABLE_ROWS, Chart, Listing, Series
from tenure.stats.calibration import Bins, bin_of, equal_count_edges
from tenure.stats.estimates import Estimate, mean, share


def reliability_chart(cases: Cases, count: int, x_label: str, y_label: str) -> list[Chart]:
    """Bins of equal count, since those of equal width put every rare event in one point."""
    points = _points(cases, count)
    if not points:
        return []
    predicted, observed = [x for x, _ in points], [y for _, y in points]
    ends = [min(*predicted, *(y.value for y in observed)), max(*predicted, *(y.value for y in observed))]
    series = [
        Series(
            name="Observed, with 95% interval",
            style="points",
            x=predicted,
            y=[y.value for y in observed],
            low=[y.low for y in observed],
            high=[y.high for y in observed],
        ),
        Series(name="Perfect calibration", style="guide", x=ends, y=[*ends]),
    ]
    return [Chart(title="Reliability diagram", x_label=x_label, y_label=y_label, series=series)]


def bin_table(bins: Bins) -> Listing:
    edges = [0.0, *bins.edges[1:-1], 1.0]
    rows: list[list[str | int | float | None]] = []
    for low, high, count, events, expected in zip(
        edges, edges[1:], bins.rows, bins.observed, bins.expected, strict=False
    ):
        cells: list[str | None] = [None, None, None]
        if count >= QUOTABLE_ROWS and (rate := share(int(events), int(count))):
            cells = [format_share(expected / count), format_share(rate.value), _between(rate.low, rate.high)]
        rows.append([_between(low, high), int(count), *cells])
    headers = ["Predicted probability", "Cases", "Mean predicted", "Observed", "95% interval"]
    return Listing(title="Calibration by bin", headers=headers, rows=rows)


def amount_table(cases: Cases, count: int) -> Listing:
    rows: list[list[str | int | float | None]] = [
        [x, int(y.size), y.value, f"{format_number(y.low)} to {format_number(y.high)}"]
        for x, y in _points(cases, count)
    ]
    return Listing(
        title="Calibration by bin", headers=["Mean predicted", "Cases", "Observed", "95% interval"], rows=rows
    )


def _points(cases: Cases, count: int) -> list[tuple[float, Estimate]]:
    count = max(min(count, len(cases) // QUOTABLE_ROWS), 1)
    places = bin_of(cases.predicted, equal_count_edges(cases.predicted, count))
    points = []
    for place in np.flatnonzero(np.bincount(places) >= QUOTABLE_ROWS):
        inside = places == place
        outcomes = cases.observed[inside]
        observed = share(int(outcomes.sum()), len(outcomes)) if outcomes.dtype == bool else mean(outcomes)
        if observed:
            points.append((float(cases.predicted[inside].mean()), observed))
    return points


def _between(low: float, high: float) -> str:
    return f"{format_share(low)} to {format_share(high)}"
