"""People, teams, roles, tokens and the installation's settings."""

import secrets
from collections.abc import Mapping
from datetime import timedelta
from typing import Any

from django.conf import settings
from django.contrib.auth.hashers import make_password
from django.core.exceptions import ValidationError
from django.urls import reverse
from django.utils import timezone
from django.utils.crypto import salted_hmac

from .access import require, require_session, visible_subjects
from .accounts import grants, passwords, trail
from .ledger.write import Write, typed_in, writing
from .models import SYSTEM, Actor, Governed, Grant, GroupRule, Installation, SignInPolicy, Team, Token, User
from .models.governed import sha256
from .roles import STAFF_ROLES, Role

MOST_TOKEN_DAYS = 365
# It lets a scanner for leaked secrets recognise one.
TOKEN_PREFIX = "tenure_"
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
    user = User(**typed_in(User, person))
    user.password = passwords.hashed(password, user)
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
        for role in STAFF_ROLES if alone else [Role.ADMINISTRATOR]:
            if not user.grants.filter(role=role).exists():
                grants.add(write, Grant(user=user, role=role))
    return user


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
    with writing(actor, "administer") as write:
        return grants.add(write, Grant(**typed_in(Grant, values)))


def add_group_rule(actor: Actor, values: Mapping[str, Any]) -> GroupRule:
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
        user.tokens.filter(revoked_at=None).update(revoked_at=timezone.now())


def _require_provider() -> None:
    if not settings.TENURE_OIDC["issuer"]:
        raise ValidationError({"single_sign_on": "No provider is configured. Set TENURE_OIDC_ISSUER first."})


def change_sign_in_policy(actor: Actor, values: Mapping[str, Any], seen_revision: int | None = None) -> SignInPolicy:
    require_session(actor, "change how people sign in")
    changes = typed_in(SignInPolicy, values)
    with writing(actor, "administer") as write:
        policy = SignInPolicy.get()
        if policy.pk is None:
            # The defaults go into the ledger first, so that its history shows what was changed.
            seen_revision, policy = None, write.add(policy)
        return write.change(policy, changes, seen_revision=seen_revision)


def set_password(actor: Actor, user: User, password: str) -> User:
    require_session(actor, "set a password")
    if actor != user:
        require(actor, "administer")
    hashed = passwords.hashed(password, user)
    with writing(SYSTEM, "administer", user):
        passwords.store(Write(actor), user, hashed)
    return user


def issue_token(
    actor: Actor, user: User, name: str = "", days: int = MOST_TOKEN_DAYS, model: str = "", sends_only: bool = False
) -> str:
    """Returns the secret, of which only the hash is stored. `model` is a key."""
    require_session(actor, "issue another token")
    if actor != user:
        require(actor, "administer")
    if not 1 <= days <= MOST_TOKEN_DAYS:
        raise ValidationError({"days": f"A token lasts between 1 and {MOST_TOKEN_DAYS} days."})
    secret = TOKEN_PREFIX + secrets.token_hex(32)
    token = Token(user=user, digest=sha256(secret), model_key=model, sends_only=sends_only)
    token.name, token.expires_at = " ".join(name.split()) or "Unnamed", token.created_at + timedelta(days)
    with writing(SYSTEM, "administer", user):
        if not user.is_active:
            raise ValidationError(f"{user.username} is deactivated.")
        if model and not visible_subjects(user).filter(key=model).exists():
            raise ValidationError({"model": f"{user.username} can see no model with the key {model}."})
        token.full_clean(exclude=["last_used_at", "revoked_at"])
        token.save()
        Write(actor).note(user, "issued an API token for")
        limits = f", limited to {token.limits}" * token.is_limited
        trail.record(actor, "token", f"Issued “{token}” for {user.username}{limits}")
    return secret


def revoke_token(actor: Actor, token: Token) -> Token:
    if actor != token.user:
        require(actor, "administer")
    with writing(SYSTEM, "administer"):
        if Token.objects.filter(pk=token.pk, revoked_at=None).update(revoked_at=timezone.now()):
            Write(actor).note(token.user, "revoked an API token of")
            trail.record(actor, "token", f"Revoked “{token}” of {token.user.username}")
    token.refresh_from_db()
    return token
