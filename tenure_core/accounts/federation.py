"""Turning someone whom the provider vouches for into a person with roles."""

import re

from django.conf import settings
from django.contrib.auth.hashers import make_password
from django.core.exceptions import ValidationError
from django.core.validators import validate_email

from tenure.errors import Refused
from tenure_core.ledger.write import Write, writing
from tenure_core.models import SYSTEM, GroupRule, User

from . import grants, trail
from .oidc import Visitor

NO_ROLE = "None of your groups has a role in Tenure. Ask an administrator for one."


def admit(visitor: Visitor) -> User:
    with writing(SYSTEM, "administer") as write:
        user = User.objects.filter(identity=visitor.identity).first() or _newcomer(write, visitor)
        if not user.is_active:
            raise Refused("Your account is deactivated.")
        write.change(user, _details(visitor), reason="As the provider has it.")
        grants.follow_groups(write, user, visitor.groups)
    # After the commit, so that the roles that were taken away stay so.
    if not user.grants.filter(is_active=True).exists():
        raise Refused(NO_ROLE)
    return user


def _newcomer(write: Write, visitor: Visitor) -> User:
    """An account that is already here is taken over only if an administrator has marked it for that."""
    username = User.normalize_username(re.sub(r"[^\w.@+-]", "-", visitor.username))[:150]
    if not username:
        options = settings.TENURE_OIDC
        raise Refused(f"{options['name']} gave neither {options['username_claim']} nor a verified email address.")
    if namesake := User.objects.filter(username__iexact=username).first():
        if not namesake.single_sign_on or namesake.identity or username.lower() != visitor.username.lower():
            raise Refused(
                f"The username {username} is taken. If that account is yours, "
                "an administrator can switch it to single sign-on."
            )
        trail.record(SYSTEM, "account", f"Linked {namesake.username} to {visitor.identity}")
        return write.change(namesake, {"identity": visitor.identity}, "linked")
    if not visitor.groups.intersection(GroupRule.objects.filter(is_active=True).values_list("group", flat=True)):
        raise Refused(NO_ROLE)
    details = {"username": username, "name": username, "identity": visitor.identity} | _details(visitor)
    trail.record(SYSTEM, "account", f"Added {username}, at their first single sign-on")
    return write.add(User(single_sign_on=True, password=make_password(None), **details))


def _details(visitor: Visitor) -> dict[str, str]:
    """Those that the provider gave in a usable form."""
    details = {"name": visitor.name[:200]} if visitor.name else {}
    try:
        validate_email(visitor.email)
    except ValidationError:
        return details
    return details | {"email": visitor.email}
