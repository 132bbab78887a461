"""Which months a version has, and which results belong to each."""

from datetime import date, datetime, timedelta

from django.db.models import Max, Min, Q, QuerySet
from django.utils import timezone

from monitoring.models import Check, Feed, MonthlyReport, Run
from registry.models import Version
from tenure.checks.typed_metric import TypedMetric
from tenure.periods import Period, periods_between
from tenure_core import clock
from tenure_core.ledger.write import Write

# A month's last period is judged a day after its end at the latest.
SETTLES_AFTER = timedelta(days=2)
# A month whose results are all older than this is history from an earlier release, and is drawn only on request.
RECENT = timedelta(days=35)


class MonthCalendar:
    def __init__(self, version: Version) -> None:
        self.version = version
        self.feed = Feed.of(version)
        self.local_zone = timezone.get_current_timezone_name()
        self.zone = self.feed.schema.zone if self.feed else self.local_zone

    def zone_of(self, kind: str) -> str:
        """A typed-in value is dated in the installation's zone, and rows in their feed's."""
        return self.local_zone if kind == TypedMetric.key else self.zone

    def month_of(self, kind: str, starts_at: datetime) -> date:
        return Period.holding(starts_at, "month", self.zone_of(kind)).first_day

    def period(self, month: date) -> Period:
        return Period(month, "month", self.zone)

    def runs(self, first: date, last: date) -> QuerySet[Run]:
        """In any state, from the month `first` to the month `last`."""

        def within(zone: str) -> Q:
            return Q(starts_at__gte=Period(first, "month", zone).start, starts_at__lt=Period(last, "month", zone).end)

        is_typed_in = Q(of_check__kind=TypedMetric.key)
        runs = Run.objects.filter(of_check__version=self.version)
        return runs.filter((is_typed_in & within(self.local_zone)) | (~is_typed_in & within(self.zone)))

    def spanned_months(self) -> set[date]:
        """From each check's first current result to its last."""
        current = Run.objects.filter(of_check__in=Check.objects.filter(version=self.version), state=Run.State.CURRENT)
        spans = current.order_by().values_list("of_check__kind").annotate(Min("starts_at"), Max("starts_at"))
        return {
            month.first_day
            for kind, first, last in spans
            for month in periods_between(first, last, "month", self.zone_of(kind))
        }


def list_months(write: Write, version: Version) -> None:
    """Adds a report for each month that has a result and no report. It draws nothing."""
    calendar = MonthCalendar(version)
    listed = set(MonthlyReport.objects.filter(version=version).values_list("month", flat=True))
    for month in sorted(calendar.spanned_months() - listed):
        current = calendar.runs(month, month).filter(state=Run.State.CURRENT)
        if judged_at := current.aggregate(last=Max("created_at"))["last"]:
            due_at = calendar.period(month).end + SETTLES_AFTER if judged_at > clock.now() - RECENT else None
            write.add(MonthlyReport(version=version, month=month, due_at=due_at), "started")
