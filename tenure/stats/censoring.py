"""Risk by a horizon when some follow-up ends early. Its ending early must say nothing about a case's risk.

`events` is a boolean array: whether follow-up ended in the event. At equal times, events come before censoring.
`counts` says how many cases each row counts as.
"""

import math

import numpy as np
from scipy import special

from tenure.stats.calibration import Line, log_odds
from tenure.stats.estimates import Estimate, normal, wilson


def risk_by(
    horizon: float, durations: np.ndarray, events: np.ndarray, counts: np.ndarray | None = None
) -> Estimate | None:
    """1 − Π (1 − d/n) (Kaplan and Meier 1958). None if the longest follow-up was cut short before the horizon.

    The interval is Wilson's, on the number of fully followed cases that would give Greenwood's variance. That is too
    small where few are followed to the end, so the number is at most twice Peto's: those followed, over the share
    that survives (Peto et al. 1977).
    """
    _, at_risk, failed, _ = _life_table(horizon, durations, events, counts)
    surviving = np.cumprod(np.append(1, 1 - failed / at_risk))
    risk = 1 - float(surviving[-1])
    followed = float(np.bincount(durations >= horizon, counts, 2)[1])
    if not followed and risk < 1:
        return None
    size = float(at_risk[-1] / surviving[-2])
    if 0 < risk < 1:
        size = min(risk / (1 - risk) / float((failed / at_risk / (at_risk - failed)).sum()), 2 * size)
    return Estimate(risk, *wilson(risk, size), math.sqrt(risk * (1 - risk) / size), size)


def censoring_weights(
    horizon: float, durations: np.ndarray, events: np.ndarray, counts: np.ndarray | None = None
) -> np.ndarray:
    """1 / P(still followed) for a case whose state at the horizon is known, and otherwise 0 (Graf et al. 1999).

    The weighted share of events by the horizon is the Kaplan-Meier risk.
    """
    places, at_risk, failed, lost = _life_table(horizon, durations, events, counts)
    followed = np.cumprod(np.append(1, 1 - lost / np.maximum(at_risk - failed, 1e-300)))
    return np.where(events | (durations >= horizon), 1 / followed[places], 0)


def log_hazard(risks: np.ndarray) -> np.ndarray:
    """log(−log(1 − risk)), which under proportional hazards is the linear predictor plus a constant."""
    return np.log(np.logaddexp(0, log_odds(risks)))


def hazard_shift(log_hazards: np.ndarray, risk: float, counts: np.ndarray | None = None) -> float:
    """The a for which the mean of 1 − exp(−exp(a + log hazard)) is this risk, which lies strictly within 0 to 1."""
    from scipy.optimize import brentq

    def excess(shift: float) -> float:
        return float(np.average(-np.expm1(-np.exp(log_hazards + shift)), weights=counts)) - risk

    return float(brentq(excess, -60, 60, xtol=1e-8))


def hazard_line(
    horizon: float, durations: np.ndarray, events: np.ndarray, log_hazards: np.ndarray, counts: np.ndarray | None = None
) -> Line | None:
    """Cox's regression on the log hazard, censored at the horizon, with Efron's (1977) handling of ties.

    The interval is Wald's, and the p-value is from the likelihood ratio for a slope of 1. It assumes proportional
    hazards. None where no finite fit exists.
    """
    struck = events & (durations <= horizon)
    if not struck.any() or np.ptp(log_hazards) < 1e-9:
        return None
    mass = np.ones(len(events)) if counts is None else counts
    places, _, failed, _ = _life_table(horizon, durations, events, mass)
    x, times = log_hazards - log_hazards.mean(), np.sort(places[struck])
    tied = np.bincount(times)[times]
    tied_before = (np.arange(len(times)) - np.searchsorted(times, times)) / tied
    # Events at one time share their counts equally.
    shares, total_x = failed[times] / tied, float(mass[struck] @ x[struck])

    def fit(slope: float) -> tuple[float, float, float]:
        top = float((slope * x).max())
        term, sums = mass * np.exp(slope * x - top), []
        for _ in range(3):
            at_risk = np.cumsum(np.bincount(places, term)[::-1])[::-1]
            sums.append(at_risk[times] - tied_before * np.bincount(places[struck], term[struck])[times])
            term = term * x
        total = np.maximum(sums[0], 1e-300)
        centre = sums[1] / total
        likelihood = slope * total_x - shares @ (np.log(total) + top)
        return float(likelihood), float(total_x - shares @ centre), float(shares @ (sums[2] / total - centre**2))

    slope, spread = 1.0, float(x.std())
    best, score, information = at_one = fit(slope)
    for _ in range(50):
        if information < 1e-9 or abs(slope) * spread > 30:
            return None
        step = float(np.clip(score / information, -2 / spread, 2 / spread))
        if abs(step) < 1e-7:
            p_value = float(special.chdtrc(1, max(2 * (best - at_one[0]), 0)))
            return Line(0.0, normal(slope + step, 1 / math.sqrt(information), len(x)), p_value)
        while (reached := fit(slope + step))[0] < best - 1e-10 * (1 + abs(best)):
            step /= 2
        slope, (best, score, information) = slope + step, reached
    return None


def _life_table(
    horizon: float, durations: np.ndarray, events: np.ndarray, counts: np.ndarray | None
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """Each case's place among the distinct times, and at each time the cases at risk, the events and the losses."""
    places = np.unique(np.minimum(durations, horizon), return_inverse=True)[1]
    ending = np.bincount(places, counts)
    failed = np.bincount(places, (events & (durations <= horizon)) * (1 if counts is None else counts))
    return places, np.cumsum(ending[::-1])[::-1].astype(float), failed, ending - failed
