"""The measures of performance for each kind of model, and how a change in one is put into words."""

from dataclasses import dataclass

import numpy as np

from tenure.checks.outcomes.cases import Cases
from tenure.checks.outcomes.reading import in_limits
from tenure.evaluation.wording import ONE_CLASS, Style, metric
from tenure.formats import format_number, format_share
from tenure.results import Metric
from tenure.stats import accuracy
from tenure.stats.estimates import Estimate, share

Estimates = dict[str, Estimate | None]


@dataclass(frozen=True)
class Measure:
    label: str
    # How a sentence names it.
    name: str
    # What a worse value means for those who rely on the model.
    harm: str
    style: Style = "number"
    lower_is_better: bool = False
    # Why it can be undefined.
    reason: str = ""

    @property
    def worsened(self) -> str:
        return "rose" if self.lower_is_better else "fell"

    def metric(self, estimate: Estimate | None) -> Metric:
        return metric(self.label, estimate, self.reason, self.style)

    def write(self, value: float) -> str:
        return format_share(value) if self.style == "share" else format_number(value)

    def loss(self, before: float, now: float) -> float:
        return max(now - before if self.lower_is_better else before - now, 0)

    def allowance(self, before: float, most_drop: float, most_rise: float) -> float:
        """An error may grow by a share of itself. A figure between 0 and 1 may worsen by a fixed amount."""
        return most_rise * before if self.lower_is_better and self.style == "number" else most_drop

    def limit(self, before: float, allowance: float) -> float:
        return before + allowance if self.lower_is_better else before - allowance

    def guides(self, before: float, most_drop: float, most_rise: float) -> dict[str, float | None]:
        return {"Reference": before, "Limit": self.limit(before, self.allowance(before, most_drop, most_rise))}


NO_EVENTS, NO_OTHERS = "No case had the outcome.", "Every case had the outcome."
MEASURES = {
    "auc": Measure("AUC", "the AUC", "tells cases with and without the outcome apart less well", reason=ONE_CLASS),
    "brier": Measure(
        "Brier score",
        "the Brier score",
        "gives less accurate probabilities",
        lower_is_better=True,
        reason="The predictions are scores, not probabilities.",
    ),
    "sensitivity": Measure("Sensitivity", "sensitivity", "misses more true cases", "share", reason=NO_EVENTS),
    "specificity": Measure("Specificity", "specificity", "raises more false alerts", "share", reason=NO_OTHERS),
    "ppv": Measure(
        "Positive predictive value",
        "the positive predictive value",
        "is wrong in more of its alerts",
        "share",
        reason="No prediction reached the threshold.",
    ),
    "npv": Measure(
        "Negative predictive value",
        "the negative predictive value",
        "is wrong in more of the cases that it clears",
        "share",
        reason="Every prediction reached the threshold.",
    ),
    "accuracy": Measure("Accuracy", "accuracy", "picks the wrong class more often", "share"),
    "balanced_accuracy": Measure("Balanced accuracy", "balanced accuracy", "picks the wrong class more often", "share"),
    "rmse": Measure(
        "Root mean squared error", "the root mean squared error", "makes larger errors", lower_is_better=True
    ),
    "mae": Measure("Mean absolute error", "the mean absolute error", "makes larger errors", lower_is_better=True),
    "large_errors": Measure(
        "Share of large errors",
        "the share of large errors",
        "is badly wrong more often",
        "share",
        lower_is_better=True,
        reason="The reference has no outcomes to show what a large error is.",
    ),
}


def binary(cases: Cases, probabilities: bool, threshold: float | None) -> Estimates:
    events, scores = cases.observed, cases.predicted
    found = {"auc": accuracy.auc(events, scores), "brier": accuracy.brier(events, scores) if probabilities else None}
    if threshold is not None:
        (cleared, false_alerts), (missed, caught) = accuracy.confusion(events, scores >= threshold, 2)
        found["sensitivity"] = share(caught, caught + missed)
        found["specificity"] = share(cleared, cleared + false_alerts)
        found["ppv"] = share(caught, caught + false_alerts)
        found["npv"] = share(cleared, cleared + missed)
    return found


def multiclass(cases: Cases) -> Estimates:
    right, rows = class_counts(cases)
    return {"accuracy": share(right.sum(), rows.sum()), "balanced_accuracy": accuracy.balanced_accuracy(right, rows)}


def regression(cases: Cases, large: float | None) -> Estimates:
    observed, predicted = cases.observed, cases.predicted
    beyond = None if large is None else share(int((np.abs(observed - predicted) > large).sum()), len(cases))
    return {
        "rmse": accuracy.rmse(observed, predicted),
        "mae": accuracy.mae(observed, predicted),
        "large_errors": beyond,
    }


def class_counts(cases: Cases) -> tuple[np.ndarray, np.ndarray]:
    """For each observed class, the cases predicted rightly and all its cases."""
    right = cases.observed[cases.observed == cases.predicted]
    return np.bincount(right, minlength=len(cases.classes)), np.bincount(cases.observed, minlength=len(cases.classes))


def skill_lost(before: tuple[float, float], now: tuple[float, float], most_drop: float) -> float:
    """The fall in Brier skill between two (score, event rate) pairs, in limits.

    A sound model's Brier score rises when its outcome becomes less one-sided, so a rise counts only if skill fell too.
    """
    old, new = accuracy.brier_skill(*before), accuracy.brier_skill(*now)
    return np.inf if old is None or new is None else in_limits(max(old - new, 0), most_drop)


def recalls(cases: Cases) -> Estimates:
    """By how a sentence names each."""
    right, rows = class_counts(cases)
    return {
        f"the share of “{label}” cases predicted rightly": share(right[number], rows[number])
        for number, label in enumerate(cases.classes)
    }
