"""How much of a model's performance goes when one input is shuffled (Breiman 2001)."""

from collections.abc import Sequence

import numpy as np

from tenure.stats.held_out import Score


def donors_for(weights: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """For each row, the row whose value it takes. Each gives as often as its weight says, to within one."""
    places = (np.arange(len(weights)) + random.random()) / len(weights)
    donors = np.searchsorted(np.cumsum(weights) / weights.sum(), places, "right")
    return random.permutation(np.minimum(donors, len(weights) - 1))


def mean_over_shuffles(changes: Sequence[Score], donors: Sequence[np.ndarray]) -> Score:
    """The mean change. A row influences it twice, by taking a value and by giving one, as in a U-statistic.

    The luck of the shuffles is counted in both parts, so the interval errs on the wide side.
    """
    influences = [
        change.influences + np.bincount(given, change.influences, len(given))
        for change, given in zip(changes, donors, strict=True)
    ]
    return Score(float(np.mean([change.value for change in changes])), np.mean(influences, axis=0))
