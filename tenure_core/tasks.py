from celery import shared_task

from .jobs import runner
from .jobs.kinds import job_kinds
from .models import Job
from .operations.pulses import note_pulse_now_and_then


@shared_task
def tick() -> None:
    note_pulse_now_and_then("light")
    _send(runner.tick())


@shared_task
def run_job(job_id: int) -> None:
    runner.run_job(job_id)
    _send(runner.next_of_backlog(job_id))


@shared_task
def heavy_pulse() -> None:
    """Heavy jobs may be days apart, so their worker is given this to show that it is there."""
    note_pulse_now_and_then("heavy")


def _send(ids: list[int]) -> None:
    queues = {name: kind.queue for name, kind in job_kinds().items()}
    for job_id, job in sorted(Job.objects.in_bulk(ids).items()):
        run_job.apply_async([job_id], queue=queues.get(job.kind))
