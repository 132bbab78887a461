"""People, teams, roles and the installation's settings."""

from collections.abc import Mapping
from datetime import timedelta
from typing import Any

from django.conf import settings
from django.contrib.auth.hashers import make_password
from django.contrib.auth.password_validation import validate_password
from django.core.exceptions import ValidationError
from django.urls import reverse
from django.utils.crypto import salted_hmac
from knox.models import AuthToken

from .access import people_who_can, require
from .ledger.write import Write, typed_in, writing
from .models import SYSTEM, Actor, Governed, Grant, Installation, Team, User
from .roles import Role

TOKEN_LIFE = timedelta(days=365)
FIRST_TEAM = "Modelling"
STAND_IN_USERNAME = "first-account"


def is_set_up() -> bool:
    return Installation.objects.exists() or User.objects.exclude(username=STAND_IN_USERNAME).exists()


def stand_in() -> User:
    """Owns what is imported before anyone has an account. Nobody can sign in as it, and `set_up` takes it over."""
    unsaved = User(username=STAND_IN_USERNAME, name="The first account", password=make_password(None))
    return User.objects.filter(username=STAND_IN_USERNAME).first() or unsaved


def setup_code() -> str | None:
    """The secret in the link that creates the first account. Accounts are never deleted, so it works once."""
    return None if is_set_up() else salted_hmac("first-run", "", algorithm="sha256").hexdigest()


def setup_link() -> str | None:
    code = setup_code()
    return code and settings.TENURE_URL + reverse("core:setup", args=[code])


def set_up(organisation: str, person: Mapping[str, Any], password: str, alone: bool, demo: bool = False) -> User:
    user = _with_password(User(**typed_in(User, person)), password)
    with writing(SYSTEM, "administer") as write:
        if is_set_up():
            raise ValidationError("Tenure is already set up.")
        write.add(Installation(organisation=organisation, allows_self_approval=alone, is_demo=demo), "set up")
        if (waiting := stand_in()).pk:
            User.objects.filter(pk=waiting.pk).update(password=user.password)
            user = write.change(waiting, {name: getattr(user, name) for name in User.editable_fields}, "took over")
        else:
            write.add(user)
        if not Team.objects.exists():
            write.add(Team(name="My models" if alone else FIRST_TEAM))
        for role in Role if alone else [Role.ADMINISTRATOR]:
            if not user.grants.filter(role=role).exists():
                write.add(Grant(user=user, role=role), "granted")
    return user


def add_person(
    actor: Actor, person: Mapping[str, Any], password: str, role: str | None = None, team: Team | None = None
) -> User:
    require(actor, "administer")
    user = _with_password(User(**typed_in(User, person)), password)
    with writing(actor, "administer") as write:
        write.add(user)
        if role:
            write.add(Grant(user=user, role=role, team=team), "granted")
    return user


def add_team(actor: Actor, values: Mapping[str, Any]) -> Team:
    with writing(actor, "administer") as write:
        return write.add(Team(**typed_in(Team, values)))


def grant_role(actor: Actor, values: Mapping[str, Any]) -> Grant:
    with writing(actor, "administer") as write:
        return write.add(Grant(**typed_in(Grant, values)), "granted")


def administer(actor: Actor, record: Governed, values: Mapping[str, Any], seen_revision: int | None = None) -> Governed:
    """Change a person, team, role or the installation."""
    with writing(actor, "administer") as write:
        write.change(record, typed_in(type(record), values), seen_revision=seen_revision)
        if not people_who_can("administer").exists():
            raise ValidationError("Tenure needs at least one active administrator.")
    return record


def set_password(actor: Actor, user: User, password: str) -> User:
    if actor != user:
        require(actor, "administer")
    hashed = _with_password(user, password).password
    with writing(SYSTEM, "administer"):
        User.objects.filter(pk=user.pk).update(password=hashed)
        # Whoever sets a password can sign with it, so the ledger shows who did.
        Write(actor).note(user, "set the password of")
    return user


def issue_token(actor: Actor, user: User) -> str:
    """Only the token's hash is stored."""
    if actor != user:
        require(actor, "administer")
    with writing(SYSTEM, "administer", user):
        if not user.is_active:
            raise ValidationError(f"{user.username} is deactivated.")
        Write(actor).note(user, "issued an API token for")
        return AuthToken.objects.create(user, expiry=TOKEN_LIFE)[1]


def revoke_tokens(user: User) -> None:
    with writing(SYSTEM, "administer"):
        Write(user).note(user, "revoked the API tokens of")
        AuthToken.objects.filter(user=user).delete()


def _with_password(user: User, password: str) -> User:
    try:
        validate_password(password, user)
    except ValidationError as error:
        raise ValidationError({"password": error.messages}) from None
    user.password = make_password(password)
    return user
