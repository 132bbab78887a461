"""The inventory in Prometheus metrics: counts only, and no model's name."""

from collections.abc import Iterator

from django.db.models import Count
from prometheus_client.core import GaugeMetricFamily

from registry.models import Finding, Health, Stage, Version
from registry.models.health import health_now
from tenure_core.operations.metrics import gauge


def inventory() -> Iterator[GaugeMetricFamily]:
    live = Version.objects.filter(stage=Stage.LIVE).annotate(now=health_now("")).order_by()
    by_health = dict.fromkeys(Health.values, 0) | dict(live.values_list("now").annotate(Count("pk")))
    yield gauge("live_models", "Live models.", "health", by_health)
    findings = Finding.objects.filter(closed_at=None, version__model__voided_at=None).order_by()
    by_severity = dict.fromkeys(Finding.Severity.values, 0) | dict(
        findings.values_list("severity").annotate(Count("pk"))
    )
    yield gauge("open_findings", "Findings that are not closed.", "severity", by_severity)
