"""How far apart two samples are."""

import numpy as np
from scipy.special import rel_entr

# A bin counts as holding at least this share of the reference, so that a rare one cannot dominate `mix_distance`.
SMALLEST_SHARE = 0.005


def ks_and_wasserstein(first: np.ndarray, second: np.ndarray) -> tuple[float, float]:
    """The exact Kolmogorov-Smirnov statistic, sup |F - G|, and Wasserstein distance, the integral of |F - G|.

    Both samples are sorted, finite and not empty. The integral equals that of the gap between the quantile functions,
    which is summed over the steps of the smaller sample, so the larger is only searched and accumulated.
    """
    few, many = (first, second) if len(first) <= len(second) else (second, first)
    steps = np.linspace(0, len(many), len(few) + 1)
    below = np.searchsorted(many, few, "left")
    through = below.copy()
    tied = many[np.minimum(below, len(many) - 1)] == few
    through[tied] = np.searchsorted(many, few[tied], "right")
    ks = max(0.0, (below - steps[:-1]).max(), (steps[1:] - through).max()) / len(many)

    # Centring keeps the running sum precise where values are large and close together.
    centre = many[len(many) // 2]
    running = np.empty(len(many) + 1)
    running[0] = 0
    np.subtract(many, centre, out=running[1:])
    np.cumsum(running, out=running)

    def integral(up_to: np.ndarray) -> np.ndarray:
        whole = np.minimum(up_to.astype(np.intp), len(many) - 1)
        return running[whole] + (up_to - whole) * (many[whole] - centre)

    crossing = np.clip(below, steps[:-1], steps[1:])
    at_steps = integral(steps)
    areas = (few - centre) * (2 * crossing - steps[:-1] - steps[1:]) + at_steps[:-1] + at_steps[1:]
    return float(ks), max(0.0, float((areas - 2 * integral(crossing)).sum() / len(many)))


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
