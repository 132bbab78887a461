"""What is due among the models that a person may see, which of it is theirs, and what waits for them."""

from collections import defaultdict
from collections.abc import Iterable
from datetime import date
from functools import reduce
from operator import or_
from typing import Any

from django.db.models import Case, Exists, F, Q, QuerySet, When

from registry.concerns.finders import kinds_for
from registry.concerns.table import renew
from registry.models import Concern, Tier, TierPolicy
from registry.models.concerns import read_together
from tenure_core.access import restrict, visible_subjects
from tenure_core.models import SYSTEM, Actor, Installation, User
from tenure_core.roles import Action

from .recipients import reminded, why_told

DUE_COLUMNS = {
    "model": "model.key",
    "kind": "kind.group",
    "what": "as_due",
    "due_on": "due_on",
    "owner": "owner.username",
}


def due_items(actor: Actor = SYSTEM, until: date = date.max, group: str | None = None) -> QuerySet[Concern]:
    """The earliest first."""
    renew(visible_subjects(actor), "due")
    codes = [kind.code for kind in kinds_for("due") if group in (None, kind.group)]
    return _open_to(actor, "view").filter(code__in=codes, due_on__lte=until).order_by("due_on", "key", "pk")


def own_items(user: User, until: date = date.max, group: str | None = None) -> QuerySet[Concern]:
    """Those of which the person is reminded."""
    return reminded(user, due_items(user, until, group))


def with_reasons(items: Iterable[Any], user: User) -> list[tuple[Concern, str]]:
    """Each of a person's `own_items`, and why it comes to them if it is someone else's."""
    own: list[Any] = read_together(items)
    return [(each, why_told(each, user, each.is_first_told)) for each in own]


def own_tasks(user: User) -> QuerySet[Concern]:
    renew(visible_subjects(user), "due", "tasks", "people")
    by_role = defaultdict(list)
    by_priority = defaultdict(list)
    for kind in kinds_for("task"):
        by_role[kind.task_for, kind.needs_second_person].append(kind.code)
        by_priority[kind.priority].append(kind.code)
    independent = ~Q(owner=user) & ~Q(model__owner=user) | _allows_self_approval()
    parts = []
    for (action, needs_second_person), codes in by_role.items():
        whose = Q(owner=user) if action is None else independent if needs_second_person else Q()
        parts.append(_open_to(user, action or "view").filter(whose, code__in=codes))
    priority = Case(*(When(code__in=codes, then=each) for each, codes in by_priority.items()))
    tasks = reduce(or_, parts)
    return tasks.order_by(priority, F("due_on").asc(nulls_last=True), F("since").asc(nulls_last=True), "model", "key")


def _open_to(actor: Actor, action: Action) -> QuerySet[Concern]:
    concerns: Any = Concern.objects.select_related("model", "version", "owner")
    return restrict(concerns, actor, action)


def _allows_self_approval() -> Q:
    lenient = TierPolicy.objects.filter(needs_second_person=False)
    # A model that is not rated yet is held to the policy for high risk.
    unrated = Q(Exists(lenient.filter(tier=Tier.HIGH)), model__tier="")
    everywhere = Exists(Installation.objects.filter(allows_self_approval=True))
    return Q(model__tier__in=lenient.values("tier")) | unrated | Q(everywhere)
