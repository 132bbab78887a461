"""The one rule for who sees and does what. Pages, API, files, search and mail all come here.

A role reaches the models of a team, or of every team. A regulator's reaches named models, and a token can narrow any.
"""

from datetime import date
from typing import Any, NamedTuple, TypeVar

from django.apps import apps
from django.conf import settings
from django.contrib.admin.utils import get_fields_from_path
from django.core.exceptions import PermissionDenied
from django.db.models import F, Q, QuerySet
from django.db.models.expressions import Combinable
from django.db.models.lookups import In
from django.shortcuts import get_object_or_404

from . import clock
from .models import Actor, Governed, Grant, Team, User
from .roles import ROLES_FOR, SENDING_ACTIONS, Action

G = TypeVar("G", bound=Governed)


class Reach(NamedTuple):
    """The models on which someone may do one thing. Each part narrows them, and None does not."""

    teams: set[int] | None
    keys: set[str] | None

    def covers(self, team: int | None, key: str) -> bool:
        return (self.teams is None or team in self.teams) and (self.keys is None or key in self.keys)


NOTHING = Reach(set(), None)


def _reaches(actor: Actor) -> dict[Action, Reach]:
    """In one query. It never outlasts a request, so that a role that is taken away ends at once."""
    if not isinstance(actor, User):
        return dict.fromkeys(ROLES_FOR, Reach(None, None))
    if actor.reaches is not None:
        return actor.reaches
    grants = Grant.objects.filter(user=actor, is_active=True, user__is_active=True).order_by()
    held = list(grants.values_list("role", "team", "model_keys", "expires_on"))
    reaches = {}
    for action, roles in ROLES_FOR.items():
        teams: set[Any] = {team for role, team, *_ in held if role in roles}
        reaches[action] = Reach(None if None in teams else teams, None)
    today = clock.today()
    if named := {key for *_, keys, last_day in held if last_day and last_day >= today for key in keys}:
        reaches["view"] = Reach(None, named)
    if token := actor.token:
        for action, (within, keys) in reaches.items():
            if (token.sends_only and action not in SENDING_ACTIONS) or (token.is_limited and action == "administer"):
                reaches[action] = NOTHING
            elif token.model_key:
                reaches[action] = Reach(within, {token.model_key} if keys is None else keys & {token.model_key})
    return reaches


def read_roles_once(user: User) -> None:
    """For the user of a request that changes nothing."""
    user.reaches = _reaches(user)


def teams_where(actor: Actor, action: Action) -> QuerySet[Team]:
    """Those in which the actor may act on any model. Access to named models gives none."""
    teams, keys = _reaches(actor)[action]
    if keys is not None:
        return Team.objects.none()
    return Team.objects.all() if teams is None else Team.objects.filter(pk__in=teams)


def restrict(records: QuerySet[G], actor: Actor, action: Action = "view") -> QuerySet[G]:
    """The records on which the actor may act. Those that concern no model are for administrators."""
    path = records.model.subject_path
    if path is None:
        return records if can(actor, "administer") else records.none()
    teams, keys = _reaches(actor)[action]
    conditions: dict[str, Any] = {"team__in": teams, "key__in": keys}
    # Asked only where it can matter, so that someone who sees every model costs no join.
    if path and any(link.null for link in get_fields_from_path(records.model, path)):
        conditions["isnull"] = False
    return records.filter(
        **{f"{path}__{lookup}".removeprefix("__"): value for lookup, value in conditions.items() if value is not None}
    )


def visible_or_404(records: QuerySet[G], actor: Actor, **lookup: Any) -> G:
    return get_object_or_404(restrict(records, actor), **lookup)


def all_subjects() -> QuerySet[Any]:
    return apps.get_model(settings.TENURE_SUBJECT_MODEL).objects.all()


def visible_subjects(actor: Actor) -> QuerySet[Any]:
    return restrict(all_subjects(), actor)


def allowed_actions(actor: Actor, team: Team | int | None = None, key: str = "") -> set[Action]:
    """On the model with that key or, without one, on any model of the team."""
    team_id = team.pk if isinstance(team, Team) else team
    return {action for action, reach in _reaches(actor).items() if reach.covers(team_id, key)}


def can(actor: Actor, action: Action, record: Governed | None = None) -> bool:
    subject = record.subject if record else None
    return action in (allowed_actions(actor, subject.team_id, subject.key) if subject else allowed_actions(actor))


def require(actor: Actor, action: Action, record: Governed | None = None) -> None:
    if can(actor, action, record):
        return
    if isinstance(actor, User) and actor.token and actor.token.is_limited:
        raise PermissionDenied(actor.token.refusal)
    roles = " or ".join(ROLES_FOR[action])
    raise PermissionDenied(f"This needs the role of {roles}. An administrator can grant it.")


def require_session(actor: Actor, doing: str) -> None:
    """For signing, and for whatever would turn a token into a way to sign in."""
    if isinstance(actor, User) and actor.token:
        raise PermissionDenied(f"A token cannot {doing}. Sign in and do it there.")


def regulators_last_day(user: User) -> date | None:
    """None for someone who is not a regulator, and long past for one whose access was taken away."""
    grants = list(Grant.objects.filter(user=user).order_by().values_list("is_active", "expires_on"))
    if active := [last_day for is_active, last_day in grants if is_active]:
        return max(filter(None, active), default=None)
    return date.min if any(last_day for _, last_day in grants) else None


def people_who_can(action: Action, *teams: Team | int) -> QuerySet[User]:
    """Regulators are never among them, so they are not offered work or sent reminders."""
    grants = Grant.objects.filter(role__in=ROLES_FOR[action], is_active=True, user__is_active=True)
    return User.objects.filter(pk__in=grants.filter(Q(team=None) | Q(team__in=teams)).values("user"))


def cannot(action: Action, person: str, team: str) -> Q:
    """For a query: the person in one field is deactivated, or has no role for the action in the team in another."""
    grants = Grant.objects.filter(role__in=ROLES_FOR[action], is_active=True, user__is_active=True).order_by()
    # Neither subquery refers to the outer row. PostgreSQL would then reckon with a query for each, and compile it.
    everywhere = Q(**{f"{person}__in": grants.filter(team=None).values("user")})
    in_the_team = In(_pair(person, team), grants.exclude(team=None).values(pair=_pair("user", "team")))
    return ~everywhere & ~Q(in_the_team)


def _pair(person: str, team: str) -> Combinable:
    """Two ids as one number, since `IN` takes a single column."""
    return F(person) * 2**32 + F(team)


def colleagues(actor: Actor) -> QuerySet[User]:
    """The people whom the actor may name, for instance as an owner."""
    # "download_files" is what every member of a team may do, and no regulator.
    teams = list(teams_where(actor, "download_files").values_list("pk", flat=True))
    if isinstance(actor, User) and actor.token and actor.token.model_key:
        teams = list(restrict(all_subjects(), actor, "download_files").values_list("team", flat=True))
    return people_who_can("view", *teams) if teams else User.objects.none()
