"""How many daily models one core sustains: `python -m benchmarks.fleet`.

The web server, scheduler, workers and broker are real processes, and files go in over HTTP. It needs Linux.
"""

import argparse
import os
import sys
import tempfile
import time
from collections import Counter
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

import pandas as pd

from benchmarks import daily_model
from benchmarks.moved_clock import VARIABLE, MovedClock
from benchmarks.workload import installed
from tests.support.installation import Api
from tests.support.servers import is_listening, wait_until

CHECKOUT = Path(__file__).resolve().parents[1]
# In the past, or a worker would drop the scheduler's ticks as expired.
FIRST_DAY = datetime(2025, 1, 1, tzinfo=UTC)
HISTORY_DAYS = 35
TICK_SECONDS = 5
IDLE_SECONDS = 60
SECONDS_A_DAY = 86_400
# When it ends, and when its outcomes are in.
DRAWINGS_A_DAY = 2 / 30
MOVED = ("-m", "benchmarks.moved_clock")


def cpu_seconds(leader: int) -> float:
    """Of a process and all below it, with those that have ended."""
    try:
        fields = Path(f"/proc/{leader}/stat").read_text().rpartition(")")[2].split()
        below = [
            pid for task in Path(f"/proc/{leader}/task").iterdir() for pid in (task / "children").read_text().split()
        ]
    except (FileNotFoundError, ProcessLookupError):
        return 0
    return sum(map(int, fields[11:15])) / os.sysconf("SC_CLK_TCK") + sum(cpu_seconds(int(pid)) for pid in below)


class Fleet:
    def __init__(self, stack: Any, clock: MovedClock, size: int) -> None:
        from tenure_core.services import issue_token, set_up

        self.stack = stack
        self.clock = clock
        admin = set_up("Benchmark", {"username": "admin", "name": "Admin"}, daily_model.PASSWORD, alone=True)
        self.owner = daily_model.add_staff(admin)
        self.api = Api(stack, issue_token(self.owner, self.owner))
        self.versions = [
            daily_model.put_in_service(self.owner, f"Model {seed}", FIRST_DAY, seed, stack.folder)
            for seed in range(size)
        ]

    def send_history(self) -> None:
        from monitoring.services.datasets import add_data

        self.clock.move_to(FIRST_DAY + timedelta(days=HISTORY_DAYS, hours=3))
        days = [FIRST_DAY + timedelta(days=number) for number in range(HISTORY_DAYS)]
        for seed, version in enumerate(self.versions):
            batch = pd.concat(daily_model.batch_of(day, seed) for day in days)
            outcomes = pd.concat(daily_model.outcomes_of(day, seed) for day in days[: -daily_model.OUTCOME_DAYS])
            for kind, rows in (("batch", batch), ("outcomes", outcomes)):
                add_data(self.owner, version, kind, daily_model.as_upload(rows, self.stack.folder, f"{kind}.csv"))

    def start(self) -> None:
        for jobs in ("light", "heavy"):
            self.stack.start(jobs, "worker", "--jobs", jobs, "--concurrency", 1, launcher=MOVED)
        self.stack.start("scheduler", "scheduler")
        self.stack.start("web", "web", "--port", self.stack.port, launcher=MOVED)
        wait_until(lambda: is_listening(self.stack.port), "the web server", 300)

    def live(self, number: int) -> None:
        """As in `benchmarks.year`."""
        today = FIRST_DAY + timedelta(days=number)
        yesterday = today - timedelta(days=1)
        self.clock.move_to(today + timedelta(minutes=1))
        self.settle()
        for hours, kind, rows_of, day in (
            (2, "batch", daily_model.batch_of, yesterday),
            (3, "outcomes", daily_model.outcomes_of, yesterday - timedelta(days=daily_model.OUTCOME_DAYS)),
        ):
            self.clock.move_to(today + timedelta(hours=hours))
            for seed, version in enumerate(self.versions):
                content = rows_of(day, seed).to_csv(index=False).encode()
                self.api.upload("datasets/", f"{kind}-{day:%F}.csv", content, version=version.model.key, kind=kind)
            self.settle()
        self.clock.move_to(today + timedelta(hours=6))
        self.settle()

    def draw_months(self) -> int:
        from django.utils import timezone

        from monitoring.models import MonthlyReport

        count = MonthlyReport.objects.filter(month=FIRST_DAY.date()).update(drawn_from="", due_at=timezone.now())
        self.settle()
        return count

    def settle(self) -> None:
        from django.utils import timezone

        from monitoring.models import Check, MonthlyReport
        from tenure_core.models import Job

        def is_busy() -> bool:
            now = timezone.now()
            due = (Check.objects.filter(due_at__lte=now), MonthlyReport.objects.filter(due_at__lte=now))
            return any(each.exists() for each in (*due, Job.objects.filter(state__in=Job.ACTIVE)))

        time.sleep(TICK_SECONDS + 1)
        while is_busy():
            assert not any(part.has_ended for part in self.stack.parts.values()), self.stack.log.read_text()
            time.sleep(1)
        assert not Job.objects.filter(state=Job.State.FAILED).exists(), self.stack.log.read_text()

    def cpu(self) -> Counter[str]:
        parts = self.stack.parts | self.stack.beneath
        return Counter({name: cpu_seconds(part.popen.pid) for name, part in parts.items()})


def measure(fleet: Fleet, days: int) -> None:
    from monitoring.models import Run
    from tenure_core.models import Notice

    size = len(fleet.versions)
    fleet.send_history()
    fleet.start()
    fleet.settle()
    print(f"The history of {size} models is judged: {Run.objects.count():,} results.", flush=True)
    spent: Counter[str] = Counter()
    results, notices = Run.objects.count(), Notice.objects.count()
    for number in range(HISTORY_DAYS + 1, HISTORY_DAYS + days + 1):
        before = fleet.cpu()
        fleet.live(number)
        spent += (today := fleet.cpu() - before)
        print(f"Day {number}: {today.total() / size:.3f} CPU seconds a model", flush=True)
    results, notices = Run.objects.count() - results, Notice.objects.count() - notices

    before, began = fleet.cpu(), time.monotonic()
    drawn = fleet.draw_months()
    per_pdf, seconds = (fleet.cpu() - before).total() / drawn, time.monotonic() - began
    before = fleet.cpu()
    time.sleep(IDLE_SECONDS)
    idle = (fleet.cpu() - before).total() / IDLE_SECONDS

    daily = spent.total() / size / days + DRAWINGS_A_DAY * per_pdf
    print("A model's day, by process:", ", ".join(f"{name} {cpu / size / days:.3f}" for name, cpu in spent.items()))
    print(f"{results / size / days:.1f} results a model a day, and {notices} notices in all.")
    print(f"{drawn} monthly PDFs took {seconds:.0f} seconds, at {per_pdf:.2f} CPU seconds each.")
    print(f"A model's day with its share of PDFs: {daily:.3f} CPU seconds. Idle, Tenure takes {idle:.1%} of a core.")
    print(f"One core judges {3600 * (1 - idle) / daily:,.0f} models an hour,", end=" ")
    print(f"or {SECONDS_A_DAY * (1 - idle) / daily:,.0f} in 24 hours.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kind", nargs="?", choices=("sqlite", "production"), default="sqlite")
    parser.add_argument("--models", type=int, default=100)
    parser.add_argument("--days", type=int, default=3)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        folder.chmod(0o755)
        os.environ.update({VARIABLE: str(folder / "clock"), "PYTHONPATH": str(CHECKOUT)})
        clock = MovedClock()
        timing = {"TENURE_TICK_SECONDS": str(TICK_SECONDS), "TENURE_LEASE_SECONDS": "90"}
        with installed(options.kind, folder, folder / "log", **timing) as stack:
            clock.move_to(FIRST_DAY)
            print(f"Registering {options.models} models", file=sys.stderr, flush=True)
            measure(Fleet(stack, clock, options.models), options.days)


if __name__ == "__main__":
    main()
