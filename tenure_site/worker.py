"""The Celery workers."""

import multiprocessing
import signal
import warnings
from functools import partial

from celery.exceptions import SecurityWarning
from celery.signals import task_postrun, task_prerun
from celery.worker import state
from django.db import connections

from tenure_core.operations.tidying import tidy_now_and_then
from tenure_core.tasks import run_job

from .broker import uses_sql_broker
from .celery import QUEUES_OF, app
from .supervisor import Part, fork

# Only by ending does a process give back all that a job took, and the libraries that it loaded.
REST_SECONDS = 30
MOST_KEPT_KB = 600 * 1024


def workers(jobs: str, concurrency: int) -> Part:
    # On the SQL transport Celery's own pool shares one lock, and stops for good if an idle child is killed holding it.
    if uses_sql_broker():
        return Pool(jobs, concurrency)
    return Part(jobs, partial(work_in_celerys_pool, jobs, concurrency))


def work_in_celerys_pool(jobs: str, concurrency: int) -> None:
    connections.close_all()
    _work(jobs, f"--concurrency={concurrency}", f"--max-memory-per-child={MOST_KEPT_KB}")


def _work(jobs: str, *options: str) -> None:
    # As root, each process would advise an option of Celery's own command, which `tenure` does not have.
    warnings.filterwarnings("ignore", category=SecurityWarning)
    task_postrun.connect(tidy_now_and_then)
    command = ["--quiet", "worker", f"--queues={','.join(QUEUES_OF[jobs])}", f"--hostname={jobs}@%h"]
    app.start([*command, "--without-gossip", "--without-mingle", "--without-heartbeat", *options])


class Pool(Part):
    """Keeps one worker free, for as long as there is room for another."""

    def __init__(self, jobs: str, most: int) -> None:
        super().__init__(jobs, partial(_work, jobs, "--pool=solo", "--concurrency=1"))
        self.most = most
        self.workers: list[Worker] = []

    def tend(self) -> bool:
        self.workers = [worker for worker in self.workers if worker.process.is_alive()]
        if len(self.workers) < self.most and all(worker.is_busy.value for worker in self.workers):
            self.workers.append(Worker(self))
        return True


class Worker:
    """A process that runs one job at a time, and ends once no other has followed for a while."""

    def __init__(self, pool: Pool) -> None:
        self.is_busy = multiprocessing.RawValue("b", False)
        self.process = fork(partial(self._run, pool))

    def _run(self, pool: Pool) -> None:
        task_prerun.connect(self._begin_job, sender=app.tasks[run_job.name])
        task_postrun.connect(self._end_job, sender=app.tasks[run_job.name])
        signal.signal(signal.SIGALRM, self._retire)
        pool.run()

    def _begin_job(self, **_: object) -> None:
        self.is_busy.value = True
        signal.alarm(0)

    def _end_job(self, **_: object) -> None:
        self.is_busy.value = False
        signal.alarm(REST_SECONDS)

    def _retire(self, *_: object) -> None:
        """As Celery does on SIGTERM, but without announcing it. A task that has begun is finished first."""
        state.should_stop = 0
