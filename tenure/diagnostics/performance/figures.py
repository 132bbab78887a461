"""The figures, charts and tables of performance for each kind of model."""

from dataclasses import replace

import numpy as np

from tenure.diagnostics.exhibits import Figures, Row, interval_series
from tenure.diagnostics.strata import number_strata
from tenure.evaluation import confusion
from tenure.evaluation.cases import Cases
from tenure.evaluation.metrics import metrics_for, rate_among
from tenure.evaluation.reliability import reliability_chart
from tenure.evaluation.study import Study, measured
from tenure.evaluation.wording import metric
from tenure.formats import format_interval, format_value
from tenure.results import QUOTABLE_ROWS, Chart, Listing, Metric, Series
from tenure.stats import influence
from tenure.stats.censoring import risk_by


def figures_of(study: Study, cases: Cases) -> Figures:
    makers = {"binary": _binary, "multiclass": _multiclass, "regression": _regression, "survival": _survival}
    figures = makers[cases.task](study, cases)
    metrics = {
        key: kind.metric(measured(study, cases, kind), reason=kind.undefined(cases))
        for key, kind in metrics_for(cases.task).items()
        if kind.scorer or key == "accuracy"
    }
    return replace(figures, metrics=metrics | figures.metrics)


def _binary(study: Study, cases: Cases) -> Figures:
    rate = rate_among(cases.events, cases.mass, cases)
    metrics = {"event_rate": metric("Event rate", rate, style="share")}
    curves = confusion.roc_curves(cases, "The model")
    charts = [*confusion.roc_chart(curves), _precision_recall(curves[0], rate.value)] if curves and rate else []
    return Figures(metrics, charts)


def _precision_recall(roc: Series, rate: float) -> Chart:
    points = np.array([roc.x, roc.y], float)
    # Where nothing is flagged there is no precision. Among many cases, the first few round to that.
    false, true = points[:, points.any(axis=0)]
    precision = rate * true / (rate * true + (1 - rate) * false)
    series = [
        Series(name="The model", style="line", x=true.tolist(), y=precision.tolist()),
        Series(name="Chance", style="guide", x=[0.0, 1.0], y=[rate, rate]),
    ]
    return Chart(
        key="precision_recall",
        title="Precision and recall",
        x_label="Recall (sensitivity)",
        y_label="Precision",
        series=series,
    )


def _multiclass(study: Study, cases: Cases) -> Figures:
    sizes = np.bincount(cases.outcomes)
    shown = sorted(i for i in np.argsort(-sizes, kind="stable")[: confusion.MOST_CLASSES] if sizes[i] >= QUOTABLE_ROWS)
    rows: list[Row] = []
    recalls = []
    for index in shown:
        observed, predicted = cases.outcomes == index, cases.predictions == index
        pairs = ((predicted, observed), (~predicted, ~observed), (observed, predicted))
        rates = [rate_among(hits, among * cases.mass, cases) for hits, among in pairs]
        cells = (write(metric("", rate, style="share")) for rate in rates for write in (format_value, format_interval))
        rows.append([cases.classes[index], int(sizes[index]), *cells])
        recalls.append(rates[0])
    if not shown:
        return Figures()
    headers = [text for name in ("Recall", "Specificity", "Precision") for text in (name, "95% interval")]
    matrix = confusion.class_exhibits(cases, cases)[1][0]
    bars = interval_series("Recall", [cases.classes[index] for index in shown], recalls, "bars")
    chart = Chart(
        key="recall", title="Recall by class", x_label="Class", y_label="Recall", x_kind="category", series=[bars]
    )
    return Figures(
        {}, [chart], [matrix, Listing(key="classes", title="By class", headers=["Class", "Cases", *headers], rows=rows)]
    )


def _regression(study: Study, cases: Cases) -> Figures:
    residuals, target = cases.outcomes - cases.predictions, study.schema.named("target")
    bias = influence.skewed(influence.mean_score(residuals, cases.weights), cases.subjects)
    metrics = {"mean_residual": metric("Observed less predicted", bias)}
    charts = reliability_chart(cases, 20, f"Predicted {target}", f"Observed {target}", "Observed against predicted")
    return Figures(metrics, charts)


def _survival(study: Study, cases: Cases) -> Figures:
    assert cases.durations is not None
    horizon, durations, events = cases.horizon, cases.durations, cases.outcomes == 1
    metrics = {"events": Metric(label="Events by the horizon", value=int(cases.events.sum()), style="count")}
    bins = number_strata([cases.risks], 4).bins[0]
    groups = [bins == place for place in np.flatnonzero(np.bincount(bins) >= QUOTABLE_ROWS)]
    times = np.linspace(0, horizon, 21).tolist()
    series = []
    for number, inside in enumerate(groups, 1):
        risks = [risk_by(time, durations[inside], events[inside], cases.mass[inside]) for time in times[1:]]
        name = f"Group {number}" + {1: " (lowest risk)", len(groups): " (highest risk)"}.get(number, "")
        heights = [0.0, *(risk.value if risk else None for risk in risks)]
        series.append(Series(name=name, style="line", x=times, y=heights))
    follow_up = study.schema.named("duration") or ""
    chart = Chart(
        key="events", title="Events over time, by predicted risk", x_label=follow_up, y_label="Risk", series=series
    )
    return Figures(metrics, [chart] if series else [])
