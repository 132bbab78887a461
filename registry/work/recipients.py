"""Whom to tell."""

from datetime import date, timedelta
from functools import cache

from django.conf import settings
from django.db.models import Case, Q, QuerySet, When

from registry.models import Concern, Dependency, PredictiveModel, Stage
from tenure.formats import counted
from tenure_core import clock
from tenure_core.access import can, cannot, people_who_can
from tenure_core.models import Grant, User
from tenure_core.notices import notify, send_letter
from tenure_core.quoting import joined
from tenure_core.roles import ROLES_FOR, Action
from tenure_core.webhooks.announcing import WebhookNews, announce

from .cadence import TO_APPROVERS_AFTER, TO_MODEL_OWNER_AFTER


def responsible_for(model: PredictiveModel, owner: User | None = None) -> list[User]:
    """Whom to tell: the owner, or, if they have left, everyone who can look after the model."""
    owner = owner or model.owner
    return [owner] if can(owner, "view", model) else list(people_who_can("edit", model.team_id))


def overseers(model: PredictiveModel) -> list[User]:
    """The validators and approvers of its team."""
    return list(people_who_can("review", model.team_id))


class Audience:
    """Who is reminded of due items. It looks up each team's roles once, however many items there are."""

    def __init__(self) -> None:
        self._who_can = cache(lambda action, team: frozenset(people_who_can(action, team)))

    def of(self, item: Concern, today: date) -> dict[User, str]:
        """Each person, and why it comes to them. `reminded` is the same rule from one person's side."""
        assert item.due_on
        team = item.model.team_id
        late = (today - item.due_on).days
        above: set[User] = set()
        if late >= TO_MODEL_OWNER_AFTER:
            above |= self._or_team(item.model.owner, team)
        if late >= TO_APPROVERS_AFTER:
            above |= self._who_can("approve", team) or self._who_can("administer", team)
        first = self._or_team(item.owner, team)
        return {person: why_told(item, person, person in first) for person in above | first}

    def _or_team(self, owner: User, team: int) -> frozenset[User]:
        return frozenset([owner]) if owner in self._who_can("view", team) else self._who_can("edit", team)


def why_told(item: Concern, person: User, is_first_told: bool) -> str:
    if not is_first_told:
        return f"Escalated to you. Its owner is {item.owner}."
    return "" if person == item.owner else f"Its owner, {item.owner}, has left the team, so it comes to you."


def reminded(user: User, items: QuerySet[Concern]) -> QuerySet[Concern]:
    """Those whose `Audience` has the person in it, each with `is_first_told`."""
    active = Grant.objects.filter(is_active=True, user__is_active=True)
    grants = list(active.filter(Q(user=user) | Q(role__in=ROLES_FOR["approve"])).values_list("user", "role", "team"))

    def where(action: Action, person: int | None = user.pk) -> Q:
        teams = {team for holder, role, team in grants if role in ROLES_FOR[action] and person in (None, holder)}
        return ~Q(pk__in=[]) if None in teams else Q(team__in=teams)

    def is_or_stands_in(owner: str) -> Q:
        return Q(**{owner: user}) & where("view") | where("edit") & cannot("view", owner, "team")

    def late(days: int) -> Q:
        return Q(due_on__lte=clock.today() - timedelta(days))

    first = is_or_stands_in("owner")
    above = late(TO_MODEL_OWNER_AFTER) & is_or_stands_in("model__owner")
    above |= late(TO_APPROVERS_AFTER) & (where("approve") | where("administer") & ~where("approve", None))
    return items.filter(first | above).annotate(is_first_told=Case(When(first, then=True), default=False))


def tell_everyone_affected(model: PredictiveModel, *, key: str, title: str, body: str, link: str) -> None:
    """The owner, the listed users, the webhooks, and the owners of the models that depend on it."""
    notify(responsible_for(model), model, key=key, title=title, body=body, link=link)
    announce("lifecycle", [WebhookNews(model, key, title, body, link)])
    for listed in model.listed_users.filter(removed=False):
        why = f"You are listed as a user of {model}. Its owner is {model.owner}."
        send_letter(listed.email, model, key=key, title=title, body=joined(body, why, by="\n\n"))
    for dependant in _dependants(model):
        for person in responsible_for(dependant):
            told = "It belongs to another team. Ask its owner."
            if can(person, "view", model):
                told = joined(title, body, by="\n\n")
            notify(
                [person],
                dependant,
                key=f"{key}:upstream-of:{dependant.pk}",
                title=f"{dependant}: something has happened to a model that it depends on",
                body=told,
                link=dependant.leading.url("registry:record"),
            )


def everyone_affected(model: PredictiveModel) -> list[str]:
    """Whom `tell_everyone_affected` reaches, in words."""
    names = [person.name for person in responsible_for(model)]
    if settings.TENURE_SENDS_MAIL:
        names += [f"{listed} ({listed.email})" for listed in model.listed_users.filter(removed=False)]
    if count := len(_dependants(model)):
        names.append(f"the owners of {counted(count, 'dependent model')}")
    return names


def _dependants(model: PredictiveModel) -> list[PredictiveModel]:
    links = Dependency.objects.filter(upstream=model, removed=False).select_related("model")
    return [link.model for link in links.exclude(model__leading_version__stage=Stage.RETIRED)]
