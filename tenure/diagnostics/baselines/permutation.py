"""The label permutation test: how well the same predictions fit outcomes dealt out at random."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from tenure.evaluation.cases import Cases
from tenure.evaluation.metrics import METRICS, main_metric
from tenure.evaluation.study import Study
from tenure.results import Chart, Series
from tenure.stats.concordance import log_rank_scores
from tenure.stats.splitting import renumbered, reshuffled

Statistic = Callable[[np.ndarray], float]


@dataclass(frozen=True)
class Shuffles:
    label: str
    observed: float
    shuffled: np.ndarray

    @property
    def p_value(self) -> float:
        """(1 + the shuffles that did as well) / (1 + all of them), which is never 0 (Phipson and Smyth 2010)."""
        return (1 + int((self.shuffled >= self.observed - 1e-12).sum())) / (1 + len(self.shuffled))

    def chart(self) -> Chart:
        counts, edges = np.histogram(self.shuffled.round(9), 20)
        middles, height = ((edges[1:] + edges[:-1]) / 2).tolist(), float(counts.max())
        series = [
            Series(name="Shuffled outcomes", style="bars", x=middles, y=counts.tolist()),
            Series(name="Real outcomes", style="guide", x=[self.observed] * 2, y=[0.0, height]),
        ]
        return Chart(
            key="shuffles", title="Against shuffled outcomes", x_label=self.label, y_label="Shuffles", series=series
        )


def shuffle_outcomes(study: Study, cases: Cases, times: int) -> Shuffles:
    """Where there are subjects, each takes another's outcomes whole."""
    label, statistic = _statistic(study, cases)
    random, rows = np.random.default_rng(study.seed), np.arange(len(cases))
    units = None if cases.subjects is None else renumbered(cases.subjects)
    shuffled = np.empty(times)
    for done in range(times):
        if done % 200 == 0:
            study.progress(done / times)
        shuffled[done] = statistic(random.permutation(rows) if units is None else reshuffled(rows, units, random))
    return Shuffles(label, statistic(rows), shuffled)


def _statistic(study: Study, cases: Cases) -> tuple[str, Statistic]:
    """A measure of fit that takes one pass over the rows, given whose outcome each row has."""
    from scipy.stats import rankdata

    outcomes, task = cases.outcomes, study.schema.task
    if task == "regression":
        # Shuffles fall in the same order by correlation as by squared error.
        return METRICS["correlation"].label, _correlation(cases.predictions, outcomes)
    if cases.durations is not None:
        excess = log_rank_scores(study.schema.horizon or 0, cases.durations, outcomes == 1)
        return "Correlation with early events", _correlation(rankdata(cases.risks), excess)
    label = main_metric(cases).label
    if task == "multiclass" and cases.probabilities is None:
        return label, lambda order: _mean_by_class(outcomes[order], outcomes[order] == cases.predictions)
    columns = np.outer(cases.risks, [-1, 1]) if cases.probabilities is None else cases.probabilities
    ranks, rows = rankdata(columns, axis=0), np.arange(len(cases))

    def auc(order: np.ndarray) -> float:
        classes = outcomes[order]
        sizes = np.bincount(classes)[classes]
        return _mean_by_class(classes, (ranks[rows, classes] - (sizes + 1) / 2) / np.maximum(len(rows) - sizes, 1))

    return label, auc


def _mean_by_class(classes: np.ndarray, values: np.ndarray) -> float:
    sizes = np.bincount(classes)
    return float((np.bincount(classes, values)[sizes > 0] / sizes[sizes > 0]).mean())


def _correlation(fixed: np.ndarray, moving: np.ndarray) -> Statistic:
    first, second = ((values - values.mean()) / (values.std() or 1) for values in (fixed, moving))
    return lambda order: float(first @ second[order]) / len(order)
