"""How much less a sample says when its rows are weighted or come in clusters. Clusters are whole numbers from 0."""

import math
from dataclasses import replace

import numpy as np
from scipy import special

from tenure.stats.estimates import Estimate, mean, tail
from tenure.stats.influence import mean_score, proportion


def design_effect(deviations: np.ndarray, clusters: np.ndarray | None) -> float:
    """Σ (cluster's sum)² / Σ deviation², and at least 1: the factor on the variance of a total (Kish 1965)."""
    if clusters is None:
        return 1.0
    centred = deviations - deviations.mean()
    sums, squares = np.bincount(clusters, centred), float(centred @ centred)
    count = np.count_nonzero(np.bincount(clusters))
    if count < 2 or squares < 1e-200:
        # Nothing shows how alike a cluster's rows are, so each cluster counts as one row.
        return len(deviations) / count
    return max(float(sums @ sums) / squares * count / (count - 1), 1.0)


def effective_counts(weights: np.ndarray) -> np.ndarray:
    """The weights, scaled to add up to Kish's effective sample size."""
    return weights * (weights.sum() / float(weights @ weights)) if len(weights) else weights


def widened(estimate: Estimate, effect: float, least: float = -math.inf, most: float = math.inf) -> Estimate:
    """The same value, with the uncertainty of a sample that is `effect` times smaller."""
    if effect <= 1:
        return estimate
    value, scale = estimate.value, math.sqrt(effect)
    low, high = (value + (end - value) * scale for end in (estimate.low, estimate.high))
    return Estimate(value, max(low, least), min(high, most), estimate.error * scale, estimate.size / effect)


def p_value_in_clusters(p_value: float, effect: float, clusters: int, freedom: int = 1) -> float:
    """A chi-squared test's p-value with its statistic divided by the design effect (Rao and Scott 1981).

    It is read from the F distribution, since the effect is itself estimated from the clusters.
    """
    statistic = float(special.chdtri(freedom, max(p_value, 1e-300))) / effect
    return float(special.fdtrc(freedom, max(clusters - 1, 1), statistic / freedom))


def average(values: np.ndarray, weights: np.ndarray | None = None, clusters: np.ndarray | None = None) -> Estimate:
    """The weighted mean of at least one value, with a linearised variance.

    Booleans give a `rate`.
    """
    mass = np.ones(len(values)) if weights is None else weights
    if values.dtype == bool:
        return rate(values, mass, clusters)
    score = mean_score(values, mass)
    deviations = len(values) * score.influences
    least = 0 if values.min() >= 0 else -math.inf
    return widened(mean(score.value + deviations), design_effect(deviations, clusters), least)


def rate(hits: np.ndarray, among: np.ndarray, clusters: np.ndarray | None, effect: float = 1) -> Estimate:
    """The share of hits among the rows that `among` marks or weights, with the counts that it is as good as."""
    found = proportion(mean_score(hits, among), clusters, among > 0, effect)
    size = max(round(found.size), 1)
    return replace(found, size=size, hits=round(found.value * size))


def p_value_of_positive(estimate: Estimate) -> float:
    """One-sided p-value for a mean above 0. Skew that stretches the interval downwards counts against it."""
    return tail(estimate.value, max(estimate.error, (estimate.value - estimate.low) / 1.96), estimate.size - 1)


def ratio_of_means(
    above: np.ndarray, below: np.ndarray, weights: np.ndarray | None, clusters: np.ndarray | None
) -> Estimate:
    """mean(above) / mean(below) on the same rows, by the delta method. The lower mean must be above 0."""
    base = float(np.average(below, weights=weights))
    ratio = float(np.average(above, weights=weights)) / base
    return average(ratio + (above - ratio * below) / base, weights, clusters)


def as_share(estimate: Estimate) -> Estimate:
    value, low, high = (min(max(part, 0.0), 1.0) for part in (estimate.value, estimate.low, estimate.high))
    return replace(estimate, value=value, low=low, high=high)


def hidden_effect(residuals: np.ndarray, clusters: np.ndarray, known: np.ndarray | None = None) -> Estimate:
    """The design effect of these clusters over and above that of the `known` ones, which is 1 for independent rows.

    It is 1 + Σ T / Σ r², where a cluster's T sums the products of residuals over its pairs of rows that are not in one
    known cluster. Each T has mean 0 under independence, so √Σ T² is their total's standard error.
    """
    own, squares = np.bincount(clusters, residuals**2), float(residuals @ residuals)
    if known is not None:
        span = int(known.max()) + 1
        cells, places = np.unique(clusters.astype(np.int64) * span + known, return_inverse=True)
        own = np.bincount(cells // span, np.bincount(places, residuals) ** 2)
        squares = float(np.square(np.bincount(known, residuals)).sum())
    products = (np.bincount(clusters, residuals) ** 2 - own) / max(squares, 1e-200)
    value, error = 1 + float(products.sum()), math.sqrt(float(products @ products))
    return Estimate(value, max(value - 1.96 * error, min(value, 0)), value + 1.96 * error, error, len(products))


def within_strata(first: np.ndarray, second: np.ndarray, strata: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Each row's term of the covariance within strata, summed over the paired columns of two arrays.

    It is (x − x̄)(y − ȳ) × m / (m − 1), with the means and the effective size m of the row's own stratum.
    """
    mass = np.bincount(strata, weights)[strata]
    sizes = mass**2 / np.bincount(strata, weights**2)[strata]

    def centred(values: np.ndarray) -> np.ndarray:
        return values - np.bincount(strata, weights * values)[strata] / mass

    products = sum(centred(x) * centred(y) for x, y in zip(first.T, second.T, strict=True))
    return products * sizes / np.maximum(sizes - 1, 1e-9)


def expected_best(count: int) -> float:
    """The mean of the largest of so many independent standard normal values, by Blom's (1958) approximation."""
    return float(special.ndtri((count - 0.375) / (count + 0.25)))
