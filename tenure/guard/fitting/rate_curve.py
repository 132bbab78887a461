"""The rate of the outcome at each prediction, with an interval that assumes no shape for the curve.

A sigmoid's own interval holds only if the truth is a sigmoid, which a few hundred cases cannot show. So the log odds
are fitted as a broken line. It has as many pieces as the cube root of the count of the rarer outcome, which is more
than the best estimate would have, so that its bias stays small beside its standard error.
"""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import special

from tenure.evaluation.sample import Sample
from tenure.stats.calibration import log_odds
from tenure.stats.design import design_effect

MOST_PIECES = 20
# Keeps log odds finite.
MARGIN = 1e-12


def finite_log_odds(probabilities: np.ndarray) -> np.ndarray:
    return special.logit(np.clip(probabilities, MARGIN, 1 - MARGIN))


@dataclass(frozen=True)
class RateCurve:
    is_probability: bool
    # On the scale of a score, or of a probability's log odds.
    knots: np.ndarray
    # The log odds of the outcome at each knot.
    heights: np.ndarray
    covariance: np.ndarray

    @classmethod
    def fit(cls, sample: Sample) -> Self:
        events, weights = sample.outcomes, sample.mass / sample.mass.mean()
        x = log_odds(sample.predictions) if sample.is_probability else sample.predictions
        pieces = min(math.ceil(min(events.sum(), (~events).sum()) ** (1 / 3)), MOST_PIECES)
        knots = np.unique(x)
        if len(knots) > pieces + 1:
            knots = np.unique(np.quantile(x, np.linspace(0, 1, pieces + 1), method="nearest"))
        terms = _between_knots(x, knots)
        heights = np.full(len(knots), special.logit(events.mean()))
        for _ in range(100):
            risks = special.expit(terms @ heights)
            information = weights * np.maximum(risks * (1 - risks), MARGIN)
            inverse = np.linalg.inv((terms.T * information) @ terms)
            # Jeffreys's prior, which keeps the fit finite where a piece has only one outcome.
            leverages = information * ((terms @ inverse) * terms).sum(axis=1)
            step = inverse @ terms.T @ (weights * (events - risks) + leverages * (0.5 - risks))
            heights += step / max(np.abs(step).max() / 2, 1)
            if np.abs(step).max() < 1e-3:
                break
        covariance = inverse @ (terms.T * (weights * information)) @ terms @ inverse
        effect = design_effect(weights * (events - risks), sample.subjects)
        return cls(sample.is_probability, knots, heights, effect * covariance)

    def interval(self, predictions: np.ndarray, coverage: float) -> tuple[np.ndarray, np.ndarray]:
        """Quantiles of the beta distribution with the fit's mean and variance of log odds, 1/a + 1/b.

        Unlike a symmetric interval, it reaches down to almost nothing where the outcome was hardly seen.
        """
        terms = _between_knots(finite_log_odds(predictions) if self.is_probability else predictions, self.knots)
        rates = np.clip(special.expit(terms @ self.heights), MARGIN, 1 - MARGIN)
        variances = ((terms @ self.covariance) * terms).sum(axis=1)
        with_it, without = 1 / (variances * (1 - rates)), 1 / (variances * rates)
        tail = (1 - coverage) / 2
        return special.betaincinv(with_it, without, tail), special.betaincinv(with_it, without, 1 - tail)


def _between_knots(x: np.ndarray, knots: np.ndarray) -> np.ndarray:
    """For each value, the weight of each knot in a straight line between its two neighbours."""
    return np.column_stack([np.interp(x, knots, marked) for marked in np.eye(len(knots))])
