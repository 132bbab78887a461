"""One share over another, from independent samples."""

import math

from scipy.special import ndtr, xlogy

from tenure.stats.estimates import Estimate


def rate_ratio(own: Estimate, other: Estimate) -> Estimate:
    """`other` is above 0. The interval is recovered from the two shares' own, in logarithms (Zou and Donner 2008)."""
    value, size = own.value / other.value, min(own.size, other.size)
    error = math.hypot(own.error, value * other.error) / other.value
    if not value:
        return Estimate(0.0, 0.0, own.high / other.value, error, size)
    down = math.hypot(math.log(own.value / own.low), math.log(other.high / other.value))
    up = math.hypot(math.log(own.high / own.value), math.log(other.value / other.low))
    return Estimate(value, value * math.exp(-down), value * math.exp(up), error, size)


def p_value_below(own: Estimate, other: Estimate, ratio: float, ratio_error: float = 0) -> float:
    """One-sided, for own / other lying below `ratio`, which is at most 1 and may itself have a standard error.

    It is the likelihood-ratio test with half a case of continuity correction. The shares that fit best under that
    ratio are the root of a quadratic (Farrington and Manning 1990).
    """
    n, m = own.size, other.size
    x, y = min(own.value * n + 0.5, n), max(other.value * m - 0.5, 0)
    if not y or (gap := ratio - x * m / (n * y)) < 1e-9:
        return 1.0
    a, b = (n + m) * ratio, (n + y) * ratio + m + x
    fitted = min((b - math.sqrt(max(b * b - 4 * a * (x + y), 0))) / (2 * a), 1.0)
    statistic = 2 * (_gain(x, n, ratio * fitted) + _gain(y, m, fitted))
    widening = math.hypot(1, ratio_error * math.sqrt(max(statistic, 0)) / gap)
    return float(ndtr(-math.sqrt(max(statistic, 0)) / widening))


def _gain(hits: float, rows: float, share: float) -> float:
    """The log likelihood of the observed share, less that of this one."""
    share = min(max(share, 1e-15), 1 - 1e-15)
    return float(xlogy(hits, hits / rows / share) + xlogy(rows - hits, (1 - hits / rows) / (1 - share)))
