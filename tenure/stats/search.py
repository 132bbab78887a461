"""Placing many values among a few cuts."""

from typing import Literal

import numpy as np

_MOST_CUTS = 255
_COMPARISONS_AT_A_TIME = 500_000


def places_among(cuts: np.ndarray, values: np.ndarray, side: Literal["left", "right"] = "left") -> np.ndarray:
    """As `np.searchsorted`, for cuts that are not NaN. Comparing with every cut has no branch, so it is far quicker."""
    if not 0 < len(cuts) <= _MOST_CUTS:
        return np.searchsorted(cuts, values, side)
    compare = np.less_equal if side == "left" else np.less
    places = np.full(len(values), len(cuts), np.intp)
    step = _COMPARISONS_AT_A_TIME // len(cuts)
    for at in range(0, len(values), step):
        is_below = compare(np.ascontiguousarray(values[at : at + step]), cuts[:, None])
        places[at : at + step] -= is_below.view(np.uint8).sum(axis=0, dtype=np.uint8)
    return places
