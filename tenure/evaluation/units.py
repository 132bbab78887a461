"""Puts what a model gives on the scale of the version's logged predictions, to which its threshold and bands belong."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Self

import numpy as np
from scipy import special

from tenure.errors import Refused
from tenure.evaluation.cases import cases_with_predictions
from tenure.evaluation.scale import Scale
from tenure.models.base import Model
from tenure.models.frames import inputs_of
from tenure.tables import Table

if TYPE_CHECKING:
    import pandas as pd

PROBED_ROWS = 500
# Keeps log odds finite.
MARGIN = 1e-12


@dataclass(frozen=True)
class Units:
    """intercept + slope × the output, or × its log odds. By default it changes nothing."""

    intercept: float = 0
    slope: float = 1
    # Such a line is fitted to the log, so it cannot show that the log is right.
    of_log_odds: bool = False

    @classmethod
    def of(cls, model: Model, logged: Table, scale: Scale) -> Self:
        """A plain probability is never converted, so that a model which runs backwards is still a fault."""
        schema = logged.schema
        is_plain = not scale.higher_is_safer and scale.kind in ("probability", "decision")
        if is_plain or schema.band_order or schema.task not in ("binary", "survival"):
            return cls()
        given, outputs = _probed(model, logged, scale)
        if len(given) < 3 or not np.ptp(given) or not np.ptp(outputs) or outputs.min() < 0 or outputs.max() > 1:
            return cls()
        if scale.kind != "score":
            is_turned = scale.higher_is_safer and np.corrcoef(outputs, given)[0, 1] < 0
            return cls(scale.top, -scale.top) if is_turned else cls(0, scale.top)
        if np.allclose(outputs, given, atol=0.01):
            return cls()
        odds = _log_odds(outputs)
        slope = float(np.copysign(given.std() / odds.std(), np.corrcoef(odds, given)[0, 1]))
        return cls(float(given.mean() - slope * odds.mean()), slope, of_log_odds=True)

    def apply(self, outputs: np.ndarray) -> np.ndarray:
        return self.intercept + self.slope * (_log_odds(outputs) if self.of_log_odds else outputs)


class Converted(Model):
    """A model that answers in the version's units. A refit is to the outcomes, so it gives their probability."""

    def __init__(self, model: Model, units: Units) -> None:
        self.model = model
        self.units = units
        self.inputs = model.inputs
        self.not_refittable = model.not_refittable
        how = "a line in log odds, fitted to them" if units.of_log_odds else "the stated scale and direction"
        note = f"The model gives probabilities, which were put in the units of the logged predictions by {how}."
        self.assumptions = [*model.assumptions, note]

    def predict(self, rows: "pd.DataFrame") -> np.ndarray:
        return self.units.apply(self.model.predict(rows))

    def refit(self, rows: "pd.DataFrame", outcomes: np.ndarray, seed: int) -> Model:
        return self.model.refit(rows, outcomes, seed)


def _probed(model: Model, logged: Table, scale: Scale) -> tuple[np.ndarray, np.ndarray]:
    """Some logged predictions, and the model's outputs for the same rows. Empty if it will not score them."""
    cases = cases_with_predictions(logged, scale).at_most(PROBED_ROWS, 0)
    try:
        rows = inputs_of(logged.take(cases.rows), model.inputs)
        complete = rows.notna().all(axis=1).to_numpy()
        kept = complete if complete.mean() > 0.1 else np.ones(len(rows), bool)
        return cases.predictions[kept], model.predict(rows[kept])
    except Refused:
        return np.empty(0), np.empty(0)


def _log_odds(probabilities: np.ndarray) -> np.ndarray:
    return special.logit(np.clip(probabilities, MARGIN, 1 - MARGIN))
