"""A worker's claim on a job. It lapses unless renewed, which is how a killed worker's job is found."""

import logging
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import timedelta
from typing import Any, Self

from django.conf import settings
from django.db import DatabaseError, connection

from tenure_core import clock
from tenure_core.ledger.write import Write, writing
from tenure_core.models import SYSTEM, Job
from tenure_core.operations.pulses import note_pulse_now_and_then

LEASE = timedelta(seconds=settings.TENURE_LEASE_SECONDS)
logger = logging.getLogger(__name__)


class LeaseLost(Exception):
    """The job was handed to another worker, so this one must save nothing more."""


@dataclass(frozen=True)
class Lease:
    # As it was when claimed. Each claim raises `attempts`, which tells this lease from a later one.
    job: Job

    @classmethod
    def claim(cls, job_id: int) -> Self | None:
        now = clock.now()
        waiting = Job.objects.filter(pk=job_id, state=Job.State.QUEUED, ready_at__lte=now)
        job = waiting.first()
        if job is None:
            return None
        claimed = waiting.filter(attempts=job.attempts).update(
            state=Job.State.RUNNING, attempts=job.attempts + 1, expires_at=now + LEASE
        )
        job.attempts += 1
        return cls(job) if claimed else None

    def update_job(self, **values: Any) -> None:
        if not Job.objects.filter(pk=self.job.pk, state=Job.State.RUNNING, attempts=self.job.attempts).update(**values):
            raise LeaseLost

    def renew(self) -> None:
        self.update_job(expires_at=clock.now() + LEASE)

    @contextmanager
    def writing(self) -> Iterator[Write]:
        """A write that commits only while the lease is held."""
        with writing(SYSTEM, "administer") as write:
            self.renew()
            yield write

    @contextmanager
    def kept_alive(self, is_heavy: bool) -> Iterator[None]:
        finished = threading.Event()

        def renew_until_finished() -> None:
            while not finished.wait(LEASE.total_seconds() / 4):
                try:
                    self.renew()
                    # A light worker’s pulse is the tick, so that one too busy to tick counts as silent.
                    if is_heavy:
                        note_pulse_now_and_then("heavy")
                except LeaseLost:
                    return
                except DatabaseError:
                    logger.exception("Could not renew the lease on job %s", self.job.pk)
                finally:
                    connection.close()

        thread = threading.Thread(target=renew_until_finished, daemon=True)
        thread.start()
        try:
            yield
        finally:
            finished.set()
            thread.join()
