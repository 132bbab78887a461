"""The one registry of metrics. Checks, diagnostics, control charts, agreements and drills offer what is here."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Self

import numpy as np

from tenure.evaluation import scores
from tenure.evaluation.cases import NOT_FOLLOWED, Cases
from tenure.evaluation.wording import ONE_CLASS, Style, metric, told, written
from tenure.results import Metric
from tenure.schema import Task
from tenure.stats import influence
from tenure.stats.design import rate, widened
from tenure.stats.estimates import Estimate, root
from tenure.stats.held_out import Score

TWO_WAY: tuple[Task, ...] = ("binary", "survival")
NOT_PROBABILITIES = "The predictions are not probabilities."
TOO_FEW = "It needs at least two cases with the outcome and two without."
NO_PAIRS = "No case had the event while another was still followed."
_BY_PAIRS = ("auc", "gini", "concordance")
RANKS_WORSE = "tells cases with and without the outcome apart less well"


@dataclass(frozen=True)
class MetricKind:
    key: str
    label: str
    # How a sentence names it.
    name: str
    tasks: tuple[Task, ...]
    # The estimator, of which it has one: its value with each case's influence on it; or, given a cut such as the
    # threshold, the cases that it counts and those that it counts them among. A metric of calibration has neither,
    # since `tenure.evaluation.calibration` fits those together.
    scorer: Callable[[Cases], Score | None] | None = None
    counter: Callable[[Cases, float], tuple[np.ndarray, np.ndarray] | None] | None = None
    style: Style = "number"
    least: float = 0
    most: float = 1
    lower_is_better: bool = False
    # Where neither higher nor lower is better.
    ideal: float | None = None
    # What a worse value means for those who rely on the model.
    harm: str = ""
    # Why it can be undefined.
    reason: str = ""
    # Its label and name for a task that calls it something else.
    variants: Mapping[Task, tuple[str, str]] = field(default_factory=dict, compare=False)

    def of(self, task: Task) -> Self:
        label, name = self.variants.get(task, (self.label, self.name))
        return replace(self, label=label, name=name)

    @property
    def is_error(self) -> bool:
        """A mean loss, which is skewed, and is compared as a share of itself."""
        return self.lower_is_better and self.style == "number"

    def score(self, cases: Cases, weights: np.ndarray | None = None) -> Score | None:
        """`weights` are applied on top of the cases' own."""
        assert self.scorer
        return self.scorer(cases if weights is None else replace(cases, weights=cases.mass * weights))

    def estimate(self, score: Score, cases: Cases) -> Estimate:
        if self.key == "rmse":
            found = root(
                influence.skewed(Score(score.value**2, 2 * score.value * score.influences), cases.subjects, 0.0)
            )
        elif self.key == "average_precision":
            found = influence.proportion(score, cases.subjects, cases.events)
        elif self.is_error or self.key == "r2":
            found = influence.skewed(score, cases.subjects, self.least, self.most)
        else:
            found = influence.symmetric(score, cases.subjects, self.least, self.most)
        if self.key in _BY_PAIRS and cases.task in TWO_WAY:
            # The rarer outcome sets how much a sample says about pairs.
            events = int(cases.events.sum())
            found = replace(found, size=min(found.size, max(events * (1 - events / len(cases)), 1)))
        return widened(found, cases.design_effect, self.least, self.most)

    def measure(self, cases: Cases, cut: float | None = None) -> Estimate | None:
        if not len(cases):
            return None
        if self.counter is None:
            return self.estimate(score, cases) if (score := self.score(cases)) else None
        counted = None if cut is None and self.key != "accuracy" else self.counter(cases, cut or 0)
        return rate_among(*counted, cases) if counted else None

    def measured(self, cases: Cases, cut: float | None = None) -> Metric:
        return self.metric(self.measure(cases, cut), reason=self.undefined(cases))

    def undefined(self, cases: Cases) -> str:
        """Why these cases give no value, if they give none."""
        if not cases.reaches_horizon and self.reason != NO_PAIRS:
            return NOT_FOLLOWED
        if self.reason == TOO_FEW and cases.task == "multiclass" and not cases.is_probability:
            return NOT_PROBABILITIES
        is_one_class = len(cases) and (cases.outcomes == cases.outcomes[0]).all()
        return ONE_CLASS if self.reason == TOO_FEW and is_one_class else self.reason

    def loss(self, before: Estimate, now: Estimate) -> Estimate:
        """How much worse it is on one sample than on another, independent one."""
        return influence.apart(now, before) if self.lower_is_better else influence.apart(before, now)

    def limit(self, before: float, drop: float, rise: float) -> float:
        """An error may grow by a share of itself. A figure between 0 and 1 may worsen by a fixed amount."""
        if self.is_error:
            return before * (1 + rise)
        return before + drop if self.lower_is_better else before - drop

    def spread(self, value: float) -> float:
        """Roughly what its standard error is in proportion to, at this value."""
        if self.least < 0 or self.key == "adverse_impact_ratio":
            return 1.0
        return math.sqrt(max(value * (1 - value) if self.most == 1 else value, 0))

    def up_to(self, end: float) -> tuple[float, float]:
        """The values that are no worse than this."""
        return (-math.inf, end) if self.lower_is_better else (end, math.inf)

    def metric(self, estimate: Estimate | None, label: str = "{}", reason: str = "") -> Metric:
        """`label` has a place for the metric's own label, or after other words, for its name."""
        own = self.label if label.startswith("{}") else self.name
        return metric(label.replace("{}", own, 1), estimate, reason or self.reason, self.style)

    def write(self, value: float) -> str:
        return written(value, self.style)

    def told(self, estimate: Estimate) -> str:
        return told(estimate, self.style)


_share = partial(MetricKind, style="share")
_error = partial(MetricKind, lower_is_better=True, most=math.inf)
_calibration = partial(MetricKind, tasks=(*TWO_WAY, "multiclass", "regression"), least=-math.inf, most=math.inf)
_KINDS = (
    MetricKind(
        "concordance",
        "Harrell’s concordance",
        "the concordance",
        ("survival",),
        scores.harrell,
        harm="ranks cases by their risk less well",
        reason=NO_PAIRS,
    ),
    MetricKind("uno_concordance", "Uno’s concordance", "Uno’s concordance", ("survival",), scores.uno, reason=NO_PAIRS),
    _share(
        "accuracy",
        "Accuracy",
        "accuracy",
        ("multiclass",),
        counter=scores.right,
        harm="picks the wrong class more often",
    ),
    _share(
        "balanced_accuracy", "Balanced accuracy", "balanced accuracy", ("multiclass",), scores.recall, reason=ONE_CLASS
    ),
    MetricKind(
        "auc",
        "AUC",
        "the AUC",
        (*TWO_WAY, "multiclass"),
        scores.auc,
        harm=RANKS_WORSE,
        reason=TOO_FEW,
        variants={
            "multiclass": ("Mean AUC of the classes", "the mean AUC of the classes"),
            "survival": ("AUC at the horizon", "the AUC at the horizon"),
        },
    ),
    MetricKind("gini", "Gini", "the Gini", ("binary",), scores.gini, least=-1, harm=RANKS_WORSE, reason=TOO_FEW),
    MetricKind("ks", "Kolmogorov-Smirnov statistic", "the KS statistic", ("binary",), scores.ks, reason=TOO_FEW),
    MetricKind(
        "average_precision", "Average precision", "average precision", ("binary",), scores.precision, reason=TOO_FEW
    ),
    _error(
        "brier",
        "Brier score",
        "the Brier score",
        (*TWO_WAY, "multiclass"),
        scores.squared_error,
        most=2,
        harm="gives less accurate probabilities",
        reason=NOT_PROBABILITIES,
        variants={"survival": ("Brier score at the horizon", "the Brier score at the horizon")},
    ),
    _share(
        "sensitivity",
        "Sensitivity",
        "sensitivity",
        TWO_WAY,
        counter=partial(scores.decided, event=True, among_outcomes=True),
        harm="misses more true cases",
        reason="No case had the outcome.",
    ),
    _share(
        "specificity",
        "Specificity",
        "specificity",
        TWO_WAY,
        counter=partial(scores.decided, event=False, among_outcomes=True),
        harm="raises more false alerts",
        reason="Every case had the outcome.",
    ),
    _share(
        "ppv",
        "Positive predictive value",
        "the positive predictive value",
        TWO_WAY,
        counter=partial(scores.decided, event=True, among_outcomes=False),
        harm="is wrong in more of its alerts",
        reason="No prediction was on the risky side of the threshold.",
    ),
    _share(
        "npv",
        "Negative predictive value",
        "the negative predictive value",
        TWO_WAY,
        counter=partial(scores.decided, event=False, among_outcomes=False),
        harm="is wrong in more of the cases that it clears",
        reason="Every prediction was on the risky side of the threshold.",
    ),
    _error(
        "rmse",
        "Root mean squared error",
        "the root mean squared error",
        ("regression",),
        scores.rmse,
        harm="makes larger errors",
    ),
    _error(
        "mae", "Mean absolute error", "the mean absolute error", ("regression",), scores.mae, harm="makes larger errors"
    ),
    _share(
        "large_errors",
        "Share of large errors",
        "the share of large errors",
        ("regression",),
        counter=scores.large_errors,
        lower_is_better=True,
        harm="is badly wrong more often",
        reason="The reference has no outcomes to show what a large error is.",
    ),
    MetricKind("r2", "R²", "R²", ("regression",), scores.skill, least=-math.inf, reason=ONE_CLASS),
    MetricKind(
        "correlation",
        "Rank correlation with the outcome",
        "the rank correlation of predictions with outcomes",
        ("regression",),
        scores.correlation,
        least=-1,
        reason=ONE_CLASS,
    ),
    # It only stands in for the rank correlation, where most outcomes are 0 and so have no ranks.
    MetricKind(
        "linear_correlation",
        "Correlation with the outcome",
        "the correlation of predictions with outcomes",
        (),
        partial(scores.correlation, ranked=False),
        least=-1,
        reason=ONE_CLASS,
    ),
    # Of one class at a time, so it has no estimator of its own.
    _share("recall", "Recall", "recall", (), harm="misses more of them"),
    # It is measured between groups, by `tenure.evaluation.fairness`.
    MetricKind(
        "adverse_impact_ratio",
        "Lowest adverse impact ratio",
        "the adverse impact ratio",
        (*TWO_WAY, "multiclass", "regression"),
        harm="gives one group fewer favourable decisions",
    ),
    _calibration("observed_expected", "Observed / expected", "observed / expected", least=0, ideal=1),
    _calibration("mean_error", "Mean of observed − predicted", "the mean error", tasks=("regression",), ideal=0),
    _calibration("calibration_intercept", "Calibration intercept", "the calibration intercept", ideal=0),
    _calibration("calibration_slope", "Calibration slope", "the calibration slope", ideal=1),
    _calibration("ece", "Expected calibration error", "the calibration error", least=0, lower_is_better=True),
)
METRICS: dict[str, MetricKind] = {kind.key: kind for kind in _KINDS}


def metrics_for(task: Task) -> dict[str, MetricKind]:
    return {kind.key: kind.of(task) for kind in _KINDS if task in kind.tasks}


def main_metric(*samples: Cases) -> MetricKind:
    """The one by which models are compared, of those that all these samples allow."""
    task = samples[0].task
    if task == "multiclass" and any(cases.probabilities is None for cases in samples):
        return METRICS["balanced_accuracy"]
    return METRICS[{"regression": "rmse", "survival": "concordance"}.get(task, "auc")].of(task)


def guessing_level(kind: MetricKind, cases: Cases) -> float:
    """What predictions that know nothing give, on a metric that is no error."""
    if kind.key == "balanced_accuracy":
        return 1 / np.count_nonzero(np.bincount(cases.outcomes))
    return 0.5 if kind.least == 0 else 0.0


def rate_among(hits: np.ndarray, among: np.ndarray, cases: Cases) -> Estimate | None:
    """None where `among` marks or weights no case."""
    return rate(hits, among, cases.subjects, cases.design_effect) if among.any() else None
