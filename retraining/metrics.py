"""The measures that an agreement may set limits on. A limit on anything else could never be crossed or met."""

from typing import Literal, get_args

from django.core.exceptions import ValidationError

from monitoring.models import Baseline, Feed
from monitoring.tables import table_of
from registry.models import Agreement, PredictiveModel, Stage, Version
from registry.models.limits import label_of, limits_from
from tenure.checks.catalogue import has_predictions
from tenure.checks.measured import measured_by_checks
from tenure.diagnostics.measured import measured_by_diagnostics
from tenure.evaluation.measurable import measurable
from tenure.evaluation.metrics import METRICS
from tenure.evaluation.scale import Scale
from tenure.formats import listed
from tenure.schema import Task

from .readings import typed_measures

# The agreement's two lists of limits.
Use = Literal["trigger_limits", "criteria"]
NOT_MEASURED: dict[Use, str] = {
    "trigger_limits": "No check measures {} for this model",
    "criteria": "No diagnostic measures {} for this model",
}


def known_measures(version: Version, use: Use) -> set[str] | None:
    """Keys of METRICS. None while nothing says what the version predicts."""
    feed = Feed.of(version)
    if feed is None or (task := (schema := feed.schema).task) is None:
        return None
    # Probabilities rule nothing out.
    scale = Scale("probability")
    if has_predictions(schema) and (baseline := Baseline.of(version)):
        scale = Scale.of(table_of([baseline.dataset], schema))
    measured = measured_by_checks(task) if use == "trigger_limits" else measured_by_diagnostics(task, scale)
    return measured & measurable(schema, scale, feed.threshold)


def measures_for(model: PredictiveModel, use: Use) -> dict[str, str]:
    """The labels by key, for any version that is not retired. While no task is known, those of every task."""
    versions = list(model.versions.exclude(stage=Stage.RETIRED))
    known = [keys for version in versions if (keys := known_measures(version, use)) is not None]
    if not known and use == "trigger_limits":
        known = [measured_by_checks(task) for task in get_args(Task)]
    elif not known:
        known = [{key for key, kind in METRICS.items() if kind.tasks}]
    metrics = {key: kind.label for key, kind in METRICS.items() if any(key in keys for keys in known)}
    return metrics | {key: name for version in versions for key, name in typed_measures(version).items()}


def refuse_unmeasured(agreement: Agreement) -> None:
    for use, lack in NOT_MEASURED.items():
        if not (limits := limits_from(getattr(agreement, use))):
            continue
        offered = measures_for(agreement.model, use)
        if strays := [label_of(limit.measure) for limit in limits if limit.measure not in offered]:
            choices = listed(list(offered), len(offered))
            raise ValidationError({use: f"{lack.format(listed(strays))}. Choose among {choices}."})
