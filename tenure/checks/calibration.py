"""Whether outcomes happen as often, or are as large, as the model says."""

import math
from dataclasses import replace
from typing import ClassVar, Literal

import numpy as np
from pydantic import Field
from scipy.special import expit

from tenure.checks.base import Reference
from tenure.checks.columns.wording import called
from tenure.checks.outcomes.bands import banding
from tenure.checks.outcomes.cases import Cases, are_probabilities, columns_of, validated
from tenure.checks.outcomes.check import OutcomeCheck
from tenure.checks.outcomes.reading import Reading, Trial, in_limits
from tenure.checks.outcomes.reliability import amount_table, bin_table, reliability_chart
from tenure.evaluation.wording import ONE_CLASS, metric
from tenure.formats import counted, format_number, format_share, with_interval
from tenure.results import Chart, Listing
from tenure.schema import Schema
from tenure.stats import calibration as stats
from tenure.stats import reweighting
from tenure.stats.accuracy import brier
from tenure.stats.estimates import Estimate

LABELS = {
    "observed_expected": "Observed / expected",
    "calibration_intercept": "Calibration intercept",
    "calibration_slope": "Calibration slope",
    "ece": "Expected calibration error",
    "brier": "Brier score",
}
# Of each outcome. With fewer, the test of the slope alarms more often than its p-value says.
LEAST_FOR_SLOPE = 10
NO_SLOPE = "No slope fits: the predictions are all alike, or they separate the outcomes completely."
SCORES = "The predictions are scores, not probabilities."


class Calibration(OutcomeCheck):
    key: ClassVar[str] = "calibration"
    title: ClassVar[str] = "Calibration"
    purpose: ClassVar[str] = "Whether outcomes happen as often, or are as large, as the model predicts."
    method_version: ClassVar[int] = 2
    fault: ClassVar[str] = "miscalibration"
    by_subgroup: ClassVar[tuple[str, ...]] = ("observed_expected", "mean_error", "calibration_slope", "ece")
    remedy: ClassVar[str] = (
        "Confirm that the outcomes are complete and recorded as before. If they are, do not take the predictions at "
        "face value: recalibrate on recent cases, or retrain if performance has fallen too."
    )

    ratio_limit: float = Field(
        default=1.25,
        gt=1,
        le=10,
        title="Limit on observed / expected",
        description="How many times more, or less, than predicted the outcomes may be. 1.25 allows 0.8 to 1.25.",
    )
    least_slope: float = Field(
        default=0.7, ge=0, lt=1, title="Least slope", description="Below this, the predictions are too extreme."
    )
    most_slope: float = Field(
        default=1.4, gt=1, le=10, title="Greatest slope", description="Above this, the predictions are too cautious."
    )
    most_ece: float = Field(
        default=0.05,
        gt=0,
        le=1,
        title="Greatest calibration error",
        description="The average gap allowed between predicted and observed rates. 0.05 is five percentage points.",
    )
    most_bias: float = Field(
        default=0.2,
        gt=0,
        le=10,
        title="Greatest mean error",
        description="For a regression: the mean error allowed, in standard deviations of the period's outcomes.",
    )
    bins: int = Field(default=10, ge=2, le=100, title="Bins", description="For the diagram, the table and the error.")
    binning: Literal["equal width", "equal count"] = Field(
        default="equal width", title="Binning", description="How probabilities are binned for the table and the error."
    )
    scores: bool = Field(
        default=False,
        title="Predictions are scores",
        description="Set this if the predictions lie between 0 and 1 but are not meant as probabilities.",
    )

    def unsuited(self, schema: Schema) -> str | None:
        if schema.class_columns:
            return "Only the diagnostics judge the calibration of several classes."
        if schema.task == "multiclass":
            return "Calibration needs a probability or an amount, and this model predicts one of several classes."
        return super().unsuited(schema)

    def measure(self, reference: Reference, cases: Cases) -> Reading:
        if reference.schema.task == "regression":
            reading = self._amounts(reference, cases)
        else:
            reading = (self._scores if self._has_scores(reference) else self._probabilities)(reference, cases)
        guides = {
            "observed_expected": _guides(1 / self.ratio_limit, 1, self.ratio_limit),
            "calibration_slope": _guides(self.least_slope, 1, self.most_slope),
            "ece": {"Limit": self.most_ece},
        }
        for key in guides.keys() & reading.metrics.keys():
            reading.metrics[key] = reading.metrics[key].against(guides[key])
        return reading

    def exhibits(self, reference: Reference, cases: Cases) -> tuple[list[Chart], list[Listing], list[str]]:
        if reference.schema.task == "regression":
            target = columns_of(reference.schema)[1]
            charts = reliability_chart(cases, self.bins, f"Predicted {target}", f"Observed {target}")
            return charts, [amount_table(cases, self.bins)], []
        notes, x_label = [], "Predicted probability"
        if self._has_scores(reference):
            cause = "" if self.scores else " Some in the reference lie outside 0 to 1."
            notes = [f"{SCORES}{cause} Each is read as the outcome rate that like scores had in the reference."]
            if not self._can_read_scores(reference):
                return [], [], notes
            cases = replace(cases, predicted=expit(_score_logits(reference, cases)))
            x_label = "Rate that the score had in the reference"
        charts = reliability_chart(cases, self.bins, x_label, "Observed rate")
        return charts, [bin_table(self._binned(cases))], notes

    def _has_scores(self, reference: Reference) -> bool:
        return self.scores or not are_probabilities(reference)

    def _can_read_scores(self, reference: Reference) -> bool:
        events = validated(reference).cases.observed
        return len(events) >= self.least_rows and min(events.sum(), (~events).sum()) >= LEAST_FOR_SLOPE

    def _binned(self, cases: Cases) -> stats.Bins:
        if self.binning == "equal width":
            return stats.binned(cases.observed, cases.predicted, stats.equal_width_edges(self.bins))
        return stats.binned(cases.observed, cases.predicted, stats.equal_count_edges(cases.predicted, self.bins))

    def _probabilities(self, reference: Reference, cases: Cases) -> Reading:
        events, risks = cases.observed, cases.predicted
        logits, total = stats.log_odds(risks), int(events.sum())
        rate, chance = stats.event_rate(events, logits), stats.chance_of_total(total, logits)
        reading = self._level(reference, cases, rate, float(risks.mean()), chance, "the model predicted")
        line, bins = stats.logistic_line(events, logits), self._binned(cases)
        ece = stats.calibration_error(bins)
        rarer = min(total, len(cases) - total)
        for key, estimate, reason in [
            ("calibration_intercept", stats.intercept(events, logits), ONE_CLASS),
            ("calibration_slope", line.slope if line else None, NO_SLOPE if rarer else ONE_CLASS),
            ("ece", ece, ""),
            ("brier", brier(events, risks), ""),
        ]:
            reading.metrics[key] = metric(LABELS[key], estimate, reason)

        if rarer < LEAST_FOR_SLOPE:
            reading.gaps.append(f"The slope was not judged, since it needs {LEAST_FOR_SLOPE} cases of each outcome.")
        elif line:
            reading.trials.append(self._slope(line, float(logits.std()) / math.log(self.ratio_limit)))
        message = (
            f"predicted and observed rates differ by {100 * ece.value:.1f} percentage points on average, across the "
            f"range of predictions; the limit is {100 * self.most_ece:g}"
        )
        departure, reach = ece.value / self.most_ece, ece.high / self.most_ece
        reading.trials.append(Trial("ece", stats.chance_of_bins(bins), departure, reach, message, fallback=True))
        return reading

    def _scores(self, reference: Reference, cases: Cases) -> Reading:
        """A score promises no rate, so it is held to the rates that it had in the reference."""
        undefined = {key: metric(label, None, SCORES) for key, label in LABELS.items()}
        if not self._can_read_scores(reference):
            return Reading(undefined, gaps=["The reference has too few outcomes to show what rate each score means."])
        logits, banded = _score_logits(reference, cases), banding(reference)
        factor = reweighting.uncertainty_factor(banded.bands["rate"], banded.counts(cases.predicted))
        rate = stats.event_rate(cases.observed, logits)
        low, high = (rate.value + (end - rate.value) * factor for end in (rate.low, rate.high))
        rate = replace(rate, low=max(low, 0.0), high=min(high, 1.0))
        chance = reweighting.chance_of_banded_total(int(cases.observed.sum()), logits, factor)
        expected = float(expit(logits).mean())
        reading = self._level(reference, cases, rate, expected, chance, "like scores in the reference had")
        return replace(reading, metrics=undefined | reading.metrics)

    def _level(
        self, reference: Reference, cases: Cases, rate: Estimate, expected: float, chance: float, source: str
    ) -> Reading:
        def departure(observed: float) -> float:
            # A common outcome cannot become much commoner, so the limit holds for its absence too.
            return max(self._ratio(observed, expected), -self._ratio(1 - observed, 1 - expected), key=abs)

        ratio = metric(LABELS["observed_expected"], _divided(rate, expected), "No case was expected to occur.")
        event = f"{columns_of(reference.schema)[1]} is “{reference.schema.positive_in_words}”"
        rates = f"{format_share(rate.value)} of {counted(len(cases), 'case')}, where {source} {format_share(expected)}"
        message = f"the outcome ({event}) occurred in {rates}, so the model "
        message += f"{'understates' if rate.value > expected else 'overstates'} its likelihood"
        if abs(self._ratio(rate.value, expected)) <= 1:
            others = format_number((1 - rate.value) / max(1 - expected, 1e-12))
            message += f". Among cases without it, observed / expected is {others}; {self._ratio_limits()}"
        elif ratio.value is not None:
            message += f". Observed / expected is {with_interval(ratio)}; {self._ratio_limits()}"
        reach = max(abs(departure(rate.low)), abs(departure(rate.high)))
        headline = f"the outcome occurred in {format_share(rate.value)}, where {source} {format_share(expected)}"
        trial = Trial("level", chance, departure(rate.value), reach, message, metric="observed_expected")
        return Reading({"observed_expected": ratio}, [trial], headline)

    def _amounts(self, reference: Reference, cases: Cases) -> Reading:
        observed, predicted = cases.observed, cases.predicted
        (bias, chance), line = stats.mean_error(observed, predicted), stats.straight_line(observed, predicted)
        expected, allowed = float(predicted.mean()), self.most_bias * float(observed.std())
        has_ratio = _never_negative(reference) and expected > 0

        def departure(error: float) -> float:
            by_ratio = self._ratio(expected + error, expected) if has_ratio else 0
            return max(in_limits(error, max(allowed, 1e-6 * abs(expected))), by_ratio, key=abs)

        level = replace(bias, value=expected + bias.value, low=expected + bias.low, high=expected + bias.high)
        ratio = _divided(replace(level, low=max(level.low, min(level.value, 0))), expected) if has_ratio else None
        metrics = {
            "observed_expected": metric(LABELS["observed_expected"], ratio, "The mean prediction is not above zero."),
            "mean_error": metric("Mean of observed − predicted", bias),
            "calibration_slope": metric(
                LABELS["calibration_slope"], line.slope if line else None, "There are too few distinct predictions."
            ),
        }
        metrics["mean_error"] = metrics["mean_error"].against(_guides(-allowed, 0, allowed))
        if not _never_negative(reference):
            del metrics["observed_expected"]
        averages = f"averaged {format_number(level.value)}, where the model predicted {format_number(expected)}"
        message = f"the {called('outcome', columns_of(reference.schema)[1])} {averages}, so the model predicts too "
        message += f"{'low' if bias.value > 0 else 'high'}. Over {counted(len(cases), 'case')}, "
        if has_ratio and abs(self._ratio(level.value, expected)) > 1:
            message += f"observed / expected is {with_interval(metrics['observed_expected'])}; {self._ratio_limits()}"
        else:
            message += f"the mean error is {with_interval(metrics['mean_error'])}; "
            message += f"the limit is {format_number(allowed)} either way"
        reach = max(abs(departure(bias.low)), abs(departure(bias.high)))
        trials = [Trial("level", chance, departure(bias.value), reach, message, metric=next(iter(metrics)))]
        if line:
            slope = self._slope(line, in_limits(float(predicted.std()), allowed))
            # Outcomes that are all twice their predictions have a slope of 2 as well, which is the same fault.
            in_proportion = (
                ratio and self.least_slope * ratio.value <= line.slope.value <= self.most_slope * ratio.value
            )
            trials.append(replace(slope, fallback=bool(in_proportion)))
        return Reading(metrics, trials, f"the outcome {averages}")

    def _slope(self, line: stats.Line, spread: float) -> Trial:
        """`spread` is that of the predictions, in limits on the level. A slope matters little if they hardly vary."""

        def departure(slope: float) -> float:
            return (slope - 1) * min(1 / abs((self.most_slope if slope > 1 else self.least_slope) - 1), spread)

        slope = line.slope
        meaning = "too cautious: outcomes differ more between high and low predictions than the model says"
        if slope.value < 1:
            meaning = "too extreme: outcomes differ less between high and low predictions than the model says"
        if slope.high < 0:
            meaning = "the wrong way round: higher predictions go with lower outcomes"
        message = (
            f"the predictions are {meaning}. The calibration slope is {with_interval(metric('', slope))}; "
            f"the limits are {self.least_slope:g} to {self.most_slope:g}"
        )
        reach = max(abs(departure(slope.low)), abs(departure(slope.high)))
        return Trial("slope", line.chance, departure(slope.value), reach, message, metric="calibration_slope")

    def _ratio(self, observed: float, expected: float) -> float:
        return math.log(max(observed, 1e-12) / max(expected, 1e-12), self.ratio_limit)

    def _ratio_limits(self) -> str:
        return f"the limits are {1 / self.ratio_limit:.3g} to {self.ratio_limit:g}"


def _guides(lower: float, perfect: float, upper: float) -> dict[str, float]:
    return {"Lower limit": lower, "Perfect": perfect, "Upper limit": upper}


def _divided(level: Estimate, expected: float) -> Estimate | None:
    if expected < 1e-100:
        return None
    value, low, high, error = (part / expected for part in (level.value, level.low, level.high, level.error))
    return Estimate(value, low, high, error, level.size)


def _score_logits(reference: Reference, cases: Cases) -> np.ndarray:
    banded = banding(reference)
    return reweighting.band_logits(banded.bands["rate"])[stats.bin_of(cases.predicted, banded.edges)]


def _never_negative(reference: Reference) -> bool:
    """Whether outcomes are amounts, such as counts or losses, of which a ratio makes sense."""
    return reference.learn("never negative", lambda: bool((validated(reference).cases.observed >= 0).all()))
