from collections import Counter
from collections.abc import Iterator
from datetime import datetime

from django.db.models import OuterRef, Subquery

from registry.failure_modes import links_watched_by
from registry.hooks import Card, Evidence, Gate, Obstacle, Section, Step
from registry.models import Health, Version
from registry.services.findings import open_finding_from
from tenure.results import WORST_FIRST
from tenure_core.striking.copies import Copies

from .models import Baseline, Check, Dataset, Run, Source

COPIES = (Copies(Check, ("waiting_for",), "version__model"), Copies(Source, ("problem",), "version__model"))


def checks_with_latest_run(version: Version) -> list[tuple[Check, Run | None]]:
    latest = Run.objects.filter(of_check=OuterRef("pk"), state=Run.State.CURRENT).values("pk")[:1]
    checks = list(Check.objects.filter(version=version).annotate(latest_id=Subquery(latest)).order_by("-enabled", "pk"))
    runs = Run.objects.in_bulk([check.latest_id for check in checks if check.latest_id])
    return [(check, runs.get(check.latest_id)) for check in checks]


class Monitoring(Section):
    label = "Monitoring"
    url_name = "monitoring:tab"

    def steps(self, version: Version) -> Iterator[Step]:
        checks = Check.enabled_for(version)
        if Baseline.of(version) is None:
            if not any(check.is_typed_in for check in checks):
                yield Step(20, "Upload reference data to start monitoring", version.url("monitoring:reference"), "edit")
        elif not checks:
            yield Step(20, "Set up the checks", version.url("monitoring:tab"), "edit")
        elif not Dataset.in_use(version).filter(kind=Dataset.Kind.BATCH).exists():
            yield Step(20, "Upload a first batch of predictions", version.url("monitoring:upload"), "edit")
        for check in checks:
            if check.is_typed_in and check.health_now in ("waiting", "stale"):
                yield Step(20, f"Type in a value for “{check}”", check.get_absolute_url(), "edit")

    def cards(self, version: Version) -> Iterator[Card]:
        checks = [(check, run) for check, run in checks_with_latest_run(version) if check.enabled]
        yield Card("monitoring/card.html", {"checks": checks})

    def review_evidence(self, version: Version, since: datetime) -> Iterator[Evidence]:
        checks = checks_with_latest_run(version)
        for check, latest in checks:
            verdicts = Counter(check.current_runs().filter(created_at__gte=since).values_list("verdict", flat=True))
            tally = ", ".join(f"{verdicts[each]} {each}" for each in WORST_FIRST if verdicts[each]) or "no result"
            now = check.health_now.label.lower() if check.enabled else "switched off"
            detail = f" {latest.period_label}: {latest.summary}" if latest and latest.verdict != "pass" else ""
            text = f"In the period: {tally}. Now: {now}.{detail}"
            yield Evidence(topic=check.name, text=text, link=check.get_absolute_url())
        if not checks:
            yield Evidence(topic="Monitoring", text="No check watches the model.", link=version.url(self.url_name))


class WorkingMonitoring(Gate):
    key, title = "monitoring", "Working monitoring"

    def obstacles(self, version: Version) -> Iterator[Obstacle]:
        checks, link = Check.enabled_for(version), version.url("monitoring:tab")
        batches = Dataset.in_use(version).filter(kind=Dataset.Kind.BATCH)
        fitted_on = Dataset.objects.filter(version=version, kind__in=[Dataset.Kind.REFERENCE, Dataset.Kind.TRAINING])
        typed_in = [check for check in checks if check.is_typed_in]
        if not checks:
            yield Obstacle("checks", "No check is enabled.", link)
        elif checks != typed_in and not batches.exclude(table__in=fitted_on.values("table")).exists():
            text = (
                "The checks have not judged a batch yet. Send predictions for cases that are in neither the reference "
                "nor the training data: a period that you kept back, or a trial run beside present practice."
            )
            yield Obstacle("batch", text, link)
            checks = typed_in
        for check in checks:
            if check.health_now not in (Health.PASS, Health.WARN):
                text = f"“{check}” stands at “{check.health_now.label.lower()}”. {check.waiting_for}".strip()
                yield Obstacle(f"check:{check.pk}:{check.health_now}", text, check.get_absolute_url())
        for check in Check.objects.filter(version=version, enabled=False):
            if open_finding_from(check.alarm_source) or links_watched_by(check):
                text = f"“{check}” is switched off, although it has an open finding or is in the control plan."
                yield Obstacle(f"check:{check.pk}:off", text, check.get_absolute_url())


class Data(Section):
    label = "Data"
    url_name = "monitoring:data"
