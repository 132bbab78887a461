"""Ways of evaluating a pipeline, each tried on reshuffled labels, where an honest one scores no better than chance."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from tenure.diagnostics.refit import features
from tenure.diagnostics.refit.bench import Bench
from tenure.diagnostics.refit.fitting_set import FittingSet, fitting_set_of
from tenure.models.frames import inputs_of
from tenure.stats import splitting

if TYPE_CHECKING:
    import pandas as pd

# The share of a model's features that must top the ranking before it looks as if they were chosen from it.
FROM_THE_TOP = 0.7


@dataclass(frozen=True)
class Reshuffles:
    scores: np.ndarray
    # The same fits, scored against the real outcomes, which they were never shown.
    against_real: np.ndarray


def cross_validated(bench: Bench, times: int) -> Reshuffles:
    sample, random = bench.sample, bench.study.random("reshuffles")
    runs = (bench.validate(outcomes=splitting.reshuffled(sample.outcomes, sample.units, random)) for _ in range(times))
    scores = np.array([(run.score.value, sample.score(run.predictions, bench.folds).value) for run in runs])
    return Reshuffles(scores[:, 0], scores[:, 1])


def training_and_cases(bench: Bench, most_rows: int) -> tuple[FittingSet, np.ndarray] | None:
    """Both sets as one sample, and a mask of the study's own cases. None unless there are both."""
    study = bench.study
    if study.training is None or not study.table.has(study.schema.named("target")):
        return None
    training, cases = (fitting_set_of(study, table, most_rows) for table in (study.training, study.table))
    both = study.learn(("refit both", training, cases), lambda: training.followed_by(cases))
    return (both, np.arange(len(both)) >= len(training)) if len(cases) else None


def own_split(bench: Bench, times: int, most_rows: int) -> np.ndarray | None:
    """Fit on the training data and score the study's cases. None unless the two share subjects or copied rows."""
    if (pair := training_and_cases(bench, most_rows)) is None:
        return None
    both, is_case = pair
    random = bench.study.random("own split")
    kept = splitting.bounded(both.units, both.classes, bench.most_rows, random)
    units, both, is_case = splitting.renumbered(both.units[kept]), both.take(kept), is_case[kept]
    if not np.isin(units[is_case], units[~is_case]).any():
        return None
    scores = []
    for _ in range(times):
        outcomes = splitting.reshuffled(both.outcomes, units, random)
        predictions = bench.fit(both.inputs[~is_case], outcomes[~is_case]).predict(both.inputs)
        scores.append(both.score(predictions, np.where(is_case, 0, -1), outcomes).value)
    return np.array(scores)


def chosen_on_all_rows(bench: Bench, times: int) -> np.ndarray | None:
    """Choose the features most correlated with the labels on all rows, and only then cross-validate.

    None unless the model's features look chosen so from among the table's other numbers, with no cases held out.
    """
    study, sample = bench.study, bench.sample
    columns = study.schema.having("input", "ignore", "aside")
    numbers = [column.name for column in columns if column.kind == "number" and bench.table.has(column.name)]
    taken = [name for name in numbers if name in bench.names]
    if study.training is not None or not taken or len(numbers) < 2 * len(taken):
        return None
    pool = features.standardised(features.as_numbers(inputs_of(bench.table.take(sample.rows), numbers)))

    def best(outcomes: np.ndarray) -> np.ndarray:
        return np.argsort(-features.association(pool, outcomes, sample.is_regression), kind="stable")[: len(taken)]

    if np.mean([numbers[index] in taken for index in best(sample.outcomes)]) < FROM_THE_TOP:
        return None
    random, scores = bench.study.random("chosen on all rows"), []
    for _ in range(times):
        outcomes = splitting.reshuffled(sample.outcomes, sample.units, random)
        chosen = zip(taken, best(outcomes), strict=True)
        inputs = sample.inputs.assign(**{name: _in_place_of(sample.inputs[name], pool[:, at]) for name, at in chosen})
        scores.append(bench.validate(inputs=inputs, outcomes=outcomes).score.value)
    return np.array(scores)


def _in_place_of(column: "pd.Series", other: np.ndarray) -> np.ndarray:
    """The column's own values in the other's order, so that the pipeline meets nothing that it cannot take."""
    own = np.sort(column.fillna(features.typical(column)).to_numpy())
    ordered = np.sort(other)
    return own[(np.searchsorted(ordered, other, "left") + np.searchsorted(ordered, other, "right") - 1) // 2]
