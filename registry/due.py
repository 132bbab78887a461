"""The registry's own due items."""

from collections.abc import Iterator
from datetime import date

from django.db.models import Q, QuerySet
from django.utils import timezone

from .gates import lapsing_waivers
from .hooks import DueItem
from .models import Finding, PredictiveModel, Retirement, RetrainingTask, Stage, Version, Waiver
from .services.retraining import on_a_calendar

Models = QuerySet[PredictiveModel]


def reviews(models: Models, until: date) -> Iterator[DueItem]:
    for model in models.filter(next_review_on__lte=until).select_related("owner", "leading_version__model"):
        assert model.next_review_on
        link = model.leading.url("registry:review")
        yield DueItem(f"review:{model.pk}", "Periodic review", model.next_review_on, model, model.owner, link)


def findings(models: Models, until: date) -> Iterator[DueItem]:
    still_open = Finding.objects.filter(version__model__in=models, closed_at=None).exclude(version__stage=Stage.RETIRED)
    near = Q(due_on__lte=until) | Q(report_by__lte=until, reported_on=None)
    for finding in still_open.filter(near).select_related("owner", "version__model"):
        model, owner, link = finding.version.model, finding.owner, finding.get_absolute_url()
        opened_on = timezone.localdate(finding.created_at)
        if finding.report_by and finding.report_by <= until and not finding.reported_on:
            what = f"Report of the incident “{finding}”"
            yield DueItem(f"incident:{finding.pk}", what, finding.report_by, model, owner, link, opened_on)
        due_on = max(finding.due_on, finding.accepted_until or date.min)
        if due_on <= until:
            what = f"Finding “{finding}”" + ", whose accepted risk expires" * (due_on == finding.accepted_until)
            yield DueItem(f"finding:{finding.pk}", what, due_on, model, owner, link, opened_on)


def retrainings(models: Models, until: date) -> Iterator[DueItem]:
    tasks = RetrainingTask.objects.filter(version__model__in=models, closed_at=None, due_on__lte=until)
    for task in tasks.select_related("version__model__owner"):
        model, opened_on = task.version.model, timezone.localdate(task.created_at)
        link = task.get_absolute_url()
        yield DueItem(f"retraining:{task.pk}", "Retraining", task.due_on, model, model.owner, link, opened_on)
    for model, day in on_a_calendar(models):
        if day <= until:
            link = model.leading.url("registry:retraining")
            yield DueItem(
                f"calendar:{model.leading.pk}", "Start of scheduled retraining", day, model, model.owner, link
            )


def waivers(models: Models, until: date) -> Iterator[DueItem]:
    near = Waiver.objects.filter(version__model__in=models, version__stage=Stage.LIVE, expires_on__lte=until)
    for version in Version.objects.filter(pk__in=near.values("version")).select_related("model__owner"):
        model, link = version.model, version.url("registry:release")
        for waiver in (each for each in lapsing_waivers(version) if each.expires_on <= until):
            what = f"Waived gate “{waiver.title}”"
            yield DueItem(f"waiver:{waiver.pk}", what, waiver.expires_on, model, model.owner, link)


def retirements(models: Models, until: date) -> Iterator[DueItem]:
    signed = Retirement.objects.filter(model__in=models, last_day__lte=until).exclude(signature=None)
    for retirement in signed.exclude(version__stage=Stage.RETIRED).select_related("model__owner"):
        if retirement.still_in_use().exists():
            model, link = retirement.model, retirement.get_absolute_url()
            yield DueItem(f"retirement:{retirement.pk}", str(retirement), retirement.last_day, model, model.owner, link)
