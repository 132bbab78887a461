"""Patterns that a regression leaves in its errors."""

from dataclasses import dataclass

import numpy as np

from tenure.diagnostics.concerns import Concern
from tenure.diagnostics.exhibits import Figures, Row, interval_series
from tenure.diagnostics.strata import column_strata, number_strata
from tenure.evaluation.cases import Cases
from tenure.evaluation.study import Study
from tenure.formats import format_number, format_share
from tenure.results import QUOTABLE_ROWS, Chart, Listing, Metric, Series
from tenure.stats import influence
from tenure.stats.likeness import residual_pattern

# Of a false warning, over all the columns tried.
ALPHA = 0.002
ROWS_PER_BIN = 30
LISTED = 8
UNEVEN_SPREAD = 2


@dataclass(frozen=True)
class Pattern:
    # None for the prediction itself.
    column: str | None
    share: float
    p_value: float

    @property
    def name(self) -> str:
        return self.column or "the prediction"


def review_residuals(study: Study, cases: Cases, limit: float, figures: Figures) -> tuple[list[Concern], list[str]]:
    """Add the residuals' charts and table to the figures. Returns concerns and notes."""
    residuals, table = cases.outcomes - cases.predictions, study.table.take(cases.rows)
    count = min(max(len(cases) // ROWS_PER_BIN, 2), 10)
    by_prediction = number_strata([cases.predictions], count).bins[0]
    patterns = [Pattern(None, *residual_pattern(residuals, by_prediction, cases.subjects, cases.weights))]
    columns = [c for c in study.schema.having("input", "group", "time") if table.has(c.name) and c.kind != "text"]
    for done, column in enumerate(columns):
        study.progress(done / len(columns))
        bins = column_strata(column, [table], count).bins[0]
        patterns.append(Pattern(column.name, *residual_pattern(residuals, bins, cases.subjects, cases.weights)))
    patterns.sort(key=lambda pattern: -pattern.share)
    real = [pattern for pattern in patterns if pattern.p_value < ALPHA / len(patterns)]

    rows: list[Row] = [
        [pattern.name, format_share(pattern.share), "Yes" if pattern in real else "No"] for pattern in patterns[:LISTED]
    ]
    headers = ["Residuals by", "Share of their variance", "Beyond chance"]
    figures.tables.append(
        Listing(key="residual_patterns", title="Patterns in the residuals", headers=headers, rows=rows)
    )
    notes = _draw(cases, by_prediction, figures)
    concerns = [
        Concern(
            "warn",
            f"The errors follow a pattern in {pattern.name}, which accounts for {format_share(pattern.share)} of "
            "their variance.",
            "The model misses something that could be learned. Refit it with a curve or an interaction there.",
            [pattern.column] if pattern.column else [],
            key="residual_pattern",
            figure=Metric(label="", value=pattern.share),
            limit=limit,
        )
        for pattern in real[:LISTED]
        if pattern.share > limit
    ]
    return concerns, notes


def _draw(cases: Cases, bins: np.ndarray, figures: Figures) -> list[str]:
    residuals = cases.outcomes - cases.predictions
    groups = [bins == place for place in np.flatnonzero(np.bincount(bins) >= QUOTABLE_ROWS)]
    if len(groups) < 2:
        return []
    x = [float(np.average(cases.predictions, weights=inside * cases.mass)) for inside in groups]
    means, sizes = (
        [influence.symmetric(influence.mean_score(values, inside * cases.mass), cases.subjects) for inside in groups]
        for values in (residuals, np.abs(residuals))
    )
    series = [
        interval_series("Mean residual", x, means),
        interval_series("Mean absolute error", x, sizes),
        Series(name="No bias", style="guide", x=[x[0], x[-1]], y=[0.0, 0.0]),
    ]
    figures.charts.append(
        Chart(key="residuals", title="Residuals", x_label="Predicted", y_label="Observed less predicted", series=series)
    )
    small, large = sorted((sizes[0], sizes[-1]), key=lambda size: size.value)
    if large.low <= UNEVEN_SPREAD * small.high:
        return []
    return [
        f"The errors are uneven: {format_number(sizes[0].value)} on average for the lowest predictions and "
        f"{format_number(sizes[-1].value)} for the highest. One margin of error will not suit every case."
    ]
