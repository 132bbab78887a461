"""The outbox for webhooks. Their addresses and secrets stay in the administrator's file."""

from django.db import models

from tenure_core import clock

from .message import Message


class Channel(models.Model):
    """How delivery to one webhook stands."""

    name = models.TextField(unique=True)
    created_at = models.DateTimeField(default=clock.real_now)
    next_try_at = models.DateTimeField(default=clock.real_now)
    tried_at = models.DateTimeField(null=True)
    # In a row.
    failures = models.PositiveIntegerField(default=0)
    last_error = models.TextField(blank=True)


class Announcement(Message):
    class State(models.TextChoices):
        WAITING = "waiting"
        SENT = "sent"
        DROPPED = "dropped"

    channel = models.ForeignKey(Channel, models.PROTECT, related_name="announcements")
    # Names the occasion, so that no channel hears of it twice.
    key = models.CharField(max_length=250)
    topic = models.CharField(max_length=20)
    subject_id = models.BigIntegerField()
    title = models.TextField()
    body = models.TextField(blank=True)
    link = models.CharField(max_length=300)
    due_on = models.DateField(null=True)
    created_at = models.DateTimeField(default=clock.real_now)
    # Of the message that carries it. It is set before the first attempt, so that a retry is the same message.
    message_id = models.UUIDField(null=True)
    state = models.CharField(max_length=10, choices=State, default=State.WAITING, db_index=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["channel", "key"], name="one_announcement_per_occasion")]
