"""People choose their own passwords, by a link. An invitation and a reset are the same link."""

import secrets
from datetime import datetime, timedelta
from typing import NamedTuple

from django.conf import settings
from django.contrib.auth.hashers import make_password
from django.contrib.auth.password_validation import validate_password
from django.core.exceptions import ValidationError
from django.db.models import Q
from django.urls import reverse

from tenure_core import clock
from tenure_core.access import require_session
from tenure_core.dates import show_time
from tenure_core.ledger.write import writing
from tenure_core.models import SYSTEM, Actor, Installation, Outbox, User
from tenure_core.notices import gets_mail, send_letter

from . import one_time, throttle, trail
from .one_time import Purpose

INVITATION_LIFE = timedelta(days=7)
RESET_LIFE = timedelta(days=1)
OWN_RESET_LIFE = timedelta(hours=1)


class PasswordLink(NamedTuple):
    # None if it was mailed, so that nobody but its owner sees it.
    link: str | None
    expires_at: datetime


def hashed(password: str, user: User) -> str:
    try:
        validate_password(password, user)
    except ValidationError as error:
        raise ValidationError({"password": error.messages}) from None
    return make_password(password)


def store(actor: Actor, user: User, hashed_password: str) -> None:
    """Call it inside `writing`."""
    if user.single_sign_on:
        raise ValidationError(f"{user.username} uses single sign-on, and has no password here.")
    User.objects.filter(pk=user.pk).update(password=hashed_password)
    withdraw_links(user)
    throttle.forgive(user.username, throttle.SIGN_IN, throttle.CONFIRMATION)
    # Whoever sets a password can sign with it, so the ledger shows who did.
    trail.note(actor, user, "password_set")


def issue_link(actor: Actor, user: User, by_mail: bool = True) -> PasswordLink:
    """It takes the place of any earlier one. If it cannot be mailed, it is returned to be passed on."""
    with writing(actor, "administer"):
        user.refresh_from_db()
        require_session(actor, "ask for a password link")
        if actor == user:
            raise ValidationError("Change your own password from the account menu.")
        if user.single_sign_on or not user.is_active:
            raise ValidationError(f"{user} {'uses single sign-on' if user.is_active else 'is deactivated'}.")
        withdraw_links(user)
        life = RESET_LIFE if user.has_usable_password() else INVITATION_LIFE
        by_mail = by_mail and gets_mail(user)
        trail.note(actor, user, "password_link_mailed" if by_mail else "password_link_shown")
        return _new_link(user, life, by_mail, f"{actor} has sent you this link.")


def mail_own_link(typed: str, address: str) -> None:
    """Says nothing of whether the username or email address is known."""
    people = User.objects.filter(Q(username__iexact=typed) | Q(email__iexact=typed), is_active=True)
    # No request counts as a success, so each one uses up the allowance.
    throttle.attempt(throttle.RESET_MAIL, typed, address, lambda: False)
    for user in filter(gets_mail, people.filter(single_sign_on=False)):
        why = "Someone asked to reset your password. If it was not you, ignore this mail."
        _new_link(user, OWN_RESET_LIFE, True, why)
        trail.record(None, "account", f"Asked for a password link to be mailed to {user.username}", address)


def choose_by_link(user: User, secret: str, password: str) -> None:
    """A second factor stays as it is."""
    hashed_password = hashed(password, user)
    with writing(SYSTEM, "administer", user):
        if not one_time.spend(user, Purpose.PASSWORD_LINK, secret):
            raise ValidationError("This link no longer works.")
        store(user, user, hashed_password)


def withdraw_links(user: User) -> None:
    one_time.withdraw(user, Purpose.PASSWORD_LINK)


def forget_credentials(user: User) -> None:
    """It also ends their sessions, each of which is bound to the password's hash."""
    User.objects.filter(pk=user.pk).update(password=make_password(None), totp_seed="")
    one_time.withdraw(user, *Purpose)
    user.refresh_from_db()


def _new_link(user: User, life: timedelta, by_mail: bool, why: str) -> PasswordLink:
    secret = one_time.keep(user, Purpose.PASSWORD_LINK, secrets.token_urlsafe(32), life)
    # From the settings, never from the request's Host header.
    link = settings.TENURE_URL + reverse("core:choose-password", args=[secret])
    expires_at = clock.now() + life
    if not by_mail:
        return PasswordLink(link, expires_at)
    send_letter(
        user.email,
        user,
        key=f"{Outbox.SECRET}{secrets.token_hex(16)}",
        title="Choose a new password" if user.has_usable_password() else f"You are invited by {Installation.get()}",
        body=f"{why}\n\nYour username is {user.username}. Choose your password here:\n{link}\n\n"
        f"The link works once, until {show_time(expires_at)}.",
    )
    return PasswordLink(None, expires_at)
