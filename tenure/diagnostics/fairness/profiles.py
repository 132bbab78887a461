"""What is measured in each group, and how it is tabulated."""

from dataclasses import dataclass, field, replace

import numpy as np

from tenure.diagnostics.concerns import Concern
from tenure.diagnostics.fairness.group_inputs import Oddity
from tenure.diagnostics.reliability.limits import promises_rates
from tenure.evaluation.calibration import Gauge
from tenure.evaluation.cases import Cases
from tenure.evaluation.evidence import Reading
from tenure.evaluation.fairness import Favour, GroupComparison
from tenure.evaluation.metrics import MetricKind
from tenure.evaluation.sample import as_sample
from tenure.evaluation.study import Study, cases_of
from tenure.evaluation.subgroups import Group
from tenure.evaluation.wording import Style, metric
from tenure.results import QUOTABLE_ROWS, Metric
from tenure.stats.accuracy import confusion
from tenure.stats.design import average
from tenure.stats.estimates import Estimate

OUTCOME_RATE, MEAN_OUTCOME = "Outcome rate", "Mean outcome"
SELECTION, FAVOURABLE = "Selection rate", "Favourable decisions"
FALSE_POSITIVES, FALSE_NEGATIVES, ERROR_RATE = "False positive rate", "False negative rate", "Error rate"
PRECISION, ABSOLUTE_ERROR = "Positive predictive value", "Mean absolute error"
ERROR_KEYS = {FALSE_POSITIVES: "false_positive_rate", FALSE_NEGATIVES: "false_negative_rate", ERROR_RATE: "error_rate"}
COUNTS = ("True negatives", "False positives", "False negatives", "True positives")
MOST_ODDITIES = 4


@dataclass
class Profile:
    """The figures of one group, or of all cases, by label. One that is undefined is absent."""

    group: Group | None
    size: int
    # Of all cases, by weight.
    share: float
    # Whether it is large enough to judge.
    judged: bool
    # Whether it has enough of each outcome for the main measure, such as the AUC, to be compared.
    rankable: bool = False
    errors: dict[str, Estimate] = field(default_factory=dict)
    outcomes: dict[str, Estimate] = field(default_factory=dict)
    selection: dict[str, Estimate] = field(default_factory=dict)
    # Its favourable decisions against those of a more favoured group.
    impact: GroupComparison | None = None
    counts: dict[str, int] = field(default_factory=dict)
    calibration: Reading = field(default_factory=Reading)
    oddities: list[Oddity] = field(default_factory=list)
    # Those that were upheld, the gravest first.
    faults: list[Concern] = field(default_factory=list)

    def comparable(self, label: str, main: str) -> Estimate | None:
        return self.errors.get(label) if self.judged and (self.rankable or label != main) else None

    @property
    def missed(self) -> str | None:
        """Such as "72 of 115", among the cases with the outcome."""
        *_, missed, caught = self.counts.values() or (0, 0)
        return f"{missed:,} of {missed + caught:,}" if missed + caught else None

    @property
    def odd_inputs(self) -> list[str]:
        return [str(oddity) for oddity in self.oddities[:MOST_ODDITIES]]

    @property
    def columns(self) -> list[str]:
        return [self.group.column] if self.group else []

    def own(self, concern: Concern) -> Concern:
        return replace(concern, columns=self.columns, group=self.group.label if self.group else None)

    @property
    def name(self) -> str:
        return "(all)" if self.group is None else self.group.label or "(missing)"


@dataclass(frozen=True)
class Profiler:
    study: Study
    metric_kind: MetricKind
    gauge: Gauge
    least_rows: int
    # A case on its risky side is selected.
    threshold: float | None
    # The classes whose rates are shown.
    classes: dict[str, int]
    favour: Favour

    def profile(self, group: Group | None, cases: Cases) -> Profile:
        share = float(cases.mass.sum() / cases_of(self.study).mass.sum())
        found = Profile(group, len(cases), share, len(cases) >= self.least_rows and cases.units >= QUOTABLE_ROWS)
        found.rankable = not self._distinct(cases).shortfall
        if score := self.metric_kind.score(cases):
            found.errors[self.metric_kind.label] = self.metric_kind.estimate(score, cases)
        if promises_rates(cases):
            found.calibration = self.gauge.read(cases)
        if not self.favour.lack:
            found.selection[FAVOURABLE] = average(self.favour.marks(cases), cases.weights, cases.subjects)
        sample = as_sample(cases)
        if sample.task == "multiclass":
            found.errors[ERROR_RATE] = sample.average(sample.outcomes != sample.predictions)
            for name, index in self.classes.items():
                found.outcomes[f"{OUTCOME_RATE} of {name}"] = sample.average(sample.outcomes == index)
                found.selection[f"{SELECTION} for {name}"] = sample.average(sample.predictions == index)
            return found
        if self.threshold is not None:
            found.selection[SELECTION] = average(cases.flagged(self.threshold), cases.weights, cases.subjects)
        if sample.task == "regression":
            found.errors[ABSOLUTE_ERROR] = sample.average(np.abs(sample.outcomes - sample.predictions))
            found.outcomes[MEAN_OUTCOME] = sample.average(sample.outcomes)
        elif len(sample):
            found.outcomes[OUTCOME_RATE] = sample.average(sample.outcomes)
        if sample.task != "regression" and self.threshold is not None:
            events, flagged = sample.outcomes, sample.flagged(self.threshold)
            rates = {
                FALSE_POSITIVES: sample.average_within(flagged, ~events),
                FALSE_NEGATIVES: sample.average_within(~flagged, events),
                PRECISION: sample.average_within(events, flagged),
            }
            found.errors |= {label: rate for label, rate in rates.items() if rate}
            if sample.task == "binary":
                found.counts = dict(zip(COUNTS, confusion(events, flagged, 2).ravel().tolist(), strict=True))
        return found

    def _distinct(self, cases: Cases) -> Cases:
        """One row for each subject and outcome, since five events of one person are not five events."""
        if cases.subjects is None or self.study.schema.task == "regression":
            return cases
        return cases.take(np.unique(cases.subjects * (cases.outcomes.max() + 1) + cases.outcomes, return_index=True)[1])

    def metric(self, label: str, estimate: Estimate | None) -> Metric:
        is_share = estimate is not None and estimate.hits is not None
        style: Style = self.metric_kind.style if label == self.metric_kind.label else "share" if is_share else "number"
        return metric(label, estimate, "Too few cases.", style)


def pooled(estimates: list[Estimate]) -> Estimate:
    """The mean of independent estimates by size. Shares pool exactly. Its interval is not worked out."""
    sizes, values, errors = np.array([(each.size, each.value, each.error) for each in estimates]).T
    weights = sizes / sizes.sum()
    value, error = float(weights @ values), float(np.linalg.norm(weights * errors))
    hits = None if estimates[0].hits is None else sum(each.hits or 0 for each in estimates)
    return Estimate(value, value, value, error, float(sizes.sum()), hits)
