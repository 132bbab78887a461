"""The one rule for who sees and does what. Pages, API, files, search and mail all come here."""

from typing import Any, TypeVar

from django.apps import apps
from django.conf import settings
from django.core.exceptions import PermissionDenied
from django.db.models import Q, QuerySet
from django.shortcuts import get_object_or_404

from .models import Actor, Governed, Grant, Team, User
from .roles import ROLES_FOR, Action

G = TypeVar("G", bound=Governed)


def _grants(action: Action) -> QuerySet[Grant]:
    return Grant.objects.filter(role__in=ROLES_FOR[action], is_active=True, user__is_active=True)


def teams_where(actor: Actor, action: Action) -> QuerySet[Team]:
    if not isinstance(actor, User):
        return Team.objects.all()
    held = set(_grants(action).filter(user=actor).values_list("team", flat=True))
    return Team.objects.all() if None in held else Team.objects.filter(pk__in=held)


def restrict(records: QuerySet[G], actor: Actor, action: Action = "view") -> QuerySet[G]:
    """The records on which the actor may act. Those that concern no model are for administrators."""
    path = records.model.subject_path
    if path is None:
        return records if can(actor, "administer") else records.none()
    return records.filter(**{f"{path}__team__in".removeprefix("__"): teams_where(actor, action)})


def visible_or_404(records: QuerySet[G], actor: Actor, **lookup: Any) -> G:
    return get_object_or_404(restrict(records, actor), **lookup)


def visible_subjects(actor: Actor) -> QuerySet[Any]:
    return restrict(apps.get_model(settings.TENURE_SUBJECT_MODEL).objects.all(), actor)


def allowed_actions(actor: Actor, team: Team | int | None = None) -> set[Action]:
    if not isinstance(actor, User):
        return set(ROLES_FOR)
    held = set(_grants("view").filter(Q(team=None) | Q(team=team), user=actor).values_list("role", flat=True))
    return {action for action, roles in ROLES_FOR.items() if held.intersection(roles)}


def can(actor: Actor, action: Action, record: Governed | None = None) -> bool:
    subject = record.subject if record else None
    return action in allowed_actions(actor, subject.team_id if subject else None)


def require(actor: Actor, action: Action, record: Governed | None = None) -> None:
    if not can(actor, action, record):
        roles = " or ".join(ROLES_FOR[action])
        raise PermissionDenied(f"This needs the role of {roles}. An administrator can grant it.")


def people_who_can(action: Action, *teams: Team | int) -> QuerySet[User]:
    holders = _grants(action).filter(Q(team=None) | Q(team__in=teams))
    return User.objects.filter(pk__in=holders.values("user"))


def colleagues(actor: Actor) -> QuerySet[User]:
    """The people whom the actor may name, for instance as an owner."""
    return people_who_can("view", *teams_where(actor, "view"))
