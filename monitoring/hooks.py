from collections.abc import Iterator

from django.db.models import OuterRef, Subquery

from registry.hooks import Card, Section, Step
from registry.models import Version

from .models import Baseline, Check, Dataset, Run


def checks_with_latest_run(version: Version) -> list[tuple[Check, Run | None]]:
    latest = Run.objects.filter(of_check=OuterRef("pk"), state=Run.State.CURRENT).values("pk")[:1]
    checks = list(Check.objects.filter(version=version).annotate(latest_id=Subquery(latest)).order_by("-enabled", "pk"))
    runs = Run.objects.in_bulk([check.latest_id for check in checks if check.latest_id])
    return [(check, runs.get(check.latest_id)) for check in checks]


class Monitoring(Section):
    label = "Monitoring"
    url_name = "monitoring:tab"

    def steps(self, version: Version) -> Iterator[Step]:
        checks = list(Check.objects.filter(version=version, enabled=True))
        if Baseline.of(version) is None:
            if not any(check.is_typed_in for check in checks):
                yield Step(
                    20, "Upload reference data to start monitoring", version.url("monitoring:reference"), "edit", True
                )
        elif not checks:
            yield Step(20, "Set up the checks", version.url("monitoring:tab"), "edit", True)
        elif not Dataset.in_use(version).filter(kind=Dataset.Kind.BATCH).exists():
            yield Step(20, "Upload a first batch of predictions", version.url("monitoring:upload"), "edit", True)
        for check in checks:
            if check.is_typed_in and check.health_now in ("waiting", "stale"):
                yield Step(20, f"Type in a value for “{check}”", check.get_absolute_url(), "edit", True)

    def cards(self, version: Version) -> Iterator[Card]:
        checks = [(check, run) for check, run in checks_with_latest_run(version) if check.enabled]
        yield Card("monitoring/card.html", {"checks": checks})


class Data(Section):
    label = "Data"
    url_name = "monitoring:data"
