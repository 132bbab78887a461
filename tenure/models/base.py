"""What diagnostics may ask of a model, wherever it runs."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from types import MappingProxyType
from typing import TYPE_CHECKING

import numpy as np

from tenure.errors import Refused

if TYPE_CHECKING:
    import pandas as pd


class Declined(Refused):
    """The model is in working order, but would not take these rows: it cannot score a missing value, say."""


class Model(ABC):
    """Rows come as `tenure.models.frames.inputs_of` gives them. Whatever goes wrong is Refused, with the cause."""

    # The columns that it takes, in order.
    inputs: Sequence[str]
    # Why it cannot be fitted again, or None if it can.
    not_refittable: str | None = "Only a scikit-learn estimator or a skops file can be fitted again."
    # Of a model that `refit` returned: what was raised while fitting it.
    warnings: Sequence[str] = ()
    # What had to be taken on trust in order to call it, as sentences for a result's notes.
    assumptions: Sequence[str] = ()

    @abstractmethod
    def predict(self, rows: "pd.DataFrame") -> np.ndarray:
        """One number a row: the probability (or else the score) of the positive outcome, the value, or the risk.

        For a multiclass model, one column for each of `Schema.classes`.
        """

    def refit(self, rows: "pd.DataFrame", outcomes: np.ndarray, seed: int) -> "Model":
        """A fresh copy of the whole pipeline, fitted on these rows. An outcome is 0 or 1, a class index or a value."""
        raise NotImplementedError

    def parameters(self) -> Mapping[str, float]:
        """Fitted coefficients or importances by feature name. Empty if the model shows none."""
        return MappingProxyType({})
