"""Observed against predicted, as a diagram and a table. A bin of fewer than ten cases shows only its count."""

import numpy as np

from tenure.evaluation.cases import Cases
from tenure.evaluation.views import LIKELIEST, counts_of
from tenure.evaluation.wording import written
from tenure.results import QUOTABLE_ROWS, Chart, Listing, Series
from tenure.stats.calibration import bin_of, equal_count_edges
from tenure.stats.censoring import risk_by
from tenure.stats.estimates import Estimate, mean, wilson

MOST_DIAGRAMS = 6


def even_edges(cases: Cases, count: int) -> np.ndarray:
    """Bins of equal count, since those of equal width put every rare event in one point."""
    least = QUOTABLE_ROWS if cases.durations is None else 3 * QUOTABLE_ROWS
    return equal_count_edges(cases.risks, max(min(count, len(cases) // least), 1))


def reliability_chart(
    cases: Cases, count: int, x_label: str, y_label: str, title: str = "Reliability diagram", key: str = "reliability"
) -> list[Chart]:
    points = [point for _, point in _bins(cases, even_edges(cases, count)) if point]
    if not points:
        return []
    predicted, observed = [x for x, _ in points], [y for _, y in points]
    ends = [min(*predicted, *(y.value for y in observed)), max(*predicted, *(y.value for y in observed))]
    series = [
        Series(
            name=f"{'Observed' if cases.durations is None else 'Kaplan-Meier'}, with 95% interval",
            style="points",
            x=predicted,
            y=[y.value for y in observed],
            low=[y.low for y in observed],
            high=[y.high for y in observed],
        ),
        Series(name="Perfect calibration", style="guide", x=ends, y=[*ends]),
    ]
    return [Chart(key=key, title=title, x_label=x_label, y_label=y_label, series=series)]


def bin_table(cases: Cases, edges: np.ndarray) -> Listing:
    style = "number" if cases.task == "regression" else "share"
    ends = [0.0, *edges[1:-1], 1.0]
    rows: list[list[str | int | float | None]] = []
    for place, (count, point) in enumerate(_bins(cases, edges)):
        cells: list[str | None] = [None, None, None]
        if point:
            predicted, seen = point
            cells = [written(predicted, style), written(seen.value, style), _between(seen.low, seen.high, style)]
        if style == "share":
            rows.append([_between(ends[place], ends[place + 1], style), count, *cells])
        elif point:
            rows.append([cells[0], count, *cells[1:]])
    first = ["Predicted probability", "Cases", "Mean predicted"] if style == "share" else ["Mean predicted", "Cases"]
    return Listing(key="bins", title="Calibration by bin", headers=[*first, "Observed", "95% interval"], rows=rows)


def _bins(cases: Cases, edges: np.ndarray) -> list[tuple[int, tuple[float, Estimate] | None]]:
    """Each one's cases, and if they are enough, their mean prediction and what was observed."""
    risks, counts = cases.risks, counts_of(cases)
    places, found = bin_of(risks, edges), []
    for place in range(len(edges) - 1):
        at = np.flatnonzero(places == place)
        seen = _observed(cases, at, counts[at]) if len(at) >= QUOTABLE_ROWS else None
        found.append((len(at), (float(np.average(risks[at], weights=counts[at])), seen) if seen else None))
    return found


def _observed(cases: Cases, at: np.ndarray, counts: np.ndarray) -> Estimate | None:
    if cases.durations is not None:
        return risk_by(cases.horizon, cases.durations[at], cases.outcomes[at] == 1, counts)
    if cases.task == "regression":
        return mean(cases.outcomes[at], counts=counts) if counts.sum() >= 2 else None
    rate, size = min(float(np.average(cases.outcomes[at], weights=counts)), 1.0), float(counts.sum())
    return Estimate(rate, *wilson(rate, size), 0, size)


def _between(low: float, high: float, style: str) -> str:
    return f"{written(low, style)} to {written(high, style)}"


def calibration_exhibits(
    views: dict[str | None, Cases], edges: np.ndarray, bins: int, target: str
) -> tuple[list[Chart], list[Listing]]:
    """`edges` are those of the table of a model that gives probabilities. See `two_way_views`."""
    cases = views[None]
    if cases.task == "regression":
        charts = reliability_chart(cases, bins, f"Predicted {target}", f"Observed {target}")
        return charts, [bin_table(cases, even_edges(cases, bins))]
    if cases.durations is not None:
        labels = (f"{side} risk by {cases.horizon:g}" for side in ("Predicted", "Observed"))
        return reliability_chart(cases, bins, *labels), [bin_table(cases, even_edges(cases, bins))]
    charts = []
    for place, (label, view) in enumerate(list(views.items())[:MOST_DIAGRAMS]):
        title = f"Reliability diagram: {label or LIKELIEST}" if len(views) > 1 else "Reliability diagram"
        key = f"reliability:{place}" if place else "reliability"
        charts += reliability_chart(view, bins, "Predicted probability", "Observed rate", title, key)
    return charts, [bin_table(cases, edges)]
