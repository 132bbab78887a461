"""Intervals and sets that hold the outcome for a stated share of cases, credible intervals, and ensemble disagreement.

Split conformal prediction assumes only that new cases are exchangeable with those it was fitted on, and that the model
was not trained on either (Vovk, Gammerman and Shafer 2005).
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import special

from tenure.stats.estimates import Estimate
from tenure.stats.mappings import Steps, even_cuts

# With this many cases in a band, its coverage is on average at most half a percentage point too high.
ROWS_A_BAND = 200
MOST_BANDS = 5


def conformal_limit(scores: np.ndarray, coverage: float, weights: np.ndarray | None = None) -> float:
    """The ⌈(n + 1) × coverage⌉-th smallest score, or infinity if there are too few.

    With weights, the new case counts as one of average weight (after Tibshirani et al. 2019).
    """
    order = np.argsort(scores)
    reached = np.arange(1, len(scores) + 1) if weights is None else np.cumsum(weights[order]) / weights.mean()
    place = np.searchsorted(reached, (len(scores) + 1) * coverage - 1e-9)
    return float(scores[order[place]]) if place < len(scores) else np.inf


@dataclass(frozen=True)
class Intervals:
    """prediction ± reach, with a reach for each band of predictions, since errors often grow with the prediction."""

    reach: Steps

    @classmethod
    def fit(
        cls, observed: np.ndarray, predicted: np.ndarray, coverage: float, weights: np.ndarray | None = None
    ) -> Self:
        least = max(ROWS_A_BAND, round(10 / (1 - coverage)))
        cuts = even_cuts(predicted, min(max(len(predicted) // least, 1), MOST_BANDS), least)
        bands, errors = np.searchsorted(cuts, predicted), np.abs(observed - predicted)
        masks = [bands == band for band in range(len(cuts) + 1)]
        reaches = [conformal_limit(errors[own], coverage, None if weights is None else weights[own]) for own in masks]
        return cls(Steps(cuts, np.array(reaches)))

    def apply(self, predicted: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        reach = self.reach.apply(predicted)
        return predicted - reach, predicted + reach

    def covers(self, observed: np.ndarray, predicted: np.ndarray) -> np.ndarray:
        return np.abs(observed - predicted) <= self.reach.apply(predicted)


@dataclass(frozen=True)
class ClassSets:
    """Every class whose probability reaches its floor (Sadinle, Lei and Wasserman 2019), and always the likeliest."""

    floors: np.ndarray

    @classmethod
    def fit(
        cls,
        observed: np.ndarray,
        probabilities: np.ndarray,
        coverage: float,
        weights: np.ndarray | None = None,
        each_class: bool = False,
    ) -> Self:
        """With `each_class`, the coverage holds for the cases of every class, and not only over all cases."""
        scores = -probabilities[np.arange(len(observed)), observed]

        def floor(inside: np.ndarray) -> float:
            if not inside.any():
                return 0.0
            return max(-conformal_limit(scores[inside], coverage, None if weights is None else weights[inside]), 0.0)

        classes = probabilities.shape[1]
        if each_class:
            return cls(np.array([floor(observed == index) for index in range(classes)]))
        return cls(np.full(classes, floor(np.ones(len(observed), bool))))

    def apply(self, probabilities: np.ndarray) -> np.ndarray:
        """For each case and class, whether the class is in the set."""
        sets = probabilities >= self.floors
        sets[np.arange(len(sets)), probabilities.argmax(axis=1)] = True
        return sets


def credible_interval(estimate: Estimate) -> tuple[float, float]:
    """The central 95% of the posterior under Jeffreys's prior: Beta for a share, and Student's t for a mean."""
    if estimate.hits is None:
        reach = float(special.stdtrit(max(estimate.size - 1, 1), 0.975)) * estimate.error
        return estimate.value - reach, estimate.value + reach
    hits = estimate.value * estimate.size
    low, high = special.betaincinv(hits + 0.5, estimate.size - hits + 0.5, [0.025, 0.975])
    return min(float(low), estimate.value), max(float(high), estimate.value)


def disagreement(members: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each case (a row), how far its members lie from each other, and how far from all cases' members.

    Both are half the expected squared gap between two members, so the ratio of their means is the share of all the
    variation that is disagreement. Whole numbers are classes, and the gap between two is 0 or 1.
    """
    if members.dtype.kind == "f":
        return members.var(axis=1, ddof=1), np.square(members - members.mean()).mean(axis=1)
    count = members.shape[1]
    unlike = sum((members != members[:, [member]]).sum(axis=1) for member in range(count)) / (count * (count - 1))
    shares = np.bincount(members.ravel()) / members.size
    return np.asarray(unlike) / 2, (1 - shares[members]).mean(axis=1) / 2
