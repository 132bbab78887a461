"""One period's rows, reduced to the point that is plotted."""

import math
from dataclasses import dataclass, replace
from datetime import date
from typing import Self
from zoneinfo import ZoneInfo

import numpy as np

from tenure.checks.base import Reference, Window
from tenure.checks.columns.binned import Binned
from tenure.checks.columns.references import absent, known_column
from tenure.checks.control.settings import ChartSettings
from tenure.evaluation.cases import LEAST_OF_EACH, NOT_FOLLOWED, Cases
from tenure.evaluation.metrics import NOT_PROBABILITIES, MetricKind
from tenure.formats import counted
from tenure.stats import distances, estimates
from tenure.stats.estimates import Estimate
from tenure.tables import Table
from tenure.tables.levels import plain_label

# A feed that spans less of a period than this began or ended inside it.
WHOLE_PERIOD = 0.9


class Unplottable(Exception):
    """The period gives no point. The message says why."""


@dataclass(frozen=True)
class Point:
    value: float
    # What the point's variance is inversely proportional to: usually its rows.
    size: float
    rows: int
    range: float = 0
    # The period's first day as an ordinal, or the batch's number.
    place: int = 0
    interval: tuple[float, float] | None = None
    # For the root of a mean square: the means of the terms' fourth and sixth powers, in units of that root.
    fourth: float = 1
    sixth: float = 1

    @classmethod
    def of(cls, estimate: Estimate, rows: int) -> Self:
        bounded = math.isfinite(estimate.low) and math.isfinite(estimate.high)
        return cls(estimate.value, estimate.size, rows, interval=(estimate.low, estimate.high) if bounded else None)

    @classmethod
    def restored(cls, carried: dict[str, float]) -> Self:
        point = cls(carried["value"], carried["size"], int(carried["rows"]), carried["range"], int(carried["place"]))
        return replace(point, fourth=carried["fourth"], sixth=carried["sixth"])

    def carried(self) -> dict[str, float]:
        return {name: float(value) for name, value in vars(self).items() if name != "interval"}

    def with_tails(self, terms: np.ndarray) -> Self:
        if not 0 < (mean_square := float(np.mean(terms**2))) < math.inf:
            return self
        squares = terms**2 / mean_square
        return replace(self, fourth=float(np.mean(squares**2)), sixth=float(np.mean(squares**3)))


def measure(chart: ChartSettings, reference: Reference, table: Table, *, in_reference: bool = False) -> Point:
    with np.errstate(over="ignore", invalid="ignore"):
        if chart.statistic == "rows":
            point = Point(table.rows, 1, table.rows)
        elif chart.measured.metric:
            point = _metric(chart, chart.measured.metric, reference, table)
        elif chart.is_share:
            point = _share(chart, table)
        elif chart.statistic == "psi":
            point = _stability(chart, reference, table, in_reference)
        else:
            point = _of_numbers(chart, table)
    # Limits are made of squares, which must stay finite too.
    if not abs(point.value) + point.range < 1e150:
        raise Unplottable(f"The {chart.label} is too large to chart.")
    return point


def own_point(chart: ChartSettings, reference: Reference, window: Window) -> Point:
    if chart.statistic == "rows":
        return Point(window.rows, 1, window.rows)
    if chart.is_count and window.rows > window.table.rows:
        raise Unplottable(
            f"The {chart.label} needs every row, and these are a sample. Chart the mean of {chart.column}."
        )
    point = measure(chart, reference, window.table)
    if chart.statistic == "psi" and window.rows > window.table.rows:
        # Chance adds about (bins - 1) / rows, so a sample would always lie above a centre that whole periods gave.
        bins = np.count_nonzero(Binned.of(reference, window, reference.schema.column(chart.column or "")).before)
        excess = (bins - 1) / point.rows * (1 - window.table.rows / window.rows)
        return replace(point, value=max(point.value - excess, 0))
    return point


def reference_points(chart: ChartSettings, reference: Reference, window: Window) -> list[Point]:
    if window.period is None:
        return []
    points = []
    span = reference.table.span()
    for period, table in reference.table.by_period(window.period.unit).items():
        if chart.is_count and partly_covered(Window(table, period, span)):
            continue
        try:
            point = measure(chart, reference, table, in_reference=True)
        except Unplottable:
            continue
        points.append(replace(point, place=period.first_day.toordinal()))
    return points


def partly_covered(window: Window) -> bool:
    """Whether the data starts or ends well inside the period. A live feed has no end: a quiet spell there is real."""
    if window.period is None or window.feed_span is None:
        return False
    period, (first, last) = window.period, window.feed_span
    start, end = max(first, period.start), period.end
    if window.received_at is None and last < period.end:
        local = last.astimezone(ZoneInfo(period.zone))
        if local.time() != local.min.time():
            end = last
        elif local.date() < (final := date.fromordinal(period.following.first_day.toordinal() - 1)):
            # A date with no time of day stands for the whole day.
            end = period.end - (final - local.date())
    return (end - start) / (period.end - period.start) < WHOLE_PERIOD


def finite_numbers(table: Table, name: str) -> np.ndarray:
    values = table.numbers(name) if table.has(name) else np.empty(0)
    return values[np.isfinite(values)]


def _holding(table: Table, name: str, level: str | None) -> tuple[np.ndarray, np.ndarray]:
    """Which rows hold the level, and which hold any."""
    levels, label = table.levels(name), plain_label(level)
    return levels.spread(np.array([other == label for other in levels.labels], bool), False), levels.codes >= 0


def _require(chart: ChartSettings, rows: int) -> None:
    needed = max(chart.min_rows, 2 if chart.statistic == "spread" else 1)
    if chart.chart == "xbar_r":
        needed = chart.subgroup
    if rows < needed:
        raise Unplottable(f"The {chart.label} needs {counted(needed, 'usable row')}, and there are {rows:,}.")


def _of_numbers(chart: ChartSettings, table: Table) -> Point:
    values = finite_numbers(table, chart.column or "")
    rows = len(values)
    if chart.statistic == "total" and not table.rows:
        return Point(0, 1, 0)
    _require(chart, rows)
    if chart.chart == "xbar_r":
        subgroup = values[((np.arange(chart.subgroup) + 0.5) * rows / chart.subgroup).astype(int)]
        return Point(float(subgroup.mean()), chart.subgroup, chart.subgroup, range=float(np.ptp(subgroup)))
    if chart.statistic == "mean":
        return Point.of(estimates.mean(values), rows)
    if chart.statistic == "median":
        return Point(float(np.median(values)), rows, rows)
    if chart.statistic == "spread":
        return Point(float(values.std(ddof=1)), rows, rows).with_tails(values - values.mean())
    if values.min() < 0 or (values != np.round(values)).any():
        raise Unplottable(f"{chart.column} holds negative numbers or fractions, so it is no count. Chart its mean.")
    return Point(float(values.sum()), 1, rows) if chart.is_count else Point(float(values.mean()), rows, rows)


def _share(chart: ChartSettings, table: Table) -> Point:
    name = chart.column or ""
    if chart.statistic == "missing":
        rows = table.rows
        hits = int(absent(table, table.schema.column(name)).sum()) if table.has(name) else rows
    elif table.has(name):
        hits, rows = (int(mask.sum()) for mask in _holding(table, name, chart.level))
    else:
        hits = rows = 0
    _require(chart, rows)
    return Point(hits / rows, rows, rows, interval=estimates.wilson(hits / rows, rows))


def _stability(chart: ChartSettings, reference: Reference, table: Table, in_reference: bool) -> Point:
    column = reference.schema.column(chart.column or "")
    nothing = Unplottable(f"The reference has no values of {chart.column} to compare with.")
    if not known_column(reference, column).valid:
        raise nothing
    if not table.has(column.name):
        _require(chart, 0)
    binned = Binned.of(reference, Window(table), column)
    rows = int(binned.after.sum())
    _require(chart, rows if binned.valid else 0)
    # A period of the reference is set against the other periods, or it would resemble the reference too well.
    expected = binned.before - binned.after if in_reference else binned.before
    if not expected.any():
        raise nothing
    return Point(distances.psi(expected, binned.after), rows, rows)


def _metric(chart: ChartSettings, kind: MetricKind, reference: Reference, table: Table) -> Point:
    cases = reference.cases_in(table)
    rows = len(cases)
    _require(chart, rows)
    if kind.key == "observed_expected":
        return _observed_over_expected(cases)
    size = cases.least_worth
    if kind.scorer and not kind.is_error and cases.task in ("binary", "survival"):
        events = int(cases.events.sum())
        # With fewer, a measure of ranking moves in jumps that no limit describes.
        if min(events, rows - events) < LEAST_OF_EACH:
            raise Unplottable(
                f"The {chart.label} needs {LEAST_OF_EACH} cases of each outcome, and the rarer has fewer."
            )
        size *= events * (rows - events) / rows**2
    if (estimate := kind.measure(cases, _cut(chart, kind, reference))) is None:
        raise Unplottable(f"The {chart.label} cannot be measured. {kind.undefined(cases)}")
    point = replace(Point.of(estimate, rows), size=estimate.size if kind.counter else size)
    return point.with_tails(cases.outcomes - cases.predictions) if kind.key == "rmse" else point


def _cut(chart: ChartSettings, kind: MetricKind, reference: Reference) -> float | None:
    """The threshold, or for large errors the size that a tenth of the reference's exceed."""
    if kind.key == "large_errors":
        known = reference.cases
        errors = np.abs(known.outcomes - known.predictions)
        return reference.learn("large error", lambda: float(np.quantile(errors, 0.9))) if len(known) else None
    threshold = reference.scale.threshold(reference.threshold)
    if kind.counter and threshold is None and reference.schema.task != "multiclass":
        raise Unplottable(f"The {chart.label} needs the model's decision threshold, and none is set.")
    return threshold


def _observed_over_expected(cases: Cases) -> Point:
    undefined = "The observed/expected ratio cannot be measured."
    if not cases.is_probability or not cases.reaches_horizon:
        raise Unplottable(f"{undefined} {NOT_FOLLOWED if cases.is_probability else NOT_PROBABILITIES}")
    if not (expected := float(np.average(cases.risks, weights=cases.weights))):
        raise Unplottable(f"{undefined} Every predicted risk is 0.")
    observed = float(np.average(cases.events, weights=cases.event_weights))
    return Point(observed / expected, expected * cases.least_worth, len(cases))
