"""Setting an installation up."""

from collections.abc import Collection, Mapping
from typing import Any

from django.conf import settings
from django.contrib.auth.hashers import make_password
from django.core.exceptions import ValidationError
from django.urls import reverse
from django.utils.crypto import salted_hmac

from tenure_core.accounts import grants, passwords
from tenure_core.ledger.write import typed_in, writing
from tenure_core.models import SYSTEM, Grant, Installation, Team, User
from tenure_core.roles import STAFF_ROLES, Role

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


def set_up(
    organisation: str,
    person: Mapping[str, Any],
    password: str,
    alone: bool,
    demo: bool = False,
    first_team: str = "",
    own_roles: Collection[str] = (),
) -> User:
    """The first person is an administrator, with `own_roles` too. Someone who works alone holds every role."""
    user = User(**typed_in(User, person))
    user.password = passwords.hashed(password, user)
    with writing(SYSTEM, "administer") as write:
        if is_set_up():
            raise ValidationError("Tenure is already set up.")
        write.add(Installation(organisation=organisation, allows_self_approval=alone, is_demo=demo), "set_up")
        if (waiting := stand_in()).pk:
            User.objects.filter(pk=waiting.pk).update(password=user.password)
            user = write.change(waiting, {name: getattr(user, name) for name in User.editable_fields}, "taken_over")
        else:
            write.add(user)
        if not Team.objects.exists():
            write.add(Team(name="My models" if alone else first_team or FIRST_TEAM))
        for role in STAFF_ROLES if alone else [Role.ADMINISTRATOR, *own_roles]:
            if not user.grants.filter(role=role).exists():
                grants.add(write, Grant(user=user, role=role))
    return user
