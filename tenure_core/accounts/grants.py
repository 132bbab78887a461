"""Giving and taking roles inside a write, each change with its line in the access log."""

from collections.abc import Collection, Mapping
from datetime import timedelta
from typing import Any

from django.core.exceptions import ValidationError

from tenure_core import clock
from tenure_core.access import all_subjects
from tenure_core.ledger.write import Write
from tenure_core.models import Grant, GroupRule, User
from tenure_core.roles import Role

from . import leaving, trail

LONGEST_REGULATORS_ACCESS = timedelta(days=366)


def add(write: Write, grant: Grant, reason: str = "") -> Grant:
    _check_terms({"model_keys": grant.model_keys, "expires_on": grant.expires_on})
    write.add(grant, "granted", reason)
    trail.record(write.actor, "role", f"Granted: {grant}. {reason}".strip())
    return grant


def change(write: Write, grant: Grant, changes: Mapping[str, Any], seen_revision: int | None) -> None:
    if grant.rule:
        raise ValidationError(f"This role comes from the group {grant.rule.group}. Change the group, or its rule.")
    _check_terms(changes)
    before = _described(grant)
    holder = grant.user
    write.change(grant, changes, seen_revision=seen_revision)
    trail.record(write.actor, "role", f"Was: {before}. Now: {_described(grant)}.")
    leaving.tell_administrators(holder)


def change_rule(write: Write, rule: GroupRule, changes: Mapping[str, Any], seen_revision: int | None) -> None:
    """What the rule gave ends at once. What it now gives waits for each sign-in, when the groups are known."""
    before = _described(rule)
    write.change(rule, changes, seen_revision=seen_revision)
    trail.record(write.actor, "role", f"The rule was: {before}. Now: {_described(rule)}.")
    for grant in rule.grants.filter(is_active=True):
        _take_away(write, grant, "Its group’s rule was changed.")
        leaving.tell_administrators(grant.user)


def follow_groups(write: Write, user: User, groups: Collection[str]) -> None:
    """Roles that an administrator gave by hand stay as they are, and a regulator gains none."""
    is_regulator = user.grants.filter(role=Role.REGULATOR, is_active=True).exists()
    wanted = {rule for rule in GroupRule.objects.filter(is_active=True) if rule.group in groups and not is_regulator}
    held = {grant.rule: grant for grant in user.grants.filter(is_active=True) if grant.rule}
    for rule in held.keys() - wanted:
        _take_away(write, held[rule], f"No longer in the group {rule.group}.")
    for rule in sorted(wanted - held.keys(), key=lambda rule: rule.pk):
        add(write, Grant(user=user, role=rule.role, team=rule.team, rule=rule), f"In the group {rule.group}.")
    if held.keys() - wanted:
        leaving.tell_administrators(user)


def require_an_administrator() -> None:
    """One whose role comes from a group does not count, since the provider can take it away."""
    if not Grant.objects.filter(role=Role.ADMINISTRATOR, is_active=True, user__is_active=True, rule=None).exists():
        raise ValidationError("Tenure needs at least one active administrator whose role is not from a group.")


def _take_away(write: Write, grant: Grant, reason: str) -> None:
    write.change(grant, {"is_active": False}, "taken_away", reason)
    trail.record(write.actor, "role", f"Took away: {grant}. {reason}")


def _described(record: Grant | GroupRule) -> str:
    return f"{record}{'' if record.is_active else ' (not active)'}"


def _check_terms(terms: Mapping[str, Any]) -> None:
    today = clock.today()
    last_day = terms.get("expires_on")
    keys = set(terms.get("model_keys") or ())
    if last_day and not today <= last_day <= today + LONGEST_REGULATORS_ACCESS:
        raise ValidationError({"expires_on": "Choose a day between today and a year from now. It can be extended."})
    if unknown := keys.difference(all_subjects().filter(key__in=keys).values_list("key", flat=True)):
        raise ValidationError({"model_keys": f"No model has the key {min(unknown)}."})
