"""Comparing like with like across bins of a column. Bins are whole numbers from 0."""

from collections.abc import Sequence

import numpy as np
from scipy import special

SWEEPS = 25
THIN_BIN = 10


def overlap_weights(columns: Sequence[np.ndarray], is_new: np.ndarray, mass: np.ndarray | float = 1) -> np.ndarray:
    """Weights that give two samples the same mix of every column's bins (Li, Morgan and Zaslavsky 2018).

    A row's weight is its chance of belonging to the other sample, were the two of one size, under a logistic model
    that adds an effect for each bin. A kind of row that only one sample has gets almost none. They go on top of
    `mass`, the rows' own weights.
    """
    evened = mass / np.where(is_new, (mass * is_new).sum(), (mass * ~is_new).sum())
    logits = np.zeros(len(is_new))
    for _ in range(SWEEPS):
        for bins in columns:
            probabilities = special.expit(logits)
            slope = np.bincount(bins, evened * (is_new - probabilities))
            curvature = np.bincount(bins, evened * probabilities * (1 - probabilities))
            logits += np.clip(slope / (curvature + 1e-12), -1, 1)[bins]
    return special.expit(np.where(is_new, -logits, logits))


def residual_pattern(
    residuals: np.ndarray, bins: np.ndarray, subjects: np.ndarray | None, weights: np.ndarray | None = None
) -> tuple[float, float]:
    """The share of the residuals' variance that lies between bins, less what chance gives, and its p-value.

    A bin's total T of centred residuals has the variance V = Σ (a subject's total there)². The share is
    Σ (T² − V) / n over Σ residual², and the test is Cochran's Q on the means T / n, whose spread may differ from bin
    to bin. Thin bins are left out.
    """
    mass = np.ones(len(bins)) if weights is None else weights
    deviations = residuals - np.average(residuals, weights=mass)
    centred, count = mass * deviations, int(bins.max()) + 1
    parts, owners = centred, bins
    if subjects is not None:
        cells, places = np.unique(subjects.astype(np.int64) * count + bins, return_inverse=True)
        parts, owners = np.bincount(places, centred), cells % count
    totals, variances = np.bincount(owners, parts), np.bincount(owners, parts * parts)
    sizes = np.bincount(bins, mass)
    used = (variances > 0) & (np.bincount(bins) >= THIN_BIN)
    if used.sum() < 2:
        return 0.0, 1.0
    totals, variances, sizes = totals[used], variances[used], sizes[used]
    share = ((totals**2 - variances) / sizes).sum() / float(centred @ deviations)
    means, precisions = totals / sizes, sizes**2 / variances
    q = precisions @ np.square(means - np.average(means, weights=precisions))
    return max(float(share), 0.0), float(special.chdtrc(len(means) - 1, q))
