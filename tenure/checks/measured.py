"""Which of the registry's metrics the checks give for a model. An agreement's triggers must be among them."""

from tenure.checks import calibration, performance
from tenure.evaluation.fairness import IMPACT
from tenure.evaluation.metrics import TWO_WAY, metrics_for
from tenure.schema import Task


def measured_by_checks(task: Task) -> set[str]:
    """At most: `tenure.evaluation.measurable` says which of them a version's data allow."""
    keys = {*performance.JUDGED[task], *performance.SKILL[task], *performance.SHOWN.get(task, ()), IMPACT.key}
    if task == "regression":
        keys |= {"observed_expected", "mean_error", "calibration_slope", "ece"}
    else:
        keys |= {key for key in calibration.SHOWN if key != "brier" or task in TWO_WAY}
    return keys & metrics_for(task).keys()
