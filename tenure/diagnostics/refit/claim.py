"""Whether honest refits reproduce the performance of the predictions that came with the study."""

from dataclasses import dataclass

import numpy as np
from scipy import special

from tenure.diagnostics.refit.bench import Bench
from tenure.diagnostics.refit.fitting_set import FittingSet, fitting_set_of
from tenure.diagnostics.refit.protocols import training_and_cases
from tenure.errors import Refused
from tenure.evaluation.rows import has_predictions
from tenure.evaluation.study import cases_of, units_of
from tenure.stats.estimates import Estimate
from tenure.stats.influence import symmetric
from tenure.stats.refit_stability import movement

# More than elsewhere, so that each fit has nearly all the rows.
FOLDS = 10
LEAST_IN_FOLD = 4


@dataclass(frozen=True)
class Claim:
    claimed: Estimate
    honest: Estimate
    gap: Estimate
    # What the model may have gained from rows that the refits lacked.
    allowance: float
    # Whether the predictions are those of a fit to the very rows that they predict.
    in_sample: bool
    rows: int


def claim_of(bench: Bench, most_rows: int, least_rows: int, least_of_each: int) -> Claim | None:
    """None without enough cases that have both a prediction and an outcome."""
    study = bench.study
    if not has_predictions(study.table) or not study.table.has(study.schema.named("target")):
        return None
    sample, cases = fitting_set_of(study, study.table, most_rows), cases_of(study)
    claimed = cases.probabilities if study.schema.task == "multiclass" else cases.risks
    if claimed is not None and study.model and (units := units_of(study, study.model)).of_log_odds:
        # As the model gave them, so that they can be told from a fit to these same rows.
        claimed = special.expit((cases.predictions - units.intercept) / units.slope)
    predicted = np.isin(sample.rows, cases.rows)
    if claimed is None or (judged := sample.take(predicted)).too_few(least_rows, least_of_each):
        return None
    claimed = claimed[np.searchsorted(cases.rows, judged.rows)]
    if claimed.ndim == 2:
        claimed = claimed[:, : len(study.schema.classes)]
    if (pair := training_and_cases(bench, most_rows)) is None:
        return _against_cross_validation(bench, judged, claimed)
    both, is_case = pair
    training = both.take(~np.isin(both.units, both.units[is_case]))
    if training.too_few(least_rows, least_of_each):
        return _against_cross_validation(bench, judged, claimed)
    is_whole = len(training) == fitting_set_of(study, bench.table, most_rows).drawn_from
    return _against_training(bench, judged, claimed, training, is_whole)


def _against_training(
    bench: Bench, judged: FittingSet, claimed: np.ndarray, training: FittingSet, is_whole: bool
) -> Claim:
    folds = np.zeros(len(judged), int)
    honest = bench.fit(training.inputs, training.outcomes).predict(judged.inputs)
    allowance = 0.0
    if not is_whole:
        few = training.dealt(bench.study.random("quarter")) < 0.25
        try:
            lesser = bench.fit(training.inputs[few], training.outcomes[few]).predict(judged.inputs)
            allowance = judged.score(honest, folds).value - judged.score(lesser, folds).value
        except Refused:
            pass
    return _compared(judged, claimed, honest, folds, allowance, in_sample=False)


def _against_cross_validation(bench: Bench, judged: FittingSet, claimed: np.ndarray) -> Claim:
    count = min(FOLDS, judged.second_outcome // LEAST_IN_FOLD) if len(judged) <= bench.most_rows else 0
    folds = bench.folds_of(judged, max(count, bench.fold_count))
    honest = bench.validate(judged, folds=folds)
    own = bench.fit(judged.inputs, judged.outcomes).predict(judged.inputs)
    in_sample = movement(own, claimed) < movement(own, honest.predictions) / 2
    allowance = 0.0
    if not in_sample:
        try:
            lesser = bench.validate(judged, folds=folds, usable=judged.dealt(bench.study.random("quarter")) < 0.25)
            allowance = honest.score.value - lesser.score.value
        except Refused:
            pass
    return _compared(judged, claimed, honest.predictions, folds, allowance, in_sample)


def _compared(
    judged: FittingSet, claimed: np.ndarray, honest: np.ndarray, folds: np.ndarray, allowance: float, in_sample: bool
) -> Claim:
    """If the shortfall falls as 1 / √rows, all the rows in the world gain what the last fourfold rise did."""
    first, second, units = judged.score(claimed, folds), judged.score(honest, folds), judged.units
    estimates = symmetric(first, units, most=1), symmetric(second, units, most=1), symmetric(first - second, units)
    return Claim(*estimates, max(allowance, 0.0), in_sample, len(judged))
