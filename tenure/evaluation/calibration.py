"""Measures whether outcomes happen as often, or are as large, as a model of any kind says."""

import math
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import bdtr, bdtrc

from tenure.evaluation.calibration_limits import Binning, CalibrationLimits
from tenure.evaluation.cases import NOT_FOLLOWED, Cases
from tenure.evaluation.evidence import Comparison, Range, Reading
from tenure.evaluation.metrics import METRICS
from tenure.evaluation.views import LIKELIEST, counts_of, two_way_views
from tenure.evaluation.wording import ONE_CLASS, metric, told
from tenure.formats import counted, format_number, format_share
from tenure.results import Metric
from tenure.schema import Schema
from tenure.stats import calibration as stats
from tenure.stats import censoring
from tenure.stats.design import p_value_in_clusters
from tenure.stats.estimates import Z95, Estimate

# Of each outcome. With fewer, the test of the slope alarms more often than its p-value says.
LEAST_FOR_SLOPE = 10
NO_SLOPE = "No slope fits: the predictions are all alike, or they separate the outcomes completely."


@dataclass(frozen=True)
class Gauge:
    limits: CalibrationLimits
    schema: Schema
    # See `are_amounts`.
    has_ratio: bool = False
    bins: int = 10
    binning: Binning = "equal width"
    # See `share_of_zeros`.
    zeros: float = 0

    def read(self, cases: Cases) -> Reading:
        """Of at least one case, whose predictions promise a rate or an amount."""
        reading = self.read_views(two_way_views(cases))
        if cases.task == "regression":
            reading.metrics["calibration_intercept"] = reading.metrics["mean_error"]
        return reading

    def read_views(self, views: dict[str | None, Cases]) -> Reading:
        """Of a multiclass model the metrics are its likeliest class's, and a pass waits only for those."""
        reading = self.read_view(views[None])
        for label, view in views.items():
            if label is not None:
                own = self.read_view(view, label).comparisons
                reading.comparisons += [replace(each, label=label, required=False) for each in own]
        if len(views) > 1:
            # Predictions that are too extreme also put the level out, so the cause comes before its effect.
            reading.comparisons.sort(key=lambda each: each.key != "calibration_slope")
        return reading

    def read_view(self, cases: Cases, label: str | None = None) -> Reading:
        counts = counts_of(cases)
        lead = f"for {LIKELIEST if label is None else f'“{label}”'}, " if self.schema.task == "multiclass" else ""
        if cases.task == "regression":
            reading = self._amounts(cases, counts)
        elif cases.durations is not None:
            reading = self._survival(cases, counts)
        else:
            reading = self._probabilities(cases, counts, label, lead)
        if cases.subjects is not None:
            reading.comparisons = [
                replace(each, p_value=max(each.p_value, p_value_in_clusters(each.p_value, 1, cases.units)))
                for each in reading.comparisons
            ]
        return with_guides(reading)

    def level(
        self, cases: Cases, counts: np.ndarray, source: str = "the model predicted", label: str | None = None
    ) -> Reading:
        """Observed / expected alone, of a two-way outcome."""
        expected = float(np.average(cases.risks, weights=counts))
        if cases.durations is None:
            logits = stats.log_odds(cases.risks)
            rate = stats.event_rate(cases.events, logits, counts)
            p_value = stats.p_value_of_total(float(counts @ cases.events), logits, counts)
            return self._level(cases, rate, expected, p_value, source, label)
        if (risk := censoring.risk_by(cases.horizon, cases.durations, cases.outcomes == 1, counts)) is None:
            reading = Reading()
            reading.lacks("observed_expected", NOT_FOLLOWED)
            return reading
        size = math.ceil(risk.size)
        hits = risk.value * size
        p_value = 2 * min(bdtr(math.ceil(hits), size, expected), bdtrc(math.floor(hits) - 1, size, expected), 0.5)
        rate = risk
        if struck := float(counts @ cases.events):
            # The customary interval, from the number of events (McLernon et al. 2023), unless censoring leaves less.
            factor = math.exp(min(Z95 / math.sqrt(struck), 50))
            rate = replace(
                risk, low=min(risk.value / factor, risk.low), high=max(min(risk.value * factor, 1), risk.high)
            )
        reading = self._level(cases, rate, expected, float(p_value), source, label)
        reading.metrics["observed_risk"] = metric("Kaplan-Meier risk by the horizon", risk, style="share")
        reading.metrics["mean_predicted_risk"] = Metric(label="Mean predicted risk", value=expected, style="share")
        return reading

    def edges(self, cases: Cases) -> np.ndarray:
        if self.binning == "equal width":
            return stats.equal_width_edges(self.bins)
        return stats.equal_count_edges(cases.risks, self.bins)

    def _probabilities(self, cases: Cases, counts: np.ndarray, label: str | None, lead: str) -> Reading:
        events, logits = cases.events, stats.log_odds(cases.risks)
        reading = self.level(cases, counts, label=label)
        intercept = stats.intercept(events, logits, counts)
        reading.metrics["calibration_intercept"] = METRICS["calibration_intercept"].metric(intercept, reason=ONE_CLASS)
        rarer = min(int(events.sum()), int((~events).sum()))
        line = stats.logistic_line(events, logits, counts)
        self._add_slope(reading, line, _spread(logits, counts) / math.log(self.limits.ratio_limit), rarer, lead)
        bins = stats.binned(events, cases.risks, self.edges(cases), counts)
        self._add_curve(reading, stats.calibration_error(bins), stats.p_value_of_bins(bins), lead)
        return reading

    def _survival(self, cases: Cases, counts: np.ndarray) -> Reading:
        assert cases.durations is not None
        reading = self.level(cases, counts)
        if (risk := reading.metrics.get("observed_risk")) is None:
            return reading
        hazards, shift = censoring.log_hazard(cases.risks), None
        if 0 < (risk.value or 0) < 1:
            ends = (risk.value or 0, risk.low or 0, risk.high or 0)
            value, low, high = (censoring.hazard_shift(hazards, end, counts) for end in ends)
            shift = Estimate(value, low, high, (high - low) / (2 * Z95), len(cases))
        reading.metrics["calibration_intercept"] = METRICS["calibration_intercept"].metric(shift, reason=ONE_CLASS)
        line = censoring.hazard_line(cases.horizon, cases.durations, cases.outcomes == 1, hazards, counts)
        spread = _spread(hazards, counts) / math.log(self.limits.ratio_limit)
        self._add_slope(reading, line, spread, int(cases.events.sum()))
        if bins := risks_in_bins(cases, counts, self.edges(cases)):
            mass, expected, observed, sizes = np.array(
                [(counts[at].sum(), mean, r.value, r.size) for at, mean, r in bins]
            ).T
            # Censoring leaves each bin worth fewer cases than it holds.
            weighed, tested = (
                stats.Bins(np.empty(0), part, part * observed, part * expected)
                for part in (mass * sizes.sum() / mass.sum(), sizes)
            )
            self._add_curve(reading, stats.calibration_error(weighed), stats.p_value_of_bins(tested))
        return reading

    def _level(
        self, cases: Cases, rate: Estimate, expected: float, p_value: float, source: str, label: str | None
    ) -> Reading:
        def within(ratio: float) -> Range:
            # A common outcome cannot become much commoner, so a limit holds for its absence too.
            others = 1 - expected
            return max(1 / ratio, (1 - others * ratio) / base), min(ratio, (1 - others / ratio) / base)

        base = max(expected, 1e-12)
        ratio, limit = _divided(rate, base), self.limits.ratio_limit
        figure = METRICS["observed_expected"].metric(
            ratio if expected else None, reason="No case was expected to occur."
        )
        named = f"the outcome ({self.schema.named('target')} is “{label or self.schema.positive_in_words}”) occurred"
        short = "the outcome occurred"
        if self.schema.task == "multiclass" and label is None:
            named = short = f"{LIKELIEST} was right"
        elif cases.durations is not None:
            named, short = f"by the horizon, {named}", f"by the horizon {short}"
        message = (
            f"{named} in {format_share(rate.value)} of {counted(cases.count, 'case')}, where {source} "
            f"{format_share(expected)}, so the model {'understates' if rate.value > expected else 'overstates'} "
            "its likelihood"
        )
        if 1 / limit <= ratio.value <= limit:
            others = format_number((1 - rate.value) / max(1 - expected, 1e-12))
            message += f". Among cases without it, observed / expected is {others}; {self._ratio_limits}"
        elif expected:
            message += f". Observed / expected is {told(ratio)}; {self._ratio_limits}"
        comparison = Comparison(
            "observed_expected", ratio, 1, within(limit), within(self._serious_ratio), p_value, message
        )
        headline = f"{short} in {format_share(rate.value)}, where {source} {format_share(expected)}"
        return Reading({"observed_expected": figure}, [comparison], headline)

    def _amounts(self, cases: Cases, counts: np.ndarray) -> Reading:
        observed, predicted, limits = cases.outcomes, cases.predictions, self.limits
        effect = len(cases) / float(counts.sum())
        bias, p_value = stats.mean_error(observed, predicted, counts, self.has_ratio)
        expected = float(np.average(predicted, weights=counts))
        spread = _spread(observed, counts) if np.ptp(observed) else 1e-6 * abs(expected)
        spread = max(spread, 1e-12 * abs(expected)) or 1e-12
        allowed, serious = limits.most_bias * spread, (limits.serious_bias or 2 * limits.most_bias) * spread
        level = replace(bias, value=expected + bias.value, low=expected + bias.low, high=expected + bias.high)
        averages = f"averaged {format_number(level.value)}, where the model predicted {format_number(expected)}"
        target = self.schema.named("target") or ""
        message = f"the outcome{'' if target.casefold() == 'outcome' else f' ({target})'} {averages}, so the model "
        message += f"predicts too {'low' if bias.value > 0 else 'high'}. Over {counted(cases.count, 'case')}, "
        of_bias = f"{message}the mean error is {told(bias)}; the limit is {format_number(allowed)} either way"
        reading = Reading(headline=f"the outcome {averages}")
        ratio = None
        if self.has_ratio and expected > 0:
            ratio = _divided(replace(level, low=max(level.low, min(level.value, 0))), expected)
            within, margins = ((1 / each, each) for each in (limits.ratio_limit, self._serious_ratio))
            of_ratio = f"{message}observed / expected is {told(ratio)}; {self._ratio_limits}"
            reading.comparisons.append(Comparison("observed_expected", ratio, 1, within, margins, p_value, of_ratio))
        if self.has_ratio:
            reason = "The mean prediction is not above zero."
            reading.metrics["observed_expected"] = METRICS["observed_expected"].metric(ratio, reason=reason)
        reading.metrics["mean_error"] = METRICS["mean_error"].metric(bias)
        said = any(each.material for each in reading.comparisons)
        reading.comparisons.append(
            Comparison("mean_error", bias, 0, (-allowed, allowed), (-serious, serious), p_value, of_bias, fallback=said)
        )
        variances = stats.amount_variances(observed, predicted, counts) if self.has_ratio else np.zeros(len(cases))
        if line := stats.straight_line(observed, predicted, counts):
            x = predicted - expected
            floor = stats.p_value_of_shortfall(x * (observed - predicted), x * x * variances, counts)
            line = replace(line, p_value=max(line.p_value, floor))
        self._add_slope(reading, line, _spread(predicted, counts) / allowed, LEAST_FOR_SLOPE if line else 0)
        # Outcomes that are all twice their predictions have a slope of 2 as well, which is the same fault.
        if line and ratio and limits.least_slope * ratio.value <= line.slope.value <= limits.most_slope * ratio.value:
            reading.comparisons[-1] = replace(reading.comparisons[-1], fallback=True)
        if not cases.stands_for:
            self._add_bend(reading, cases, counts, variances, allowed, effect)
        # Nothing is less likely than that every amount is 0.
        least = self.zeros ** float(counts.sum())
        reading.comparisons = [replace(each, p_value=max(each.p_value, least)) for each in reading.comparisons]
        return reading

    def _add_slope(self, reading: Reading, line: stats.Line | None, spread: float, rarer: int, lead: str = "") -> None:
        """`spread` is that of the predictions, in limits on the level. A slope matters little if they hardly vary."""
        reason = NO_SLOPE if rarer or spread < 1e-6 else ONE_CLASS
        reading.metrics["calibration_slope"] = METRICS["calibration_slope"].metric(
            line.slope if line else None, reason=reason
        )
        if spread < 1e-6:
            return
        if rarer < LEAST_FOR_SLOPE:
            reason = f"The slope was not judged, since it needs {LEAST_FOR_SLOPE} cases of each outcome."
            reading.lacks("calibration_slope", reason, thin=True)
        elif line is None:
            reading.lacks("calibration_slope", NO_SLOPE)
        else:
            reading.comparisons.append(self._slope(line, spread, lead))

    def _slope(self, line: stats.Line, spread: float, lead: str) -> Comparison:
        slope, limits = line.slope, self.limits
        meaning = "too cautious: outcomes differ more between high and low predictions than the model says"
        if slope.value < 1:
            meaning = "too extreme: outcomes differ less between high and low predictions than the model says"
        if slope.high < 0:
            meaning = "the wrong way round: higher predictions go with lower outcomes"
        # Where a slope of 0 would matter, the limit stays well clear of it.
        leeway = min(1 / spread, 0.5) if spread >= 1 else 1 / spread
        down, up = max(1 - limits.least_slope, leeway), max(limits.most_slope - 1, 1 / spread)
        message = (
            f"{lead}the predictions are {meaning}. The calibration slope is {told(slope)}; "
            f"the limits are {1 - down:.3g} to {1 + up:.3g}"
        )
        wider = limits.serious_slope or 2
        ranges = (1 - down, 1 + up), (1 - wider * down, 1 + wider * up)
        return Comparison("calibration_slope", slope, 1, *ranges, line.p_value, message)

    def _add_curve(self, reading: Reading, ece: Estimate, p_value: float, lead: str = "") -> None:
        message = (
            f"{lead}predicted and observed rates differ by {100 * ece.value:.1f} percentage points on average, across "
            f"the range of predictions; the limit is {100 * self.limits.most_ece:g}"
        )
        _add_catch_all(reading, ece, self.limits.most_ece, p_value, message)

    def _add_bend(
        self, reading: Reading, cases: Cases, counts: np.ndarray, variances: np.ndarray, allowed: float, effect: float
    ) -> None:
        """A bend in a regression's line, which leaves its level and slope as they should be."""
        count = max(min(self.bins, int(len(cases) / effect) // 30), 1)
        places = stats.bin_of(cases.predictions, stats.equal_count_edges(cases.predictions, count))
        parts = [np.flatnonzero(places == at) for at in np.flatnonzero(np.bincount(places))]
        gaps = [stats.mean_error(cases.outcomes[at], cases.predictions[at], counts[at], self.has_ratio) for at in parts]
        value, low, high = np.average(
            [(abs(gap.value), max(gap.low, -gap.high, 0), max(gap.high, -gap.low)) for gap, _ in gaps],
            axis=0,
            weights=[counts[at].sum() for at in parts],
        ).tolist()
        message = (
            f"predicted and observed values differ by {format_number(value)} on average, across the range of "
            f"predictions; the limit is {format_number(allowed)}"
        )
        errors = cases.outcomes - cases.predictions
        floors = [stats.p_value_of_shortfall(errors[at], variances[at], counts[at]) for at in parts]
        p_value = min(len(gaps) * min(max(own, floor) for (_, own), floor in zip(gaps, floors, strict=True)), 1)
        _add_catch_all(reading, Estimate(value, low, high, 0, len(cases)), allowed, p_value, message)

    @property
    def _serious_ratio(self) -> float:
        return self.limits.serious_ratio or 1.2 * self.limits.ratio_limit

    @property
    def _ratio_limits(self) -> str:
        return f"the limits are {1 / self.limits.ratio_limit:.3g} to {self.limits.ratio_limit:g}"


def risks_in_bins(cases: Cases, counts: np.ndarray, edges: np.ndarray) -> list[tuple[np.ndarray, float, Estimate]]:
    """The cases, mean prediction and Kaplan-Meier risk of each bin that was followed to the horizon."""
    assert cases.durations is not None
    places, found = stats.bin_of(cases.risks, edges), []
    for place in np.flatnonzero(np.bincount(places)):
        at = np.flatnonzero(places == place)
        if risk := censoring.risk_by(cases.horizon, cases.durations[at], cases.outcomes[at] == 1, counts[at]):
            found.append((at, float(np.average(cases.risks[at], weights=counts[at])), risk))
    return found


def with_guides(reading: Reading) -> Reading:
    """Each metric with the limits that it was held to, for its trend."""
    for each in reading.comparisons:
        lower, upper = each.limits
        guides = {"Lower limit": lower, "Perfect": each.expected, "Upper limit": upper}
        reading.metrics[each.key] = reading.metrics[each.key].against(guides if lower > -math.inf else {"Limit": upper})
    return reading


def _add_catch_all(reading: Reading, error: Estimate, limit: float, p_value: float, message: str) -> None:
    """Noise alone makes the calibration error positive, so a pass does not wait for it."""
    within = (-math.inf, limit)
    reading.metrics["ece"] = METRICS["ece"].metric(error)
    reading.comparisons.append(
        Comparison("ece", error, 0, within, within, p_value, message, required=False, fallback=True)
    )


def _spread(values: np.ndarray, counts: np.ndarray) -> float:
    return math.sqrt(float(np.average(np.square(values - np.average(values, weights=counts)), weights=counts)))


def _divided(level: Estimate, expected: float) -> Estimate:
    value, low, high, error = (part / expected for part in (level.value, level.low, level.high, level.error))
    return Estimate(value, low, high, error, level.size)
