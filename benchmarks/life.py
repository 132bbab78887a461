"""One daily model's life on a moved clock, measured day by day. `benchmarks.year` runs it for each release."""

import json
import random
import sys
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from operator import attrgetter
from pathlib import Path
from typing import Any
from unittest.mock import patch

import pandas as pd
import time_machine

from benchmarks import daily_model
from benchmarks.throwaway import throwaway_site

FIRST_DAY = datetime(2025, 1, 1, tzinfo=UTC)
# A release that draws every result's PDF takes hours, so its PDFs and its verification are sampled.
SAMPLE_EVERY_DAYS = 15
PDFS_IN_A_SAMPLE = 12
SAMPLED_KINDS = ["run-pdfs", "verify-ledger"]


class Life:
    def __init__(self, site: Any, clock: Any, extracts: bool, sampled: bool, seed: int) -> None:
        self.folder = site.folder
        self.clock = clock
        self.extracts = extracts
        self.sampled = sampled
        self.seed = seed
        self.owner = daily_model.add_staff(site.admin)
        self.version = daily_model.put_in_service(self.owner, "Loan default", FIRST_DAY, seed, site.folder)
        self.outcomes: list[pd.DataFrame] = []
        self.seconds: Counter[str] = Counter()
        self.work()

    @contextmanager
    def timed(self, part: str) -> Iterator[None]:
        """Adds this process's CPU time to the part, less what is timed within it."""
        began = time.process_time() - self.seconds.total()
        yield
        self.seconds[part] += time.process_time() - self.seconds.total() - began

    def live(self, number: int) -> dict[str, Any]:
        """Yesterday's batch comes at 02:00, and the outcomes that fell due at midnight come at 03:00."""
        from monitoring.models import Run
        from tenure_core.models import Entry

        today = FIRST_DAY + timedelta(days=number)
        yesterday = today - timedelta(days=1)
        runs, entries = Run.objects.count(), Entry.objects.count()
        self.seconds.clear()
        self.clock.move_to(today + timedelta(minutes=1))
        self.work()
        self.clock.move_to(today + timedelta(hours=2))
        self.send("batch", daily_model.batch_of(yesterday, self.seed), today)
        self.work()
        self.clock.move_to(today + timedelta(hours=3))
        if number > daily_model.OUTCOME_DAYS:
            self.outcomes.append(daily_model.outcomes_of(yesterday - timedelta(daily_model.OUTCOME_DAYS), self.seed))
            self.send("outcomes", pd.concat(self.outcomes) if self.extracts else self.outcomes[-1], today)
        self.work()
        # The worker prepares the model's pages.
        self.clock.move_to(today + timedelta(hours=6))
        self.work()
        day = {"day": number, "results": Run.objects.count() - runs, "entries": Entry.objects.count() - entries}
        if self.sampled and number % SAMPLE_EVERY_DAYS == 0:
            day["pdfs_sampled"] = self.sample(list(Run.objects.filter(created_at__gte=today)), number)
        return day | {"seconds": dict(self.seconds)}

    def send(self, kind: str, rows: pd.DataFrame, today: datetime) -> None:
        from monitoring.services.datasets import add_data

        upload = daily_model.as_upload(rows, self.folder, f"{kind}-{today:%Y-%m-%d}.csv")
        with self.timed(f"upload {kind}"):
            add_data(self.owner, self.version, kind, upload)

    def work(self) -> None:
        self.run_due_work(SAMPLED_KINDS if self.sampled else [])

    def run_due_work(self, except_kinds: list[str]) -> None:
        from tenure_core.jobs import runner
        from tenure_core.models import Job

        run_job = runner.run_job

        def timed_job(job_id: int) -> None:
            with self.timed("measuring"):
                kind = Job.objects.get(pk=job_id).kind
            with self.timed(kind):
                run_job(job_id)

        with patch.object(runner, "run_job", timed_job), self.timed("tick"):
            ended = runner.run_due_work(except_kinds)
        del self.seconds["measuring"]
        assert all(job.state == "done" for job in ended), [(job.kind, job.state) for job in ended]

    def sample(self, runs: list[Any], number: int) -> int:
        """Verifies the ledger, and has the worker draw some of the day's PDFs. Says how many."""
        from django.utils import timezone

        from tenure_core.models import Job

        chosen = random.Random(number).sample(runs, min(len(runs), PDFS_IN_A_SAMPLE))
        self.run_due_work(["run-pdfs"])
        now = timezone.now()
        for run in chosen:
            Job.objects.create(kind="run-pdfs", target=run.pk, slot="sample", ready_at=now, expires_at=now)
        with patch("monitoring.reports.AttachPdfs.due", return_value=[]):
            self.run_due_work([])
        return len(chosen)


def stored_bytes() -> dict[str, int]:
    from django.conf import settings
    from django.db import connection

    from monitoring.models import Dataset, Run
    from tenure_core import files

    def size(digests: Any) -> int:
        return sum(files.path(digest).stat().st_size for digest in set(digests))

    with connection.cursor() as cursor:
        pages, free, page_size = (
            cursor.execute(f"PRAGMA {name}").fetchone()[0] for name in ("page_count", "freelist_count", "page_size")
        )
    store = sum(file.stat().st_size for file in (Path(settings.TENURE_HOME) / "files").rglob("*") if file.is_file())
    rows = size(digest for both in Dataset.objects.values_list("original", "table") for digest in both)
    pdfs = Run.objects.exclude(pdf="").values_list("pdf", flat=True)
    return {"database": (pages - free) * page_size, "store": store - rows, "rows": rows, "run_pdfs": size(pdfs)}


def notices() -> list[dict[str, Any]]:
    from tenure_core.models import Notice

    try:
        from tenure_core.quoting import body_of, title_of
    except ImportError:  # Release 0.1.0 quotes nothing.
        title_of = attrgetter("title")
        body_of = attrgetter("body")

    return [
        {
            "day": (notice.created_at - FIRST_DAY).days,
            "to": notice.user.username,
            "key": notice.key,
            "title": title_of(notice),
            "body": "; ".join(each.what for each in notice.reminders.all()) or body_of(notice),
        }
        for notice in Notice.objects.order_by("pk")
    ]


def warm_up() -> None:
    """A worker loads the libraries for PDFs once, and not each day."""
    from tenure.pdf import results_pdf
    from tenure.results import Result

    results_pdf("Warming up", [Result(check="drift", title="Drift", verdict="pass", summary="Nothing.")], {})


def measure(days: int, extracts: bool, sampled: bool, seed: int) -> dict[str, Any]:
    with time_machine.travel(FIRST_DAY + timedelta(hours=1)) as clock, throwaway_site("dummymail://") as site:
        import monitoring
        from monitoring.models import Run

        assert Path(monitoring.__file__).is_relative_to(Path.cwd()), "Another checkout was imported."
        life = Life(site, clock, extracts, sampled, seed)
        warm_up()
        before = stored_bytes()
        lived = []
        for number in range(1, days + 1):
            lived.append(life.live(number))
            if number % SAMPLE_EVERY_DAYS == 0:
                print(f"  day {number}: {time.process_time():.0f} CPU seconds so far", file=sys.stderr, flush=True)
        return {
            "days": lived,
            "bytes": {name: size - before[name] for name, size in stored_bytes().items()},
            "notices": notices(),
            "verdicts": Counter(Run.objects.filter(state="current").values_list("verdict", flat=True)),
        }


if __name__ == "__main__":
    Path(sys.argv[1]).write_text(json.dumps(measure(**json.loads(sys.argv[2]))))
