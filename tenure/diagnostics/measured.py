"""Which of the registry's metrics the diagnostics give. An agreement's acceptance criteria must be among them."""

from tenure.evaluation.metrics import metrics_for
from tenure.evaluation.scale import Scale
from tenure.schema import Task

# The diagnostics whose metrics go by the registry's keys.
MEASURING = ("performance", "threshold", "calibration", "subgroups")


def measured_by_diagnostics(task: Task, scale: Scale) -> set[str]:
    """At most: `tenure.evaluation.measurable` says which of them a version's data allow."""
    keys = set(metrics_for(task))
    if task == "regression":
        return keys - {"large_errors", "mean_error"}
    # Only a check can hold a score to the rates that it had in the reference.
    return keys if scale.is_probability else keys - {"observed_expected"}
