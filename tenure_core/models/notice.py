from uuid import uuid4

from django.db import models

from tenure_core import clock
from tenure_core.dates import show_day

from .message import Message
from .people import User


class Notice(Message):
    """A message in someone's inbox."""

    user = models.ForeignKey(User, models.PROTECT, related_name="+")
    # Names the occasion, so that nobody is told of it twice.
    key = models.CharField(max_length=200)
    # Null for a digest of several reminders. Its own text names no model, and each reminder has its subject.
    subject_id = models.BigIntegerField(null=True)
    title = models.TextField()
    body = models.TextField()
    link = models.CharField(max_length=300)
    created_at = models.DateTimeField(default=clock.real_now)
    read_at = models.DateTimeField(null=True)

    class Meta:
        ordering = ["-pk"]
        constraints = [models.UniqueConstraint(fields=["key", "user"], name="one_notice_per_occasion")]


class Outbox(Message):
    """A notice, a digest, or a letter to someone without an account. It is marked sent once the server has taken it."""

    # Begins the key of a letter whose body holds a secret, and is dropped once there is nothing more to do.
    SECRET = "secret:"

    notice = models.OneToOneField(Notice, models.PROTECT, null=True, related_name="+")
    # Of a digest.
    reader = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    # Of a letter.
    key = models.CharField(max_length=200, blank=True)
    subject_id = models.BigIntegerField(null=True)
    address = models.EmailField(blank=True)
    title = models.TextField(blank=True)
    body = models.TextField(blank=True)
    # The same on every attempt, so that a mailbox can drop a second copy.
    message_id = models.UUIDField(default=uuid4)
    attempts = models.PositiveIntegerField(default=0)
    # Null once there is nothing more to do.
    due_at = models.DateTimeField(null=True, default=clock.real_now, db_index=True)
    sent_at = models.DateTimeField(null=True)
    last_error = models.TextField(blank=True)
    given_up_at = models.DateTimeField(null=True)


class Reminder(models.Model):
    """One line of a digest."""

    digest = models.ForeignKey(Notice, models.PROTECT, related_name="reminders")
    user = models.ForeignKey(User, models.PROTECT, related_name="+")
    # Names what is due and its date, so that a new date starts the reminders afresh.
    item = models.CharField(max_length=200)
    # The day on which this reminder fell due. After an outage it is sent later.
    step = models.DateField(db_index=True)
    subject_id = models.BigIntegerField()
    what = models.TextField()
    due_on = models.DateField()
    link = models.CharField(max_length=300)
    # Why it comes to someone other than its owner.
    why = models.TextField(blank=True)
    awaits_mail = models.BooleanField(default=False, db_index=True)
    mail = models.ForeignKey(Outbox, models.PROTECT, null=True, related_name="+")

    class Meta:
        ordering = ["due_on", "pk"]
        constraints = [models.UniqueConstraint(fields=["user", "item", "step"], name="one_reminder_per_step")]

    def __str__(self) -> str:
        return f"{self.what} {'was' if self.is_overdue else 'is'} due on {show_day(self.due_on)}"

    @property
    def is_overdue(self) -> bool:
        return self.due_on < clock.today()
