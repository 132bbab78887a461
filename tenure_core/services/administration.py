"""People, teams, roles and the installation's settings."""

from collections.abc import Mapping
from typing import Any

from django.conf import settings
from django.contrib.auth.hashers import make_password
from django.core.exceptions import ValidationError

from tenure_core import clock
from tenure_core.access import require, require_session
from tenure_core.accounts import grants, leaving, passwords, trail
from tenure_core.ledger.write import Write, typed_in, writing
from tenure_core.models import SYSTEM, Actor, Governed, Grant, GroupRule, Installation, SignInPolicy, Team, User

# A token may only take access away. Otherwise whoever found one could make themselves an account that signs.
GIVE_ACCESS = "give anyone access"


def add_person(
    actor: Actor,
    person: Mapping[str, Any],
    password: str | None = None,
    role: str | None = None,
    team: Team | None = None,
    **regulators_terms: Any,
) -> User:
    """Without a password, they choose their own by a link: see `accounts.passwords`."""
    require(actor, "administer")
    require_session(actor, GIVE_ACCESS)
    user = User(**typed_in(User, person))
    if user.single_sign_on:
        _require_provider()
    user.password = make_password(None) if password is None else passwords.hashed(password, user)
    with writing(actor, "administer") as write:
        write.add(user)
        trail.record(actor, "account", f"Added {user.username}")
        if role:
            grants.add(write, Grant(user=user, role=role, team=team, **typed_in(Grant, regulators_terms)))
    return user


def add_team(actor: Actor, values: Mapping[str, Any]) -> Team:
    with writing(actor, "administer") as write:
        return write.add(Team(**typed_in(Team, values)))


def grant_role(actor: Actor, values: Mapping[str, Any]) -> Grant:
    require_session(actor, GIVE_ACCESS)
    with writing(actor, "administer") as write:
        return grants.add(write, Grant(**typed_in(Grant, values)))


def add_group_rule(actor: Actor, values: Mapping[str, Any]) -> GroupRule:
    require_session(actor, GIVE_ACCESS)
    with writing(actor, "administer") as write:
        rule = write.add(GroupRule(**typed_in(GroupRule, values)))
        trail.record(actor, "role", f"Added the rule: {rule}")
    return rule


def administer(actor: Actor, record: Governed, values: Mapping[str, Any], seen_revision: int | None = None) -> Governed:
    """Change a person, team, role, group rule or the installation."""
    with writing(actor, "administer") as write:
        record.refresh_from_db()
        given = typed_in(type(record), values)
        if not (changes := {name: value for name, value in given.items() if getattr(record, name) != value}):
            return record
        if changes.get("is_active") or (isinstance(record, Grant | GroupRule) and changes != {"is_active": False}):
            require_session(actor, GIVE_ACCESS)
        match record:
            case User():
                _change_person(write, record, changes, seen_revision)
            case Grant():
                grants.change(write, record, changes, seen_revision)
            case GroupRule():
                grants.change_rule(write, record, changes, seen_revision)
            case _:
                write.change(record, changes, seen_revision=seen_revision)
        grants.require_an_administrator()
    return record


def _change_person(write: Write, user: User, changes: dict[str, Any], seen_revision: int | None) -> None:
    if changes.keys() & {"username", "email", "single_sign_on"}:
        require_session(write.actor, "change how someone signs in")
    if changes.get("single_sign_on"):
        _require_provider()
    labels = ", ".join(f"{name}: {value}" for name, value in changes.items())
    trail.record(write.actor, "account", f"Changed {user.username} ({labels})")
    write.change(user, changes | ({"identity": ""} if "single_sign_on" in changes else {}), seen_revision=seen_revision)
    if "single_sign_on" in changes:
        passwords.forget_credentials(user)
    if changes.keys() & {"email", "is_active"}:
        passwords.withdraw_links(user)
    if not user.is_active:
        # Sessions and tokens stay ended if the person comes back.
        User.objects.filter(pk=user.pk).update(session_era=user.session_era + 1)
        user.tokens.filter(revoked_at=None).update(revoked_at=clock.now())
    if changes.get("is_active") is False:
        leaving.tell_administrators(user)


def _require_provider() -> None:
    if not settings.TENURE_OIDC["issuer"]:
        raise ValidationError({"single_sign_on": "No provider is configured. Set TENURE_OIDC_ISSUER first."})


def change_installation(actor: Actor, values: Mapping[str, Any], seen_revision: int | None = None) -> Governed:
    return administer(actor, Installation.get(), values, seen_revision)


def change_sign_in_policy(actor: Actor, values: Mapping[str, Any], seen_revision: int | None = None) -> SignInPolicy:
    require_session(actor, "change how people sign in")
    changes = typed_in(SignInPolicy, values)
    with writing(actor, "administer") as write:
        policy = SignInPolicy.get()
        if policy.pk is None:
            # The defaults go into the ledger first, so that its history shows what was changed.
            seen_revision = None
            policy = write.add(policy)
        return write.change(policy, changes, seen_revision=seen_revision)


def set_password(actor: Actor, user: User, password: str) -> User:
    require_session(actor, "set a password")
    if actor != user:
        require(actor, "administer")
    hashed = passwords.hashed(password, user)
    with writing(SYSTEM, "administer", user):
        passwords.store(actor, user, hashed)
    return user
