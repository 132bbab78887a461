"""Cross-validation of the whole pipeline, with folds and fits shared among diagnostics."""

from collections.abc import Callable, Collection, Hashable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np
from scipy.special import ndtr

from tenure.diagnostics.refit import features
from tenure.diagnostics.refit.fitting_set import FittingSet, fitting_set_of, source_of
from tenure.errors import Refused
from tenure.evaluation.cases import Cases
from tenure.evaluation.study import Study, model_of
from tenure.models.base import Model
from tenure.stats.estimates import Estimate
from tenure.stats.held_out import Score
from tenure.stats.influence import symmetric

if TYPE_CHECKING:
    import pandas as pd

T = TypeVar("T")
# In standard errors. A sound model goes beyond it about once in a thousand.
BEYOND_CHANCE = 3.0
ALPHA = float(ndtr(-BEYOND_CHANCE))


def matters(difference: Estimate, limit: float) -> bool:
    """Whether a difference is both beyond chance and above the limit."""
    return difference.value > max(limit, BEYOND_CHANCE * difference.error)


@dataclass(frozen=True, eq=False)
class Fit:
    model: Model
    inputs: "pd.DataFrame"
    categories: list[str]

    def predict(self, rows: "pd.DataFrame") -> np.ndarray:
        known = {name: features.with_known_levels(rows[name], self.inputs[name]) for name in self.categories}
        return self.model.predict(rows.assign(**known).reset_index(drop=True))


@dataclass(frozen=True, eq=False)
class Validation:
    """Each row's prediction from the fit that did not see it, and what the fits raised."""

    predictions: np.ndarray
    score: Score
    warnings: list[frozenset[str]]


class Bench:
    """One diagnostic's use of the pipeline. `refits` counts the fits behind its result, shared or not."""

    def __init__(self, study: Study, most_rows: int, folds: int, expected_refits: int) -> None:
        self.study, self.most_rows, self.fold_count = study, most_rows, folds
        self.table = source_of(study)
        self.sample: FittingSet = fitting_set_of(study, self.table, most_rows)
        self.names: list[str] = list(self.sample.inputs.columns)
        self.refits = 0
        self._expected = expected_refits
        self._counted: set[Hashable] = set()
        self._categories = [name for name in self.names if study.schema.column(name).kind == "category"]

    @cached_property
    def folds(self) -> np.ndarray:
        return self.folds_of(self.sample, self.fold_count)

    @cached_property
    def typical(self) -> dict[str, Any]:
        return {name: features.typical(self.sample.inputs[name]) for name in self.names}

    @cached_property
    def ranks(self) -> np.ndarray:
        return features.standard_ranks(self.sample.inputs)

    @property
    def balanced_units(self) -> float:
        sample = self.sample
        task = self.study.schema.task or "binary"
        return Cases(sample.rows, sample.outcomes, sample.outcomes, task, subjects=sample.units).balanced_units

    def folds_of(self, sample: FittingSet, count: int) -> np.ndarray:
        return (sample.dealt(self.study.random("folds")) * count).astype(int)

    def estimate(self, score: Score) -> Estimate:
        return symmetric(score, self.sample.units, most=1)

    def difference(self, first: Score, second: Score) -> Estimate:
        return symmetric(first - second, self.sample.units)

    def skill(self, score: Score) -> Estimate:
        """How far a score lies above chance."""
        return symmetric(Score(score.value - self.sample.chance_level, score.influences), self.sample.units)

    def fit(self, inputs: "pd.DataFrame", outcomes: np.ndarray, seed: int = 0) -> Fit:
        self.study.progress(min(self.refits / self._expected, 0.99))
        self.refits += 1
        model = model_of(self.study).refit(inputs.reset_index(drop=True), outcomes, self.study.seed + seed)
        return Fit(model, inputs, self._categories)

    def each_fold(self) -> Iterator[np.ndarray]:
        """Masks of the rows held out."""
        return (self.folds == fold for fold in np.unique(self.folds))

    def validate(
        self,
        sample: FittingSet | None = None,
        *,
        inputs: "pd.DataFrame | None" = None,
        outcomes: np.ndarray | None = None,
        folds: np.ndarray | None = None,
        usable: np.ndarray | bool = True,
        seed: int = 0,
    ) -> Validation:
        """Cross-validate, with any part of the bench's own data replaced. Only `usable` rows are fitted on."""
        sample = self.sample if sample is None else sample
        inputs = sample.inputs if inputs is None else inputs
        outcomes = sample.outcomes if outcomes is None else outcomes
        folds = self.folds if folds is None else folds
        parts, warnings = [], []
        for fold in np.unique(folds):
            fitted_on = (folds != fold) & usable
            fit = self.fit(inputs[fitted_on], outcomes[fitted_on], seed)
            parts.append(fit.predict(inputs[folds == fold]))
            warnings.append(frozenset(fit.model.warnings))
        predictions = in_row_order(parts, folds)
        return Validation(predictions, sample.score(predictions, folds, outcomes), warnings)

    def whole(self) -> Validation:
        """The pipeline as it is."""
        return self.shared("whole", self.validate)

    def on_all_rows(self) -> Fit:
        return self.shared("all rows", lambda: self.fit(self.sample.inputs, self.sample.outcomes))

    def using(self, names: Collection[str]) -> Score | None:
        """The score with every other feature neutralised. None if the pipeline cannot be fitted so."""
        if len(names) == len(self.names):
            return self.whole().score
        if not names:
            return Score(self.sample.chance_level, np.zeros(len(self.sample)))

        def attempt() -> Score | None:
            inputs = features.neutralised(self.sample.inputs, set(self.names) - set(names), self.typical)
            try:
                return self.validate(inputs=inputs).score
            except Refused:
                return None

        return self.shared(frozenset(names), attempt)

    def candidates(self, most: int) -> list[str]:
        """The features, or if there are too many, those most correlated with the outcome."""
        strengths = features.association(self.ranks, self.sample.outcomes, self.sample.is_regression)
        return [self.names[index] for index in np.argsort(-strengths, kind="stable")[:most]]

    def shared(self, key: Hashable, compute: Callable[[], T]) -> T:
        """Compute once for every diagnostic with this sample and these folds."""
        before = self.refits
        key = ("refit", self.sample, self.fold_count, key)
        result, refits = self.study.learn(key, lambda: (compute(), self.refits - before))
        self.refits = before + (0 if key in self._counted else refits)
        self._counted.add(key)
        return result


def in_row_order(parts: list[np.ndarray], folds: np.ndarray) -> np.ndarray:
    """Predictions made fold by fold, put back in the order of their rows."""
    predictions = np.concatenate(parts).astype(float)
    predictions[np.argsort(folds, kind="stable")] = predictions.copy()
    return predictions
