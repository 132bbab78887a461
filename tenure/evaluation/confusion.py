"""Confusion matrices and the ROC curve, for people to read."""

import numpy as np

from tenure.evaluation.cases import Cases
from tenure.formats import format_share
from tenure.results import QUOTABLE_ROWS, Chart, Listing, Series
from tenure.stats.accuracy import confusion, roc_curve

MOST_CLASSES = 15


def roc_curves(cases: Cases, name: str) -> list[Series]:
    """One curve, or none if the cases all had the same outcome."""
    events, weights = cases.events, cases.event_weights
    if not 0 < events.sum() < len(cases) or not cases.reaches_horizon:
        return []
    false, true = roc_curve(events, cases.risks, weights)
    return [Series(name=name, style="line", x=false.round(4).tolist(), y=true.round(4).tolist())]


def roc_chart(curves: list[Series]) -> list[Chart]:
    chance_level = Series(name="Chance", style="guide", x=[0.0, 1.0], y=[0.0, 1.0])
    chart = Chart(
        key="roc", title="ROC curve", x_label="1 − specificity", y_label="Sensitivity", series=[*curves, chance_level]
    )
    return [chart] if curves else []


def threshold_matrix(cases: Cases, threshold: float, positive: str) -> Listing:
    (cleared, false_alerts), (missed, caught) = confusion(cases.events, cases.flagged(threshold), 2).tolist()
    sides = [f"Predicted {threshold:g} or more", f"Predicted below {threshold:g}"]
    if cases.scale.kind == "decision":
        sides = ["Predicted 1", "Predicted 0"]
    return Listing(
        key="confusion",
        title="Confusion matrix",
        headers=["Outcome", *(reversed(sides) if cases.scale.higher_is_safer else sides)],
        rows=[[positive, caught, missed], [f"Not {positive}", false_alerts, cleared]],
    )


def class_exhibits(cases: Cases, before: Cases) -> tuple[list[Chart], list[Listing]]:
    """Classes that fewer than ten cases have, here or in the reference, are pooled and go unnamed."""
    count = len(cases.classes)
    sides = (cases.outcomes, cases.predictions, before.outcomes, before.predictions)
    sizes = np.max([np.bincount(side, minlength=count) for side in sides], axis=0)
    largest = np.argsort(-sizes, kind="stable")[:MOST_CLASSES]
    named = np.sort(largest[sizes[largest] >= QUOTABLE_ROWS])
    place = np.full(count, len(named))
    place[named] = np.arange(len(named))
    names = [cases.classes[number] for number in named]
    headers = names + ["(other classes)"] * (len(named) < count)
    now, old = (confusion(place[part.outcomes], place[part.predictions], len(headers)) for part in (cases, before))

    recall, old_recall, precision = (_right(matrix)[: len(names)] for matrix in (now, old, now.T))
    matrix = Listing(
        key="confusion",
        title="Confusion matrix",
        headers=["Outcome", *(f"Predicted {name}" for name in headers)],
        rows=[[name, *row] for name, row in zip(headers, now.tolist(), strict=True)],
    )
    classes = Listing(
        key="classes",
        title="By class",
        headers=["Class", "Cases", "Recall", "Recall in the reference", "Precision"],
        rows=[
            [name, int(row.sum()), *(None if rate is None else format_share(rate) for rate in rates)]
            for name, row, *rates in zip(names, now, recall, old_recall, precision, strict=False)
        ],
    )
    bars = [
        Series(name="Reference", style="bars", x=names, y=old_recall),
        Series(name="These cases", style="bars", x=names, y=recall),
    ]
    chart = Chart(
        key="recall", title="Recall by class", x_label="Class", y_label="Recall", x_kind="category", series=bars
    )
    return [chart] if names else [], [matrix, classes]


def _right(matrix: np.ndarray) -> list[float | None]:
    return [float(row[place] / row.sum()) if row.any() else None for place, row in enumerate(matrix)]
