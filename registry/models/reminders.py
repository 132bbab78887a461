"""Working rows behind due items. They are not governed, and stay out of the ledger."""

from django.db import models

from tenure_core.models import User

from .inventory import Version


class CalendarFeed(models.Model):
    user = models.OneToOneField(User, models.PROTECT, related_name="+")
    # The address is this signed with the installation's key, so a copy of the database alone does not give it.
    nonce = models.CharField(max_length=32, unique=True)


class RememberedAnswer(models.Model):
    """Something about a version that takes many queries to work out. See `registry.remembered`."""

    version = models.ForeignKey(Version, models.PROTECT, related_name="+")
    question = models.CharField(max_length=40)
    stamp = models.CharField(max_length=100)
    answer = models.JSONField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["question", "version"], name="one_remembered_answer")]
