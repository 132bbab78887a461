"""What can be measured of a version, for an agreement to set limits on."""

from collections.abc import Callable

from registry.models import Version
from tenure.checks.catalogue import has_predictions
from tenure.evaluation.measurable import measurable
from tenure.evaluation.scale import Scale
from tenure.schema import Task

from .models import Baseline, Feed
from .tables import table_of


def measures_of(version: Version, given: Callable[[Task, Scale], set[str]]) -> set[str] | None:
    """Those of the `given` metrics that its data allow. None while nothing says what it predicts."""
    feed, baseline = Feed.of(version), Baseline.of(version)
    if feed is None or (task := (schema := feed.schema).task) is None:
        return None
    # Probabilities rule nothing out.
    scale = Scale("probability")
    if baseline and has_predictions(schema):
        scale = Scale.of(table_of([baseline.dataset], schema))
    return given(task, scale) & measurable(schema, scale, feed.threshold)
