"""Whether a version's predictions can be taken at face value."""

import math
from typing import ClassVar, Literal

import numpy as np
from pydantic import Field
from scipy.special import ndtr

from tenure.checks.calibration import Calibration as Monitored
from tenure.checks.outcomes.cases import Cases as Pairs
from tenure.checks.outcomes.cases import columns_of
from tenure.checks.outcomes.reading import Reading
from tenure.checks.outcomes.reliability import amount_table, bin_table, reliability_chart
from tenure.diagnostics.base import Diagnosis
from tenure.diagnostics.concerns import conclude, insufficient, too_few
from tenure.diagnostics.exhibits import Row, cells
from tenure.diagnostics.trust import readings
from tenure.evaluation.cases import Cases
from tenure.evaluation.sample import TRAINED_ON
from tenure.evaluation.study import Study, cases_of, unscored
from tenure.evaluation.wording import metric
from tenure.formats import counted, format_share
from tenure.results import QUOTABLE_ROWS, Chart, Listing, Metric, Series
from tenure.stats import calibration as stats
from tenure.stats.design import design_effect, widened
from tenure.stats.estimates import Estimate

MAIN = ("observed_expected", "calibration_intercept", "calibration_slope", "ece")
MOST_DIAGRAMS = 6


class Calibration(readings.CalibrationLimits):
    key: ClassVar[str] = "calibration"
    title: ClassVar[str] = Monitored.title
    purpose: ClassVar[str] = Monitored.purpose

    bins: int = Monitored.model_fields["bins"]  # type: ignore[assignment]
    binning: Literal["equal width", "equal count"] = Monitored.model_fields["binning"]  # type: ignore[assignment]
    least_rows: int = Field(default=50, ge=QUOTABLE_ROWS, title="Least cases", description="Fewer are not judged.")

    def unsuited(self, study: Study) -> str | None:
        if reason := unscored(study):
            return reason
        if readings.promises_rates(study, cases_of(study)):
            return None
        if study.schema.task == "multiclass":
            return "It needs a probability for each class."
        return "The predictions are scores, which promise no rate. Recalibration turns them into probabilities."

    def run(self, study: Study) -> Diagnosis:
        cases = cases_of(study)
        if not len(cases):
            return insufficient("No row has both a prediction and an outcome.", cases)
        notes = [*cases.notes, *[TRAINED_ON] * (study.split == "training")]
        if study.schema.task == "multiclass":
            by_class = self.gauge.read_classes(study, cases)
            reading, (charts, tables) = readings.together(by_class), self._class_exhibits(study, cases, by_class)
            notes.append("The metrics are for each case's likeliest class. Every class is judged against the rest too.")
        else:
            reading, (charts, tables) = self.gauge.read(study, cases), self._exhibits(study, cases)
        if cases.subjects is not None:
            notes.append("Intervals and tests allow for rows of the same subject.")
        metrics = {key: figure for key, figure in reading.metrics.items() if key != "brier"}
        if study.schema.task == "binary":
            metrics |= self._further_metrics(cases)
        parts = {"metrics": metrics, "charts": charts, "tables": tables, "notes": notes + reading.gaps}
        if short := too_few(cases, self.least_rows) or (not reading.trials and insufficient(reading.gaps[0], cases)):
            return short.model_copy(update=parts)
        caveat = (
            ""
            if reading.conclusive
            else ", though the figures are too near a limit, for this many cases, to rule it out"
        )
        return conclude(
            self.key,
            self.miscalibrations(readings.concerns_of(reading, [name for name in columns_of(study.schema) if name])),
            f"No miscalibration beyond the limits is shown in {counted(len(cases), 'case')}: {reading.headline}"
            f"{caveat}.",
            "Do not take the predictions at face value. Recalibrate them on validation data, and judge the result on "
            "other cases.",
            rows_used=len(cases),
            **parts,
        )

    def _further_metrics(self, cases: Cases) -> dict[str, Metric]:
        events, risks = cases.outcomes.astype(bool), cases.predictions
        even = stats.calibration_error(stats.binned(events, risks, stats.equal_count_edges(risks, self.bins)))
        even = widened(even, readings.effect_of(Pairs(events, risks), cases.subjects), 0, 1)
        found = {"ece_equal_count": metric("Expected calibration error, in bins of equal count", even)}
        if line := stats.logistic_line(events, stats.log_odds(risks)):
            found["joint_intercept"] = Metric(label="Intercept when fitted with the slope", value=line.intercept)
        # Spiegelhalter (1986): the Brier score less what the predictions themselves expect, in standard errors.
        excess = (events - risks) * (1 - 2 * risks)
        if variance := float(np.square(1 - 2 * risks) @ (risks * (1 - risks))):
            z = float(excess.sum()) / math.sqrt(variance * design_effect(excess, cases.subjects))
            found["spiegelhalter_z"] = Metric(label="Spiegelhalter's z", value=z)
            found["spiegelhalter_p"] = Metric(label="Its p-value", value=float(2 * ndtr(-abs(z))))
        return found

    def _exhibits(self, study: Study, cases: Cases) -> tuple[list[Chart], list[Listing]]:
        if study.schema.task == "survival":
            return self._survival_exhibits(study, cases)
        if study.schema.task == "regression":
            pairs, target = Pairs(cases.outcomes, cases.predictions), study.schema.named("target")
            charts = self._diagram(pairs, cases, f"Predicted {target}", f"Observed {target}")
            table = amount_table(pairs, self.bins)
        else:
            pairs = Pairs(cases.outcomes.astype(bool), cases.predictions)
            charts = self._diagram(pairs, cases, "Predicted probability", "Observed rate")
            table = bin_table(self.gauge.bins_of(pairs))
        if cases.subjects is not None:
            # The last column's intervals take rows to be independent. The diagram has the wider ones.
            table = Listing(title=table.title, headers=table.headers[:-1], rows=[row[:-1] for row in table.rows])
        return charts, [table]

    def _class_exhibits(
        self, study: Study, cases: Cases, by_class: dict[str | None, Reading]
    ) -> tuple[list[Chart], list[Listing]]:
        charts = [
            chart.model_copy(update={"title": f"{chart.title}: {name or readings.LIKELIEST}"})
            for name, pairs in list(readings.two_way_views(study, cases).items())[:MOST_DIAGRAMS]
            for chart in self._diagram(pairs, cases, "Predicted probability", "Observed rate")
        ]
        headers = [header for key in MAIN for header in (by_class[None].metrics[key].label, "95% interval")]
        rows: list[Row] = [
            [name, *(cell for key in MAIN for cell in cells(reading.metrics[key]))]
            for name, reading in by_class.items()
            if name is not None
        ]
        return charts, [Listing(title="Calibration by class", headers=["Class", *headers], rows=rows)]

    def _survival_exhibits(self, study: Study, cases: Cases) -> tuple[list[Chart], list[Listing]]:
        horizon, count = study.schema.horizon or 0, max(min(self.bins, len(cases) // 30), 1)
        effect = readings.effect_of(readings.survival_pairs(study, cases), cases.subjects)
        bins = [
            (rows, predicted, metric("", widened(risk, effect, 0, 1), style="share"))
            for rows, predicted, risk in readings.risks_in_bins(
                cases, horizon, stats.equal_count_edges(cases.predictions, count)
            )
            if rows >= QUOTABLE_ROWS
        ]
        if not bins:
            return [], []
        x = [predicted for _, predicted, _ in bins]
        y, low, high = ([getattr(risk, part) for *_, risk in bins] for part in ("value", "low", "high"))
        ends = [min(x + y), max(x + y)]
        series = [
            Series(name="Kaplan-Meier, with 95% interval", style="points", x=x, y=y, low=low, high=high),
            Series(name="Perfect calibration", style="guide", x=ends, y=[*ends]),
        ]
        x_label, y_label = (f"{side} risk by {horizon:g}" for side in ("Predicted", "Observed"))
        table = Listing(
            title="Calibration by bin",
            headers=["Mean predicted", "Cases", "Observed", "95% interval"],
            rows=[[format_share(predicted), rows, *cells(risk)] for rows, predicted, risk in bins],
        )
        return [Chart(title="Reliability diagram", x_label=x_label, y_label=y_label, series=series)], [table]

    def _diagram(self, pairs: Pairs, cases: Cases, x_label: str, y_label: str) -> list[Chart]:
        charts = reliability_chart(pairs, self.bins, x_label, y_label)
        if not charts or cases.subjects is None:
            return charts
        seen, ideal = charts[0].series
        effect = readings.effect_of(pairs, cases.subjects)
        bounds = (0, 1) if pairs.observed.dtype == bool else (-math.inf, math.inf)
        wide = [
            widened(Estimate(y or 0, low or 0, high or 0, 0, 1), effect, *bounds)
            for y, low, high in zip(seen.y, seen.low or [], seen.high or [], strict=True)
        ]
        seen = seen.model_copy(update={"low": [each.low for each in wide], "high": [each.high for each in wide]})
        return [charts[0].model_copy(update={"series": [seen, ideal]})]
