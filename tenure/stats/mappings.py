"""Maps from a prediction or score to the outcome to expect. Each is fitted once and is then a few plain numbers.

Boolean outcomes give probabilities. They are first moved in to (N₊ + 1)/(N₊ + 2) and 1/(N₋ + 2) (Platt 1999), so that
no map promises certainty and the sigmoid always has a finite fit.
"""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from scipy import special

from tenure.stats.calibration import bin_of, log_odds

LEAST_ROWS_A_STEP = 10
MOST_STEPS = 500


@dataclass(frozen=True)
class Steps:
    """One value for each bin. Bin i holds predictions above cuts[i − 1], up to and including cuts[i]."""

    cuts: np.ndarray
    values: np.ndarray

    def apply(self, predicted: np.ndarray) -> np.ndarray:
        return self.values[np.searchsorted(self.cuts, predicted)]


@dataclass(frozen=True)
class Knots:
    """Straight lines between points, and level beyond the first and last."""

    x: np.ndarray
    y: np.ndarray

    def apply(self, predicted: np.ndarray) -> np.ndarray:
        return np.interp(predicted, self.x, self.y)


@dataclass(frozen=True)
class Formula:
    """intercept + slope × x. It is the log odds unless `form` is linear, and x is too if `form` is log odds."""

    form: Literal["linear", "score", "log odds"]
    intercept: float
    slope: float
    # A probability is kept this far from 0 and 1 before its log odds are taken.
    margin: float = 0.0

    def apply(self, predicted: np.ndarray) -> np.ndarray:
        x = special.logit(np.clip(predicted, self.margin, 1 - self.margin)) if self.form == "log odds" else predicted
        line = self.intercept + self.slope * x
        return line if self.form == "linear" else special.expit(line)


Map = Steps | Knots | Formula


def even_cuts(values: np.ndarray, count: int, least_rows: int = LEAST_ROWS_A_STEP) -> np.ndarray:
    """Cuts for up to `count` bins of about equal size, each of at least `least_rows`. Equal values share a bin.

    A cut is a round number between two values, so that it quotes neither.
    """
    distinct, sizes = np.unique(values, return_counts=True)
    below = np.cumsum(sizes)[:-1]
    places = np.arange(len(below))
    if len(distinct) > count:
        after = np.minimum(np.searchsorted(below, np.arange(1, count) * len(values) / count), len(below) - 1)
        # A value that many rows share gets a bin to itself.
        places = np.unique([*after, *np.maximum(after - 1, 0)[sizes[after] > len(values) / count]])
    cuts, taken = [], 0
    for place in places:
        if min(below[place] - taken, len(values) - below[place]) >= least_rows:
            cuts.append(_round_between(float(distinct[place]), float(distinct[place + 1])))
            taken = below[place]
    return np.array(cuts)


def fit_binning(observed: np.ndarray, predicted: np.ndarray, count: int, weights: np.ndarray | None = None) -> Steps:
    """The mean outcome in bins of equal count (Zadrozny and Elkan 2001)."""
    cuts = even_cuts(predicted, count)
    return Steps(cuts, _bin_means(_targets(observed), predicted, cuts, weights)[1])


def fit_isotonic(observed: np.ndarray, predicted: np.ndarray, weights: np.ndarray | None = None) -> Knots:
    """The closest map that only rises, or only falls, by pooling adjacent violators (Zadrozny and Elkan 2002).

    It starts from small bins, and joins the centres of the pooled blocks, so that it keeps the order of predictions.
    """
    from scipy.optimize import isotonic_regression

    x, y, sizes = _bin_means(_targets(observed), predicted, even_cuts(predicted, MOST_STEPS), weights)
    fits = [isotonic_regression(y, weights=sizes, increasing=rising) for rising in (True, False)]
    best = min(fits, key=lambda fit: sizes @ np.square(y - fit.x))
    starts = best.blocks[:-1]
    return Knots(np.add.reduceat(sizes * x, starts) / best.weights, best.x[starts])


def fit_sigmoid(
    events: np.ndarray, predicted: np.ndarray, is_probability: bool, weights: np.ndarray | None = None
) -> Formula:
    """Logistic regression on the score (Platt 1999), or on a probability's log odds, by Newton's method."""
    x = log_odds(predicted) if is_probability else predicted
    targets, mass = _targets(events), np.ones(len(x)) if weights is None else weights
    centre, spread = float(x.mean()), float(x.std())
    spread = spread if spread > 1e-12 * abs(centre) else np.inf
    terms = np.stack([np.ones(len(x)), (x - centre) / spread])

    def loss(line: np.ndarray) -> float:
        logits = line @ terms
        return float(mass @ (np.logaddexp(0, logits) - targets * logits))

    line = np.array([special.logit(np.average(targets, weights=mass)), 0.0])
    least = loss(line)
    for _ in range(100):
        risks = special.expit(line @ terms)
        information = (terms * (mass * risks * (1 - risks))) @ terms.T + 1e-9 * np.eye(2)
        step = np.linalg.solve(information, terms @ (mass * (targets - risks)))
        if np.abs(step).max() < 1e-8:
            break
        while (reached := loss(line + step)) > least * (1 + 1e-12):
            step /= 2
        line, least = line + step, reached
    slope = float(line[1] / spread)
    margin = float(special.expit(-np.abs(x).max())) if is_probability else 0.0
    return Formula("log odds" if is_probability else "score", float(line[0]) - slope * centre, slope, margin)


def fit_line(observed: np.ndarray, predicted: np.ndarray, weights: np.ndarray | None = None) -> Formula:
    """Least squares, which is to amounts what the sigmoid is to probabilities."""
    centre = float(np.average(predicted, weights=weights))
    x = predicted - centre
    weighted = x if weights is None else x * weights
    slope = float(weighted @ observed / (weighted @ x)) if np.ptp(predicted) > 0 else 0.0
    return Formula("linear", float(np.average(observed, weights=weights)) - slope * centre, slope)


def apply_to_classes(maps: list[Map], probabilities: np.ndarray) -> np.ndarray:
    """Map each class's column against the rest, then scale each row to add up to 1."""
    mapped = np.column_stack([each.apply(column) for each, column in zip(maps, probabilities.T, strict=True)])
    return mapped / np.maximum(mapped.sum(axis=1, keepdims=True), 1e-300)


def _targets(observed: np.ndarray) -> np.ndarray:
    if observed.dtype != bool:
        return observed
    ones = int(observed.sum())
    if ones in (0, len(observed)):
        return np.full(len(observed), (ones + 1) / (len(observed) + 2))
    return np.where(observed, (ones + 1) / (ones + 2), 1 / (len(observed) - ones + 2))


def _bin_means(
    targets: np.ndarray, predicted: np.ndarray, cuts: np.ndarray, weights: np.ndarray | None
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    places = bin_of(predicted, np.concatenate([[-np.inf], cuts, [np.inf]]))
    mass = np.ones(len(places)) if weights is None else weights
    sizes = np.bincount(places, mass)
    return np.bincount(places, mass * predicted) / sizes, np.bincount(places, mass * targets) / sizes, sizes


def _round_between(lower: float, upper: float) -> float:
    middle = lower / 2 + upper / 2
    rounded = (float(f"{middle:.{digits}e}") for digits in range(16))
    return next((cut for cut in rounded if lower < cut < upper), lower)
