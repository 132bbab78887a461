"""A sample of cases on which to compare a model's predictions before and after something is changed."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
from scipy import special

from tenure.diagnostics.predictions import with_predictions
from tenure.diagnostics.robustness.inputs import rows_at, scorable
from tenure.errors import Refused
from tenure.evaluation.cases import Cases
from tenure.evaluation.metrics import MetricKind, guessing_level, main_metric
from tenure.evaluation.scores import null_squared_error
from tenure.evaluation.study import Study, cases_of, model_of
from tenure.stats import influence
from tenure.stats.design import rate
from tenure.stats.estimates import Estimate
from tenure.stats.held_out import Score

if TYPE_CHECKING:
    import pandas as pd

# Of an alarm by luck when the truth is on the limit, over all the comparisons of one diagnostic.
ALARM_ALPHA = 0.005


@dataclass(frozen=True, eq=False)
class Trial:
    study: Study
    cases: Cases
    notes: list[str]

    @classmethod
    def of(cls, study: Study, cases: Cases, most: int) -> "Trial":
        by_class = study.schema.task in ("binary", "multiclass")
        sample = cases.at_most(most, study.seed, cases.outcomes if by_class else None)
        notes = sample.full_notes
        if len(sample) < len(cases):
            notes.append(f"A random {len(sample):,} of the {len(cases):,} cases were used, weighted to stand for all.")
            if by_class:
                # These undo the extra share that a rare class has in the sample.
                whole, drawn = (np.bincount(each.outcomes)[sample.outcomes] for each in (cases, sample))
                sample = replace(sample, weights=sample.mass * whole / drawn)
        return cls(study, sample, notes)

    @property
    def weights(self) -> np.ndarray:
        return self.cases.mass

    @cached_property
    def kind(self) -> MetricKind:
        return main_metric(self.cases)

    @property
    def outputs(self) -> np.ndarray:
        return self.cases.predictions if self.cases.probabilities is None else self.cases.probabilities

    @cached_property
    def score(self) -> Score:
        score = self.kind.score(self.cases)
        if score is None:
            raise Refused("The cases have too few of each outcome for performance to be measured.")
        return score

    def giving(self, outputs: np.ndarray) -> "Trial":
        """The same cases with other predictions, as `Model.predict` gives them."""
        if outputs.ndim == 1:
            return replace(self, cases=replace(self.cases, predictions=outputs, probabilities=None))
        padded = np.pad(outputs, ((0, 0), (0, len(self.cases.classes) - outputs.shape[1])))
        return replace(self, cases=replace(self.cases, predictions=outputs.argmax(axis=1), probabilities=padded))

    def take(self, places: np.ndarray) -> "Trial":
        return replace(self, cases=self.cases.take(places))

    def drop_to(self, other: "Trial") -> Score:
        """How much worse the other is, in the metric's units."""
        drop = other.score - self.score if self.kind.is_error else self.score - other.score
        # Otherwise a measure that has not moved would be shown as 2e-16 worse.
        is_dust = max(abs(drop.value), np.abs(drop.influences).max()) <= 1e-12 * self.score.value
        return Score(0.0, np.zeros(len(self.cases))) if is_dust else drop

    def lead(self, other: "Trial | None" = None) -> Score:
        """How far performance is above guessing. For a regression, R² against the variance of this trial's outcomes."""
        score = (other or self).score
        if not self.kind.is_error:
            return Score(score.value - guessing_level(self.kind, self.cases), score.influences)
        variance = null_squared_error(self.cases).value
        return Score(1 - score.value**2 / variance, -2 * score.value * score.influences / variance)

    def estimate(self, score: Score) -> Estimate:
        return influence.symmetric(score, self.cases.subjects)

    def share(self, marked: np.ndarray) -> Estimate:
        return rate(marked, self.weights, self.cases.subjects)

    def surely_above(self, score: Score, limit: float, comparisons: int) -> bool:
        estimate = self.estimate(score)
        reach = special.stdtrit(max(estimate.size - 1, 1), 1 - ALARM_ALPHA / comparisons) * estimate.error
        return bool(estimate.value - reach > limit)

    def loses(self, other: "Trial", share: float, least: float, comparisons: int) -> bool:
        """Whether the other is worse by `least`, and beyond chance by over this share of the lead over guessing."""
        lead = self.lead()
        lost = lead - self.lead(other)
        allowed = (
            Score(share * lead.value, share * lead.influences) if lead.value > 0 else Score(0, 0 * lead.influences)
        )
        return lost.value > least and self.surely_above(lost - allowed, 0, comparisons)

    def share_lost(self, other: "Trial") -> Estimate | None:
        """The share of the lead over guessing that the other loses. None without a clear lead."""
        lead = self.lead()
        lost = influence.skill_score(self.lead(other), lead) if self.estimate(lead).low > 0 else None
        return self.estimate(lost) if lost else None

    def moves_to(self, other: "Trial") -> np.ndarray:
        """How far each prediction moved. For classes, the probability that changed hands, or else 0 or 1."""
        if self.outputs.ndim == 2:
            return np.abs(other.outputs - self.outputs).sum(axis=1) / 2
        return 1.0 * (other.outputs != self.outputs) if self.cases.classes else np.abs(other.outputs - self.outputs)

    @property
    def drop_label(self) -> str:
        return f"{'Rise' if self.kind.is_error else 'Drop'} in {self.kind.name}"


def called(study: Study, most: int) -> tuple[Trial, "pd.DataFrame"]:
    """Sampled cases with the model's own predictions, whatever was logged, and their inputs."""
    model = model_of(study)
    study = with_predictions(study)
    trial = Trial.of(study, cases_of(study), most)
    rows = rows_at(study, trial.cases.rows)
    kept, outputs, notes = scorable(model, rows)
    trial = replace(trial.take(kept).giving(outputs), notes=[*trial.notes, *notes])
    return trial, rows[kept].reset_index(drop=True)
