"""The measures that an agreement may set limits on. A limit on anything else could never be crossed or met."""

from typing import Literal, get_args

from django.core.exceptions import ValidationError

from registry import observed
from registry.hooks import observers
from registry.models import Agreement, PredictiveModel, Stage, Version
from registry.models.limits import label_of, limits_from
from tenure.checks.measured import measured_by_checks
from tenure.evaluation.metrics import METRICS
from tenure.formats import listed
from tenure.schema import Task

# The agreement's two lists of limits.
Use = Literal["trigger_limits", "criteria"]
NOT_MEASURED: dict[Use, str] = {
    "trigger_limits": "No check measures {} for this model",
    "criteria": "No diagnostic measures {} for this model",
}


def known_measures(version: Version, use: Use) -> set[str] | None:
    """Keys of METRICS. None while nothing says what the version predicts."""
    found = (
        each.trigger_measures(version) if use == "trigger_limits" else each.criteria_measures(version)
        for each in observers()
    )
    return next((keys for keys in found if keys is not None), None)


def measures_for(model: PredictiveModel, use: Use) -> dict[str, str]:
    """The labels by key, for any version that is not retired. While no task is known, those of every task."""
    versions = list(model.versions.exclude(stage=Stage.RETIRED))
    known = [keys for version in versions if (keys := known_measures(version, use)) is not None]
    if not known and use == "trigger_limits":
        known = [measured_by_checks(task) for task in get_args(Task)]
    elif not known:
        known = [{key for key, kind in METRICS.items() if kind.tasks}]
    metrics = {key: kind.label for key, kind in METRICS.items() if any(key in keys for keys in known)}
    return metrics | {name: name for version in versions for name in observed.typed_measures(version)}


def refuse_unmeasured(agreement: Agreement) -> None:
    for use, lack in NOT_MEASURED.items():
        if not (limits := limits_from(getattr(agreement, use))):
            continue
        offered = measures_for(agreement.model, use)
        if strays := [label_of(limit.measure) for limit in limits if limit.measure not in offered]:
            choices = listed(list(offered), len(offered))
            raise ValidationError({use: f"{lack.format(listed(strays))}. Choose among {choices}."})
