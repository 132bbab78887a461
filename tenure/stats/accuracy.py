"""How well predictions match outcomes. Rows are taken to be independent."""

import numpy as np

from tenure.stats.search import places_among


def roc_curve(
    events: np.ndarray, scores: np.ndarray, weights: np.ndarray | None = None, points: int = 100
) -> tuple[np.ndarray, np.ndarray]:
    """False and true positive rates from (0, 0) to (1, 1), at quantiles of each class's scores. Needs both classes."""
    steps = np.linspace(0, 1, points // 2)
    cuts = np.unique([np.quantile(np.sort(scores[side]), steps, method="lower") for side in (events, ~events)])
    places = len(cuts) - places_among(cuts, scores, "right")
    counts = (np.bincount(places, side * (1 if weights is None else weights), len(cuts)) for side in (~events, events))
    false, true = (np.append(0, np.cumsum(part) / np.cumsum(part)[-1]) for part in counts)
    return false, true


def brier_skill(score: float, rate: float) -> float | None:
    """1 − Brier / (r(1 − r)): the gain over giving every case the event rate r. None with one class only."""
    return 1 - score / (rate * (1 - rate)) if 0 < rate < 1 else None


def confusion(observed: np.ndarray, predicted: np.ndarray, classes: int) -> np.ndarray:
    """Counts with a row for each observed class and a column for each predicted one, present or not."""
    return np.bincount(observed.astype(np.int64) * classes + predicted, minlength=classes**2).reshape(classes, classes)
