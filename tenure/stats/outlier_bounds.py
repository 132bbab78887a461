"""How far a value may lie from the usual ones, alone or given the other columns, before it is an outlier.

Nearest neighbours are not used: they are rows, cost more than a prediction, and name no input.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import special

from tenure.stats.mappings import Knots

# An outlier bound is never nearer than this many standard deviations, so that a modest shift takes no case over it.
DEVIATIONS = 4.0
TAIL_ROWS = 10
# The furthest that a tail is extrapolated, in units of its own scale.
LONGEST_EXTRAPOLATION = 15
STRETCHES = (0.6, 4.0)
NORMAL_SCORES = np.arange(-2.5, 2.6, 0.5)


def side_spread(outward: np.ndarray) -> float:
    """The standard deviation that the upper side would have if it were normal, from distances to the median."""
    return float(np.quantile(outward, 0.9)) / float(special.ndtri(0.9))


@dataclass(frozen=True)
class Tail:
    """The upper side of a column, by distances from its median.

    Past the last few values it is taken to be exponential. With its scale estimated from k excesses, the chance of
    exceeding t such scales is (1 + t / k)^−k. The highest fifth are censored, so that a wild value widens nothing.
    """

    # The rows with the greatest distances, and those distances, highest last.
    rows: np.ndarray
    top: np.ndarray
    # How many of the sample would lie beyond the bound.
    allowance: float
    nearest: float

    @classmethod
    def of(cls, outward: np.ndarray, tail_share: float) -> Self:
        """`tail_share` is the share of new values that may lie beyond the bound."""
        count = min(max(TAIL_ROWS, int(len(outward) * tail_share)), len(outward) // 2) + 2
        rows = np.argpartition(outward, -count)[-count:]
        rows = rows[np.argsort(outward[rows])]
        return cls(rows, outward[rows], len(outward) * tail_share, DEVIATIONS * side_spread(outward))

    def bound(self, stretch: float = 1) -> float:
        anchor, beyond = self._extrapolated(self.top[1:])
        return max(self.nearest, anchor + stretch * beyond)

    def stretches_needed(self) -> dict[int, float]:
        """By row: how far the tail of the other rows must be stretched to hold it."""
        needed = {}
        for place in np.flatnonzero(self.top > self.nearest)[-TAIL_ROWS:]:
            anchor, beyond = self._extrapolated(np.delete(self.top, place))
            if beyond:
                needed[int(self.rows[place])] = (self.top[place] - anchor) / beyond
        return needed

    def _extrapolated(self, top: np.ndarray) -> tuple[float, float]:
        anchor = max(float(top[0]), 0.0)
        excess = top[top > anchor] - anchor
        if not len(excess):
            return 1.5 * anchor, 0.0
        kept = len(excess) - len(excess) // 5
        scale = float(np.minimum(excess, excess[kept - 1]).sum()) / kept
        scales = kept * ((len(excess) / self.allowance) ** (1 / kept) - 1)
        return anchor, scale * float(np.clip(scales, 0, LONGEST_EXTRAPOLATION))


def common_stretch(tails: Iterable[Tail], rows: int, share: float) -> float:
    """The stretch at which this share of rows, each left out in turn, would lie beyond some bound.

    One column's few highest values cannot show whether tails are lighter or heavier than exponential. All together can.
    """
    needed: dict[int, float] = {}
    for tail in tails:
        needed |= {row: max(stretch, needed.get(row, 0)) for row, stretch in tail.stretches_needed().items()}
    # Never the very highest, which may be one wild value.
    rank = max(2, int(share * (rows + 1)))
    return float(np.clip(sorted(needed.values())[-rank] if len(needed) >= rank else 0, *STRETCHES))


def normal_scores(values: np.ndarray, low: float | None, high: float | None) -> Knots:
    """A map under which the values are about standard normal, and the bounds lie at ± `DEVIATIONS`."""
    ordered, shares = np.sort(values), special.ndtr(NORMAL_SCORES)
    shares = shares[np.minimum(shares, 1 - shares) * len(values) >= TAIL_ROWS / 2]
    x = np.unique(np.quantile(ordered, shares))
    ranks = (np.searchsorted(ordered, x, "left") + np.searchsorted(ordered, x, "right")) / 2
    y = special.ndtri((ranks + 0.5) / (len(values) + 1))
    if low is not None and low < x[0]:
        x, y = np.append(low, x), np.append(-DEVIATIONS, y)
    if high is not None and high > x[-1]:
        x, y = np.append(x, high), np.append(y, DEVIATIONS)
    return Knots(x, y)


def residual_weights(design: np.ndarray, ridge: float = 0.01) -> tuple[np.ndarray, np.ndarray]:
    """W and c for which column j of design @ W − c is column j's residual on all the others.

    W is the inverse covariance with each column divided by its diagonal entry. The ridge lets columns be collinear.
    """
    centre = design.mean(axis=0)
    centred = design - centre
    precision = np.linalg.inv(centred.T @ centred / len(design) + ridge * np.eye(len(centre)))
    weights = precision / np.diag(precision)
    return weights, centre @ weights
