"""Whether predictions can be taken at face value. Each row counts as `counts` independent cases, by default one.

`events` is a boolean array and `risks` holds the predicted probabilities. The level, slope and curve are the weak and
moderate calibration of Van Calster et al. 2016.
"""

import math
from dataclasses import dataclass

import numpy as np
from scipy import special

from tenure.stats.estimates import Z95, Estimate, mean, normal, tail, wilson
from tenure.stats.search import places_among

# The variance of a count of events below which a chi-squared test's far tail cannot be trusted.
LEAST_BIN_VARIANCE = 5


Counts = np.ndarray | None


def _each(counts: Counts, values: np.ndarray) -> np.ndarray:
    return np.ones(len(values)) if counts is None else counts


def log_odds(risks: np.ndarray) -> np.ndarray:
    """log(p / (1 − p)). An exact 0 or 1 moves in by half the nearest other prediction's margin, at most 0.005."""
    margins = np.minimum(risks, 1 - risks)
    edge = max(float(margins.min(where=margins > 0, initial=0.01)) / 2, 1e-12)
    inside = np.clip(risks, edge, 1 - edge)
    return np.log(inside / (1 - inside))


def shift_to_total(logits: np.ndarray, total: float, counts: Counts = None) -> float:
    """The a for which Σ expit(logit + a) = total, by Newton's method within a shrinking bracket."""
    counts = _each(counts, logits)
    level = float(special.logit(total / counts.sum()))
    low, high = level - float(logits.max()), level - float(logits.min())
    shift = min(max(0.0, low), high)
    for _ in range(100):
        risks = _expit(logits + shift)
        excess = float(counts @ risks) - total
        step = excess / max(float(counts @ (risks * (1 - risks))), 1e-300)
        if abs(step) < 1e-7 or high - low < 1e-10:
            return min(max(shift - step, low), high)
        low, high = (low, shift) if excess > 0 else (shift, high)
        shift = shift - step if low < shift - step < high else (low + high) / 2
    return shift


def intercept(events: np.ndarray, logits: np.ndarray, counts: Counts = None) -> Estimate | None:
    """The a of logit P(event) = a + logit p, with Wald's interval. None with one class only."""
    if events.all() or not events.any():
        return None
    counts = _each(counts, events)
    shift = shift_to_total(logits, float(counts @ events), counts)
    risks = _expit(logits + shift)
    return normal(shift, 1 / math.sqrt(max(float(counts @ (risks * (1 - risks))), 1e-300)), len(events))


def event_rate(events: np.ndarray, logits: np.ndarray, counts: Counts = None) -> Estimate:
    """The share of events, with Wilson's interval given these predictions.

    Predictions that tell cases apart leave less to chance: the variance is Σ q(1 − q), with q the predictions shifted
    to the observed total. Where the residuals Σ (y − q)² show more, they are used, up to the binomial variance.
    """
    counts = _each(counts, events)
    rows, total = float(counts.sum()), float(counts @ events)
    rate = 1.0 if events.all() else total / rows
    variance = binomial = rows * rate * (1 - rate)
    if binomial:
        risks = _expit(logits + shift_to_total(logits, total, counts))
        seen = float(counts @ np.square(events - risks))
        variance = min(max(float(counts @ (risks * (1 - risks))), seen, 1e-12), binomial)
    size = rows * binomial / variance if binomial else rows
    return Estimate(rate, *wilson(rate, size), math.sqrt(variance) / rows, size)


def p_value_of_total(total: float, logits: np.ndarray, counts: Counts = None) -> float:
    """Two-sided p-value for this many events if the predictions are right.

    The total is Poisson-binomial. Its tail is Φ(−w − log(u/w)/w), the saddlepoint approximation with continuity
    correction (Daniels 1987), which holds where a normal test fails: far out, with a few events expected.
    """
    counts = _each(counts, logits)
    rows, expected = float(counts.sum()), float(counts @ _expit(logits))
    if total < expected:
        total, expected, logits = rows - total, rows - expected, -logits
    if total - 0.5 <= expected:
        return 1.0
    tilt = shift_to_total(logits, total - 0.5, counts)
    tilted = _expit(logits + tilt)
    cumulant = float(counts @ (_softplus(logits + tilt) - _softplus(logits)))
    w = math.sqrt(max(2 * (tilt * (total - 0.5) - cumulant), 0))
    u = 2 * math.sinh(tilt / 2) * math.sqrt(float(counts @ (tilted * (1 - tilted))))
    if w < 0.01 or u <= 0:
        return 1.0
    return min(2 * float(special.ndtr(-w - math.log(u / w) / w)), 1.0)


@dataclass(frozen=True)
class Line:
    """A fitted calibration line, and the two-sided p-value for its slope being 1."""

    intercept: float
    slope: Estimate
    p_value: float


def logistic_line(events: np.ndarray, logits: np.ndarray, counts: Counts = None) -> Line | None:
    """logit P(event) = a + b logit p (Cox 1958), with Wald's interval for b and a likelihood-ratio test of b = 1.

    None where no finite fit exists: one class, one prediction, or classes that the predictions separate.
    """
    ones, zeros = logits[events], logits[~events]
    if not len(ones) or not len(zeros) or ones.min() >= zeros.max() or zeros.min() >= ones.max():
        return None
    counts = _each(counts, events)
    centre = float(logits.mean())
    x = logits - centre
    observed = np.array([counts @ events, counts @ (x * events)])

    def likelihood(line: np.ndarray) -> float:
        return float(line @ observed - counts @ _softplus(line[0] + line[1] * x))

    level = np.array([shift_to_total(x, observed[0], counts), 1.0])
    flat = np.array([special.logit(observed[0] / counts.sum()), 0.0])
    at_level, at_flat = likelihood(level), likelihood(flat)
    line, best = (level, at_level) if at_level > at_flat else (flat, at_flat)
    for _ in range(100):
        risks = _expit(line[0] + line[1] * x)
        weights = counts * risks * (1 - risks)
        moment = weights * x
        information = np.array([[weights.sum(), moment.sum()], [moment.sum(), moment @ x]])
        if np.linalg.cond(information) > 1e13:
            return None
        covariance = np.linalg.inv(information)
        step = covariance @ (observed - [counts @ risks, (counts * risks) @ x])
        if np.abs(step).max() < 1e-7:
            a, b = map(float, line + step)
            slope = normal(b, math.sqrt(covariance[1, 1]), len(x))
            return Line(a - b * centre, slope, float(special.chdtrc(1, max(2 * (best - at_level), 0))))
        while (reached := likelihood(line + step)) < best - 1e-10 * (1 + abs(best)):
            step /= 2
        line, best = line + step, reached
    return None


def straight_line(observed: np.ndarray, predicted: np.ndarray, counts: Counts = None) -> Line | None:
    """observed = a + b predicted by least squares. None with fewer than three rows or one prediction.

    The error of b is HC3 (MacKinnon and White 1985), which lets the noise grow with the prediction. It rests on the
    rows far from the mean, so the t test's degrees of freedom are their effective number, (Σx²)² / Σx⁴. Skewed noise
    still fools that test, so the p-value is the larger of it and one on the covariance of errors with predictions.
    """
    rows = len(observed)
    if rows < 3 or np.ptp(predicted) < 1e-60:
        return None
    counts = _each(counts, observed)
    shares = counts / counts.sum()
    x, y = predicted - shares @ predicted, observed - shares @ observed
    squares = float(counts @ (x * x))
    slope = float(counts @ (x * y)) / squares
    pull = counts * x * x / squares
    residuals = (y - slope * x) / np.maximum(1 - shares - pull, 1e-6)
    error = math.sqrt(float(pull @ np.square(residuals)) / squares)
    freedom = max(min(1 / float(pull @ pull), rows - 2), 1)
    reach = float(special.stdtrit(freedom, 0.975)) * error
    return Line(
        float(shares @ observed - slope * shares @ predicted),
        Estimate(slope, slope - reach, slope + reach, error, rows),
        max(min(2 * tail(abs(slope - 1), error, freedom), 1.0), _p_value_of_zero(mean(x * (y - x), counts=counts))),
    )


def mean_error(
    observed: np.ndarray, predicted: np.ndarray, counts: Counts = None, are_amounts: bool = False
) -> tuple[Estimate, float]:
    """The mean of observed − predicted, and the two-sided p-value for its being 0.

    Amounts that are never negative tend to vary in proportion to their size, so a sample that is low by luck also
    looks too steady. Where they fall short, the test scales their spread up to what it would be at the predicted level.
    """
    counts = _each(counts, observed)
    bias = mean(observed - predicted, counts=counts)
    p_value = _p_value_of_zero(bias)
    if are_amounts and bias.value < 0 and (total := float(counts @ observed)) > 0:
        error = mean(observed * (counts @ predicted / total) - predicted, counts=counts).error
        p_value = max(p_value, min(2 * tail(-bias.value, error, bias.size - 1), 1.0))
    return bias, p_value


def amount_variances(observed: np.ndarray, predicted: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """Each amount's variance if the predictions are right: in proportion to them, or for high ones their power 1.5.

    It is measured on all the cases, so the few with high predictions do not look steady for lack of a large outcome.
    """
    if (level := float(np.average(predicted, weights=counts))) < 1e-60:
        return np.zeros(len(observed))
    sizes, total = np.maximum(predicted, 0), float(counts @ observed)
    squares = np.square(observed * (level * counts.sum() / total if total > 0 else 1) - predicted)
    return (counts @ squares) * np.maximum(sizes / (counts @ sizes), sizes**1.5 / (counts @ sizes**1.5))


def p_value_of_shortfall(errors: np.ndarray, variances: np.ndarray, counts: np.ndarray) -> float:
    """The two-sided p-value of a total below 0, and 0 for any other, so that it can be a floor under another test."""
    total = float(counts @ errors)
    return 2 * tail(-total, math.sqrt(float(counts @ variances))) if total < 0 else 0.0


def _p_value_of_zero(estimate: Estimate) -> float:
    """A two-sided t test. Its error is the skew-corrected interval's reach towards 0, where that is the larger."""
    reach = estimate.value - estimate.low if estimate.value > 0 else estimate.high - estimate.value
    return min(2 * tail(abs(estimate.value), max(estimate.error, reach / Z95), estimate.size - 1), 1.0)


@dataclass(frozen=True)
class Bins:
    """Sums over rows binned by prediction. Bins are closed on the right, and empty ones are kept."""

    edges: np.ndarray
    rows: np.ndarray
    observed: np.ndarray
    expected: np.ndarray


def equal_width_edges(count: int) -> np.ndarray:
    return np.arange(count + 1) / count


def equal_count_edges(predicted: np.ndarray, count: int) -> np.ndarray:
    # Sorting once is quicker than selecting each quantile.
    return np.quantile(np.sort(predicted), equal_width_edges(count))


def bin_of(predicted: np.ndarray, edges: np.ndarray) -> np.ndarray:
    return places_among(edges[1:-1], predicted)


def binned(observed: np.ndarray, predicted: np.ndarray, edges: np.ndarray, counts: Counts = None) -> Bins:
    places, count = bin_of(predicted, edges), len(edges) - 1
    return Bins(edges, *(np.bincount(places, _each(counts, places) * term, count) for term in (1, observed, predicted)))


def calibration_error(bins: Bins) -> Estimate:
    """ECE = Σ |observed − expected| / n over the bins (Naeini et al. 2015).

    Noise alone makes it positive, so the interval is for the true error and often starts at 0. It holds each multiple
    of the bins' gaps under which, with binomial noise added, the measured ECE is within 1.96 standard deviations.
    """
    filled = bins.rows > 0
    rows, observed, expected = bins.rows[filled], bins.observed[filled], bins.expected[filled]
    total = float(rows.sum())
    gaps = np.abs(observed - expected) / total
    value = float(gaps.sum())
    rates = np.array([observed, expected]) / rows
    noise = np.sqrt(rows * np.maximum((rates * (1 - rates)).max(axis=0), 0.1 / total)) / total
    error = math.sqrt(float(noise @ noise))
    truths = np.linspace(max(value - noise.sum() - 3 * error, 0), value + 3 * error, 400)
    centres = np.outer(truths, gaps / value if value else rows / total)
    z = centres / noise
    folded = noise * math.sqrt(2 / math.pi) * np.exp(-z * z / 2) + centres * special.erf(z / math.sqrt(2))
    spread = np.sqrt(np.maximum(centres**2 + noise**2 - folded**2, 0).sum(axis=1))
    fitting = truths[np.abs(value - folded.sum(axis=1)) <= Z95 * spread]
    low, high = (float(fitting[0]), float(fitting[-1])) if len(fitting) else (0.0, value)
    return Estimate(value, min(low, value), min(max(high, value), 1.0), error, total)


def p_value_of_bins(bins: Bins) -> float:
    """P-value for the bins' totals if the predictions are right: the deviance form of Hosmer and Lemeshow's test.

    Nothing was fitted to these rows, so each bin is a degree of freedom. Thin bins join their neighbours first.
    """
    merged: list[np.ndarray] = []
    pending = np.zeros(3)
    for sums in zip(bins.rows, bins.observed, bins.expected, strict=True):
        pending = pending + sums
        if pending[0] and pending[2] * (1 - pending[2] / pending[0]) >= LEAST_BIN_VARIANCE:
            merged.append(pending)
            pending = np.zeros(3)
    if not merged:
        return 1.0
    merged[-1] = merged[-1] + pending
    rows, observed, expected = np.array(merged).T
    deviance = 2 * (special.rel_entr(observed, expected) + special.rel_entr(rows - observed, rows - expected)).sum()
    return float(special.chdtrc(len(merged), max(deviance, 0)))


def _expit(values: np.ndarray) -> np.ndarray:
    """SciPy's takes one value at a time, and this several."""
    with np.errstate(over="ignore"):
        return 1 / (1 + np.exp(-values))


def _softplus(values: np.ndarray) -> np.ndarray:
    return np.maximum(values, 0) + np.log1p(np.exp(-np.abs(values)))
