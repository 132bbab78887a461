"""Each group's mean of something, as sums that add up over periods."""

import math
import zlib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np

from tenure.evaluation.cases import Cases
from tenure.evaluation.pooling import Sums
from tenure.evaluation.subgroups import Group
from tenure.stats.estimates import Estimate, wilson

Places = Mapping[Group, np.ndarray]


@dataclass(frozen=True)
class Tally:
    rows: float
    mass: float
    # The plain cases that the rows are as good as.
    size: float
    mean: float
    # Of the mean.
    variance: float

    @classmethod
    def of(cls, sums: np.ndarray, design_effect: float) -> Self:
        """The variance is Σ w²(x − mean)² / (Σ w)², which holds however the weights depend on x."""
        rows, mass, squared_mass, total, product, squares = sums.tolist()
        mean = total / mass
        variance = max(squares - 2 * mean * product + mean**2 * squared_mass, 0) / mass**2
        return cls(rows, mass, max(mass**2 / squared_mass / design_effect, 1), mean, variance * design_effect)

    @property
    def rate(self) -> Estimate:
        """Where what was summed is 0 or 1."""
        value = min(self.mean, 1.0)
        spread = value * (1 - value)
        size = max(min(self.size, spread / self.variance) if spread > 1e-6 and self.variance else self.size, 1)
        return Estimate(value, *wilson(value, size), math.sqrt(spread / size), size)


def summed(name: str, values: np.ndarray, cases: Cases, places: Places) -> Sums:
    sums, mass = {}, cases.mass
    for group, inside in places.items():
        x, w = values[inside].astype(float), mass[inside]
        sums[_key(name, group)] = np.array([len(x), w.sum(), w @ w, w @ x, w**2 @ x, w**2 @ x**2])
    return sums


def tallies(name: str, sums: Sums, groups: Iterable[Group], design_effect: float) -> dict[Group, Tally]:
    keys = {group: _key(name, group) for group in groups}
    return {group: Tally.of(sums[key], design_effect) for group, key in keys.items() if key in sums}


def _key(name: str, group: Group) -> str:
    return f"{zlib.crc32(f'{name}/{group}'.encode()):x}"
