from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models

from tenure_core import clock

from .governed import OneRow
from .people import User


class SignInPolicy(OneRow):
    record_name = "tenure_core.signinpolicy"
    editable_fields = ("requires_second_factor", "idle_minutes", "session_hours")

    requires_second_factor = models.BooleanField(
        "require a second factor",
        default=False,
        help_text="Everyone who signs in with a password must set up an authenticator app before doing anything else.",
    )
    idle_minutes = models.PositiveIntegerField(
        "minutes until an idle session ends",
        default=60,
        validators=[MinValueValidator(5), MaxValueValidator(24 * 60)],
    )
    session_hours = models.PositiveIntegerField(
        "hours until any session ends", default=12, validators=[MinValueValidator(1), MaxValueValidator(7 * 24)]
    )

    class Meta(OneRow.Meta):
        verbose_name = "sign-in policy"
        verbose_name_plural = "sign-in policies"

    def __str__(self) -> str:
        return "Second factor and sessions"


class AccessEvent(models.Model):
    """A line of the access log. It is not in the ledger, whose lock a stranger could take by failing to sign in."""

    class Kind(models.TextChoices):
        SIGN_IN = "sign_in", "Signed in"
        SIGN_OUT = "sign_out", "Signed out"
        REFUSAL = "refusal", "Refused"
        EXPORT = "export", "Exported"
        READING = "reading", "Read"
        ROLE = "role", "Changed a role"
        ACCOUNT = "account", "Changed an account"
        TOKEN = "token", "Changed a token"

    # As for a governed record, this keeps it for administrators.
    subject_path = None

    at = models.DateTimeField("when", default=clock.real_now, db_index=True)
    kind = models.CharField("what", max_length=10, choices=Kind)
    user = models.ForeignKey(User, models.PROTECT, null=True, related_name="+", verbose_name="person")
    who = models.CharField(max_length=400)
    address = models.CharField(max_length=64, blank=True)
    detail = models.TextField()

    class Meta:
        verbose_name = "access log entry"
        verbose_name_plural = "access log entries"
        ordering = ["-pk"]
