"""Whether the model is as accurate as it was on the reference, and as accurate as was agreed."""

from dataclasses import replace
from typing import Any, ClassVar, Self

import numpy as np
from pydantic import Field, model_validator

from tenure.checks.base import Reference, Window
from tenure.checks.columns.ordinary import Ordinary
from tenure.checks.outcomes import confusion, measures
from tenure.checks.outcomes.assessment import LASTING
from tenure.checks.outcomes.cases import Cases, are_probabilities, columns_of, validated_within
from tenure.checks.outcomes.check import OutcomeCheck
from tenure.checks.outcomes.measures import MEASURES, Estimates, Measure
from tenure.checks.outcomes.reading import Reading, Trial, in_limits
from tenure.checks.outcomes.reliability import reliability_chart
from tenure.checks.outcomes.swings import Swings
from tenure.evaluation.subgroups import Group
from tenure.formats import format_interval, format_value, with_interval
from tenure.results import QUOTABLE_ROWS, Chart, Listing
from tenure.schema import Schema, Task
from tenure.stats.estimates import Estimate, chance_above, chance_beyond

# Of each outcome. With fewer, the AUC's standard error means little.
LEAST_FOR_AUC = 5
LEAST_FOR_INTERVAL = 20
MOST_CLASSES_JUDGED = 50
AT_THRESHOLD = ("least_sensitivity", "least_specificity", "least_ppv", "least_npv")
# Each is named for the measure that it limits.
AGREED_LIMITS: dict[Task, tuple[str, ...]] = {
    "binary": ("least_auc", "most_brier", *AT_THRESHOLD),
    "multiclass": ("least_accuracy",),
    "regression": ("most_rmse", "most_mae"),
}


def _agreed(title: str, models: str, most: float | None = 1) -> Any:
    return Field(
        default=None, ge=0, le=most, title=title, description=f"An agreed limit, for {models}. Empty for none."
    )


class Performance(OutcomeCheck):
    key: ClassVar[str] = "performance"
    title: ClassVar[str] = "Performance"
    purpose: ClassVar[str] = "Whether the model is as accurate as it was on the reference, and as was agreed."
    method_version: ClassVar[int] = 2
    history: ClassVar[int] = LASTING - 1
    fault: ClassVar[str] = "loss of performance"
    by_subgroup: ClassVar[tuple[str, ...]] = ("auc", "sensitivity", "brier", "accuracy", "rmse", "mae")
    remedy: ClassVar[str] = (
        "Rule out a fault in the inputs or the outcomes first, with the quality and drift checks. If the data is "
        "sound, decide whether to retrain the model, restrict its use or suspend it."
    )

    most_drop: float = Field(
        default=0.05,
        gt=0,
        le=1,
        title="Greatest drop",
        description="How far the AUC, accuracy or another figure between 0 and 1 may fall below the reference's.",
    )
    most_rise: float = Field(
        default=0.25,
        gt=0,
        le=100,
        title="Greatest rise in error",
        description="How far an error or the Brier score may exceed the reference's, as a share of it.",
    )
    most_swing: float = Field(
        default=4,
        ge=1,
        le=100,
        title="Greatest ordinary swing",
        description="In multiples of those two limits. A larger overall loss fails however much the reference's "
        "periods differ. 1 allows nothing for their differences.",
    )
    threshold: float | None = Field(
        default=None,
        title="Decision threshold",
        description="The prediction at or above which people act. Needed for the confusion matrix of a binary model.",
    )
    least_auc: float | None = _agreed("Least AUC", "a binary model")
    most_brier: float | None = _agreed("Greatest Brier score", "probabilities")
    least_sensitivity: float | None = _agreed("Least sensitivity", "a model with a threshold")
    least_specificity: float | None = _agreed("Least specificity", "a model with a threshold")
    least_ppv: float | None = _agreed("Least positive predictive value", "a model with a threshold")
    least_npv: float | None = _agreed("Least negative predictive value", "a model with a threshold")
    least_accuracy: float | None = _agreed("Least accuracy", "a multiclass model")
    most_rmse: float | None = _agreed("Greatest root mean squared error", "a regression", None)
    most_mae: float | None = _agreed("Greatest mean absolute error", "a regression", None)

    @model_validator(mode="after")
    def _has_threshold_where_needed(self) -> Self:
        if self.threshold is None and any(getattr(self, name) is not None for name in AT_THRESHOLD):
            raise ValueError("A limit on sensitivity, specificity or a predictive value needs a decision threshold.")
        return self

    def unsuited(self, schema: Schema) -> str | None:
        for task, names in AGREED_LIMITS.items():
            for name in (*names, "threshold") if task == "binary" else names:
                if schema.task not in (task, None) and getattr(self, name) is not None:
                    return f"“{type(self).model_fields[name].title}” does not apply to a {schema.task} model."
        return super().unsuited(schema)

    def measure(self, reference: Reference, cases: Cases) -> Reading:
        now, before = self._estimates(reference, cases), self._before(reference, cases.group)
        reading = Reading({key: MEASURES[key].metric(now[key]).against(self._guides(key, before)) for key in now})
        if "auc" in now and min(cases.observed.sum(), (~cases.observed).sum()) < LEAST_FOR_AUC:
            now["auc"] = None
            reading.gaps.append(f"The AUC was not judged, since it needs {LEAST_FOR_AUC} cases of each outcome.")
        if not before:
            reading.gaps.append(f"The reference has under {self.least_rows:,} cases to compare with.")

        for name in AGREED_LIMITS[reference.schema.task or "binary"]:
            key, limit = name.partition("_")[2], getattr(self, name)
            if limit is not None and (estimate := now[key]):
                reading.trials.append(self._against_limit(key, estimate, limit))
            elif limit is not None and key != "auc":
                reading.gaps.append(f"The limit on {MEASURES[key].name} was not judged. {MEASURES[key].reason}")
        for key, estimate in now.items():
            # Balanced accuracy jumps when a rare class comes or goes, so each class's recall is judged instead.
            if estimate and (old := before.get(key)) and key != "balanced_accuracy":
                trial = self._against_reference(key, MEASURES[key], estimate, old)
                if key == "brier":
                    trial = self._unless_case_mix(trial, reference, cases, estimate, old)
                reading.trials.append(trial)
        if reference.schema.task == "multiclass" and before and cases.group is None:
            reading.trials += self._recall_trials(cases, validated_within(reference, None))

        if key := next((key for key, estimate in now.items() if estimate), ""):
            reading.headline = f"{MEASURES[key].name} is {with_interval(reading.metrics[key])}"
            if old := before.get(key):
                reading.headline += f", against {MEASURES[key].write(old.value)} in the reference"
        return reading

    def measure_in(self, reference: Reference, window: Window, cases: Cases) -> Reading:
        """A comparison with the reference allows for its ordinary variation. An agreed limit never does."""
        reading = self.measure(reference, cases)
        suspects = [t for t in reading.trials if t.material and not t.agreed and t.chance <= self.false_alarm_rate]
        if cases.group is None:
            suspects = [t for t in suspects if t.departure <= self.most_swing or t.key not in MEASURES]
        if not suspects or self.most_swing == 1:
            return reading

        def figures(part: Cases) -> Estimates:
            return self._estimates(reference, part) | (measures.recalls(part) if part.classes else {})

        ordinary = Ordinary.of(reference, window)
        swings, now = Swings(ordinary, self, figures), figures(cases)
        chances = {t.key: swings.chance(t.key, cases.group, figure) for t in suspects if (figure := now[t.key])}
        return replace(reading, trials=[replace(t, among_periods=chances.get(t.key, 0)) for t in reading.trials])

    def exhibits(self, reference: Reference, cases: Cases) -> tuple[list[Chart], list[Listing], list[str]]:
        schema, old = reference.schema, validated_within(reference, None)
        before = self._before(reference, None)
        rows: list[list[str | int | float | None]] = []
        for key, estimate in self._estimates(reference, cases).items():
            now, then = MEASURES[key].metric(estimate), MEASURES[key].metric(before.get(key))
            rows.append([now.label, format_value(now), format_interval(now), format_value(then)])
        headers = ["Measure", "These cases", "95% interval", "Reference"]
        tables = [Listing(title="Against the reference", headers=headers, rows=rows)]

        if schema.task == "multiclass":
            charts, more = confusion.class_exhibits(cases, old)
            return charts, tables + more, []
        if schema.task == "regression":
            target = columns_of(schema)[1]
            notes = [f"An error is large if it is over {1 + self.most_rise:g} times the reference's 90th percentile."]
            charts = reliability_chart(cases, 20, f"Predicted {target}", f"Observed {target}")
            return [chart.model_copy(update={"title": "Observed against predicted"}) for chart in charts], tables, notes
        notes = []
        if 0 < min(cases.observed.sum(), (~cases.observed).sum()) < LEAST_FOR_INTERVAL:
            notes.append(f"With under {LEAST_FOR_INTERVAL} cases of one outcome, the AUC's interval is too narrow.")
        if self.threshold is None:
            notes.append("No decision threshold is set, so there is no confusion matrix, sensitivity or specificity.")
        else:
            tables.append(confusion.threshold_matrix(cases, self.threshold, schema.positive_in_words))
        curves = confusion.roc_curves(cases, "These cases")
        curves += reference.learn("roc curve", lambda: confusion.roc_curves(old, "Reference"))
        return confusion.roc_chart(curves), tables, notes

    def _estimates(self, reference: Reference, cases: Cases) -> Estimates:
        if reference.schema.task == "binary":
            return measures.binary(cases, are_probabilities(reference), self.threshold)
        if reference.schema.task == "multiclass":
            return measures.multiclass(cases)

        def ninetieth() -> float | None:
            old = validated_within(reference, cases.group)
            return float(np.quantile(np.abs(old.observed - old.predicted), 0.9)) if len(old) else None

        usual = reference.learn(("ninetieth error", cases.group), ninetieth)
        return measures.regression(cases, None if usual is None else usual * (1 + self.most_rise))

    def _before(self, reference: Reference, group: Group | None) -> Estimates:
        """The same subgroup's figures in the reference. Empty where it has too few cases."""

        def measured() -> Estimates:
            cases = validated_within(reference, group)
            return self._estimates(reference, cases) if len(cases) >= self.least_rows else {}

        return reference.learn((self, "before", group), measured)

    def _guides(self, key: str, before: Estimates) -> dict[str, float | None]:
        measure, old = MEASURES[key], before.get(key)
        agreed = getattr(self, f"{'most' if measure.lower_is_better else 'least'}_{key}", None)
        return (measure.guides(old.value, self.most_drop, self.most_rise) if old else {}) | {"Agreed limit": agreed}

    def _against_reference(self, key: str, measure: Measure, now: Estimate, old: Estimate) -> Trial:
        allowance = measure.allowance(old.value, self.most_drop, self.most_rise)
        departure, *ends = (in_limits(measure.loss(old.value, x), allowance) for x in (now.value, now.low, now.high))
        message = (
            f"{measure.name} {measure.worsened} from {measure.write(old.value)} in the reference to "
            f"{with_interval(measure.metric(now))}, past the limit of "
            f"{measure.write(measure.limit(old.value, allowance))}. The model {measure.harm}"
        )
        chance = chance_above(now, old) if measure.lower_is_better else chance_above(old, now)
        return Trial(key, chance, departure, max(ends), message)

    def _against_limit(self, key: str, now: Estimate, limit: float) -> Trial:
        measure = MEASURES[key]
        allowance = measure.allowance(limit, self.most_drop, self.most_rise)

        def departure(value: float) -> float:
            loss = measure.loss(limit, value)
            return 1 + in_limits(loss, allowance) if loss else 0

        message = (
            f"{measure.name} is {with_interval(measure.metric(now))}, "
            f"{'above' if measure.lower_is_better else 'below'} the agreed limit of {measure.write(limit)}"
        )
        chance = chance_beyond(now, limit, above=measure.lower_is_better)
        reach = max(departure(now.low), departure(now.high))
        return Trial(f"agreed {key}", chance, departure(now.value), reach, message, agreed=True, metric=key)

    def _unless_case_mix(self, trial: Trial, reference: Reference, cases: Cases, now: Estimate, old: Estimate) -> Trial:
        old_rate = reference.learn(
            ("event rate", cases.group), lambda: float(validated_within(reference, cases.group).observed.mean())
        )
        lost, at_worst = (
            measures.skill_lost((old.value, old_rate), (score, float(cases.observed.mean())), self.most_drop)
            for score in (now.value, now.high)
        )
        return replace(trial, departure=min(trial.departure, lost), reach=min(trial.reach, at_worst))

    def _recall_trials(self, cases: Cases, before: Cases) -> list[Trial]:
        now = measures.recalls(cases)
        known = [(name, old) for name, old in measures.recalls(before).items() if old]
        return [
            self._against_reference(name, Measure("Recall", name, "misses more of them", "share"), recall, old)
            for name, old in sorted(known, key=lambda pair: -pair[1].size)[:MOST_CLASSES_JUDGED]
            if (recall := now[name]) and min(recall.size, old.size) >= QUOTABLE_ROWS
        ]
