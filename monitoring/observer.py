"""What monitoring tells the registry, for retraining agreements."""

from datetime import datetime
from itertools import pairwise

from django.db.models import Max, Min

from registry.hooks import EnabledCheck, Observer, Reading
from registry.models import Health, Version
from registry.models.limits import metric_key
from tenure.checks.measured import measured_by_checks
from tenure_core import clock
from tenure_core.ledger.write import Write
from tenure_core.models import Entry, Governed

from .measures import measures_of
from .models import JUDGED, Check, Feed, Run
from .services.conclusions import conclude
from .standing import checks_are_working

MOST_READINGS = 120


class Monitored(Observer):
    def watches(self, version: Version) -> list[EnabledCheck]:
        return [
            EnabledCheck(
                each.name,
                each.get_absolute_url(),
                each.method.can_fail,
                _failing_since(each),
                _changed_at(each),
                failure.period_label if (failure := each.unrecovered) else "",
            )
            for each in Check.enabled_for(version)
        ]

    def alarm_sources(self, version: Version) -> dict[str, Governed]:
        return {check.alarm_source: check for check in Check.objects.filter(version=version)}

    def look_again(self, write: Write, version: Version) -> None:
        if checks_are_working(version):
            # Its job may have drawn its conclusions already.
            Check.objects.filter(version=version).update(due_at=clock.now())
        else:
            conclude(write, version)

    def task(self, version: Version) -> str:
        feed = Feed.of(version)
        return (feed.schema.task or "") if feed else ""

    def trigger_measures(self, version: Version) -> set[str] | None:
        return measures_of(version, lambda task, _: measured_by_checks(task))

    def typed_measures(self, version: Version) -> list[str]:
        return [check.name for check in Check.enabled_for(version) if check.is_typed_in]

    def last_checked_at(self, version: Version) -> datetime | None:
        runs = Run.objects.filter(of_check__version=version, verdict__in=JUDGED)
        # An old period that is judged again is no new check.
        firsts = (
            runs.exclude(state=Run.State.VOID)
            .order_by()
            .values("of_check", "period_key")
            .annotate(at=Min("created_at"))
        )
        return firsts.aggregate(last=Max("at"))["last"]

    def series(self, version: Version, measure: str) -> list[Reading]:
        for check in Check.enabled_for(version):
            key = metric_key(measure, check.name)
            runs = list(check.current_runs().filter(verdict__in=JUDGED)[:MOST_READINGS])
            if runs and key in runs[0].result.metrics:
                return [
                    Reading(run.starts_at, metric, run.get_absolute_url(), run.period_label)
                    for run in reversed(runs)
                    if (metric := run.result.metrics.get(key)) and metric.judged.value is not None
                ]
        return []

    def validation(self, version: Version, measure: str) -> Reading | None:
        """Only a typed-in metric, which diagnostics cannot give."""
        readings = self.series(version, measure) if measure in self.typed_measures(version) else []
        return readings[-1] if readings else None

    def make_up(self, version: Version) -> dict[str, str]:
        if (feed := Feed.of(version)) is None:
            return {}
        return {
            "inputs": ", ".join(sorted(each.name for each in feed.schema.having("input", "group"))),
            "threshold": "" if feed.threshold is None else str(feed.threshold),
        }


def _failing_since(check: Check) -> str:
    return check.streak()[-1][1] if check.health == Health.FAIL else ""


def _changed_at(check: Check) -> datetime | None:
    """Not every new edition has new parameters: a new guard makes one too."""
    if check.edition == 1:
        return None
    entries = Entry.objects.about(check).order_by("sequence")
    states = [(entry.at, entry.state["parameters"]) for entry in entries]
    return max((at for (_, before), (at, after) in pairwise(states) if before != after), default=None)
