"""Whether a version's predictions can be taken at face value."""

import math
from dataclasses import replace
from typing import Any, ClassVar

import numpy as np
from pydantic import Field
from scipy.special import ndtr

from tenure.diagnostics.base import Diagnosis
from tenure.diagnostics.concerns import MORE_CASES, Concern, conclude, insufficient, too_few
from tenure.diagnostics.exhibits import Row, cells
from tenure.diagnostics.reliability.limits import JudgesCalibration, concerns_of, promises_rates
from tenure.evaluation.calibration import Gauge
from tenure.evaluation.calibration_limits import BINNING, BINS, Binning
from tenure.evaluation.cases import Cases
from tenure.evaluation.metrics import METRICS
from tenure.evaluation.reliability import calibration_exhibits
from tenure.evaluation.rows import prediction_columns
from tenure.evaluation.sample import TRAINED_ON
from tenure.evaluation.study import Study, cases_of, unscored
from tenure.evaluation.views import BY_CLASS, counts_of, two_way_views
from tenure.evaluation.wording import metric
from tenure.formats import counted
from tenure.results import QUOTABLE_ROWS, Listing, Metric
from tenure.stats import calibration as stats

MAIN = ("observed_expected", "calibration_intercept", "calibration_slope", "ece")
RECALIBRATE = (
    "Do not take the predictions at face value. Recalibrate them on validation data, and judge the result on other "
    "cases."
)


class Calibration(JudgesCalibration):
    key: ClassVar[str] = "calibration"
    title: ClassVar[str] = "Calibration"
    purpose: ClassVar[str] = "Whether outcomes happen as often, or are as large, as the model predicts."
    method_version: ClassVar[int] = 2

    bins: int = BINS
    binning: Binning = BINNING
    least_rows: int = Field(default=50, ge=QUOTABLE_ROWS, title="Least cases", description="Fewer are not judged.")

    def unsuited(self, study: Study) -> str | None:
        if reason := unscored(study):
            return reason
        if promises_rates(cases_of(study)):
            return None
        if study.schema.task == "multiclass":
            return "It needs a probability for each class."
        return "The predictions are scores, which promise no rate. Recalibration turns them into probabilities."

    def run(self, study: Study) -> Diagnosis:
        cases, target = cases_of(study), study.schema.named("target") or ""
        if not len(cases):
            return insufficient("No row has both a prediction and an outcome.", cases)
        gauge, views = replace(self.gauge(study), bins=self.bins, binning=self.binning), two_way_views(cases)
        reading = gauge.read(cases)
        charts, tables = calibration_exhibits(views, gauge.edges(views[None]), self.bins, target)
        notes = [*cases.notes, *([TRAINED_ON] if study.split == "training" else [])]
        if len(views) > 1:
            tables = [_class_table(gauge, views)]
            notes.append(BY_CLASS)
        if cases.subjects is not None:
            notes.append("Intervals and tests allow for rows of the same subject.")
        metrics = reading.metrics | (self._further_metrics(cases) if cases.task == "binary" else {})
        metrics.pop("mean_error", None)
        parts: dict[str, Any] = {
            "metrics": metrics,
            "charts": charts,
            "tables": tables,
            "notes": notes,
            "unchecked": reading.unchecked,
        }
        if short := too_few(cases, self.least_rows):
            return short.model_copy(update=parts)
        if not reading.comparisons:
            return insufficient(reading.unchecked[0].reason, cases).model_copy(update=parts)
        columns, count = [*prediction_columns(study.schema), target], counted(len(cases), "case")
        concerns = self.miscalibrations(concerns_of(reading, columns))
        level = next(each for each in reading.required if each.key != "calibration_slope")
        alpha = self.false_alarm_rate / len(reading.comparisons)
        caught = level.would_have_shown(alpha, cases.task)
        if not concerns and not reading.is_cleared:
            doubt = f"The {count} cannot rule out serious miscalibration: {reading.headline}. {caught}"
            concerns = [Concern("inconclusive", doubt, MORE_CASES, columns, key=level.key, figure=level.estimate)]
        all_well = f"The {count} rule out serious miscalibration: {reading.headline}. {caught}"
        detectable = {level.key: level.detectable(alpha)}
        return conclude(self.key, concerns, all_well, RECALIBRATE, rows_used=len(cases), detectable=detectable, **parts)

    def _further_metrics(self, cases: Cases) -> dict[str, Metric]:
        events, risks, counts = cases.events, cases.risks, counts_of(cases)
        even = stats.calibration_error(stats.binned(events, risks, stats.equal_count_edges(risks, self.bins), counts))
        found = {"ece_equal_count": metric("Expected calibration error, in bins of equal count", even)}
        if line := stats.logistic_line(events, stats.log_odds(risks), counts):
            found["joint_intercept"] = Metric(label="Intercept when fitted with the slope", value=line.intercept)
        # Spiegelhalter (1986): the Brier score less what the predictions themselves expect, in standard errors.
        if variance := float(counts @ (np.square(1 - 2 * risks) * risks * (1 - risks))):
            z = float(counts @ ((events - risks) * (1 - 2 * risks))) / math.sqrt(variance)
            found["spiegelhalter_z"] = Metric(label="Spiegelhalter's z", value=z)
            found["spiegelhalter_p"] = Metric(label="Its p-value", value=float(2 * ndtr(-abs(z))))
        return found


def _class_table(gauge: Gauge, views: dict[str | None, Cases]) -> Listing:
    figures = {label: gauge.read_view(view, label).metrics for label, view in views.items() if label is not None}
    rows: list[Row] = [[label, *(cell for key in MAIN for cell in cells(own[key]))] for label, own in figures.items()]
    headers = [header for key in MAIN for header in (METRICS[key].label, "95% interval")]
    return Listing(key="classes", title="Calibration by class", headers=["Class", *headers], rows=rows)
