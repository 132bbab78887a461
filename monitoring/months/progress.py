"""How far each check has come with a month. It reads no files, so a page can ask about many months."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from typing import NamedTuple

from monitoring.evaluation.slices import Slice, Slicer
from monitoring.models import Check, Feed, MonthlyReport, Run
from monitoring.reports import ALARMING
from registry.models import Stage, Version
from tenure.formats import counted
from tenure.periods import Period, periods_between
from tenure_core import clock

from .listing import MonthCalendar


class PeriodVerdict(NamedTuple):
    starts_at: datetime
    label: str
    verdict: str


class Lacking(NamedTuple):
    """A period with no result."""

    label: str
    ends_at: datetime
    # False if it lies beyond the newest rows.
    has_rows: bool


@dataclass(frozen=True)
class CheckProgress:
    check: Check
    # Each oldest first.
    judged: list[PeriodVerdict]
    lacking: list[Lacking]


@dataclass(frozen=True)
class MonthProgress:
    report: MonthlyReport
    has_ended: bool
    # Those with a period that begins in the month.
    checks: list[CheckProgress]

    @property
    def results(self) -> int:
        return sum(len(each.judged) for each in self.checks)

    @property
    def alarms(self) -> int:
        return sum(run.verdict in ALARMING for each in self.checks for run in each.judged)

    @property
    def alarms_in_words(self) -> str:
        return counted(self.alarms, "alarm")

    @property
    def waiting(self) -> list[Check]:
        return [each.check for each in self.checks if each.lacking and each.check.is_running]

    @property
    def is_provisional(self) -> bool:
        return not self.has_ended or bool(self.waiting)


def progress_of(version: Version, reports: Sequence[MonthlyReport]) -> list[MonthProgress]:
    if not reports:
        return []
    months = [report.month for report in reports]
    survey = MonthSurvey(version, min(months), max(months))
    return [survey.progress(report) for report in reports]


class MonthSurvey:
    def __init__(self, version: Version, first: date, last: date) -> None:
        self.version = version
        self.calendar = MonthCalendar(version)
        self.checks = Check.objects.filter(version=version).select_related("version__model").in_bulk()
        self._slicer = Slicer(self.calendar.feed) if self.calendar.feed else None
        self._slices: dict[str, list[Slice]] = {}
        self.judged: dict[tuple[int, date], list[PeriodVerdict]] = defaultdict(list)
        current = self.calendar.runs(first, last).filter(state=Run.State.CURRENT).reverse()
        rows = current.values_list("of_check", "starts_at", "period_label", "verdict")
        for check_id, starts_at, label, verdict in rows:
            month = self.calendar.month_of(self.checks[check_id].kind, starts_at)
            self.judged[check_id, month].append(PeriodVerdict(starts_at, label, verdict))

    def progress(self, report: MonthlyReport) -> MonthProgress:
        month = self.calendar.period(report.month)
        checks = []
        for check in self.checks.values():
            judged = self.judged[check.pk, report.month]
            lacking = self._lacking(check, month, judged) if judged or check.enabled else []
            if judged or lacking:
                checks.append(CheckProgress(check, judged, lacking))
        return MonthProgress(report, month.end <= clock.now(), checks)

    def _lacking(self, check: Check, month: Period, judged: list[PeriodVerdict]) -> list[Lacking]:
        if check.is_typed_in:
            return [] if judged or not self._owes_value(check, month) else [Lacking(month.label, month.end, False)]
        expected = self._expected(check.period, month)
        done = {run.starts_at for run in judged}
        return [period for starts_at, period in sorted(expected.items()) if starts_at not in done]

    def _owes_value(self, check: Check, month: Period) -> bool:
        is_at_least_monthly = not check.unrunnable and check.every_days <= Feed.Interval.MONTH
        return self._expects_data and check.created_at < month.start and is_at_least_monthly

    @property
    def _expects_data(self) -> bool:
        return self.version.stage == Stage.LIVE

    def _expected(self, unit: str, month: Period) -> dict[datetime, Lacking]:
        """By their starts: those with rows, and for a live version those whose rows are still to come."""
        if unit not in self._slices:
            self._slices[unit] = self._slicer.slices(unit) if self._slicer else []
        slices = self._slices[unit]
        expected = {
            each.starts_at: Lacking(each.label, each.ends_at, True)
            for each in slices
            if each.cohorts and month.start <= each.starts_at < month.end
        }
        if self._expects_data and slices and (newest := slices[-1].period):
            for period in periods_between(month.start, month.end - timedelta.resolution, newest.unit, newest.zone):
                if period > newest and period.start >= month.start:
                    expected[period.start] = Lacking(period.label, period.end, False)
        return expected
