"""How much predictions and chosen features vary among fits to different samples. Each row of an array is one fit."""

import math
from collections.abc import Callable

import numpy as np

from tenure.stats.estimates import Estimate, normal


def luck_share(predictions: np.ndarray) -> float:
    """The mean variance of a case's prediction across fits, over the variance of all predictions.

    The array is fits × cases × outputs, with NaN where a fit was trained on the case. It is 0 where every fit
    agrees, and near 1 where a prediction says more about the sample than about the case.
    """
    judged = predictions[:, (~np.isnan(predictions[:, :, 0])).sum(axis=0) >= 2]
    total = float(np.nanvar(judged, axis=(0, 1)).sum())
    return float(np.nanvar(judged, axis=0, ddof=1).mean(axis=0).sum()) / total if total > 0 else 0.0


def selection_stability(chosen: np.ndarray) -> float:
    """1 − (the mean variance of a feature's being chosen) / q(1 − q), where q is the share chosen overall.

    It is 1 if every fit chooses alike and about 0 if they choose at random (Nogueira, Sechidis and Brown 2018).
    """
    share = float(chosen.mean())
    return 1 - float(chosen.var(axis=0, ddof=1).mean()) / (share * (1 - share)) if 0 < share < 1 else 1.0


def over_fits(statistic: Callable[[np.ndarray], float], fits: np.ndarray, least: float, most: float) -> Estimate:
    """The statistic with a jackknife interval, which shows what having only so many fits leaves uncertain."""
    without = np.array([statistic(np.delete(fits, fit, axis=0)) for fit in range(len(fits))])
    value = min(max(statistic(fits), least), most)
    return normal(value, math.sqrt((len(fits) - 1) * float(without.var())), len(fits), least, most)


def movement(before: np.ndarray, after: np.ndarray) -> float:
    """The root mean square change in predictions, over the larger of their two standard deviations."""
    spread = max(float(before.var(axis=0).sum()), float(after.var(axis=0).sum()))
    return math.sqrt(float(np.square(after - before).mean(axis=0).sum()) / spread) if spread > 0 else 0.0
