"""Each model's due items and worst risk, kept in tables so that a large inventory slows no dashboard.

They are brought up to date before each use, for just the models that the ledger has heard of since. Reminders and
gates never rely on them.
"""

from datetime import date

from django.conf import settings
from django.db import transaction
from django.db.models import QuerySet

from registry.hooks import RISK_RANKS, DueItem, Risk, due_items, top_risks
from registry.models import PredictiveModel, Stage, Waiver
from registry.models.reminders import DueSummary, RiskSummary, SummaryMark
from tenure_core import clock
from tenure_core.models import Entry, Head


def bring_up_to_date(at_leisure: bool = False) -> None:
    """A worker is `at_leisure`, and a page is not."""
    now, sequence, mark = clock.now(), Head.objects.get().sequence, SummaryMark.objects.first()
    news = Entry.objects.filter(sequence__gt=mark.sequence if mark else 0, sequence__lte=sequence).order_by()
    if (
        mark is None
        or clock.day_of(mark.all_redone_at) != clock.day_of(now)
        or (mark.sequence != sequence and news.filter(record_type__in=settings.TENURE_POLICY_RECORDS).exists())
    ):
        _redo(PredictiveModel.objects.all(), SummaryMark(pk=1, sequence=sequence, all_redone_at=now), since=0)
        return
    subjects = news.exclude(record_type__in=settings.TENURE_ROUTINE_RECORDS).values_list("subject_id", flat=True)
    changed: set[int] = set(filter(None, subjects.distinct())) if mark.sequence != sequence else set()
    if at_leisure:
        # Health changes with a result or with the clock, and a waiver's end may then begin or cease to matter.
        changed.update(Waiver.objects.filter(version__stage=Stage.LIVE).values_list("version__model", flat=True))
    since, mark.sequence = mark.sequence, sequence
    if changed:
        _redo(PredictiveModel.objects.filter(pk__in=changed), mark, since)
    elif since != sequence:
        SummaryMark.objects.filter(sequence=since).update(sequence=sequence)


def _redo(models: QuerySet[PredictiveModel], mark: SummaryMark, since: int) -> None:
    in_use = models.exclude(leading_version__stage=Stage.RETIRED)
    due = [
        DueSummary(
            model=item.model,
            due_on=item.due_on,
            kind=item.kind,
            key=item.key,
            what=item.what,
            link=item.link,
            owner=item.owner,
        )
        for item in due_items(in_use, date.max)
    ]
    worst: dict[int, tuple[int, ...]] = {}
    for model, rank in (each for provide in RISK_RANKS for each in provide(in_use)):
        worst[model] = max(rank, worst.get(model, rank))
    risks = [RiskSummary(model_id=model, rank="".join(f"{part:05}" for part in rank)) for model, rank in worst.items()]
    with transaction.atomic():
        # The lock puts those who do this at once in line. A slower one sets the mark back, with its older rows.
        SummaryMark.objects.bulk_create([mark], ignore_conflicts=True)
        if SummaryMark.objects.select_for_update().get().sequence >= since:
            mark.save()
        DueSummary.objects.filter(model__in=models).delete()
        DueSummary.objects.bulk_create(due, batch_size=1000)
        RiskSummary.objects.filter(model__in=models).delete()
        RiskSummary.objects.bulk_create(risks, batch_size=1000)


def due_among(models: QuerySet[PredictiveModel], until: date) -> QuerySet[DueSummary]:
    due = DueSummary.objects.filter(model__in=models, due_on__lte=until)
    return due.select_related("model", "owner").order_by("due_on", "pk")


def earliest(due: QuerySet[DueSummary], count: int) -> list[DueItem]:
    return [
        DueItem(row.key, row.what, row.due_on, row.model, row.owner, row.link, kind=row.kind) for row in due[:count]
    ]


def worst_risks(models: QuerySet[PredictiveModel], count: int) -> list[Risk]:
    """The worst so many lie in the so many models with the worst."""
    leaders = RiskSummary.objects.filter(model__in=models).order_by("-rank").values_list("model", flat=True)[:count]
    return top_risks(PredictiveModel.objects.filter(pk__in=list(leaders)), count)
