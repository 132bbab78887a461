"""Values that cannot be right: absurd ones, and a column in other units. Samples are sorted and finite."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import ndtri

from tenure.stats.distances import kolmogorov_smirnov

_SKETCH = 500
# Nothing is absurd until it is this many times as far from the median as the reference's third furthest value.
_LEAST_REACH = 5
# Tails that follow a power law steepen beyond the data.
_STEEPENING = 1.4
# A sample of this size can hold strays: two on each side, or one for each thousand values.
_FEWEST_FOR_STRAYS = 100


@dataclass(frozen=True)
class Tail:
    """One side of the reference, extended as a lognormal tail: ln(distance from the median) is linear in z."""

    start: float
    start_z: float
    slope: float
    least: float

    @classmethod
    def of(cls, distances: np.ndarray, rows: int, least: float) -> Self:
        """`distances` are sorted and positive, and `rows` is the size of the whole reference."""
        if len(distances) < 10:
            return cls(0, 0, 0, least)
        count = max(5, int(2 * np.sqrt(len(distances))))
        logs = np.log(distances[-count:])
        # The reference may hold an absurd value or two of its own.
        logs = np.minimum(logs, logs[-3])
        z = -ndtri((np.arange(count, 0, -1) - 0.5) / rows)
        slope = (logs - logs[0]).mean() / (z - z[0]).mean()
        return cls(float(distances[-count]), float(z[0]), slope * (_STEEPENING + 2 / np.sqrt(count)), least)

    def reach(self, alpha: float) -> float:
        """A distance that one sound value exceeds with at most this probability."""
        return max(self.least, self.start * float(np.exp(min(200, self.slope * (-ndtri(alpha) - self.start_z)))))


def without_strays(ordered: np.ndarray) -> np.ndarray:
    """Leaves out a few values that lie absurdly far from the rest, and one or two negative ones among none."""
    if len(ordered) < _FEWEST_FOR_STRAYS:
        return ordered
    most = max(2, len(ordered) // 1_000)
    low, median, high = ordered[[most, len(ordered) // 2, -1 - most]].tolist()
    if low == high:
        return ordered
    reach = _LEAST_REACH * max(median - low, high - median)
    floor = max(median - reach, 0) if ordered[2] >= 0 else median - reach
    return ordered[np.searchsorted(ordered, floor, "left") : np.searchsorted(ordered, median + reach, "right")]


def tails(ordered: np.ndarray, whole_numbers: bool) -> tuple[Tail, Tail] | None:
    """The lower and upper tail, or None where too few values differ from the median to give a scale."""
    median = ordered[len(ordered) // 2]
    below = median - ordered[: np.searchsorted(ordered, median, "left")][::-1]
    above = ordered[np.searchsorted(ordered, median, "right") :] - median
    if max(len(below), len(above)) < 10:
        return None
    furthest = max(side[-3] for side in (below, above) if len(side) >= 10)
    floor = 20 if whole_numbers else 0

    def tail(side: np.ndarray) -> Tail:
        own = max(side[-3], furthest / 4) if len(side) >= 10 else furthest
        return Tail.of(side, len(ordered), float(max(floor, _LEAST_REACH * own, 1.5 * side[-1] if len(side) else 0)))

    return tail(below), tail(above)


def magnitudes(ordered: np.ndarray) -> tuple[np.ndarray, int]:
    """Sorted logs of the sizes of evenly spaced values, leaving out zeros, and the number that they stand for."""
    negative, through_zero = np.searchsorted(ordered, 0, "left"), np.searchsorted(ordered, 0, "right")
    count = int(len(ordered) - (through_zero - negative))
    kept = min(count, _SKETCH)
    places = ((np.arange(kept) + 0.5) * count / max(kept, 1)).astype(np.intp)
    places[places >= negative] += through_zero - negative
    return np.sort(np.log(np.abs(ordered[places]))), count


def unit_factor(reference: np.ndarray, current: np.ndarray, least: float, alpha: float) -> float | None:
    """The factor by which a column seems to have been multiplied, from two sets of `magnitudes`, or None.

    The medians must differ by the factor `least` or more, and the samples beyond `alpha` by Kolmogorov's bound. Under
    a factor of 50, dividing by it must also restore the reference's shape, and under 8 the two must barely overlap.
    """
    if min(len(reference), len(current)) < 5:
        return None
    shift = current[len(current) // 2] - reference[len(reference) // 2]
    if abs(shift) < np.log(least):
        return None
    noise = np.sqrt(1 / len(reference) + 1 / len(current))
    apart = kolmogorov_smirnov(reference, current)
    if apart < max(0.5 if abs(shift) >= np.log(8) else 0.8, noise * np.sqrt(np.log(2 / alpha) / 2)):
        return None
    if abs(shift) < np.log(50):
        widths = [np.ptp(np.quantile(sample, [0.1, 0.9])) for sample in (reference, current)]
        if min(widths) == 0 or abs(np.log(widths[0] / widths[1])) > 0.25 + 2 * noise:
            return None
    return float(np.exp(np.clip(shift, -600, 600)))
