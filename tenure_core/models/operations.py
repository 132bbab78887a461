"""What an installation's processes know of each other."""

from django.db import models

from tenure_core import clock


class Pulse(models.Model):
    """When a part of Tenure was last seen at work."""

    part = models.CharField(max_length=20, primary_key=True)
    at = models.DateTimeField()


class Fingerprint(models.Model):
    """Of something that every process must have in common, such as a key."""

    name = models.CharField(max_length=40, primary_key=True)
    value = models.CharField(max_length=64)


class NewFile(models.Model):
    """A file lately stored or let go of. If its process is killed midway, this is how it is found and erased."""

    digest = models.CharField(max_length=64, primary_key=True)
    stored_at = models.DateTimeField(default=clock.real_now, db_index=True)
