"""Prometheus metrics. Most are read from the database, so any one web process speaks for the installation."""

from collections.abc import Callable, Iterable, Iterator, Mapping

from django.db.models import Count, Min
from prometheus_client import CollectorRegistry, Histogram, generate_latest
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector

from tenure_core import clock
from tenure_core.hooks import Hook
from tenure_core.jobs.kinds import JOBS
from tenure_core.models import Head, Job, Outbox

from .pulses import last_pulses

GAUGES = Hook[Callable[[], Iterable[GaugeMetricFamily]]]()
REGISTRY = CollectorRegistry()
REQUEST_SECONDS = Histogram(
    "tenure_request_seconds", "Time that this process took to answer.", ["area", "status"], registry=REGISTRY
)


def gauge(name: str, meaning: str, label: str, values: Mapping[str, float]) -> GaugeMetricFamily:
    family = GaugeMetricFamily(f"tenure_{name}", meaning, labels=[label])
    for key, value in sorted(values.items()):
        family.add_metric([key], value)
    return family


def work() -> Iterator[GaugeMetricFamily]:
    now = clock.now()
    jobs = Job.objects.order_by().values_list("kind")
    # Zeros too, so that an alert on a series is cleared and not left without data.
    kinds = dict.fromkeys((kind.name for kind in JOBS), 0)
    for state in (Job.State.QUEUED, Job.State.RUNNING, Job.State.FAILED):
        counts = dict(jobs.filter(state=state).annotate(Count("pk")))
        yield gauge(f"jobs_{state}", f"Jobs that are {state}. A failed one is kept for a week.", "kind", kinds | counts)
    oldest = jobs.filter(state=Job.State.QUEUED, ready_at__lte=now).annotate(Min("ready_at"))
    waits = {kind: (now - since).total_seconds() for kind, since in oldest}
    yield gauge("job_wait_seconds", "How long the oldest queued job has waited.", "kind", kinds | waits)
    ages = {part: (now - at).total_seconds() for part, at in last_pulses().items()}
    yield gauge("silent_seconds", "Time since this part was last seen at work.", "part", ages)
    yield GaugeMetricFamily(
        "tenure_mails_waiting", "Mail not yet delivered.", Outbox.objects.exclude(due_at=None).count()
    )
    yield GaugeMetricFamily("tenure_ledger_entries", "Length of the ledger.", Head.objects.get().sequence)


class FromTheDatabase(Collector):
    def collect(self) -> Iterable[GaugeMetricFamily]:
        return [family for provide in (work, *GAUGES) for family in provide()]


REGISTRY.register(FromTheDatabase())


def exposition() -> bytes:
    return generate_latest(REGISTRY)
