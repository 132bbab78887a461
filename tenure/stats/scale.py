"""A column's values as bins and normal scores, both fixed by the reference."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import ndtr, ndtri

from tenure.stats.search import places_among

# Deciles for the distances, and finer steps towards the tails for the scores.
_RANKS = np.concatenate([np.arange(1, 10) / 10, ndtr(np.linspace(-3, 3, 30))])
# A value that has been through single precision is still inside the range.
_ROUNDING = 2e-7
# So is one that is beyond it by this share of the middle 90%, about a tenth of a standard deviation.
_SLACK = 0.03
_FURTHEST = 2.0


@dataclass(frozen=True)
class Scale:
    """Bin i holds values above cuts[i - 1] up to cuts[i]. The first and last lie outside the reference's range.

    A bin's score is the mean of the standard normal over its ranks (van der Waerden), so a change in the mean score
    reads in standard deviations whatever the column's shape. Equal values always share a bin.
    """

    cuts: np.ndarray
    counts: np.ndarray
    scores: np.ndarray
    # The tenth of the reference that each bin falls in.
    tenths: np.ndarray
    median: float

    @classmethod
    def of(cls, ordered: np.ndarray) -> Self:
        """`ordered` is sorted, finite and not empty."""
        size = len(ordered)
        marks = ordered[np.maximum(np.round(_RANKS * size).astype(int) - 1, 0)]
        first, after = np.searchsorted(ordered, marks, "left"), np.searchsorted(ordered, marks, "right")
        ranks = np.unique(np.concatenate([[0, size], after, first[after - first > 1]]))
        lower, upper = ordered[ranks[1:-1] - 1], ordered[ranks[1:-1]]
        between = np.minimum(lower / 2 + upper / 2, np.nextafter(upper, -np.inf))
        low, high = ordered[0], ordered[-1]
        slack = _SLACK * (ordered[(size - 1) * 19 // 20] - ordered[(size - 1) // 20])
        floor = low - slack - abs(low) * _ROUNDING
        # However near, a negative value is out of range where the reference has none.
        floor = max(floor, 0) if low >= 0 else floor
        cuts = np.concatenate([[np.nextafter(floor, -np.inf)], between, [high + slack + abs(high) * _ROUNDING]])
        shares = ranks / size
        density = np.exp(-(ndtri(shares) ** 2) / 2) / np.sqrt(2 * np.pi)
        edge = -ndtri(0.3 / (size + 1))
        middles = np.concatenate([[0], (shares[:-1] + shares[1:]) / 2, [1]])
        return cls(
            cuts=cuts,
            counts=np.concatenate([[0], np.diff(ranks), [0]]),
            scores=np.concatenate([[-edge], -np.diff(density) / np.diff(shares), [edge]]),
            tenths=np.minimum((middles * 10).astype(int), 9),
            median=float(ordered[size // 2]),
        )

    def count(self, ordered: np.ndarray) -> np.ndarray:
        """How many of the sorted values fall in each bin."""
        return np.diff(np.concatenate([[0], np.searchsorted(ordered, self.cuts, "right"), [len(ordered)]]))

    def bins(self, values: np.ndarray) -> np.ndarray:
        """Each value's bin, or -1 where it is not finite."""
        return np.where(np.isfinite(values), places_among(self.cuts, values), -1)

    def by_tenth(self, counts: np.ndarray) -> np.ndarray:
        """Counts per bin (the last axis) as counts per tenth of the reference."""
        return counts @ (self.tenths[:, None] == np.arange(10))

    def score(self, values: np.ndarray) -> np.ndarray:
        """Each value's score, or NaN where it is not finite."""
        bins = self.bins(values)
        scores = np.append(self.scores, np.nan)[bins]
        outside = np.flatnonzero((bins == 0) | (bins == len(self.cuts)))
        if len(outside):
            scores[outside] += self.excess(values[outside])
        return scores

    def excess(self, outside: np.ndarray) -> np.ndarray:
        """What values outside the range add to their bin's score. It grows with the log of their distance, to a cap."""
        reach = np.array([self.median - self.cuts[0], self.cuts[-1] - self.median])
        reach = np.maximum(reach, max(reach.max() / 4, 1e-300))
        distance = outside - self.median
        beyond = np.log(np.abs(distance)) - np.log(reach)[(distance > 0).astype(np.intp)]
        return np.sign(distance) * self.scores[-1] * np.clip(beyond, 0, _FURTHEST)


def score_moments(scores: np.ndarray, counts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The mean and standard deviation of the scores, for counts per bin on the last axis."""
    rows = np.maximum(counts.sum(axis=-1), 1)
    mean = counts @ scores / rows
    return mean, np.sqrt(np.maximum(counts @ scores**2 / rows - mean**2, 0) * rows / np.maximum(rows - 1, 1))
