"""Whom to tell."""

from datetime import date
from functools import cache

from django.conf import settings

from registry.hooks import DueItem
from registry.models import Dependency, PredictiveModel, Stage
from tenure.formats import counted
from tenure_core.access import can, people_who_can
from tenure_core.models import User
from tenure_core.notices import notify, send_letter
from tenure_core.quoting import joined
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

    def of(self, item: DueItem, today: date) -> dict[User, str]:
        """Each person, and why it comes to them if it is not their own."""
        team, late = item.model.team_id, (today - item.due_on).days
        stands_in = f"Its owner, {item.owner}, has left the team, so it comes to you."
        people = {person: "" if person == item.owner else stands_in for person in self._or_team(item.owner, team)}
        above: set[User] = set()
        if late >= TO_MODEL_OWNER_AFTER:
            above |= self._or_team(item.model.owner, team)
        if late >= TO_APPROVERS_AFTER:
            above |= self._who_can("approve", team) or self._who_can("administer", team)
        return dict.fromkeys(above, f"Escalated to you. Its owner is {item.owner}.") | people

    def _or_team(self, owner: User, team: int) -> frozenset[User]:
        return frozenset([owner]) if owner in self._who_can("view", team) else self._who_can("edit", team)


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
