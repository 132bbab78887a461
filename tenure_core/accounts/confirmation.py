"""Proving again who you are, in order to sign or to change how you sign in."""

import secrets
from datetime import timedelta

from django.core.exceptions import PermissionDenied, ValidationError

from tenure_core.models import User

from . import one_time, throttle, trail
from .one_time import Purpose

PROOF_LIFE = timedelta(minutes=5)


class FreshLoginNeeded(PermissionDenied):
    """A page answers it by sending the person to the provider."""


def confirm_identity(user: User, password: str, field: str = "password") -> None:
    """For someone who uses single sign-on, `password` is what `proof_of_fresh_login` gave."""
    if user.single_sign_on:
        if not one_time.spend(user, Purpose.FRESH_LOGIN, password):
            raise FreshLoginNeeded("You use single sign-on, so sign this on its page, which asks for a fresh login.")
    elif not throttle.attempt(
        throttle.CONFIRMATION, user.username, user.address, lambda: user.check_password(password)
    ):
        trail.record(user, "refusal", "Wrong password when asked for it again")
        raise ValidationError({field: "That is not your password."})


def proof_of_fresh_login(user: User) -> str:
    """Good for one signature. It stands in for the password, so services that sign need no second path."""
    return one_time.keep(user, Purpose.FRESH_LOGIN, secrets.token_urlsafe(32), PROOF_LIFE)
