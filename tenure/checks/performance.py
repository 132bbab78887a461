"""Whether the model is as accurate as it was on the reference, and as accurate as was agreed."""

from dataclasses import replace
from functools import partial
from typing import ClassVar

import numpy as np
from pydantic import Field

from tenure.checks.base import Reference, Window
from tenure.checks.columns.ordinary import Ordinary
from tenure.checks.outcomes.check import OutcomeCheck
from tenure.checks.outcomes.looks import Views, reference_within
from tenure.checks.outcomes.swings import Estimates, Swings
from tenure.evaluation import confusion
from tenure.evaluation.cases import LEAST_OF_EACH, Cases
from tenure.evaluation.evidence import Reading
from tenure.evaluation.metrics import METRICS, TWO_WAY, MetricKind, rate_among
from tenure.evaluation.performance_limits import AT_THRESHOLD, PerformanceLimits, limit_name
from tenure.evaluation.reliability import reliability_chart
from tenure.evaluation.subgroups import Group
from tenure.evaluation.views import MOSTLY, share_of_zeros, two_way_views
from tenure.formats import format_interval, format_value
from tenure.results import QUOTABLE_ROWS, Chart, Listing
from tenure.schema import Schema, Task
from tenure.stats.estimates import Estimate, normal
from tenure.upgrades import Added

LEAST_FOR_INTERVAL = 20
MOST_CLASSES_JUDGED = 50
MOST_CLASSES_RANKED = 8
# Compared with the reference. Balanced accuracy jumps when a rare class comes or goes, so each recall is, instead.
JUDGED: dict[Task, tuple[str, ...]] = {
    "binary": ("auc", "brier", *AT_THRESHOLD),
    "survival": ("concordance", "brier", *AT_THRESHOLD),
    "multiclass": ("accuracy", "auc"),
    "regression": ("rmse", "mae", "large_errors"),
}
# The first of these that is defined is compared with what guessing gives.
SKILL: dict[Task, tuple[str, ...]] = {
    "binary": ("auc",),
    "survival": ("concordance",),
    "multiclass": ("auc", "balanced_accuracy"),
    "regression": ("correlation", "linear_correlation"),
}
# Shown for the period's own cases.
SHOWN: dict[Task, tuple[str, ...]] = {"binary": ("gini", "ks"), "survival": ("auc",)}


class Performance(OutcomeCheck, PerformanceLimits):
    key: ClassVar[str] = "performance"
    title: ClassVar[str] = "Performance"
    purpose: ClassVar[str] = "Whether the model is as accurate as it was on the reference, and as was agreed."
    method_version: ClassVar[int] = 3
    upgrades = (
        *OutcomeCheck.upgrades,
        Added("least_gain", 0.05),
        *(Added(name, None) for name in ("serious_drop", "serious_rise", "least_concordance")),
    )
    judges_sizes: ClassVar[bool] = True
    fault: ClassVar[str] = "loss of performance"
    by_subgroup: ClassVar[tuple[str, ...]] = ("concordance", "auc", "sensitivity", "brier", "accuracy", "rmse", "mae")
    remedy: ClassVar[str] = (
        "Rule out a fault in the inputs or the outcomes first, with the quality and drift checks. If the data is "
        "sound, decide whether to retrain the model, restrict its use or suspend it."
    )

    most_swing: float = Field(
        default=4,
        ge=1,
        le=100,
        title="Greatest ordinary swing",
        description="In multiples of the greatest drop or rise. A larger overall loss fails however much the "
        "reference's periods differ. 1 allows nothing for their differences.",
    )

    def unsuited(self, schema: Schema) -> str | None:
        if task := schema.task:
            others = [key for keys in JUDGED.values() for key in keys if key not in JUDGED[task]]
            for name in [*map(limit_name, others), *([] if task in TWO_WAY else ["threshold"])]:
                if getattr(self, name, None) is not None:
                    return f"“{type(self).model_fields[name].title}” does not apply to a {task} model."
        if task == "multiclass" and self.least_auc is not None and not schema.class_columns:
            return "“Least AUC” needs a probability for each class."
        return super().unsuited(schema)

    def views(self, reference: Reference, cases: Cases, group: Group | None) -> Views:
        """The commonest classes are also pooled one by one, for their AUC."""
        if cases.probabilities is None or group:
            return {None: cases}
        sizes = np.bincount(reference.cases.outcomes)
        ranked = [index for index in np.argsort(-sizes, kind="stable") if sizes[index] >= LEAST_FOR_INTERVAL]
        return two_way_views(cases, [cases.classes[index] for index in ranked[:MOST_CLASSES_RANKED]]) | {None: cases}

    def cut(self, reference: Reference, group: Group | None) -> float | None:
        if reference.schema.task in TWO_WAY:
            return reference.scale.threshold(reference.threshold if self.threshold is None else self.threshold)

        def ninetieth() -> float | None:
            old = reference_within(reference, group)
            errors = np.abs(old.outcomes - old.predictions)
            return float(np.quantile(errors, 0.9, weights=old.mass, method="inverted_cdf")) if len(old) else None

        usual = (
            reference.learn(("ninetieth error", group), ninetieth) if reference.schema.task == "regression" else None
        )
        return None if usual is None else usual * (1 + self.most_rise)

    def measure(self, reference: Reference, views: Views, group: Group | None) -> Reading:
        cases = views[None]
        now, before = self._estimates(reference, views, group), self._before(reference, group, bool(cases.stands_for))
        reading = Reading()
        if not before:
            reading.lacks("reference", f"The reference has under {self.least_rows:,} cases to compare with.")
        for (key, label), estimate in now.items():
            kind = METRICS[key].of(cases.task)
            old = before.get((key, label))
            if label is None:
                reading.metrics[key] = kind.metric(estimate, reason=kind.undefined(cases))
                self._compare(reading, reference, cases, group, kind, estimate, old)
            elif estimate and old and min(estimate.size, old.size) >= QUOTABLE_ROWS:
                named = replace(kind, name=f"the share of “{label}” cases predicted rightly")
                reading.comparisons.append(
                    replace(self.against_reference(named, estimate, old), label=label, required=False)
                )
        if _is_thin(cases) and reading.comparisons and not reading.is_thin:
            reason = f"Gain over guessing was not judged, since it needs {LEAST_OF_EACH} cases of each of two outcomes."
            reading.lacks("guessing", reason, thin=True)
        if group is None and reading.comparisons and not _is_thin(cases):
            key = next(key for key in SKILL[cases.task] if (key, None) in now)
            if skill := now[key, None]:
                reading.comparisons.append(self.against_guessing(METRICS[key].of(cases.task), cases, skill))
            elif cases.task == "regression":
                reading.lacks("guessing", f"Gain over guessing was not judged. {METRICS[key].reason}", thin=True)
        if not cases.stands_for and group is None:
            reading.metrics |= {key: METRICS[key].of(cases.task).measured(cases) for key in SHOWN.get(cases.task, ())}
        return reading

    def _compare(
        self,
        reading: Reading,
        reference: Reference,
        cases: Cases,
        group: Group | None,
        kind: MetricKind,
        now: Estimate | None,
        old: Estimate | None,
    ) -> None:
        key, limit = kind.key, self.agreed_limit(kind.key)
        if key not in JUDGED[cases.task] or (limit is None and old is None):
            return
        if key in SKILL[cases.task] and _is_thin(cases):
            reason = f"{kind.label} was not judged, since it needs {LEAST_OF_EACH} cases of each outcome."
            reading.lacks(key, reason, thin=True)
            return
        if now is None and key == "brier" and not cases.is_probability:
            reading.obstacle = f"The limit on {kind.name} was not judged. {kind.reason}"
            reading.lacks(key, reading.obstacle)
            return
        if now is None:
            reading.lacks(key, f"{kind.label} was not judged. {kind.undefined(cases)}", thin=True)
            return
        if key in SKILL[cases.task] and _rarer(cases) < LEAST_FOR_INTERVAL:
            reason = f"With under {LEAST_FOR_INTERVAL} cases of one outcome, the interval of {kind.name} is too narrow."
            reading.lacks(key, reason, thin=True)
        guides: dict[str, float | None] = {"Agreed limit": limit}
        if limit is not None:
            reading.comparisons.append(self.against_limit(kind, now, limit))
        if old:
            rates = (_event_rate(reference_within(reference, group)), _event_rate(cases)) if key == "brier" else None
            reading.comparisons.append(self.against_reference(kind, now, old, rates))
            guides = {"Reference": old.value, "Limit": reading.comparisons[-1].limit} | guides
        reading.metrics[key] = reading.metrics[key].against(guides)
        if not reading.headline:
            against = f", against {kind.write(old.value)} in the reference" if old else ""
            reading.headline = f"{kind.name} is {kind.told(now)}{against}"

    def measure_in(
        self, reference: Reference, window: Window, views: Views, group: Group | None, periods: int
    ) -> Reading:
        """A comparison with the reference allows for its ordinary variation. An agreed limit never does."""
        reading = self.measure(reference, views, group)
        for place, each in enumerate(reading.comparisons):
            is_excusable = bool(group or each.label) or abs(each.departure) <= self.most_swing
            if each.key in METRICS and each.material and each.p_value <= 0.025 and is_excusable and self.most_swing > 1:
                swings = Swings(Ordinary.of(reference, window), self, partial(self._estimates_of, reference))
                among = swings.p_value(each.name, group, each.estimate, periods)
                reading.comparisons[place] = replace(each, among_periods=among)
        return reading

    def exhibits(
        self, reference: Reference, cases: Cases, reading: Reading
    ) -> tuple[list[Chart], list[Listing], list[str]]:
        before, cut = self._before(reference, None, False), self.cut(reference, None)
        rows: list[list[str | int | float | None]] = []
        for key, now in reading.metrics.items():
            if (key, None) in before or not before:
                then = METRICS[key].metric(before.get((key, None)))
                rows.append([now.label, format_value(now), format_interval(now), format_value(then)])
        headers = ["Metric", "These cases", "95% interval", "Reference"]
        tables = [Listing(key="reference", title="Against the reference", headers=headers, rows=rows)]
        notes = [] if cases.weights is None or cases.task == "regression" else ["Counts in tables are not weighted."]
        if cases.task == "multiclass":
            charts, more = confusion.class_exhibits(cases, reference.cases)
            return charts, tables + more, notes
        if cases.task == "regression":
            labels = (f"{side} {reference.schema.named('target')}" for side in ("Predicted", "Observed"))
            notes = [f"An error is large if it is over {1 + self.most_rise:g} times the reference's 90th percentile."]
            return reliability_chart(cases, 20, next(labels), next(labels), "Observed against predicted"), tables, notes
        if cut is None:
            notes.append("No decision threshold is set, so there is no confusion matrix, sensitivity or specificity.")
        elif cases.task == "binary":
            tables.append(confusion.threshold_matrix(cases, cut, reference.schema.positive_in_words))
        curves = confusion.roc_curves(cases, "These cases")
        curves += reference.learn("roc curve", lambda: confusion.roc_curves(reference.cases, "Reference"))
        return confusion.roc_chart(curves), tables, notes

    def _estimates_of(self, reference: Reference, cases: Cases, group: Group | None) -> Estimates:
        return self._estimates(reference, {None: cases}, group)

    def _estimates(self, reference: Reference, views: Views, group: Group | None) -> Estimates:
        cases, cut = views[None], self.cut(reference, group)
        keys = [key for key in JUDGED[cases.task] if cut is not None or key not in AT_THRESHOLD]
        keys = keys if group else list(dict.fromkeys([*keys, *SKILL[cases.task]]))
        found: Estimates = {(key, None): METRICS[key].measure(cases, cut) for key in keys}
        if cases.task == "regression" and group is None:
            are_mostly_zero = reference.learn("zeros", lambda: share_of_zeros(reference.cases)) > MOSTLY
            del found["correlation" if are_mostly_zero else "linear_correlation", None]
        if cases.task == "multiclass" and cases.probabilities is None:
            del found["auc", None]
            if areas := [METRICS["auc"].measure(view) for label, view in views.items() if label is not None]:
                found["auc", None] = _mean_of(areas)
        if cases.task == "multiclass" and group is None:
            sizes = reference.learn("class sizes", lambda: np.bincount(reference.cases.outcomes))
            for index in np.argsort(-sizes, kind="stable")[:MOST_CLASSES_JUDGED]:
                own = cases.take(np.flatnonzero(cases.outcomes == index))
                found["recall", cases.classes[index]] = rate_among(own.predictions == index, own.mass, own)
        return found

    def _before(self, reference: Reference, group: Group | None, is_pooled: bool) -> Estimates:
        """The same subgroup's figures in the reference. Empty where it has too few cases.

        For pooled periods it is coarsened as they are, so that what the coarsening loses is lost on both sides.
        """

        def measured() -> Estimates:
            cases = reference_within(reference, group)
            if len(cases) < self.least_rows:
                return {}
            exact = self._estimates_of(reference, cases, group)
            if not is_pooled:
                return exact
            grids, views = self.grids(reference, group), self.views(reference, cases, group)
            views = {name: grid.restored(grid.sums(views[name], ""), "") for name, grid in grids.items()}
            coarse = self._estimates(reference, views, group)
            return {name: old and replace(old, value=(coarse.get(name) or old).value) for name, old in exact.items()}

        return reference.learn((self, "before", group, is_pooled), measured)


def _rarer(cases: Cases) -> int:
    """The cases of the second commonest outcome."""
    if cases.task in TWO_WAY:
        events = int(np.count_nonzero(cases.events))
        return min(events, len(cases) - events)
    return int(np.sort(np.bincount(cases.outcomes, minlength=2))[-2])


def _is_thin(cases: Cases) -> bool:
    return cases.task != "regression" and _rarer(cases) < LEAST_OF_EACH


def _mean_of(areas: list[Estimate | None]) -> Estimate | None:
    """They come from the same cases, so their errors are averaged too, as if they moved together."""
    if not (known := [(each.value, each.error, each.size) for each in areas if each]):
        return None
    value, error, size = np.mean(known, axis=0).tolist()
    return normal(value, error, size, 0, 1)


def _event_rate(cases: Cases) -> float:
    return float(np.average(cases.events, weights=cases.event_weights))
