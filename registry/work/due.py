"""The registry's own due items."""

from collections.abc import Iterator
from datetime import date

from django.db.models import Exists, OuterRef, Q, QuerySet

from registry.hooks import DueItem
from registry.lifecycle.gates import lapsing_waivers
from registry.models import Finding, PredictiveModel, Retirement, Stage, Version, Waiver
from tenure_core import clock

from .remembered import remembered

Models = QuerySet[PredictiveModel]


def reviews(models: Models, until: date) -> Iterator[DueItem]:
    for model in models.filter(next_review_on__lte=until).select_related("owner", "leading_version__model"):
        assert model.next_review_on
        link = model.leading.url("registry:review")
        # An import's summary has told the owner of whatever was near or overdue on its day.
        key, day, told_on = f"review:{model.pk}", model.next_review_on, model.imported_on
        yield DueItem(key, "Periodic review", day, model, model.owner, link, told_on, "Review")


def findings(models: Models, until: date) -> Iterator[DueItem]:
    still_open = Finding.objects.filter(version__model__in=models, closed_at=None).exclude(version__stage=Stage.RETIRED)
    near = Q(due_on__lte=until) | Q(report_by__lte=until, reported_on=None)
    for finding in still_open.filter(near).select_related("owner", "version__model__owner"):
        model, owner, link = finding.version.model, finding.owner, finding.get_absolute_url()
        opened_on = clock.day_of(finding.created_at)
        if finding.report_by and finding.report_by <= until and not finding.reported_on:
            what = f"Report of the incident “{finding}”"
            yield DueItem(f"incident:{finding.pk}", what, finding.report_by, model, owner, link, opened_on, "Finding")
        due_on = max(finding.due_on, finding.accepted_until or date.min)
        if due_on <= until:
            what = f"Finding “{finding}”" + ", whose accepted risk expires" * (due_on == finding.accepted_until)
            yield DueItem(f"finding:{finding.pk}", what, due_on, model, owner, link, opened_on, "Finding")


def waivers(models: Models, until: date) -> Iterator[DueItem]:
    granted = Waiver.objects.filter(version__model__in=models, version__stage=Stage.LIVE)
    # Distant ones too, so that the reminders job leaves the answers ready for the pages that list them.
    versions = Version.objects.filter(pk__in=granted.values("version"))
    lapsing = remembered("lapsing waivers", versions, lambda version: [each.pk for each in lapsing_waivers(version)])
    for waiver in granted.filter(expires_on__lte=until).select_related("version__model__owner"):
        if waiver.pk in lapsing.get(waiver.version_id, ()):
            model, link = waiver.version.model, waiver.version.url("registry:release")
            what = f"Waived gate “{waiver.title}”"
            yield DueItem(f"waiver:{waiver.pk}", what, waiver.expires_on, model, model.owner, link, kind="Waiver")


def retirements(models: Models, until: date) -> Iterator[DueItem]:
    covered = Version.objects.filter(model=OuterRef("model"), created_at__lte=OuterRef("signature__created_at"))
    signed = Retirement.objects.filter(
        Exists(covered.exclude(stage=Stage.RETIRED)), model__in=models, called_off_by=None
    )
    near = signed.filter(last_day__lte=until).exclude(version__stage=Stage.RETIRED)
    for each in near.select_related("model__owner", "model__leading_version__model", "version__model"):
        model, link = each.model, each.get_absolute_url()
        yield DueItem(f"retirement:{each.pk}", str(each), each.last_day, model, model.owner, link, kind="Retirement")
