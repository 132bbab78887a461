"""How much wider than the textbook's a limit must be to keep the false-alarm rate that its sigmas promise."""

import math
from functools import cache

import numpy as np
from scipy import special

MOST_CORRELATION = 0.9


def serial_correlation(residuals: np.ndarray) -> float:
    """The correlation of neighbouring points, between 0 and 0.9.

    The sample value r is low by about (1 + 3r) / n (Kendall 1954), which is added back.
    """
    centred = residuals - residuals.mean()
    if not (total := float(centred @ centred)):
        return 0.0
    sample = float(centred[1:] @ centred[:-1]) / total
    return min(MOST_CORRELATION, max(0.0, sample + (1 + 3 * sample) / len(residuals)))


def variance_of_mean(points: float, correlation: float) -> float:
    """Of so many neighbouring points of a first-order autoregression with variance 1."""
    r, n = correlation, points
    return ((1 + r) / (1 - r) - 2 * r * (1 - r**n) / (n * (1 - r) ** 2)) / n


def widening(sigmas: float, averaged: float, learned_from: float, freedom: float, correlation: float) -> float:
    """The factor on a limit for the mean of `averaged` points, when centre and sigma are estimates.

    It makes the limit a prediction interval: Student's t in place of the normal quantile, and the centre's variance
    added to the mean's. For independent normal points that is exact. Correlated neighbours raise both variances.
    """
    quantile = float(special.stdtrit(freedom, special.ndtr(sigmas))) if math.isfinite(freedom) else sigmas
    variance = variance_of_mean(averaged, correlation) + variance_of_mean(learned_from, correlation)
    return quantile / sigmas * math.sqrt(variance * averaged)


@cache
def range_by_chance(size: int, freedom: float, sigmas: float) -> float:
    """The range of `size` normal values that chance reaches, in estimated sigmas: the Studentised range."""
    from scipy import stats

    return float(stats.studentized_range.isf(special.ndtr(-sigmas), size, freedom))


def gross_outliers(values: np.ndarray, tail: float = 0.001) -> np.ndarray:
    """A mask of the points, at most a tenth, that a normal sample would hold with probability below `tail`.

    This is Rosner's 1983 generalised extreme Studentised deviate test, in which outliers cannot hide each other.
    """
    kept = np.ones(len(values), dtype=bool)
    found = ~kept
    for _ in range(min(50, len(values) // 10)):
        rest, n = values[kept], int(kept.sum())
        if not (spread := rest.std(ddof=1)):
            break
        distances = np.where(kept, np.abs(values - rest.mean()) / spread, 0)
        t = special.stdtrit(n - 2, tail / (2 * n))
        kept[distances.argmax()] = False
        if distances.max() > (n - 1) * abs(t) / math.sqrt((n - 2 + t**2) * n):
            found = ~kept
    return found


def share_reach(share: float, size: float, learned_from: float, sigmas: float) -> float:
    """How far a share of `size` rows strays by chance, given one seen in `learned_from` rows.

    The rarer side is taken as a Poisson count, whose long tail the normal approximation misses.
    """
    rare = min(share, 1 - share)
    return rate_reach(rare, size, learned_from, sigmas) * math.sqrt(1 - rare)


def rate_reach(rate: float, size: float, learned_from: float, sigmas: float) -> float:
    """How far the events per unit in `size` units stray by chance, given a rate seen in `learned_from` units.

    With Jeffreys' prior the count is negative binomial, which has some spread even if no event was seen.
    """
    seen, probability = rate * learned_from + 0.5, learned_from / (learned_from + size)
    if seen > 1e9:
        return sigmas * math.sqrt(rate / (size * probability))
    most = math.ceil(special.nbdtrik(special.ndtr(sigmas), seen, probability))
    return (most + 0.5) / size - rate


def median_reach(ordered: np.ndarray, size: float, sigmas: float) -> float:
    """How far the median of `size` values strays by chance from that of these sorted ones, ties and all.

    The share of values below a sample's median has the standard deviation 1 / (2 sqrt(size)).
    """
    reach = sigmas / 2 * math.sqrt(1 / size + 1 / len(ordered))
    low, middle, high = (ordered[round(min(1, max(0, 0.5 + side * reach)) * (len(ordered) - 1))] for side in (-1, 0, 1))
    return float(max(high - middle, middle - low))


def root_mean_square_reach(root: float, variation: float, skew: float, size: float, sigmas: float) -> float:
    """How far above `root` the root of a mean of `size` squares strays by chance.

    The squares have this coefficient of variation and skew. Their mean reaches z + skew (z^2 - 1) / (6 sqrt(size))
    standard errors (Cornish and Fisher 1938), which for long tails is far more than z.
    """
    errors = sigmas + max(0.0, skew) * (sigmas**2 - 1) / (6 * math.sqrt(size))
    return root * (math.sqrt(1 + errors * variation / math.sqrt(size)) - 1)


def psi_by_chance(bins: int, size: float, reference_size: float, sigmas: float) -> float:
    """The PSI that chance alone reaches: it is about (1/n + 1/m) times chi-squared (Yurdakul 2018)."""
    return float(special.chdtri(max(1, bins - 1), special.ndtr(-sigmas))) * (1 / size + 1 / reference_size)
