"""What happens when people act on the model: at its own threshold, and in each of its risk bands."""

from dataclasses import dataclass, replace
from itertools import combinations, pairwise
from typing import ClassVar

import numpy as np
from pydantic import Field

from tenure.diagnostics.base import Diagnosis, Diagnostic
from tenure.diagnostics.concerns import (
    MORE_CASES,
    Concern,
    against_limits,
    agreed_limit,
    conclude,
    too_little,
    unjudged,
)
from tenure.diagnostics.exhibits import Figures, Row, bar_chart, cells, interval_series
from tenure.evaluation.cases import Cases
from tenure.evaluation.metrics import METRICS, rate_among
from tenure.evaluation.study import Study, cases_of, unscored
from tenure.evaluation.wording import metric
from tenure.formats import counted, format_number, format_share, format_value, with_interval
from tenure.results import QUOTABLE_ROWS, Chart, Listing, Metric, Unchecked
from tenure.stats import influence
from tenure.stats.design import rate
from tenure.stats.estimates import Estimate, difference_error, p_value_above, tail

# Predictions with no more values than this are points or grades, and each value is a band.
MOST_POINTS = 30
STRAYS = 0.005
# Of calling sound bands out of order, over all pairs of them.
ORDER_ALPHA = 0.004
RATES = ("sensitivity", "specificity", "ppv", "npv")
LIMITS = {*(f"least_{rate}" for rate in RATES), "most_alerts_per_100"}


@dataclass(frozen=True)
class Band:
    name: str
    # The threshold at which it and every riskier band would be alerted.
    cut: float
    rows: int
    share: float
    # None where there are too few cases to show it.
    rate: Estimate | None


class Threshold(Diagnostic):
    key: ClassVar[str] = "threshold"
    title: ClassVar[str] = "Threshold and risk bands"
    purpose: ClassVar[str] = "Who is caught, missed and needlessly alerted at the model's own threshold or bands."
    method_version = 2

    least_gain: float = Field(
        default=0.05,
        ge=0,
        le=1,
        title="Least gain over random alerts",
        description="How far sensitivity should exceed the share of other cases that are alerted.",
    )
    most_reversal: float = Field(
        default=0.1,
        ge=0,
        le=1,
        title="Greatest reversal of bands",
        description="How far a band's event rate may lie below that of a lower band, as a share of the latter.",
    )
    least_sensitivity: float | None = agreed_limit("Least sensitivity")
    least_specificity: float | None = agreed_limit("Least specificity")
    least_ppv: float | None = agreed_limit("Least positive predictive value")
    least_npv: float | None = agreed_limit("Least negative predictive value")
    most_alerts_per_100: float | None = agreed_limit("Most alerts per 100 cases", 100)

    def unsuited(self, study: Study) -> str | None:
        if reason := unscored(study):
            return reason
        if study.schema.task == "multiclass":
            return "A multiclass model has no one threshold. Performance gives its confusion matrix."
        if study.schema.task == "regression" and study.threshold is None:
            return "It needs the predicted amount at or above which people act."
        if study.threshold is None and not study.bands and not len(_points(cases_of(study))):
            return "It needs the model's own threshold or risk bands. Tenure does not assume one."
        return None

    def run(self, study: Study) -> Diagnosis:
        cases, schema, threshold = cases_of(study), study.schema, study.threshold
        if not len(cases) or not cases.reaches_horizon:
            lack = "nobody followed as far as the horizon" if len(cases) else "no row with a prediction and an outcome"
            return conclude(self.key, [too_little(lack)], "", notes=cases.notes)
        notes, figures, concerns, all_well = cases.full_notes, Figures(), [], ""
        event = f"{schema.named('target')} is {schema.positive_in_words}"
        if schema.task == "regression" and threshold is not None:
            event = f"{schema.named('target')} is {threshold:g} or more"
            cases = replace(cases, outcomes=(cases.outcomes >= threshold).astype(int), task="binary")
        if cases.durations is not None:
            event += f" by {schema.horizon:g}"
            notes.append("Counts and rates are estimates that allow for cases lost before the horizon.")

        cuts = sorted(set(study.bands)) or _points(cases)[1:].tolist()
        if threshold is None and len(cuts) == 1:
            threshold = cuts[0]
            notes.append("There are two bands, so the riskier is taken as the alert.")
        if cuts:
            bands = _bands(cases, cuts, study)
            _show_bands(cases, bands, figures)
            concerns += self._reversals(bands) or (_alike(bands) if threshold is None else [])
            all_well = _band_summary(bands)
        if threshold is not None:
            _show_threshold(cases, threshold, event, figures)
            all_well = _threshold_summary(cases, threshold, figures.metrics)
            concerns += self._idle(cases, threshold, all_well)
        else:
            figures.metrics |= {key: metric(METRICS[key].label, None, "No threshold is set.") for key in RATES}
        advice = "Move the threshold, or improve the model, or have the limit agreed afresh."
        limits = self.model_dump(include=LIMITS, exclude_none=True)
        concerns += against_limits(limits, figures.metrics, advice)
        if threshold is not None and not limits and not concerns:
            lack = "no limit is agreed, so whether that is good enough has not been judged"
            concerns.append(unjudged(all_well, lack, "Agree a least sensitivity, and a limit on needless alerts."))
        elif limits and threshold is not None:
            all_well = f"{all_well[:-1]}; that is within every agreed limit, and rules out falling far short of one."
        unchecked = []
        if threshold is not None and not limits.keys() & {"least_sensitivity", "least_npv"}:
            unchecked.append(Unchecked(key="sensitivity", reason="No limit is agreed on the events that are missed."))
        few_bands = None if all_well else f"under two bands with {QUOTABLE_ROWS} cases each"
        if wanting := cases_of(study).shortfall or few_bands:
            concerns = [too_little(wanting)]
        return conclude(
            self.key, concerns, all_well, rows_used=len(cases), notes=notes, unchecked=unchecked, **vars(figures)
        )

    def _idle(self, cases: Cases, threshold: float, summary: str) -> list[Concern]:
        alerts = cases.flagged(threshold)
        advice = "Check that the threshold is on the scale of the predictions, and which way they run."
        if alerts.all() or not alerts.any():
            reach = "is below" if cases.scale.higher_is_safer else "reaches"
            message = (
                f"{'Every' if alerts.any() else 'No'} case {reach} the threshold of {threshold:g}, so it sorts none."
            )
            return [Concern("fail", message, advice, key="sorts_none")]
        sides = [side * _weights(cases) for side in (cases.events, ~cases.events)]
        if not all(side.any() for side in sides):
            return []
        gain = influence.symmetric(
            influence.mean_score(alerts, sides[0]) - influence.mean_score(alerts, sides[1]), cases.subjects
        )
        if gain.high >= self.least_gain:
            return []
        message = f"{summary[:-1]}, which is little or no better than alerting at random."
        return [Concern("warn", message, advice, key="random_alerts", figure=gain, limit=self.least_gain)]

    def _reversals(self, bands: list[Band]) -> list[Concern]:
        pairs = list(combinations([(band.name, band.rate) for band in bands if band.rate], 2))
        advice = "Check the order of the bands. If it is right, merge or redraw them before anyone acts on them."
        found = []
        for (lower, above), (higher, below) in pairs:
            fall = above.value - below.value
            p_value = tail(fall, difference_error(above, below), min(above.size, below.size) - 1)
            if fall > self.most_reversal * above.value and p_value < ORDER_ALPHA / len(pairs):
                message = (
                    f"The bands are out of order: the event rate is {format_share(below.value)} in “{higher}” but "
                    f"{format_share(above.value)} in the safer band “{lower}”."
                )
                found.append(
                    Concern(
                        "warn", message, advice, p_value=p_value, key="band_order", figure=below, reference=above.value
                    )
                )
        return sorted(found, key=lambda concern: concern.p_value)[:1]


def _alike(bands: list[Band]) -> list[Concern]:
    """That no two bands are out of order shows nothing, unless they differ."""
    rates = [band.rate for band in bands if band.rate]
    if len(rates) < 2 or p_value_above(rates[-1], rates[0]) < ORDER_ALPHA:
        return []
    lack = "the riskiest is not shown to have more events than the safest, so more cases are needed"
    return [unjudged(_band_summary(bands), lack, MORE_CASES, "bands_alike")]


def _weights(cases: Cases) -> np.ndarray:
    weights = cases.event_weights
    return cases.mass if weights is None else weights


def _counts(cases: Cases, cut: float) -> list[int]:
    """Those cleared, needlessly alerted, missed and caught."""
    return [round(float(total)) for total in np.bincount(2 * cases.events + cases.flagged(cut), _weights(cases), 4)]


def _rates(cases: Cases, cut: float) -> dict[str, Metric]:
    raised = rate(cases.flagged(cut), cases.mass, cases.subjects)
    per_100 = replace(raised, value=100 * raised.value, low=100 * raised.low, high=100 * raised.high)
    rates = {key: METRICS[key].measured(cases, cut) for key in RATES}
    return rates | {"alerts_per_100": metric("Alerts per 100 cases", per_100)}


def _points(cases: Cases) -> np.ndarray:
    """The lowest value, then each that enough cases share to be shown. Empty unless the predictions are points."""
    values, counts = np.unique(cases.predictions, return_counts=True)
    common = counts >= QUOTABLE_ROWS
    # A few odd cells do not make points into a continuous score.
    strays = np.sort(counts)[:-MOST_POINTS].sum()
    if strays > STRAYS * len(cases) or common.sum() < 2:
        return values[:0]
    return np.append(values[0], values[common][1:])


def _bands(cases: Cases, cuts: list[float], study: Study) -> list[Band]:
    """The safest first."""
    predictions, order = cases.predictions, study.schema.band_order
    places = np.searchsorted(cuts, predictions, side="right")
    bands, weights, is_turned = [], _weights(cases), cases.scale.higher_is_safer
    for place, (start, end) in enumerate(pairwise([-np.inf, *cuts, np.inf])):
        inside = places == place
        rows, held = int(inside.sum()), predictions[inside]
        if order:
            name = " or ".join(band for score, band in enumerate(order, 1) if start <= score < end) or "None"
        elif not study.bands and not np.ptp(held):
            name = f"{held[0]:g}"
        elif place == 0:
            name = f"below {end:g}"
        else:
            name = f"{start:g} or more" if place == len(cuts) else f"{start:g} to under {end:g}"
        events = rate_among(cases.events, inside * weights, cases) if rows >= QUOTABLE_ROWS else None
        share = float(np.average(inside, weights=cases.mass))
        bands.append(Band(name, end if is_turned else start, rows, share, events))
    return bands[::-1] if is_turned else bands


def _show_bands(cases: Cases, bands: list[Band], figures: Figures) -> None:
    rows: list[Row] = []
    cut_rows: list[Row] = []
    for band in bands:
        rows.append([band.name, band.rows, format_share(band.share), *cells(metric("", band.rate, style="share"))])
        if band is not bands[0]:
            at_cut = _rates(cases, band.cut).values()
            cut_rows.append([band.name, *(with_interval(figure).replace("95% interval ", "") for figure in at_cut)])
    headers = ["Band", "Cases", "Share of cases", "Event rate", "95% interval"]
    cut_headers = ["Alert from", *(METRICS[key].label for key in RATES), "Alerts per 100 cases"]
    figures.tables += [
        Listing(key="bands", title="By band", headers=headers, rows=rows),
        Listing(
            key="band_alerts",
            title="Acting on each band and those riskier, with 95% intervals",
            headers=cut_headers,
            rows=cut_rows,
        ),
    ]
    bars = interval_series("Event rate", [band.name for band in bands], [band.rate for band in bands], "bars")
    figures.charts.append(
        Chart(
            key="bands",
            title="Event rate by band",
            x_label="Band",
            y_label="Event rate",
            x_kind="category",
            series=[bars],
        )
    )
    for end, band in (("highest", bands[-1]), ("lowest", bands[0])):
        reason = f"The band has under {QUOTABLE_ROWS} cases."
        figures.metrics[f"{end}_band_rate"] = metric(
            f"Event rate in the band of {end} risk", band.rate, reason, "share"
        )


def _show_threshold(cases: Cases, threshold: float, event: str, figures: Figures) -> None:
    metrics = _rates(cases, threshold)
    cleared, false_alerts, missed, caught = _counts(cases, threshold)
    sides = [f"Predicted {threshold:g} or more", f"Predicted below {threshold:g}"]
    matrix = Listing(
        key="confusion",
        title="Confusion matrix",
        headers=["Outcome", *(sides[::-1] if cases.scale.higher_is_safer else sides)],
        rows=[[event, caught, missed], ["Otherwise", false_alerts, cleared]],
    )
    rates = [metrics[key] for key in RATES]
    chart = bar_chart(f"At the threshold of {threshold:g}", "Rate", [each.label for each in rates], rates, key="rates")
    figures.metrics = metrics | figures.metrics
    figures.tables.insert(0, matrix)
    figures.charts.insert(0, chart)


def _threshold_summary(cases: Cases, threshold: float, metrics: dict[str, Metric]) -> str:
    *_, missed, caught = _counts(cases, threshold)
    side = ", alerting below it," if cases.scale.higher_is_safer else ""
    return (
        f"At the threshold of {threshold:g}{side} there are "
        f"{format_number(metrics['alerts_per_100'].value or 0)} alerts per "
        f"100 cases, which catch {format_value(metrics['sensitivity'])} of events and miss {missed:,} of "
        f"{missed + caught:,}, and {format_value(metrics['ppv'])} of alerts are right."
    )


def _band_summary(bands: list[Band]) -> str:
    shown = [(band.name, format_share(band.rate.value)) for band in bands if band.rate]
    if len(shown) < 2:
        return ""
    (lowest, first), (highest, last) = shown[0], shown[-1]
    return (
        f"Over {counted(len(bands), 'band')}, the event rate runs from {first} in “{lowest}” to {last} in “{highest}”, "
        "with none clearly out of order."
    )
