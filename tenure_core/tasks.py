from celery import shared_task

from .jobs import runner


@shared_task
def tick() -> None:
    for job_id in runner.tick():
        run_job.delay(job_id)


@shared_task
def run_job(job_id: int) -> None:
    runner.run_job(job_id)
