"""Working rows behind due items. They are not governed, and stay out of the ledger."""

from django.db import models

from tenure_core.models import User

from .inventory import PredictiveModel, Version


class CalendarFeed(models.Model):
    user = models.OneToOneField(User, models.PROTECT, related_name="+")
    # The address is this signed with the installation's key, so a copy of the database alone does not give it.
    nonce = models.CharField(max_length=32, unique=True)


class RememberedAnswer(models.Model):
    """Something about a version that takes many queries to work out. See `registry.work.remembered`."""

    version = models.ForeignKey(Version, models.PROTECT, related_name="+")
    question = models.CharField(max_length=40)
    stamp = models.CharField(max_length=100)
    answer = models.JSONField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["question", "version"], name="one_remembered_answer")]


class DueSummary(models.Model):
    """A copy of a due item, so that the dashboard can count them in the database. See `registry.work.summaries`."""

    model = models.ForeignKey(PredictiveModel, models.PROTECT, related_name="+")
    due_on = models.DateField()
    kind = models.CharField(max_length=40)
    key = models.TextField()
    what = models.TextField()
    link = models.TextField()
    owner = models.ForeignKey(User, models.PROTECT, related_name="+")

    class Meta:
        indexes = [models.Index(fields=["due_on", "id"])]


class RiskSummary(models.Model):
    model = models.OneToOneField(PredictiveModel, models.PROTECT, primary_key=True, related_name="+")
    # Of its worst risk, in digits that sort as the rank does.
    rank = models.CharField(max_length=40, db_index=True)


class SummaryMark(models.Model):
    """The one row that says how far the summaries have followed the ledger."""

    sequence = models.BigIntegerField()
    all_redone_at = models.DateTimeField()
