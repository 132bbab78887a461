"""How much sooner two workers clear a backlog of checks than one: `python -m benchmarks.backlog`."""

import tempfile
import time
from pathlib import Path
from typing import Any

from benchmarks.workload import Workload, installed
from tests.support.servers import wait_until

MODELS, ROWS, ROUNDS = 24, 20_000, 3


def clear(work: Workload, versions: list[Any], workers: int, seed: int) -> float:
    """Seconds from the tick that queues the jobs to the end of the last. The workers are already warm."""
    from monitoring.models import Run
    from tenure_core.tasks import tick
    from tests.support.portfolio import loans, send

    before = Run.objects.count()
    for version in versions:
        send(version, loans("2025-01", ROWS, seed=seed))
    began = time.monotonic()
    tick()
    wait_until(lambda: Run.objects.count() == before + 3 * len(versions), f"{workers} workers", 600)
    return time.monotonic() - began


def measure(work: Workload) -> None:
    import tenure_site.celery  # noqa: F401
    from monitoring.services.checks import add_check
    from registry.models import PredictiveModel
    from tenure_core.jobs.runner import run_due_work

    keys = [work.monitored(f"Model {number}") for number in range(MODELS)]
    versions = [model.leading for model in PredictiveModel.objects.filter(key__in=keys)]
    for version in versions:
        for kind in ("drift", "performance"):
            add_check(work.owner, version, kind, period="batch")
    run_due_work(["run-pdfs", "month-pdfs"])
    seeds = iter(range(1000))
    for _ in range(ROUNDS):
        seconds = []
        for workers in (1, 2):
            work.stack.start(f"worker {workers}", "worker", "--jobs", "light", "--concurrency", 1)
            wait_until(work.stack.parts[f"worker {workers}"].children, "the worker")
            clear(work, versions[:4], workers, next(seeds))
            seconds.append(clear(work, versions, workers, next(seeds)))
        print(f"{seconds[0] / seconds[1]:.2f} times as fast ({seconds[0]:.1f} s and {seconds[1]:.1f} s)", flush=True)
        for part in work.stack.parts.values():
            part.kill()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        Path(folder).chmod(0o755)
        with installed("production", Path(folder), Path(folder) / "log", TENURE_LEASE_SECONDS="90") as stack:
            measure(Workload(stack))
