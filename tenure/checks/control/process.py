"""What the baseline periods say about ordinary variation. Learned once, and never moved by later points."""

import math
from dataclasses import asdict, dataclass, fields, replace
from functools import partial
from itertools import compress
from typing import Self

import numpy as np

from tenure.checks.base import Reference, Window
from tenure.checks.columns.binned import Binned
from tenure.checks.control.points import Point, finite_numbers
from tenure.checks.control.settings import ChartSettings
from tenure.stats import control_allowances as allowances
from tenure.stats import control_limits as charts

# Charts that measure the variation between periods, where the others deduce it from the rows within one.
MEASURED = ("individuals", "laney_p", "laney_u")
ROOTS = ("spread", "rmse")
UNBOUNDED = 1e18


@dataclass(frozen=True)
class Process:
    centre: float
    # A point's standard deviation is sigma / sqrt(size), with its size held between these two.
    sigma: float
    least_size: float
    most_size: float
    periods: float
    left_out: float
    total_size: float
    freedom: float = UNBOUNDED
    correlation: float = 0
    mean_range: float = 0
    range_sigma: float = 0
    # Of the squares behind a standard deviation or an RMSE.
    variation: float = 0
    skew: float = 0

    @classmethod
    def restored(cls, carried: dict[str, float]) -> Self | None:
        return cls(**{field.name: carried[field.name] for field in fields(cls)}) if "centre" in carried else None

    def carried(self) -> dict[str, float]:
        return asdict(self)

    def deviations(self, sizes: np.ndarray) -> np.ndarray:
        # A baseline that never varied still allows for rounding.
        least = max(abs(self.centre) * 1e-10, 1e-100)
        return np.maximum(self.sigma / np.sqrt(np.clip(sizes, self.least_size, self.most_size)), least)

    def widening(self, sigmas: float, averaged: float) -> float:
        return allowances.widening(sigmas, averaged, self.periods, self.freedom, self.correlation) if sigmas else 1


def learn(chart: ChartSettings, points: list[Point]) -> Process:
    values, sizes, ranges = np.array([(point.value, point.size, point.range) for point in points], float).T
    if chart.textbook:
        return _by_the_book(chart, values, sizes, ranges)

    # A period larger than usual is no steadier for it, since its rows share whatever happened in that period.
    usual = float(np.median(sizes))
    weights = np.minimum(sizes, usual)
    kept = ~allowances.gross_outliers((values - np.median(values)) * np.sqrt(weights))
    values, sizes, ranges, weights = values[kept], sizes[kept], ranges[kept], weights[kept]
    centre = float(np.average(values, weights=weights))
    residuals = (values - centre) * np.sqrt(weights)
    process = replace(
        _by_the_book(chart, values, sizes, ranges),
        left_out=len(points) - len(values),
        correlation=allowances.serial_correlation(residuals),
    )
    if chart.chart == "xbar_r":
        # The mean range is about nine tenths as efficient as a pooled standard deviation.
        return replace(process, freedom=0.9 * len(values) * (chart.subgroup - 1))
    if chart.limits_as not in MEASURED:
        return process
    if chart.statistic in ROOTS:
        process = _with_tails(process, list(compress(points, kept)))
    return replace(
        process,
        centre=centre,
        sigma=math.sqrt(residuals @ residuals / (len(values) - 1)),
        least_size=0,
        most_size=usual,
        freedom=len(values) - 1,
    )


def _with_tails(process: Process, points: list[Point]) -> Process:
    """Pool the periods' moments into those of all their rows."""
    values, sizes, fourths, sixths = np.array([(each.value, each.size, each.fourth, each.sixth) for each in points]).T
    if not (mean_square := np.average(values**2, weights=sizes)):
        return process
    scales = values**2 / mean_square
    fourth, sixth = np.average(fourths * scales**2, weights=sizes), np.average(sixths * scales**3, weights=sizes)
    variation = math.sqrt(max(fourth - 1, 1e-9))
    return replace(process, variation=variation, skew=float(sixth - 3 * fourth + 2) / variation**3)


def _by_the_book(chart: ChartSettings, values: np.ndarray, sizes: np.ndarray, ranges: np.ndarray) -> Process:
    kind = chart.limits_as
    if kind == "individuals":
        limits = charts.individuals_chart(values)
    elif kind == "xbar_r":
        limits = charts.xbar_chart(values, ranges, chart.subgroup)
    elif kind == "c":
        limits = charts.c_chart(values)
    else:
        fit = {
            "p": charts.p_chart,
            "u": charts.u_chart,
            "laney_p": charts.laney_p_chart,
            "laney_u": charts.laney_u_chart,
        }
        limits = fit[kind](values * sizes, sizes)
    least_size, most_size = (1, 1) if kind == "individuals" else (0, UNBOUNDED)
    process = Process(limits.centre, limits.sigma, least_size, most_size, len(values), 0, float(sizes.sum()))
    if kind == "xbar_r":
        spread = charts.range_chart(ranges, chart.subgroup)
        return replace(process, mean_range=spread.centre, range_sigma=spread.sigma)
    return process


def reach_of_chance(chart: ChartSettings, reference: Reference, process: Process, point: Point) -> float:
    """How far sampling alone can take the point from the centre. No limit is drawn closer.

    It matters for rare events, ties and long tails, of which a few calm baseline periods show nothing.
    """
    column, sigmas = chart.column or "", chart.sigmas
    if chart.is_share:
        return allowances.share_reach(process.centre, point.size, process.total_size, sigmas)
    if chart.is_count or chart.statistic == "rate":
        return allowances.rate_reach(process.centre, point.size, process.total_size, sigmas)
    if chart.statistic == "observed_expected":
        risk = min(1, process.centre * point.size / point.rows)
        return allowances.rate_reach(process.centre, point.size, process.total_size, sigmas) * math.sqrt(1 - risk)
    if chart.statistic in ROOTS:
        return allowances.root_mean_square_reach(process.centre, process.variation, process.skew, point.size, sigmas)
    if chart.statistic == "median":
        ordered = reference.learn(("control quantiles", column), lambda: _thinned(reference, column))
        return allowances.median_reach(ordered, point.size, sigmas) if len(ordered) else 0
    if chart.statistic == "psi":
        itself = partial(Binned.of, reference, Window(reference.table), reference.schema.column(column))
        counts = reference.learn(("control bins", column), itself).before
        return (
            allowances.psi_by_chance(int(np.count_nonzero(counts)), point.size, counts.sum(), sigmas) - process.centre
        )
    return 0


def _thinned(reference: Reference, column: str) -> np.ndarray:
    ordered = np.sort(finite_numbers(reference.table, column))
    return ordered[:: max(1, len(ordered) // 200_000)].copy()
