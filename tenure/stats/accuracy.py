"""How well predictions match outcomes. Rows are taken to be independent."""

import math

import numpy as np

from tenure.stats.estimates import Estimate, mean, normal, root


def auc(events: np.ndarray, scores: np.ndarray) -> Estimate | None:
    """The chance that an event outscores a non-event, ties counting half. None with one class only.

    The variance is S₁/m + S₀/n, where S₁ and S₀ are the variances of each case's standing among the other class
    (DeLong, DeLong and Clarke-Pearson 1988). With a single case in a class the interval is 0 to 1.
    """
    ones, zeros = np.sort(scores[events]), np.sort(scores[~events])
    if not len(ones) or not len(zeros):
        return None
    beaten, beating = _standing(ones, zeros), _standing(zeros, ones)
    error = math.inf
    if min(len(ones), len(zeros)) > 1:
        error = math.sqrt(beaten.var(ddof=1) / len(ones) + beating.var(ddof=1) / len(zeros))
    return normal(float(beaten.mean()), error, len(ones) * len(zeros) / len(events), 0.0, 1.0)


def roc_curve(events: np.ndarray, scores: np.ndarray, points: int = 100) -> tuple[np.ndarray, np.ndarray]:
    """False and true positive rates from (0, 0) to (1, 1), at quantiles of each class's scores. Needs both classes."""
    ones, zeros = np.sort(scores[events]), np.sort(scores[~events])
    steps = np.linspace(0, 1, points // 2)
    cuts = np.unique([side[(steps * (len(side) - 1)).astype(int)] for side in (ones, zeros)])[::-1]
    false, true = (np.append(0, 1 - np.searchsorted(side, cuts) / len(side)) for side in (zeros, ones))
    return false, true


def brier(events: np.ndarray, risks: np.ndarray) -> Estimate:
    """The mean of (outcome − probability)² (Brier 1950)."""
    return mean(np.square(events - risks), 0.0, 1.0)


def brier_skill(score: float, rate: float) -> float | None:
    """1 − Brier / (r(1 − r)): the gain over giving every case the event rate r. None with one class only."""
    return 1 - score / (rate * (1 - rate)) if 0 < rate < 1 else None


def rmse(observed: np.ndarray, predicted: np.ndarray) -> Estimate:
    """√ mean (observed − predicted)²."""
    return root(mean(np.square(observed - predicted), 0.0))


def mae(observed: np.ndarray, predicted: np.ndarray) -> Estimate:
    """mean |observed − predicted|."""
    return mean(np.abs(observed - predicted), 0.0)


def confusion(observed: np.ndarray, predicted: np.ndarray, classes: int) -> np.ndarray:
    """Counts with a row for each observed class and a column for each predicted one, present or not."""
    return np.bincount(observed.astype(np.int64) * classes + predicted, minlength=classes**2).reshape(classes, classes)


def balanced_accuracy(right: np.ndarray, rows: np.ndarray) -> Estimate:
    """The mean of right / rows over the classes that occur.

    Each class's variance is taken with one right and one wrong case added, so that a small perfect class has some.
    """
    right, rows = right[rows > 0], rows[rows > 0]
    padded = (right + 1) / (rows + 2)
    error = math.sqrt((padded * (1 - padded) / rows).sum()) / len(rows)
    return normal(float((right / rows).mean()), error, float(len(rows) ** 2 / (1 / rows).sum()), 0.0, 1.0)


def _standing(values: np.ndarray, others: np.ndarray) -> np.ndarray:
    return (np.searchsorted(others, values, "left") + np.searchsorted(others, values, "right")) / (2 * len(others))
