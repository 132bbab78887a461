"""Which of the registry's metrics a version's data allow, whoever works them out."""

from tenure.evaluation.metrics import TWO_WAY, metrics_for
from tenure.evaluation.performance_limits import AT_THRESHOLD
from tenure.evaluation.scale import Scale
from tenure.schema import SUBGROUP_ROLES, Schema

OF_PROBABILITIES = {"brier", "calibration_intercept", "calibration_slope", "ece"}


def measurable(schema: Schema, scale: Scale, threshold: float | None) -> set[str]:
    if schema.task is None:
        return set()
    keys = set(metrics_for(schema.task))
    if schema.task != "regression" and not scale.is_probability:
        keys -= OF_PROBABILITIES
        if schema.task == "multiclass":
            keys -= {"auc", "observed_expected"}
    has_decisions = schema.task == "multiclass" or scale.threshold(threshold) is not None
    if schema.task in TWO_WAY and not has_decisions:
        keys -= set(AT_THRESHOLD)
    if not (has_decisions and schema.having(*SUBGROUP_ROLES)):
        keys.discard("adverse_impact_ratio")
    return keys
