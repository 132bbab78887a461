"""What has been measured of a version: by its checks in service, and by diagnostics on held-out cases."""

from datetime import datetime
from typing import NamedTuple

from diagnostics.hooks import held_out_assessments
from monitoring.models import JUDGED, Check
from registry.models import Version
from registry.models.limits import metric_key
from tenure.diagnostics.measured import MEASURING
from tenure.formats import counted, with_interval
from tenure.results import Metric

MOST_READINGS = 120


class MetricReading(NamedTuple):
    at: datetime
    metric: Metric
    link: str
    # The period or the rows that it was measured on.
    label: str

    def in_words(self, figure: Metric) -> str:
        """`figure` is the metric itself, or its pooled figure."""
        pooled = "" if figure is self.metric else " and the periods pooled with it"
        return f"It is {with_interval(figure)} in {self.label}{pooled}"


def typed_measures(version: Version) -> dict[str, str]:
    """Their names, by key."""
    return {check.key: check.name for check in Check.enabled_for(version) if check.is_typed_in}


def in_service(version: Version, measure: str) -> list[MetricReading]:
    """Oldest first."""
    for check in Check.enabled_for(version):
        key = metric_key(measure, check.key)
        runs = list(check.current_runs().filter(verdict__in=JUDGED)[:MOST_READINGS])
        if runs and key in runs[0].result.metrics:
            return [
                MetricReading(run.starts_at, metric, run.get_absolute_url(), run.period_label)
                for run in reversed(runs)
                if (metric := run.result.metrics.get(key)) and metric.judged.value is not None
            ]
    return []


def held_out(version: Version, measure: str) -> MetricReading | None:
    """Diagnostics cannot give a typed-in metric, so its latest value stands in."""
    for assessment in held_out_assessments(version):
        for result in assessment.report.results:
            if result.check in MEASURING and measure in result.metrics:
                rows = f"{assessment.dataset} ({counted(assessment.rows, 'row')})"
                return MetricReading(
                    assessment.created_at, result.metrics[measure], assessment.get_absolute_url(), rows
                )
    typed = in_service(version, measure) if measure in typed_measures(version) else []
    return typed[-1] if typed else None
