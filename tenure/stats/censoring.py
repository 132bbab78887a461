"""Risk by a horizon when some follow-up ends early. Its ending early must say nothing about a case's risk.

`events` is a boolean array: whether follow-up ended in the event. At equal times, events come before censoring.
"""

import math

import numpy as np
from scipy import special

from tenure.stats.calibration import Line, log_odds
from tenure.stats.estimates import Estimate, normal, wilson


def risk_by(horizon: float, durations: np.ndarray, events: np.ndarray) -> Estimate | None:
    """1 − Π (1 − d/n) (Kaplan and Meier 1958). None if the longest follow-up was cut short before the horizon.

    The interval is Wilson's, on the number of fully followed cases that would give Greenwood's variance.
    """
    _, at_risk, failed, _ = _life_table(horizon, durations, events)
    risk, followed = 1 - float(np.prod(1 - failed / at_risk)), int((durations >= horizon).sum())
    if not followed and risk < 1:
        return None
    error, size = 0.0, float(followed if risk == 0 else failed.sum())
    if 0 < risk < 1:
        error = (1 - risk) * math.sqrt((failed / at_risk / (at_risk - failed)).sum())
        size = risk * (1 - risk) / error**2
    return Estimate(risk, *wilson(risk, size), error, size)


def censoring_weights(horizon: float, durations: np.ndarray, events: np.ndarray) -> np.ndarray:
    """1 / P(still followed) for a case whose state at the horizon is known, and otherwise 0 (Graf et al. 1999).

    The weighted share of events by the horizon is the Kaplan-Meier risk.
    """
    places, at_risk, failed, lost = _life_table(horizon, durations, events)
    followed = np.cumprod(np.append(1, 1 - lost / np.maximum(at_risk - failed, 1)))
    return np.where(events | (durations >= horizon), 1 / followed[places], 0)


def log_hazard(risks: np.ndarray) -> np.ndarray:
    """log(−log(1 − risk)), which under proportional hazards is the linear predictor plus a constant."""
    return np.log(np.logaddexp(0, log_odds(risks)))


def hazard_shift(log_hazards: np.ndarray, risk: float) -> float:
    """The a for which the mean of 1 − exp(−exp(a + log hazard)) is this risk, which lies strictly within 0 to 1."""
    from scipy.optimize import brentq

    return float(brentq(lambda shift: -np.expm1(-np.exp(log_hazards + shift)).mean() - risk, -60, 60, xtol=1e-8))


def hazard_line(horizon: float, durations: np.ndarray, events: np.ndarray, log_hazards: np.ndarray) -> Line | None:
    """Cox's regression on the log hazard, censored at the horizon, with Efron's (1977) handling of ties.

    The interval is Wald's, and the p-value is from the likelihood ratio for a slope of 1. It assumes proportional
    hazards. None where no finite fit exists.
    """
    struck = events & (durations <= horizon)
    if not struck.any() or np.ptp(log_hazards) < 1e-9:
        return None
    places, _, failed, _ = _life_table(horizon, durations, events)
    x, times = log_hazards - log_hazards.mean(), np.sort(places[struck])
    tied_before = (np.arange(len(times)) - np.searchsorted(times, times)) / failed[times]

    def fit(slope: float) -> tuple[float, float, float]:
        top = float((slope * x).max())
        term, sums = np.exp(slope * x - top), []
        for _ in range(3):
            at_risk = np.cumsum(np.bincount(places, term)[::-1])[::-1]
            sums.append(at_risk[times] - tied_before * np.bincount(places[struck], term[struck])[times])
            term = term * x
        total = np.maximum(sums[0], 1e-300)
        centre = sums[1] / total
        likelihood = slope * x[struck].sum() - (np.log(total) + top).sum()
        return float(likelihood), float(x[struck].sum() - centre.sum()), float((sums[2] / total - centre**2).sum())

    slope, spread = 1.0, float(x.std())
    best, score, information = at_one = fit(slope)
    for _ in range(50):
        if information < 1e-9 or abs(slope) * spread > 30:
            return None
        step = float(np.clip(score / information, -2 / spread, 2 / spread))
        if abs(step) < 1e-7:
            chance = float(special.chdtrc(1, max(2 * (best - at_one[0]), 0)))
            return Line(0.0, normal(slope + step, 1 / math.sqrt(information), len(x)), chance)
        while (reached := fit(slope + step))[0] < best - 1e-10 * (1 + abs(best)):
            step /= 2
        slope, (best, score, information) = slope + step, reached
    return None


def _life_table(
    horizon: float, durations: np.ndarray, events: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """Each case's place among the distinct times, and at each time the cases at risk, the events and the losses."""
    _, places, ending = np.unique(np.minimum(durations, horizon), return_inverse=True, return_counts=True)
    failed = np.bincount(places, events & (durations <= horizon))
    return places, np.cumsum(ending[::-1])[::-1].astype(float), failed, ending - failed
