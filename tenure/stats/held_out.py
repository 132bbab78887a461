"""A measure of held-out predictions, in a form that lets two models be compared on the same rows."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True, eq=False)
class Score:
    """A value and each row's influence value (its influence function over n). They add up to 0."""

    value: float
    influences: np.ndarray

    def __sub__(self, other: "Score") -> "Score":
        return Score(self.value - other.value, self.influences - other.influences)
