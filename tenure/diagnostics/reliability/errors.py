"""What counts as a case's error for each kind of model."""

import math
from dataclasses import dataclass

import numpy as np

from tenure.evaluation.metrics import METRICS, TWO_WAY, MetricKind
from tenure.evaluation.places import ERROR_RATE
from tenure.evaluation.sample import Sample, like_predictions
from tenure.evaluation.study import Study
from tenure.results import Metric
from tenure.stats.estimates import Estimate
from tenure.stats.mappings import fit_sigmoid


@dataclass(frozen=True)
class Errors:
    """Each case's error, and what its prediction gave reason to expect."""

    kind: MetricKind
    made: np.ndarray
    expected: np.ndarray
    # Says where `expected` comes from, as in "though ... 12%".
    basis: str
    # The error of a blind guess.
    blind: float = math.inf

    def tolerated(self, overall: float, ratio: float) -> float:
        """So many times the overall error, but no more than halfway from that to a blind guess's."""
        return min(ratio * overall, (overall + self.blind) / 2)

    def metric(self, estimate: Estimate | None) -> Metric:
        return self.kind.metric(estimate, reason="Too few cases.")


def errors_of(study: Study, sample: Sample, first: np.ndarray) -> Errors:
    """`first` marks the half of the cases on which anything may be fitted."""
    outcomes, predictions, promised = sample.outcomes, sample.predictions, None
    if sample.task in TWO_WAY:
        predictions = sample.risks
    kind = ERROR_RATE
    blind = math.inf
    if sample.task == "regression":
        kind, made = METRICS["mae"], np.abs(outcomes - predictions)
    elif sample.task == "multiclass":
        made = outcomes != predictions
        blind = 1 - 1 / len(sample.classes)
        if sample.probabilities is not None:
            promised = 1 - sample.probabilities[np.arange(len(sample)), predictions]
    elif study.threshold is not None:
        flagged = sample.flagged(study.threshold)
        made, blind = outcomes != flagged, 0.5
        promised = np.where(flagged, 1 - predictions, predictions) if sample.is_probability else None
    else:
        if sample.is_probability:
            promised = predictions * (1 - predictions)
        else:
            finding = sample.take(first)
            predictions = fit_sigmoid(finding.outcomes, finding.risks, False, finding.weights).apply(predictions)
        kind, made = METRICS["brier"], np.square(outcomes - predictions)
    if promised is not None:
        return Errors(kind, made, promised, "the model's own probabilities imply", blind)
    expected = np.empty(len(sample))
    for half in (first, ~first):
        expected[half] = like_predictions(sample.take(half), made[half])
    return Errors(kind, made, expected, "cases with like predictions have", blind)
