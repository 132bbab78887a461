"""Shares and means with 95% intervals, and tests of one against another. Rows are taken to be independent."""

import math
from dataclasses import dataclass

import numpy as np
from scipy import special

from tenure.stats.p_values import fisher_p

Z95 = 1.959963984540054
# A change so many standard errors beyond an alarm's limit raises it four times in five.
Z_POWER = 0.8416


@dataclass(frozen=True)
class Estimate:
    """A value, its 95% interval, its standard error, and the effective number of rows behind it."""

    value: float
    low: float
    high: float
    error: float
    size: float
    # Set for a share of counted rows, which can then be tested exactly.
    hits: int | None = None


def normal(value: float, error: float, size: float, least: float = -math.inf, most: float = math.inf) -> Estimate:
    """value ± 1.96 × error, cut to the range that the value can take."""
    return Estimate(value, max(value - Z95 * error, least), min(value + Z95 * error, most), error, size)


def wilson(rate: float, size: float) -> tuple[float, float]:
    """The true rates from which `rate` lies within 1.96 standard errors (Wilson 1927)."""
    pull = Z95**2 / size
    centre = (rate + pull / 2) / (1 + pull)
    reach = math.sqrt(pull * rate * (1 - rate) + pull**2 / 4) / (1 + pull)
    return min(max(centre - reach, 0.0), rate), max(min(centre + reach, 1.0), rate)


def share(hits: int, rows: int) -> Estimate | None:
    """hits / rows with Wilson's interval. None without rows."""
    if not rows:
        return None
    rate = float(hits / rows)
    return Estimate(rate, *wilson(rate, rows), math.sqrt(rate * (1 - rate) / rows), int(rows), int(hits))


def mean(
    values: np.ndarray, least: float = -math.inf, most: float = math.inf, counts: np.ndarray | None = None
) -> Estimate:
    """The mean, with a t interval corrected for skew, since losses have a long upper tail.

    With a = skew / (3 √n), T + aT² + a²T³/3 + a/2 is closer to symmetric than T is (Hall 1992).
    `counts` says how many cases each value counts as.
    """
    rows, value = len(values) if counts is None else float(counts.sum()), float(np.average(values, weights=counts))
    if rows < 2:
        return Estimate(value, least, most, math.inf, rows)
    spread = math.sqrt(float(np.average(np.square(values - value), weights=counts)) * rows / (rows - 1))
    if spread == 0:
        return Estimate(value, value, value, 0.0, rows)
    standard = (values - value) / spread
    bend = float(np.average(standard * standard * standard, weights=counts)) / (3 * math.sqrt(rows))
    ends = special.stdtrit(rows - 1, np.array([0.975, 0.025]))
    if abs(bend) > 1e-6:
        ends = (np.cbrt(1 + 3 * bend * (ends - bend / 2)) - 1) / bend
    error = spread / math.sqrt(rows)
    low, high = value - error * ends
    return Estimate(value, max(float(low), least), min(float(high), most), error, rows)


def root(squared: Estimate) -> Estimate:
    """The square root of a mean square. Its error is that of the square over twice the root."""
    value = math.sqrt(squared.value)
    error = squared.error / (2 * value) if value else 0.0
    return Estimate(value, math.sqrt(max(squared.low, 0)), math.sqrt(squared.high), error, squared.size)


def tail(distance: float, error: float, freedom: float = math.inf) -> float:
    """The chance that a t variable exceeds distance / error."""
    if error == 0:
        return 0.0 if distance > 1e-12 else 1.0
    return float(special.stdtr(min(max(freedom, 1), 1e9), -distance / error))


def difference_error(first: Estimate, second: Estimate, bounded: bool = False) -> float:
    """The standard error of the gap between two samples: s √(1/n + 1/m), with s the larger spread per row.

    A small sample of skewed values often misses their tail, and would otherwise understate its own error. Values
    that are `bounded`, as ranks are, have no such tail, so s² is the mean of the two variances.
    """
    variances = [each.error**2 * each.size for each in (first, second)]
    spread = math.sqrt(sum(variances) / 2 if bounded else max(variances))
    return spread * math.sqrt(1 / first.size + 1 / second.size)


def p_value_above(first: Estimate, second: Estimate, bounded: bool = False) -> float:
    """One-sided p-value for `first` exceeding `second`: Fisher's exact test for shares, otherwise a t test."""
    if first.hits is None or second.hits is None:
        return tail(
            first.value - second.value, difference_error(first, second, bounded), min(first.size, second.size) - 1
        )
    return fisher_p(first.hits, int(first.size), second.hits, int(second.size))


def p_value_beyond(estimate: Estimate, limit: float, *, above: bool) -> float:
    """One-sided p-value for lying above, or below, a fixed limit: binomial for a share, otherwise a t test."""
    if estimate.hits is None:
        return tail(estimate.value - limit if above else limit - estimate.value, estimate.error, estimate.size - 1)
    if above:
        return float(special.bdtrc(estimate.hits - 1, int(estimate.size), limit))
    return float(special.bdtr(estimate.hits, int(estimate.size), limit))
