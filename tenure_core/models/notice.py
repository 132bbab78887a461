from django.db import models
from django.utils import timezone

from .people import User


class Notice(models.Model):
    """A message in someone's inbox."""

    user = models.ForeignKey(User, models.PROTECT, related_name="+")
    # Names the occasion, so that nobody is told of it twice.
    key = models.CharField(max_length=200)
    subject_id = models.BigIntegerField()
    title = models.TextField()
    body = models.TextField()
    link = models.CharField(max_length=300)
    created_at = models.DateTimeField(default=timezone.now)
    read_at = models.DateTimeField(null=True)

    class Meta:
        ordering = ["-pk"]
        constraints = [models.UniqueConstraint(fields=["key", "user"], name="one_notice_per_occasion")]


class Outbox(models.Model):
    """A notice, or a letter to someone without an account. It is marked sent only once the mail server has taken it."""

    notice = models.OneToOneField(Notice, models.PROTECT, null=True, related_name="+")
    # Of a letter.
    key = models.CharField(max_length=200, blank=True)
    subject_id = models.BigIntegerField(null=True)
    address = models.EmailField(blank=True)
    title = models.TextField(blank=True)
    body = models.TextField(blank=True)
    attempts = models.PositiveIntegerField(default=0)
    # Null once there is nothing more to do.
    due_at = models.DateTimeField(null=True, default=timezone.now, db_index=True)
    sent_at = models.DateTimeField(null=True)
    last_error = models.TextField(blank=True)
