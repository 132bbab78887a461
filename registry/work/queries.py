"""What is due among the models that a person may see, which of it is theirs, and what waits for them."""

from collections import defaultdict
from collections.abc import Iterable
from datetime import date
from functools import reduce
from operator import or_
from typing import Any

from django.db.models import Count, Exists, F, Q, QuerySet

from registry.concerns.table import renew
from registry.models import Concern, Tier, TierPolicy
from registry.models.concerns import IS_DUE, IS_TASK, KINDS
from tenure_core import clock
from tenure_core.access import restrict, visible_subjects
from tenure_core.models import SYSTEM, Actor, Installation, User
from tenure_core.roles import Action

from .cadence import horizon
from .recipients import reminded, why_told

DUE_COLUMNS = {"model": "model.key", "kind": "group", "what": "as_due", "due_on": "due_on", "owner": "owner.username"}


def due_items(actor: Actor = SYSTEM, until: date = date.max, group: str | None = None) -> QuerySet[Concern]:
    """The earliest first."""
    renew(visible_subjects(actor), "due")
    items = _open_to(actor, "view").filter(IS_DUE, due_on__lte=until).order_by("due_on", "key", "pk")
    return items.filter(group=group) if group else items


def periods() -> dict[str, Q]:
    today = clock.today()
    last = horizon(today)
    return {"overdue": Q(due_on__lt=today), "soon": Q(due_on__range=(today, last)), "later": Q(due_on__gt=last)}


def tally(items: QuerySet[Concern]) -> dict[str, dict[str, int]]:
    """How many due items each group has in each of the `periods`."""
    counts = {period: Count("due_on", filter=dates) for period, dates in periods().items()}
    rows = items.order_by().values_list("group").annotate(**counts)
    return {group: dict(zip(counts, tallies, strict=True)) for group, *tallies in rows}


def own_items(user: User, until: date = date.max, group: str | None = None) -> QuerySet[Concern]:
    """Those of which the person is reminded."""
    return reminded(user, due_items(user, until, group))


def with_reasons(items: Iterable[Any], user: User) -> list[tuple[Concern, str]]:
    """Each of a person's `own_items`, and why it comes to them if it is someone else's."""
    return [(each, why_told(each, user, each.is_first_told)) for each in items]


def own_tasks(user: User) -> QuerySet[Concern]:
    renew(visible_subjects(user), "due", "tasks", "people")
    by_role = defaultdict(list)
    for kind in (kind for kind in KINDS.values() if kind.task):
        by_role[kind.task_for, kind.needs_second_person].append(kind.code)
    independent = ~Q(owner=user) & ~Q(model__owner=user) | _allows_self_approval()
    parts = []
    for (action, needs_second_person), codes in by_role.items():
        whose = Q(owner=user) if action is None else independent if needs_second_person else Q()
        parts.append(_open_to(user, action or "view").filter(whose, code__in=codes))
    by_date = [F(name).asc(nulls_last=True) for name in ("due_on", "since")]
    tasks = reduce(or_, parts).filter(IS_TASK).select_related("version")
    return tasks.order_by("priority", *by_date, "model_id", "key")


def _open_to(actor: Actor, action: Action) -> QuerySet[Concern]:
    concerns: Any = Concern.objects.select_related("model", "owner")
    return restrict(concerns, actor, action)


def _allows_self_approval() -> Q:
    lenient = TierPolicy.objects.filter(needs_second_person=False)
    # A model that is not rated yet is held to the policy for high risk.
    unrated = Q(Exists(lenient.filter(tier=Tier.HIGH)), model__tier="")
    everywhere = Exists(Installation.objects.filter(allows_self_approval=True))
    return Q(model__tier__in=lenient.values("tier")) | unrated | Q(everywhere)
