"""The figures, charts and tables of performance for each kind of model."""

from dataclasses import replace

import numpy as np

from tenure.checks.outcomes import cases as monitored
from tenure.checks.outcomes import confusion
from tenure.checks.outcomes.reading import ONE_CLASS, metric
from tenure.checks.outcomes.reliability import reliability_chart
from tenure.diagnostics import accuracy
from tenure.diagnostics.accuracy import NOT_FOLLOWED, measured, rate_among
from tenure.diagnostics.base import Study
from tenure.diagnostics.cases import Cases
from tenure.diagnostics.exhibits import Figures, Row, interval_series
from tenure.diagnostics.strata import number_strata
from tenure.formats import format_interval, format_value
from tenure.results import QUOTABLE_ROWS, Chart, Listing, Metric, Series
from tenure.stats import pulls
from tenure.stats.censoring import risk_by
from tenure.stats.concordance import concordance
from tenure.stats.estimates import Estimate
from tenure.stats.held_out import Score

NOT_PROBABILITIES = "The predictions are not probabilities."
TOO_FEW = "It needs at least two cases with the outcome and two without."


def figures_of(study: Study, cases: Cases) -> Figures:
    makers = {"binary": _binary, "multiclass": _multiclass, "regression": _regression, "survival": _survival}
    return makers[study.schema.task or "binary"](study, cases)


def _binary(study: Study, cases: Cases) -> Figures:
    events, scores, everyone = cases.outcomes == 1, cases.predictions, np.ones(len(cases), bool)
    auc = measured(study, cases, accuracy.AUC)
    gini = ks = precision = None
    if auc:
        gini = replace(auc, value=2 * auc.value - 1, low=2 * auc.low - 1, high=2 * auc.high - 1)
        ks = pulls.symmetric(pulls.separation(events, scores), cases.subjects, 0.0, 1.0)
        precision = pulls.proportion(pulls.average_precision(events, scores), cases.subjects, events)
    reason = TOO_FEW if np.ptp(cases.outcomes) else ONE_CLASS
    metrics = {
        "auc": metric("AUC", auc, reason),
        "gini": metric("Gini", gini, reason),
        "ks": metric("Kolmogorov-Smirnov statistic", ks, reason),
        "average_precision": metric("Average precision", precision, reason),
        "brier": _brier(study, cases, "Brier score"),
        "event_rate": metric("Event rate", rate_among(events, everyone, cases), style="share"),
    }
    curves = confusion.roc_curves(monitored.Cases(events, scores), "The model")
    charts = [*confusion.roc_chart(curves), _precision_recall(curves[0], float(events.mean()))] if curves else []
    return Figures(metrics, charts)


def _precision_recall(roc: Series, rate: float) -> Chart:
    false, true = np.array(roc.x[1:], float), np.array(roc.y[1:], float)
    precision = rate * true / (rate * true + (1 - rate) * false)
    series = [
        Series(name="The model", style="line", x=true.tolist(), y=precision.tolist()),
        Series(name="Chance", style="guide", x=[0.0, 1.0], y=[rate, rate]),
    ]
    return Chart(title="Precision and recall", x_label="Recall (sensitivity)", y_label="Precision", series=series)


def _brier(study: Study, cases: Cases, label: str) -> Metric:
    errors = accuracy.squared_errors(cases, study.schema)
    most = 1.0 if cases.probabilities is None else 2.0
    estimate = pulls.skewed(errors[0], cases.subjects, 0.0, most) if errors else None
    return metric(label, estimate, NOT_FOLLOWED if cases.is_probability else NOT_PROBABILITIES)


def _multiclass(study: Study, cases: Cases) -> Figures:
    right = cases.outcomes == cases.predictions
    auc = None if cases.probabilities is None else measured(study, cases, accuracy.CLASS_AUC)
    balanced = measured(study, cases, accuracy.BALANCED_ACCURACY)
    metrics = {
        "accuracy": metric("Accuracy", rate_among(right, np.ones(len(cases), bool), cases), style="share"),
        "balanced_accuracy": accuracy.BALANCED_ACCURACY.metric(balanced, reason=ONE_CLASS),
        "auc": accuracy.CLASS_AUC.metric(auc, reason=TOO_FEW if cases.is_probability else NOT_PROBABILITIES),
        "brier": _brier(study, cases, "Brier score"),
    }
    sizes = np.bincount(cases.outcomes)
    shown = sorted(i for i in np.argsort(-sizes, kind="stable")[: confusion.MOST_CLASSES] if sizes[i] >= QUOTABLE_ROWS)
    rows: list[Row] = []
    recalls = []
    for index in shown:
        observed, predicted = cases.outcomes == index, cases.predictions == index
        pairs = ((predicted, observed), (~predicted, ~observed), (observed, predicted))
        rates = [rate_among(hits, among, cases) for hits, among in pairs]
        cells = (write(metric("", rate, style="share")) for rate in rates for write in (format_value, format_interval))
        rows.append([cases.classes[index], int(sizes[index]), *cells])
        recalls.append(rates[0])
    if not shown:
        return Figures(metrics)
    headers = [text for name in ("Recall", "Specificity", "Precision") for text in (name, "95% interval")]
    as_monitored = monitored.Cases(cases.outcomes, cases.predictions, cases.classes)
    matrix = confusion.class_exhibits(as_monitored, as_monitored)[1][0]
    bars = interval_series("Recall", [cases.classes[index] for index in shown], recalls, "bars")
    chart = Chart(title="Recall by class", x_label="Class", y_label="Recall", x_kind="category", series=[bars])
    return Figures(
        metrics, [chart], [matrix, Listing(title="By class", headers=["Class", "Cases", *headers], rows=rows)]
    )


def _regression(study: Study, cases: Cases) -> Figures:
    residuals, target = cases.outcomes - cases.predictions, study.schema.named("target")
    metrics = {
        "rmse": accuracy.RMSE.metric(measured(study, cases, accuracy.RMSE)),
        "mae": metric("Mean absolute error", pulls.skewed(pulls.mean_score(np.abs(residuals)), cases.subjects, 0.0)),
        "r2": metric("R²", accuracy.gain_over_chance(study, cases), ONE_CLASS),
        "mean_residual": metric("Observed less predicted", pulls.skewed(pulls.mean_score(residuals), cases.subjects)),
    }
    as_monitored = monitored.Cases(cases.outcomes, cases.predictions)
    charts = reliability_chart(as_monitored, 20, f"Predicted {target}", f"Observed {target}")
    return Figures(metrics, [chart.model_copy(update={"title": "Observed against predicted"}) for chart in charts])


def _within_unit(score: Score | None, cases: Cases) -> Estimate | None:
    return pulls.symmetric(score, cases.subjects, 0, 1) if score else None


def _survival(study: Study, cases: Cases) -> Figures:
    assert cases.durations is not None
    horizon, durations, events = study.schema.horizon or 0, cases.durations, cases.outcomes == 1
    struck, weights = accuracy.states(cases, study.schema)
    uno = concordance(horizon, durations, events, cases.predictions, uno=True)
    reached = accuracy.reaches_horizon(cases, study.schema)
    auc = pulls.auc_score(struck, cases.predictions, weights) if reached else None
    no_pairs = "No case had the event while another was still followed."
    metrics = {
        "concordance": accuracy.CONCORDANCE.metric(measured(study, cases, accuracy.CONCORDANCE), reason=no_pairs),
        "uno_concordance": metric("Uno’s concordance", _within_unit(uno, cases), no_pairs),
        "auc": metric("AUC at the horizon", _within_unit(auc, cases), TOO_FEW if reached else NOT_FOLLOWED),
        "brier": _brier(study, cases, "Brier score at the horizon"),
        "events": Metric(label="Events by the horizon", value=int(struck.sum()), style="count"),
    }
    bins = number_strata([cases.predictions], 4).bins[0]
    groups = [bins == place for place in np.flatnonzero(np.bincount(bins) >= QUOTABLE_ROWS)]
    times = np.linspace(0, horizon, 21).tolist()
    series = []
    for number, inside in enumerate(groups, 1):
        risks = [risk_by(time, durations[inside], events[inside]) for time in times[1:]]
        name = f"Group {number}" + {1: " (lowest predicted)", len(groups): " (highest predicted)"}.get(number, "")
        heights = [0.0, *(risk.value if risk else None for risk in risks)]
        series.append(Series(name=name, style="line", x=times, y=heights))
    follow_up = study.schema.named("duration") or ""
    chart = Chart(title="Events over time, by predicted risk", x_label=follow_up, y_label="Risk", series=series)
    return Figures(metrics, [chart] if series else [])
