"""What people prove themselves with. Only hashes are kept, and the rows stay out of the ledger."""

from django.db import models

from tenure_core import clock

from .people import User


class OneTimeSecret(models.Model):
    class Purpose(models.TextChoices):
        PASSWORD_LINK = "password_link"
        RECOVERY_CODE = "recovery_code"
        FRESH_LOGIN = "fresh_login"

    user = models.ForeignKey(User, models.PROTECT, related_name="+")
    purpose = models.CharField(max_length=20, choices=Purpose)
    digest = models.CharField(max_length=64, unique=True)
    expires_at = models.DateTimeField(null=True)


class Attempt(models.Model):
    """A try at a secret that has failed, or is still being checked."""

    purpose = models.CharField(max_length=20)
    # A keyed hash, since people now and then type their password as their username.
    person = models.CharField(max_length=64, db_index=True)
    network = models.CharField(max_length=64, db_index=True)
    at = models.DateTimeField(default=clock.real_now, db_index=True)
