"""What people prove themselves with. Only hashes are kept, and the rows stay out of the ledger."""

from datetime import timedelta

from django.db import models

from tenure_core import clock

from .people import User

# The provider does not say when someone leaves, so only their signing in shows that they are still there.
LONGEST_ABSENCE = timedelta(days=30)


class Token(models.Model):
    user = models.ForeignKey(User, models.PROTECT, related_name="tokens")
    name = models.CharField(max_length=100)
    digest = models.CharField(max_length=64, unique=True)
    model_key = models.CharField(max_length=80, blank=True)
    sends_only = models.BooleanField(default=False)
    created_at = models.DateTimeField(default=clock.real_now)
    expires_at = models.DateTimeField()
    last_used_at = models.DateTimeField(null=True)
    revoked_at = models.DateTimeField(null=True)

    class Meta:
        ordering = ["-pk"]

    def __str__(self) -> str:
        return self.name

    @property
    def state(self) -> str:
        if self.revoked_at:
            return "revoked"
        if self.expires_at <= clock.now():
            return "expired"
        # One for sending data is spared: it reads no rows, and a guard in production must outlast someone's leave.
        if self.user.single_sign_on and not self.sends_only:
            last_seen = max(self.created_at, self.user.last_login or self.created_at)
            if clock.now() - last_seen > LONGEST_ABSENCE:
                return "paused"
        return "active"

    @property
    def refusal(self) -> str:
        """For what lies beyond its limits."""
        way_out = "untick “Only for sending data”" if self.sends_only else "choose every model"
        return f"This token may not do that. It is limited to {self.limits}. Create another, and {way_out}."

    @property
    def is_limited(self) -> bool:
        return bool(self.model_key or self.sends_only)

    @property
    def limits(self) -> str:
        limits = [self.model_key and f"the model {self.model_key}", "sending data" * self.sends_only]
        return " and ".join(filter(None, limits))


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
