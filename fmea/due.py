"""What the FMEAs of many models at once give to reminders, the dashboard and a person's work."""

import heapq
from collections.abc import Iterator
from datetime import date
from functools import reduce
from operator import or_

from django.db.models import Exists, F, OuterRef, Q, QuerySet

from registry.hooks import DueItem, Errand, Risk
from registry.models import PredictiveModel, Stage, Version
from registry.work.remembered import lineages
from registry.work.waiting import signable
from tenure_core.models import User

from . import rating
from .models import ActionClosure, Control, ControlLog, FailureMode, Worksheet
from .status.records import brief

Models = QuerySet[PredictiveModel]
UNRATED = reduce(
    or_, (Q(worksheet__method=key, **{name: None}) for key, method in rating.METHODS.items() for name in method.fields)
)


def actions(models: Models, until: date) -> Iterator[DueItem]:
    for row in _open_actions(models, Q(action_due_on__lte=until)):
        assert row.action_due_on
        model = row.worksheet.version.model
        key = f"action:{row.action_key[:32]}"
        link = row.worksheet.url("actions")
        kind = f"{row.worksheet.rated_by.title} action"
        owner = row.action_owner or model.owner
        yield DueItem(key, f"{kind} {_described(row)}", row.action_due_on, model, owner, link, kind=kind)


def manual_controls(models: Models, until: date) -> Iterator[DueItem]:
    rows = _rows_in_force(models, _current(models))
    controls = Control.objects.filter(failure_mode__in=rows, removed=False, by_check=None).exclude(watched="")
    logs = ControlLog.latest(ControlLog.objects.filter(version__model__in=models))
    for control in controls.select_related("owner", "failure_mode__worksheet__version__model"):
        version = control.version
        link = control.failure_mode.worksheet.url("plan")
        log = logs.get((version.pk, control.key))
        due_on = control.due_on(log)
        if control.is_manual and due_on <= until:
            key = f"control:{version.pk}:{control.key}"
            what = f"Manual control “{brief(control.watched)}”"
            known_since = log.done_on if log else control.since
            yield DueItem(key, what, due_on, version.model, control.owner, link, known_since, "Manual control")


def undated_actions(models: Models, user: User) -> Iterator[Errand]:
    theirs = Q(action_owner=user) | Q(action_owner=None, worksheet__version__model__owner=user)
    undated = FailureMode.objects.filter(theirs, action_due_on=None, action_taken="").exclude(action="")
    # Few models have any, and finding the rows in force of all the others is slow.
    having = models.filter(pk__in=set(undated.order_by().values_list("worksheet__version__model", flat=True)))
    for row in _open_actions(having, theirs & Q(action_due_on=None)):
        what = f"Carry out the {row.worksheet.rated_by.noun} action {_described(row)}, which has no date"
        yield Errand(what, row.worksheet.version.model, row.worksheet.url("actions"), row.created_at)


def unapproved_worksheets(models: Models, user: User) -> Iterator[Errand]:
    rows = FailureMode.objects.filter(worksheet=OuterRef("pk"), removed=False)
    drafts = Worksheet.objects.filter(version__model__in=signable(models, user, "approve"), signature=None)
    rated = drafts.filter(Exists(rows), ~Exists(rows.filter(UNRATED))).exclude(version__stage=Stage.RETIRED)
    for worksheet in rated.select_related("version__model"):
        version = worksheet.version
        link = worksheet.url("approve")
        what = f"Approve the {worksheet.rated_by.noun} of version {version.number}"
        yield Errand(what, version.model, link, worksheet.created_at)


def risk_ranks(models: Models) -> Iterator[tuple[int, tuple[int, ...]]]:
    return ((model, rank) for rank, _, model in _ranked(models))


def top_risks(models: Models, count: int) -> Iterator[Risk]:
    worst = [pk for _, pk, _ in heapq.nlargest(count, _ranked(models))]
    for row in FailureMode.objects.filter(pk__in=worst).select_related("worksheet__version__model"):
        assert row.risk
        worksheet = row.worksheet
        link = worksheet.get_absolute_url()
        yield Risk(row.rank, worksheet.version.model, str(row), row.risk.name, row.risk.text, worksheet.frozen, link)


def _ranked(models: Models) -> Iterator[tuple[tuple[int, ...], int, int]]:
    """The rank of each rated row of a leading version, with its id and its model's."""
    rows = _rows_in_force(models, Version.objects.filter(pk__in=models.values("leading_version"))).exclude(UNRATED)
    for key, method in rating.METHODS.items():
        rated = rows.filter(worksheet__method=key).values_list("pk", "worksheet__version__model", *method.fields)
        yield from ((method.rank(ratings), pk, model) for pk, model, *ratings in rated)


def _current(models: Models) -> QuerySet[Version]:
    """The version in service and any that is to follow it. One that was replaced has no more to do."""
    current = Version.objects.filter(model__in=models, number__gte=F("model__leading_version__number"))
    return current.exclude(stage=Stage.RETIRED)


def _rows_in_force(models: Models, versions: QuerySet[Version]) -> QuerySet[FailureMode]:
    chosen = Worksheet.ids_in_force(Worksheet.objects.filter(version__model__in=models), lineages(versions))
    return FailureMode.objects.filter(worksheet__in=chosen, removed=False)


def _open_actions(models: Models, which: Q) -> list[FailureMode]:
    rows = _rows_in_force(models, _current(models)).filter(which, action_taken="").exclude(action="")
    closures = ActionClosure.objects.filter(failure_mode__worksheet__version__model__in=models)
    closed = set(closures.values_list("action_key", flat=True))
    loaded = rows.select_related("action_owner", "worksheet__version__model__owner")
    return [row for row in loaded if row.action_key not in closed]


def _described(row: FailureMode) -> str:
    """The model's owner is reminded in place of someone with no account, and has to know whom to ask."""
    return f"“{brief(row.action)}”" + (f" (for {row.action_owner_name})" if row.action_owner_name else "")
