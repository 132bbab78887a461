"""How far apart two samples are."""

from functools import lru_cache

import numpy as np
from scipy.special import rel_entr

# A bin counts as holding at least this share of the reference, so that a rare one cannot dominate `mix_distance`.
SMALLEST_SHARE = 0.005
_BLOCK = 60_000
# Each divides the one before.
_STRIDES = (343, 49, 7, 1)


def kolmogorov_smirnov(first: np.ndarray, second: np.ndarray) -> float:
    """The exact sup |F - G| of two samples that are sorted, finite and not empty.

    It is reached at a value of the smaller sample. Every so-manieth of these is tried first, and since both functions
    only rise, that rules out most of the stretches in between. The others are tried likewise, in shorter strides.
    """
    few, many = sorted((first, second), key=len)
    largest = 0.0
    starts = np.zeros(1, np.intp)
    width = len(few)
    for stride in (each for each in _STRIDES if each == 1 or len(few) > 300 * each):
        places = np.minimum(starts[:, None] + np.arange(0, width + stride, stride), len(few) - 1)
        values = few.take(places)
        lower = np.searchsorted(many, values, "left")
        upper = np.searchsorted(many, values, "right") if (many.take(lower, mode="clip") == values).any() else lower
        ahead = lower / len(many) - places / len(few)
        behind = (places + 1) / len(few) - upper / len(many)
        largest = max(ahead.max(initial=largest), behind.max(initial=largest))
        starts = places[:, :-1][np.maximum(ahead[:, 1:], behind[:, :-1]) + stride / len(few) > largest]
        width = stride
    return float(largest)


def wasserstein(first: np.ndarray, second: np.ndarray) -> float:
    """The exact integral of |F - G| for two samples that are sorted, finite and not empty.

    It equals the mean gap between their quantile functions. Each value of the larger sample is paired with the step of
    the smaller in which it begins, and those that overhang into the next step are then corrected.
    """
    few, many = sorted((first, second), key=len)
    starts, overhangs = _pairing(len(few), len(many))
    total = 0.0
    # A block at a time stays in the processor's cache.
    block = max(1, _BLOCK * len(few) // len(many))
    for at in range(0, len(few), block):
        edges = starts[at : at + block + 1]
        gaps = np.repeat(few[at : at + block], edges[1:] - edges[:-1])
        gaps -= many[edges[0] : edges[-1]]
        total += np.abs(gaps, out=gaps).sum()
        following = few[at + 1 : at + block + 1]
        last = edges[1 : len(following) + 1] - 1
        corrections = np.abs(many.take(last) - following) - gaps.take(last - edges[0])
        total += np.einsum("i,i", overhangs[at : at + len(following)], corrections)
    return float(total / len(many))


@lru_cache(maxsize=1)
def _pairing(few: int, many: int) -> tuple[np.ndarray, np.ndarray]:
    """Each step's first value, and its last value's overhang. A table's columns share them."""
    edges = np.arange(0, (few + 1) * many, many, dtype=float) / few
    starts = np.ceil(edges)
    return starts.astype(np.intp), (starts - edges)[1:]


def psi(reference: np.ndarray, current: np.ndarray) -> float:
    """The population stability index of two rows of counts: the sum of (p - q) ln(p / q).

    An empty bin is given half a row, or the other sample's share if that is less, so smoothing fades as samples grow.
    """
    used = reference + current > 0
    q, p = reference[used] / reference.sum(), current[used] / current.sum()
    q, p = (
        np.where(q > 0, q, np.minimum(0.5 / reference.sum(), p)),
        np.where(p > 0, p, np.minimum(0.5 / current.sum(), q)),
    )
    return float((p - q) @ np.log(p / q))


def jensen_shannon(reference: np.ndarray, current: np.ndarray) -> float:
    """The Jensen-Shannon distance of two rows of counts, in base 2: 0 if alike and 1 if they share no bin."""
    q, p = reference / reference.sum(), current / current.sum()
    middle = (p + q) / 2
    return float(np.sqrt(max(0.0, (rel_entr(p, middle) + rel_entr(q, middle)).sum() / (2 * np.log(2)))))


def arcsine(share: np.ndarray | float) -> np.ndarray:
    """2 asin(sqrt(p)), whose sampling variance is 1 / n. A difference on this scale is Cohen's h."""
    return 2 * np.arcsin(np.sqrt(share))


def mix_distance(reference: np.ndarray, current: np.ndarray) -> np.ndarray:
    """Cohen's w, the root of the sum of (p - q)^2 / q, less what sampling alone adds. Bins are the last axis."""
    m = np.maximum(reference.sum(axis=-1, keepdims=True), 1)
    n = np.maximum(current.sum(axis=-1, keepdims=True), 1)
    q, p = reference / m, current / n
    squared = ((p - q) ** 2 - q * (1 - q) * (1 / m + 1 / n)) / np.maximum(q, SMALLEST_SHARE)
    return np.sqrt(np.maximum(squared.sum(axis=-1), 0))
