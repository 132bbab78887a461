"""What to expect of unlabelled rows, given how labelled rows with like predictions turned out.

Predictions are cut into bands. Each band keeps the outcomes that it had in the labelled sample and takes the weight
that it has in the new one, which is post-stratification (Holt and Smith 1979). The predictions need not be calibrated,
but the outcomes within a band must not have changed.
"""

import math
from dataclasses import dataclass

import numpy as np
from scipy import special

from tenure.stats.estimates import Estimate, normal, tail

MOST_BANDS = 100
ROWS_PER_BAND = 30


def band_edges(predicted: np.ndarray) -> np.ndarray:
    """Edges of bands of about equal count, none empty. Predictions with few values get a band for each."""
    count = min(max(len(predicted) // ROWS_PER_BAND, 2), MOST_BANDS)
    tops = np.unique(predicted)
    if len(tops) > max(count, 10):
        tops = np.unique(np.quantile(predicted, np.arange(1, count + 1) / count, method="inverted_cdf"))
    return np.append(predicted.min(), tops)


@dataclass(frozen=True)
class Bands:
    """The count, mean and variance of some quantity in each band of the labelled sample."""

    rows: np.ndarray
    means: np.ndarray
    variances: np.ndarray


def summarise(places: np.ndarray, values: np.ndarray, counts: np.ndarray | None = None) -> Bands:
    """`places` numbers each row's band, and leaves none empty.

    Each variance includes one row's worth of the overall variance, since a thin band may show none by luck.
    """
    mass = np.ones(len(values)) if counts is None else counts
    rows = np.bincount(places, mass)
    means = np.bincount(places, mass * values) / rows
    squares = np.bincount(places, mass * np.square(values - means[places]))
    return Bands(rows, means, (squares + squares.sum() / rows.sum()) / rows)


@dataclass(frozen=True)
class Projection:
    """A measure expected of new rows, with an interval for what their outcomes will show."""

    expected: Estimate
    # The same calculation on the labelled sample, so that the coarseness of the bands cancels in a comparison.
    before: float
    # The standard error of expected − before, had both samples come from one population.
    change_error: float

    def p_value(self, *, rise: bool) -> float:
        """One-sided p-value for the rise, or the fall."""
        change = self.expected.value - self.before
        return tail(change if rise else -change, self.change_error, self.expected.size - 1)


def project_mean(bands: Bands, counts: np.ndarray, most: float = math.inf) -> Projection:
    """Σ wᵦ meanᵦ for a quantity that is never negative, where w is `counts` as shares."""
    old, new = bands.rows / bands.rows.sum(), counts / counts.sum()
    before, value = float(old @ bands.means), float(new @ bands.means)
    return _projection(bands, counts, (before, value), (bands.means, bands.means), (old, new), most)


def project_auc(bands: Bands, counts: np.ndarray) -> Projection | None:
    """The AUC of the events and non-events expected in each band. None if only one class is expected."""
    old, new = (_banded_auc(rows / rows.sum(), bands.means) for rows in (bands.rows, counts))
    if old is None or new is None:
        return None
    return _projection(bands, counts, (old[0], new[0]), (old[1], new[1]), (old[2], new[2]), 1.0)


def band_logits(bands: Bands) -> np.ndarray:
    """The log odds of each band's event rate, with one case at the overall rate added so that none is infinite."""
    overall = float(bands.rows @ bands.means / bands.rows.sum())
    return special.logit((bands.rows * bands.means + overall) / (bands.rows + 1))


def uncertainty_factor(bands: Bands, counts: np.ndarray) -> float:
    """How far not knowing the bands' true means widens the error of a total: √(Σ nv(1 + n/m) / Σ nv)."""
    noise = counts * bands.variances
    return math.sqrt(1 + float(noise @ (counts / bands.rows)) / float(noise.sum())) if noise.any() else 1.0


def _banded_auc(weights: np.ndarray, rates: np.ndarray) -> tuple[float, np.ndarray, np.ndarray] | None:
    """The AUC, and its derivatives by each band's weight and by each band's rate."""
    ones, zeros = weights * rates, weights * (1 - rates)
    events, others = ones.sum(), zeros.sum()
    if not events or not others:
        return None
    beaten = (np.cumsum(zeros) - zeros / 2) / others
    beating = 1 - (np.cumsum(ones) - ones / 2) / events
    value = float(ones @ beaten / events)
    per_event, per_other = (beaten - value) / events, (beating - value) / others
    return value, rates * per_event + (1 - rates) * per_other, weights * (per_event - per_other)


def _projection(
    bands: Bands,
    counts: np.ndarray,
    values: tuple[float, float],
    by_weight: tuple[np.ndarray, np.ndarray],
    by_mean: tuple[np.ndarray, np.ndarray],
    most: float,
) -> Projection:
    """Errors by the delta method. Each pair holds a figure for the labelled sample, then for the new one."""
    labelled, rows = float(bands.rows.sum()), float(counts.sum())
    unknown_means = bands.variances / bands.rows
    error = math.sqrt(float(by_mean[1] ** 2 @ (unknown_means + bands.variances / np.maximum(counts, 1))))
    mix = max(
        float(np.cov(slopes, aweights=weights, ddof=0))
        for slopes, weights in zip(by_weight, (bands.rows, counts), strict=True)
    )
    change = mix * (1 / rows + 1 / labelled) + float((by_mean[1] - by_mean[0]) ** 2 @ unknown_means)
    return Projection(normal(values[1], error, rows, 0.0, most), values[0], math.sqrt(change))
