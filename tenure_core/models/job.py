from django.db import models
from django.db.models import Q


class Job(models.Model):
    """One piece of due work. The database holds its state; the broker carries only its id."""

    class State(models.TextChoices):
        QUEUED = "queued"
        RUNNING = "running"
        DONE = "done"
        FAILED = "failed"

    ACTIVE = (State.QUEUED, State.RUNNING)

    # Kind and target together name a schedule, such as one check.
    kind = models.CharField(max_length=40)
    target = models.BigIntegerField()
    slot = models.CharField(max_length=100)
    state = models.CharField(max_length=10, choices=State, default=State.QUEUED)
    attempts = models.PositiveSmallIntegerField(default=0)
    # Of these, how many met an outage, which says nothing against the job.
    outages = models.PositiveSmallIntegerField(default=0)
    ready_at = models.DateTimeField()
    # Queued: when to send the id again. Running: when the lease ends. Ended: when to prune the row.
    expires_at = models.DateTimeField(db_index=True)

    class Meta:
        indexes = [models.Index(fields=["state", "kind"]), models.Index(fields=["kind", "ready_at"])]
        constraints = [
            models.UniqueConstraint(fields=["kind", "target", "slot"], name="one_job_per_slot"),
            models.UniqueConstraint(
                fields=["kind", "target"], condition=Q(state__in=["queued", "running"]), name="one_active_job"
            ),
        ]
