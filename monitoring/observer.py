"""What monitoring tells the registry, for retraining agreements."""

from datetime import datetime

from django.db.models import Max, Min

from registry.hooks import Observer, Reading
from registry.limits import metric_key
from registry.models import Version

from .models import Check, Feed, Run

MOST_READINGS = 120


class Monitored(Observer):
    def check_names(self, version: Version) -> list[str]:
        return [check.name for check in _enabled(version)]

    def typed_measures(self, version: Version) -> list[str]:
        return [check.name for check in _enabled(version) if check.is_typed_in]

    def last_checked_at(self, version: Version) -> datetime | None:
        runs = Run.objects.filter(of_check__version=version, verdict__in=["pass", "warn", "fail"])
        # An old period that is judged again is no new check.
        firsts = (
            runs.exclude(state=Run.State.VOID)
            .order_by()
            .values("of_check", "period_key")
            .annotate(at=Min("created_at"))
        )
        return firsts.aggregate(last=Max("at"))["last"]

    def series(self, version: Version, measure: str) -> list[Reading]:
        for check in _enabled(version):
            key = metric_key(measure, check.name)
            runs = list(check.current_runs().filter(verdict__in=["pass", "warn", "fail"])[:MOST_READINGS])
            if runs and key in runs[0].result.metrics:
                return [
                    Reading(run.starts_at, metric, run.get_absolute_url())
                    for run in reversed(runs)
                    if (metric := run.result.metrics.get(key)) and metric.value is not None
                ]
        return []

    def validation(self, version: Version, measure: str) -> Reading | None:
        """Only a typed-in metric, which diagnostics cannot give."""
        readings = self.series(version, measure) if measure in self.typed_measures(version) else []
        return readings[-1] if readings else None

    def make_up(self, version: Version) -> dict[str, str]:
        feed = Feed.of(version)
        return {"inputs": ", ".join(sorted(each.name for each in feed.schema.having("input", "group")))} if feed else {}


def _enabled(version: Version) -> list[Check]:
    return list(Check.objects.filter(version=version, enabled=True))
