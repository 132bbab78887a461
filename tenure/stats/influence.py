"""Measures with each row's influence value, and the intervals that follow, by row or by subject.

Resampling whole subjects moves a measure by the sum of their rows' influence values. The variance over all such
resamples is therefore Σ (a subject's total influence)², and none need be drawn (the infinitesimal jackknife; Efron
1982). Weights are taken as fixed. Subjects are whole numbers, or None where rows are independent.
"""

import math

import numpy as np
from scipy import special

from tenure.stats.estimates import Estimate, mean, normal, wilson
from tenure.stats.held_out import Score


def mean_score(values: np.ndarray, weights: np.ndarray | None = None) -> Score:
    """Σ wx / Σ w. A mask as weights gives the mean among the rows that it marks."""
    shares = 1 / len(values) if weights is None else weights / weights.sum()
    value = float((shares * values).sum()) if weights is not None else float(values.mean())
    return Score(value, shares * (values - value))


def root_score(squared: Score) -> Score:
    value = math.sqrt(squared.value)
    return Score(value, squared.influences / (2 * value) if value else squared.influences)


def skill_score(loss: Score, null: Score) -> Score | None:
    """1 − loss / null. None where the null model makes no error."""
    if null.value < 1e-24:
        return None
    ratio = loss.value / null.value
    return Score(1 - ratio, (ratio * null.influences - loss.influences) / null.value)


def auc_score(events: np.ndarray, scores: np.ndarray, weights: np.ndarray | None = None) -> Score | None:
    """The chance that an event outscores a non-event, ties counting half. None with under two of either.

    Influence values are scaled by √(m / (m − 1)) within each class, which gives exactly the variance and the paired
    test of DeLong, DeLong and Clarke-Pearson (1988). Summed by subject, they follow Obuchowski (1997).
    """
    sides = [side if weights is None else side * weights for side in (events, ~events)]
    counts = [np.count_nonzero(side) for side in sides]
    if min(counts) < 2:
        return None
    ranks = np.unique(scores, return_inverse=True)[1]
    ones, zeros = (side / side.sum() for side in sides)
    at_one, at_zero = np.bincount(ranks, ones), np.bincount(ranks, zeros)
    beaten, beating = np.cumsum(at_zero) - at_zero / 2, 1 - np.cumsum(at_one) + at_one / 2
    value = min(float(at_one @ beaten), 1.0)
    first, second = (math.sqrt(count / (count - 1)) for count in counts)
    return Score(value, first * ones * (beaten[ranks] - value) + second * zeros * (beating[ranks] - value))


def mean_class_auc(classes: np.ndarray, probabilities: np.ndarray, weights: np.ndarray | None = None) -> Score | None:
    """The plain mean, over the classes with two cases or more, of each one's AUC against the rest."""
    total, influences, count = 0.0, np.zeros(len(classes)), 0
    for index, column in enumerate(probabilities.T):
        if score := auc_score(classes == index, column, weights):
            total, influences, count = total + score.value, influences + score.influences, count + 1
    return Score(total / count, influences / count) if count else None


def mean_recall(classes: np.ndarray, predicted: np.ndarray, weights: np.ndarray | None = None) -> Score | None:
    """Balanced accuracy: the plain mean, over the classes that occur, of the share predicted rightly."""
    sizes = np.bincount(classes, weights)
    if (count := np.count_nonzero(sizes)) < 2:
        return None
    right = classes == predicted
    shares = (1 if weights is None else weights) / np.maximum(sizes, 1e-300)[classes]
    recalls = np.bincount(classes, shares * right)
    return Score(float(recalls.sum() / count), shares * (right - recalls[classes]) / count)


def average_precision(events: np.ndarray, scores: np.ndarray, weights: np.ndarray | float = 1) -> Score:
    """The mean, over the events, of the share of events among cases scored at least as high. Needs an event."""
    ranks = np.unique(-scores, return_inverse=True)[1]
    at_rank, flagged = (
        np.bincount(ranks, events * weights),
        np.cumsum(np.bincount(ranks, weights * np.ones(len(ranks)))),
    )
    precision, count = np.cumsum(at_rank) / flagged, at_rank.sum()
    value = float(at_rank @ precision / count)
    gain, loss = (np.cumsum((at_rank * part / flagged)[::-1])[::-1] for part in (1, precision))
    return Score(value, weights * (events * (precision - value + gain)[ranks] - loss[ranks]) / count)


def separation(events: np.ndarray, scores: np.ndarray, weights: np.ndarray | float = 1) -> Score:
    """The Kolmogorov-Smirnov statistic between the two classes' scores.

    The influence values hold the best cut fixed, so in a small sample the interval lies a little high.
    """
    ranks = np.unique(scores, return_inverse=True)[1]
    ones, zeros = events * weights, ~events * weights
    gaps = np.cumsum(np.bincount(ranks, zeros) / zeros.sum() - np.bincount(ranks, ones) / ones.sum())
    cut = int(np.abs(gaps).argmax())
    beyond = (ranks > cut) == (gaps[cut] > 0)
    return mean_score(beyond, ones) - mean_score(beyond, zeros)


def correlation(first: np.ndarray, second: np.ndarray, weights: np.ndarray, *, ranked: bool) -> Score | None:
    """Pearson's, or Spearman's with the ranks taken as fixed.

    0 if the first does not vary, and None if the second does not.
    """
    if not np.ptp(second):
        return None
    if not np.ptp(first):
        return Score(0.0, np.zeros(len(first)))
    shares = weights / weights.sum()

    def standardised(values: np.ndarray) -> np.ndarray:
        if ranked:
            places = np.unique(values, return_inverse=True)[1]
            held = np.bincount(places, shares)
            values = (np.cumsum(held) - held / 2)[places]
        centred = values - shares @ values
        centred /= np.abs(centred).max()
        return centred / math.sqrt(shares @ np.square(centred))

    x, y = standardised(first), standardised(second)
    value = float(shares @ (x * y))
    return Score(value, shares * (x * y - value * (x * x + y * y) / 2))


def symmetric(score: Score, subjects: np.ndarray | None, least: float = -math.inf, most: float = math.inf) -> Estimate:
    """value ± 1.96 standard errors, or by subject, the t interval on their number."""
    totals = _totals(score, subjects)
    count, error = len(totals), math.sqrt(float(totals @ totals))
    # What rounding leaves of a measure that cannot vary, such as an AUC of 1.
    error = 0.0 if error < 1e-13 * abs(score.value) else error
    if subjects is None:
        return normal(score.value, error, count, least, most)
    if count < 2:
        return Estimate(score.value, least, most, math.inf, count)
    error *= math.sqrt(count / (count - 1))
    reach = float(special.stdtrit(count - 1, 0.975)) * error
    return Estimate(score.value, max(score.value - reach, least), min(score.value + reach, most), error, count)


def skewed(score: Score, subjects: np.ndarray | None, least: float = -math.inf, most: float = math.inf) -> Estimate:
    """The skew-corrected interval for a mean, applied to each subject's pseudo-value."""
    totals = _totals(score, subjects)
    return mean(score.value + len(totals) * totals, least, most)


def proportion(score: Score, subjects: np.ndarray | None, among: np.ndarray, effect: float = 1) -> Estimate:
    """Wilson's interval on the number of independent cases that would give the same variance (Korn and Graubard 1998).

    That number is at most that of the rows marked by `among`. At 0 or 1 it is the number of their subjects.
    """
    # Weights that add up to 1 less a rounding error would show all cases as nearly all.
    value, rows = 1.0 if score.value > 1 - 1e-12 else max(score.value, 0.0), np.count_nonzero(among)
    units = rows if subjects is None else np.count_nonzero(np.bincount(subjects, among))
    error, size = math.sqrt(float(np.square(_totals(score, subjects)).sum())), float(units)
    if error > 1e-12 and units > 1:
        size = value * (1 - value) / error**2
        if subjects is not None:
            size *= (units - 1) / units * (special.stdtrit(rows - 1, 0.975) / special.stdtrit(units - 1, 0.975)) ** 2
        size = min(max(float(size), 1.0), float(rows))
    size = max(size / effect, 1.0)
    return Estimate(value, *wilson(value, size), math.sqrt(value * (1 - value) / size), size)


def apart(first: Estimate, second: Estimate) -> Estimate:
    """first − second for independent samples, with Welch's degrees of freedom as its size."""
    value, error = first.value - second.value, math.hypot(first.error, second.error)
    if not 0 < error < math.inf:
        return normal(value, error, min(first.size, second.size))
    freedom = 1 / sum((part.error / error) ** 4 / max(part.size - 1, 1) for part in (first, second))
    reach = float(special.stdtrit(freedom, 0.975)) * error
    return Estimate(value, value - reach, value + reach, error, freedom)


def _totals(score: Score, subjects: np.ndarray | None) -> np.ndarray:
    return score.influences if subjects is None else np.bincount(subjects, score.influences)[np.bincount(subjects) > 0]
