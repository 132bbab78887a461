"""What the FMEAs of many models at once give to reminders, the dashboard and a person's work."""

import heapq
from collections.abc import Iterator
from datetime import date

from django.db.models import Exists, F, OuterRef, Q, QuerySet
from django.urls import reverse
from django.utils.text import Truncator

from registry.hooks import DueItem, Errand, Risk
from registry.models import PredictiveModel, Stage, Version
from registry.remembered import lineages
from registry.waiting import signable
from tenure_core.models import User

from . import rating
from .models import ActionClosure, FailureMode, Worksheet

Models = QuerySet[PredictiveModel]
UNRATED = Q(severity=None) | Q(occurrence=None) | Q(detection=None)
QUOTED_LENGTH = 120


def actions(models: Models, until: date) -> Iterator[DueItem]:
    for row in _open_actions(models, Q(action_due_on__lte=until)):
        assert row.action_due_on
        model, key, link = row.worksheet.version.model, f"action:{row.action_key[:32]}", _link(row)
        owner = row.action_owner or model.owner
        yield DueItem(key, f"FMEA action “{_quoted(row)}”", row.action_due_on, model, owner, link, kind="FMEA action")


def undated_actions(models: Models, user: User) -> Iterator[Errand]:
    theirs = Q(action_owner=user) | Q(action_owner=None, worksheet__version__model__owner=user)
    for row in _open_actions(models, theirs & Q(action_due_on=None)):
        what = f"Carry out the FMEA action “{_quoted(row)}”, which has no date"
        yield Errand(what, row.worksheet.version.model, _link(row), row.created_at)


def unapproved_worksheets(models: Models, user: User) -> Iterator[Errand]:
    rows = FailureMode.objects.filter(worksheet=OuterRef("pk"), removed=False)
    drafts = Worksheet.objects.filter(version__model__in=signable(models, user, "approve"), signature=None)
    rated = drafts.filter(Exists(rows), ~Exists(rows.filter(UNRATED))).exclude(version__stage=Stage.RETIRED)
    for worksheet in rated.select_related("version__model"):
        version, link = worksheet.version, reverse("fmea:approve", args=[worksheet.pk])
        yield Errand(f"Approve the FMEA of version {version.number}", version.model, link, worksheet.created_at)


def top_risks(models: Models, count: int) -> Iterator[Risk]:
    rows = _rows_in_force(models, Version.objects.filter(pk__in=models.values("leading_version")))
    ratings = rows.exclude(UNRATED).values_list("pk", "severity", "occurrence", "detection")
    worst = heapq.nlargest(count, ratings, key=lambda row: _rank(*row[1:]))
    for row in FailureMode.objects.filter(pk__in=[pk for pk, *_ in worst]).select_related("worksheet__version__model"):
        yield Risk(
            rank=_rank(row.severity, row.occurrence, row.detection),
            model=row.worksheet.version.model,
            what=row.failure_mode,
            priority=row.priority_name,
            rating=f"S{row.severity} × O{row.occurrence} × D{row.detection} = {row.rpn}",
            is_approved=row.worksheet.frozen,
            link=row.worksheet.get_absolute_url(),
        )


def _rank(severity: int, occurrence: int, detection: int) -> tuple[int, ...]:
    priority = rating.action_priority(severity, occurrence, detection)
    return "LMH".index(priority), severity * occurrence * detection, severity


def _rows_in_force(models: Models, versions: QuerySet[Version]) -> QuerySet[FailureMode]:
    """As `hooks.worksheet_for` chooses them, for many versions in a few queries."""
    oldest_first = Worksheet.objects.filter(version__model__in=models).order_by("pk").values_list("version", "pk")
    drafts, approved = dict(oldest_first.filter(signature=None)), dict(oldest_first.exclude(signature=None))
    chosen = {
        next(filter(None, map(approved.get, lineage)), drafts.get(version, 0))
        for version, lineage in lineages(versions).items()
    }
    return FailureMode.objects.filter(worksheet__in=chosen, removed=False)


def _open_actions(models: Models, which: Q) -> list[FailureMode]:
    """Of the version in service and any that is to follow it. One that was replaced has no more to do."""
    current = Version.objects.filter(model__in=models, number__gte=F("model__leading_version__number"))
    rows = _rows_in_force(models, current.exclude(stage=Stage.RETIRED)).filter(which).exclude(action="")
    closures = ActionClosure.objects.filter(failure_mode__worksheet__version__model__in=models)
    closed = set(closures.values_list("action_key", flat=True))
    by_key = {row.action_key: row for row in rows.select_related("action_owner", "worksheet__version__model__owner")}
    return [row for key, row in by_key.items() if key not in closed]


def _quoted(row: FailureMode) -> str:
    return Truncator(" ".join(row.action.split())).chars(QUOTED_LENGTH)


def _link(row: FailureMode) -> str:
    """The worksheet, since someone who is reminded by escalation may not close the action."""
    return f"{row.worksheet.get_absolute_url()}#actions"
