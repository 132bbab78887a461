"""The tick, which turns due work into jobs and recovers lost ones, and the running of one job."""

import logging
import time
from collections.abc import Collection
from contextlib import suppress
from datetime import datetime, timedelta

from django.db import IntegrityError, InterfaceError, OperationalError, connection, transaction
from django.db.models import Case, QuerySet, When

from tenure_core import clock
from tenure_core.ledger.write import writing
from tenure_core.models import SYSTEM, Job
from tenure_core.operations.hold import is_held
from tenure_core.operations.outages import outage_behind

from .kinds import JOBS, Due, JobKind, job_kinds
from .lease import LEASE, Lease, LeaseLost

MOST_ATTEMPTS = 3
# With the growing pause, this rides out about seven hours.
MOST_OUTAGES = 50
SECONDS_TO_AWAIT_DATABASE = 600
RETRY_AFTER = LEASE / 3
LONGEST_PAUSE = RETRY_AFTER * 20
# A broker can lose a message. Sending an id twice is harmless, since only one claim succeeds.
RESEND_AFTER = LEASE * 4 / 3
KEEP_ENDED = timedelta(days=7)
logger = logging.getLogger(__name__)


def held_job_kinds() -> list[str]:
    return [kind.name for kind in JOBS if kind.is_outward] if is_held() else []


def tick(except_kinds: Collection[str] = ()) -> list[int]:
    """Returns the ids of the jobs to hand to workers. They are committed by then."""
    now = clock.now()
    except_kinds = [*except_kinds, *held_job_kinds()]
    Job.objects.filter(expires_at__lte=now).exclude(state__in=Job.ACTIVE).delete()
    for job in Job.objects.filter(state=Job.State.RUNNING, expires_at__lte=now):
        with suppress(LeaseLost):
            _retry_or_give_up(Lease(job), now, only_if_lapsed=True)
    _schedule([kind for kind in job_kinds().values() if kind.name not in except_kinds], now)
    return _hand_out(Job.objects.exclude(kind__in=except_kinds), now)


def next_of_backlog(job_id: int) -> list[int]:
    """Like a tick for that job's kind alone, so that a backlog is cleared as fast as the workers can go."""
    kinds = {name: kind for name, kind in job_kinds().items() if kind.has_backlog}
    ended = Job.objects.filter(pk=job_id, kind__in=kinds).exclude(state__in=Job.ACTIVE).first()
    if ended is None:
        return []
    now = clock.now()
    _schedule([kinds[ended.kind]], now)
    return _hand_out(Job.objects.filter(kind=ended.kind), now)


def _schedule(kinds: list[JobKind], now: datetime) -> None:
    active = Job.objects.filter(state__in=Job.ACTIVE, kind__in=[kind.name for kind in kinds])
    busy = set(active.values_list("kind", "target"))
    for kind in kinds:
        try:
            for due in kind.due(now):
                if (kind.name, due.target) not in busy:
                    _insert(kind, due, now)
        except Exception:
            logger.exception("Could not schedule %s jobs", kind.name)


def _hand_out(jobs: QuerySet[Job], now: datetime) -> list[int]:
    unsent = jobs.filter(state=Job.State.QUEUED, expires_at__lte=now)
    ids = list(unsent.order_by("pk").values_list("pk", flat=True))
    if not ids:
        return []
    # Behind a long backlog, or a worker that is down, each copy would only lengthen the queue.
    patience = Case(When(ready_at__lt=now - 5 * RESEND_AFTER, then=now + 10 * RESEND_AFTER), default=now + RESEND_AFTER)
    unsent.filter(pk__in=ids).update(expires_at=patience)
    return ids


def run_job(job_id: int) -> None:
    # The broker may still hold the original's messages.
    if Job.objects.filter(pk=job_id, kind__in=held_job_kinds()).exists():
        return
    lease = Lease.claim(job_id)
    if lease is None:
        return
    job = lease.job
    began = time.perf_counter()
    facts = {"job": job.pk, "kind": job.kind, "target": job.target, "attempt": job.attempts}
    with suppress(LeaseLost):
        try:
            kind = job_kinds()[job.kind]
            with lease.kept_alive(is_heavy=kind.queue == "heavy"):
                kind.run(job.target, lease)
        except LeaseLost:
            raise
        except Exception as error:
            logger.exception("The %s job %s failed on attempt %s", job.kind, job.pk, job.attempts, extra=facts)
            if outage_behind(error):
                _wait_out_the_outage(lease)
            else:
                _retry_or_give_up(lease, _next_try(job))
        else:
            lease.update_job(state=Job.State.DONE, expires_at=clock.now() + KEEP_ENDED)
            logger.info("Job done", extra=facts | {"seconds": round(time.perf_counter() - began, 3)})


def run_due_work(except_kinds: Collection[str] = ()) -> list[Job]:
    """Tick and work in this process, without a broker, until nothing is due. Returns the jobs as they ended."""
    worked: set[int] = set()
    except_kinds = [*except_kinds, *held_job_kinds()]
    while True:
        tick(except_kinds)
        ready = Job.objects.filter(state=Job.State.QUEUED, ready_at__lte=clock.now()).exclude(kind__in=except_kinds)
        ids = list(ready.order_by("pk").values_list("pk", flat=True))
        if not ids:
            return list(Job.objects.in_bulk(worked).values())
        for job_id in ids:
            run_job(job_id)
        worked.update(ids)


def _insert(kind: JobKind, due: Due, now: datetime) -> None:
    occasion = {"kind": kind.name, "target": due.target, "slot": due.slot}
    # Most slots have been run already, and on SQLite a transaction would wait for the ledger's lock to learn that.
    if Job.objects.filter(**occasion).exists():
        return
    # Another scheduler may get there first, and the constraints then let only one through.
    with suppress(IntegrityError), transaction.atomic():
        Job.objects.create(**occasion, ready_at=now, expires_at=now)
        kind.scheduled(due, now)


def _next_try(job: Job) -> datetime:
    return clock.now() + min(RETRY_AFTER * job.attempts, LONGEST_PAUSE)


def _wait_out_the_outage(lease: Lease) -> None:
    """Noting it needs the database too. If that stays away, the lease lapses and the attempt counts."""
    job = lease.job
    job.outages = min(job.outages + 1, MOST_OUTAGES)
    for _ in range(SECONDS_TO_AWAIT_DATABASE):
        try:
            lease.update_job(outages=job.outages)
            _retry_or_give_up(lease, _next_try(job))
            return
        except (OperationalError, InterfaceError):
            connection.close()
            time.sleep(1)


def _retry_or_give_up(lease: Lease, retry_at: datetime, only_if_lapsed: bool = False) -> None:
    job = lease.job
    with writing(SYSTEM, "administer") as write:
        if only_if_lapsed and not Job.objects.filter(pk=job.pk, expires_at=job.expires_at).exists():
            return
        if job.attempts - job.outages < MOST_ATTEMPTS:
            lease.update_job(state=Job.State.QUEUED, ready_at=retry_at, expires_at=retry_at)
            return
        lease.update_job(state=Job.State.FAILED, expires_at=clock.now() + KEEP_ENDED)
        try:
            with transaction.atomic():
                job_kinds()[job.kind].give_up(write, job.target)
        except Exception:
            logger.exception("Could not record that the %s job %s failed", job.kind, job.pk)
