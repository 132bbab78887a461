"""Columns taken together. Each function takes one row per case and one column per feature, with NaN for missing."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import ndtr

from tenure.stats.p_values import mean_change_p


def correlations(scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Pearson's r for each pair over the rows that have both, NaN if either is constant there, and their number."""
    known = ~np.isnan(scores)
    filled = np.where(known, scores, 0.0).astype(float, copy=False)
    if known.all():
        rows = np.full((scores.shape[1],) * 2, float(len(scores)))
        sums, squares = filled.sum(axis=0)[:, None], (filled**2).sum(axis=0)[:, None]
    else:
        present = known.astype(float)
        rows, sums, squares = present.T @ present, filled.T @ present, (filled**2).T @ present
    means = sums / np.maximum(rows, 1)
    spread = squares - sums * means
    spread = np.where(spread > 1e-6 * rows, spread, np.nan)
    return np.clip((filled.T @ filled - sums * means.T) / np.sqrt(spread * spread.T), -1, 1), rows


def fisher_z(r: np.ndarray | float) -> np.ndarray:
    """atanh(r), whose sampling variance is 1 / (n - 3) for normal data."""
    return np.arctanh(np.clip(r, -0.999, 0.999))


def correlation_change_p(reference: np.ndarray, current: np.ndarray) -> float:
    """Two-sided test that a pair of columns has one correlation in both samples.

    Fisher's z test is too eager on sparse or tied columns, so the larger of its p-value and a second is returned. The
    second compares the means of r's influence function, xy - r (x^2 + y^2) / 2, and assumes no distribution.
    """
    samples = [pair[~np.isnan(pair).any(axis=1)] for pair in (reference, current)]
    samples = [(pair - pair.mean(axis=0)) / pair.std(axis=0) for pair in samples]
    before, after = (float(pair.prod(axis=1).mean()) for pair in samples)
    m, n = (len(pair) for pair in samples)
    fisher = 2 * ndtr(-abs(fisher_z(after) - fisher_z(before)) / np.sqrt(1 / (m - 3) + 1 / (n - 3)))
    pooled = (m * before + n * after) / (m + n)
    influence = [pair.prod(axis=1) - pooled * (pair**2).sum(axis=1) / 2 for pair in samples]
    edges = np.histogram_bin_edges(np.concatenate(influence), 1000)
    counts = [np.histogram(values, edges)[0] for values in influence]
    return max(float(fisher), mean_change_p((edges[:-1] + edges[1:]) / 2, *counts))


@dataclass(frozen=True)
class Separation:
    auc: float
    standard_error: float
    p_value: float
    # How much of the classifier rests on each feature.
    weights: np.ndarray


@dataclass(frozen=True)
class Discriminant:
    """A classifier two-sample test (Friedman 2003; Lopez-Paz and Oquab 2017).

    A quadratic score is fitted to alternate rows of each sample, from the shrunken differences in their means and in
    their products. Its AUC on the other rows is tested as a Mann-Whitney statistic, which holds whatever was fitted.
    """

    centre: np.ndarray
    spread: np.ndarray
    products: np.ndarray
    product_variance: np.ndarray
    held_out: np.ndarray

    @classmethod
    def of(cls, reference: np.ndarray) -> Self:
        fitting = np.ma.masked_invalid(reference[::2])
        centre = fitting.mean(axis=0).filled(0).astype(np.float32)
        # The floor stops a rare level from counting for more than a common one.
        spread = np.maximum(fitting.std(axis=0).filled(1), 0.25).astype(np.float32)
        rows = _standard(reference, centre, spread)
        fitted = rows[::2]
        products = fitted.T @ fitted / len(fitted)
        variance = (fitted**2).T @ fitted**2 / len(fitted) - products**2
        return cls(centre, spread, products, np.maximum(variance, 0.25), rows[1::2].copy())

    def separate(self, current: np.ndarray, used: np.ndarray) -> Separation:
        """Tell `current` from the reference by the features where `used` is true."""
        rows = _standard(current, self.centre, self.spread)
        fitted, held_out = rows[::2], rows[1::2]
        m, n = len(self.held_out), len(held_out)
        noise = 1 / m + 1 / len(fitted)
        shift = fitted.mean(axis=0) * used
        change = (fitted.T @ fitted / len(fitted) - self.products - np.outer(shift, shift)) * np.outer(used, used)
        threshold = np.sqrt(self.product_variance * noise * 4 * np.log(used.sum() + 1))
        change = (change * (np.abs(change) > threshold)).astype(np.float32)
        shift = shift * np.float32(max(0.05, 1 - noise * used.sum() / max(shift @ shift, 1e-12)))
        paired = np.flatnonzero(change.any(axis=0))

        def score(cases: np.ndarray) -> np.ndarray:
            part = cases[:, paired]
            return cases @ shift + ((part @ change[np.ix_(paired, paired)]) * part).sum(axis=1) / 2

        known, new = np.sort(score(self.held_out)), np.sort(score(held_out))
        placements = (np.searchsorted(known, new, "left") + np.searchsorted(known, new, "right")) / (2 * m)
        auc = float(placements.mean())
        null_error = np.sqrt((m + n + 1) / (12 * m * n))
        weights = shift**2 + (change**2).sum(axis=0) / 2
        return Separation(auc, float(placements.std() * noise**0.5), float(ndtr((0.5 - auc) / null_error)), weights)


@dataclass(frozen=True)
class Envelope:
    """The Mahalanobis distance that 99% of the reference stays within.

    The covariance comes from alternate rows and the limit from the others, so that it holds for new rows.
    """

    precision: np.ndarray
    limit: float
    outliers: int
    rows: int

    @classmethod
    def of(cls, reference: np.ndarray) -> Self:
        """`reference` holds normal scores, whose mean is zero."""
        filled = np.nan_to_num(reference)
        fitted, held_out = filled[::2], filled[1::2]
        # The ridge keeps near copies of one column from magnifying rounding.
        precision = np.linalg.inv(fitted.T @ fitted / len(fitted) + 0.1 * np.eye(filled.shape[1])).astype(np.float32)
        distances = ((held_out @ precision) * held_out).sum(axis=1)
        limit = float(np.quantile(distances, 0.99, method="higher")) * 1.0001
        return cls(precision, limit, int((distances > limit).sum()), len(held_out))

    def outside(self, scores: np.ndarray) -> np.ndarray:
        filled = np.nan_to_num(scores)
        return ((filled @ self.precision) * filled).sum(axis=1) > self.limit

    def weights(self, outliers: np.ndarray) -> np.ndarray:
        """How much of these rows' distance each feature supplies."""
        filled = np.nan_to_num(outliers)
        return np.maximum(((filled @ self.precision) * filled).sum(axis=0), 0)


def _standard(rows: np.ndarray, centre: np.ndarray, spread: np.ndarray) -> np.ndarray:
    standard = np.clip((rows - centre) / spread, -4, 4)
    standard[np.isnan(standard)] = 0
    return standard
