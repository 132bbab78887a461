"""When a model's next periodic review falls due."""

from collections.abc import Iterable
from datetime import date, datetime

from dateutil.relativedelta import relativedelta
from django.db.models import F, QuerySet

from registry.models import Decision, PredictiveModel, StageChange
from registry.models.inventory import IN_SERVICE
from tenure_core import clock
from tenure_core.jobs.kinds import Due, JobKind
from tenure_core.jobs.lease import Lease
from tenure_core.ledger.write import Write


def schedule_review(write: Write, model: PredictiveModel) -> None:
    """Call it after anything that the date depends on has changed."""
    model.refresh_from_db()
    write.change(model, {"next_review_on": _next_review(model)}, "review_scheduled")


class RescheduleReviews(JobKind):
    """Release 0.1.0 let a review that was planned before Tenure lie beyond the tier's interval."""

    name = "review-dates"

    def due(self, now: datetime) -> Iterable[Due]:
        return [Due(0, f"{now:%Y-%m-%d}")] if _still_as_planned().exists() else []

    def run(self, target: int, lease: Lease) -> None:
        for model in _still_as_planned().select_related("leading_version"):
            if _next_review(model) != model.next_review_on:
                with lease.writing() as write:
                    schedule_review(write, model)


def _still_as_planned() -> QuerySet[PredictiveModel]:
    return PredictiveModel.objects.filter(next_review_on=F("planned_review_on"))


def months_after(day: date, months: int) -> date:
    return day + relativedelta(months=months)


def _next_review(model: PredictiveModel) -> date | None:
    """The earliest that the tier's policy, the agreement, an outside event or an imported plan asks for."""
    if model.leading.is_retired:
        return None
    dates = list(model.impacts.filter(reviewed_on=None).values_list("event__review_by", flat=True))
    months = model.policy.review_months
    # Until an agreement is in force, its draft sets the reminders.
    if agreement := model.agreement or model.agreements.first():
        reviews = Decision.objects.filter(version__model=model, completes_review=True)
        if reviews.filter(created_at__gte=agreement.created_at).exists():
            months = min(months, agreement.review_months)
        else:
            dates.append(agreement.first_review_on)
            if model.in_service and (in_service_since := _first_in_service(model)):
                since_both = max(in_service_since, clock.day_of(agreement.created_at))
                dates.append(months_after(since_both, agreement.review_months))
    if model.planned_review_on:
        dates.append(model.planned_review_on)
    if since := model.last_review_on or _first_in_service(model):
        dates.append(months_after(since, months))
    return min(dates, default=None)


def _first_in_service(model: PredictiveModel) -> date | None:
    """As Tenure saw it: a day of deployment from a spreadsheet says nothing of when it was last reviewed.

    Retraining does not put a review off, so it is the first version's day that counts.
    """
    first = StageChange.objects.filter(version__model=model, to_stage__in=IN_SERVICE).order_by("pk").first()
    return clock.day_of(first.created_at) if first else None
