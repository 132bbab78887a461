from contextvars import ContextVar

from django.conf import settings
from django.db import models

from tenure_core import clock
from tenure_core.errors import InProgress


class Receipt(models.Model):
    """Which record an API request made, or where a form led, kept under the request's key.

    Not the answer itself: a repeat is then shown under today's visibility, and no secret or row is stored.
    """

    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="+")
    key = models.CharField(max_length=200)
    request_digest = models.CharField(max_length=64)
    # Empty while the request is being worked on.
    record_type = models.CharField(max_length=100, blank=True)
    record_id = models.BigIntegerField(null=True)
    address = models.TextField(blank=True)
    has_written = models.BooleanField(default=False)
    created_at = models.DateTimeField(default=clock.real_now, db_index=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["user", "key"], name="one_receipt_per_key")]

    def note_write(self) -> None:
        """Call it in the write's own transaction. A request whose key was taken over can then save nothing."""
        if not Receipt.objects.filter(pk=self.pk).update(has_written=True):
            raise InProgress


# That of the request being worked on, in whoever's name it writes.
RECEIPT_IN_HAND: ContextVar[Receipt | None] = ContextVar("receipt", default=None)
