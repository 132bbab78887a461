"""How often a failure mode has been seen, from the findings that people have put down to it."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

from django.db.models import Count, Exists, Max, Min, OuterRef
from django.db.models.functions import Coalesce

from fmea.models import Control, ControlLog, FailureMode, Worksheet
from monitoring.models import JUDGED, SETTLED, Check, Dataset, Feed, Run
from registry.findings.failure_modes import Mode, is_same_row, stored_modes
from registry.models import Finding, FindingNote, Version
from tenure.checks.columns.timeline import DAYS_IN
from tenure.drills.rates import occurrence_rating
from tenure.formats import counted
from tenure_core import clock

from .records import MeasuredOccurrence

LONG_ENOUGH_DAYS = 180


def is_caused_by(row: FailureMode, finding: Finding, modes: list[Mode]) -> bool:
    """Whether a person said so."""
    causes = (mode for mode in modes if mode["is_cause"])
    return finding.pk == row.finding_id or any(is_same_row(mode, row.key, row.failure_mode) for mode in causes)


def findings_caused_by(row: FailureMode) -> list[Finding]:
    findings = list(Finding.objects.filter(version=row.version))
    modes = stored_modes(findings)
    return [finding for finding in findings if is_caused_by(row, finding, modes[finding.pk])]


def _unknown(why: str) -> MeasuredOccurrence:
    return MeasuredOccurrence(rating=None, text=f"Unknown: {why}")


class Occurrences:
    def __init__(
        self, worksheet: Worksheet, version: Version, feed: Feed | None, controls: Mapping[int, list[Control]]
    ) -> None:
        self.version = version
        self.feed = feed
        self.controls = controls
        self.findings = list(Finding.objects.filter(version=version).only("source", "failure_modes"))
        self.modes = stored_modes(self.findings)
        alarms = FindingNote.objects.filter(finding__version=version, author=None, is_void=False)
        # Pairs of a finding and a source whose alarms it has.
        self.raised = set(alarms.order_by().values_list("finding", "source").distinct())
        alarmed = {finding for finding, _ in self.raised}
        explained = {pk for pk, modes in self.modes.items() if any(mode["is_cause"] for mode in modes)}
        self.unexplained = [each for each in self.findings if each.pk in alarmed and each.pk not in explained]
        runs = Run.objects.filter(of_check__version=version, state=Run.State.CURRENT, verdict__in=JUDGED)
        # An inconclusive period shows that nothing happened only once a later result has settled it.
        settled = runs.filter(of_check=OuterRef("of_check"), starts_at__gte=OuterRef("starts_at"), verdict__in=SETTLED)
        tally = runs.filter(Exists(settled)).order_by().values_list("of_check", "verdict").annotate(Count("pk"))
        self.runs = Counter({(check, verdict): count for check, verdict, count in tally})
        logs = ControlLog.objects.filter(version=worksheet.version).order_by().values_list("control_key")
        self.logged_days = dict(logs.annotate(Count("created_at__date", distinct=True)))
        self.first_logged = dict(logs.annotate(Min("created_at")))
        edges = (
            Dataset.not_withdrawn(version)
            .filter(kind=Dataset.Kind.BATCH)
            .aggregate(first=Min(Coalesce("first_at", "created_at")), last=Max(Coalesce("last_at", "created_at")))
        )
        self.days_spanned = (edges["last"] - edges["first"]).days if edges["first"] else 0

    def of(self, row: FailureMode, working: Sequence[Control]) -> MeasuredOccurrence:
        checks = [each.by_check for each in self.controls[row.pk] if each.by_check]
        caused = [each for each in self.findings if is_caused_by(row, each, self.modes[each.pk])]
        found = len(caused)
        open_to_doubt = sum(each not in caused for each in self._alarms_of(row, checks))
        seen = counted(found, "finding") if found else "No finding"
        days = max(map(self._days_watched, working), default=0)
        if not working:
            return _unknown(f"no working control in the plan monitors it. {seen} so far.")
        if days < LONG_ENOUGH_DAYS:
            return _unknown(f"watched for {days:,.0f} of the {LONG_ENOUGH_DAYS} days needed. {seen} so far.")
        rating = occurrence_rating(found, days)
        text = f"{seen} in {days:,.0f} days of watching."
        if open_to_doubt:
            text += f" Its controls opened {counted(open_to_doubt, 'finding')} whose failure mode nobody has named."
            if (highest := occurrence_rating(found + open_to_doubt, days)) > rating:
                return _unknown(f"from {rating} to {highest}. {text}")
        if not found and (warned := sum(self.runs[check.pk, "warn"] for check in checks)):
            return _unknown(f"its checks warned {counted(warned, 'time')}, and only a failure opens a finding.")
        return MeasuredOccurrence(rating=rating, text=text)

    def _alarms_of(self, row: FailureMode, checks: Sequence[Check]) -> Iterator[Finding]:
        """The findings with no named cause that its controls opened. Any of them may have been this failure mode."""
        sources = {check.alarm_source for check in checks}
        stopped_feed = f"feed:{self.version.pk}"
        if checks and row.fault and row.fault.outage_days:
            sources.add(stopped_feed)
        for finding in self.unexplained:
            # A stopped feed's finding lists whatever the stale checks watch for, none of which they saw.
            watched = [] if finding.source == stopped_feed else self.modes[finding.pk]
            is_raised = finding.source in sources or any((finding.pk, source) in self.raised for source in sources)
            if is_raised or any(is_same_row(mode, row.key, row.failure_mode) for mode in watched):
                yield finding

    def _days_watched(self, control: Control) -> float:
        """The time that its judged periods cover."""
        if (check := control.by_check) is None:
            since = (clock.now() - self.first_logged[control.key]).days
            return min(self.logged_days[control.key] * control.every_days, since + control.every_days)
        periods = sum(self.runs[check.pk, verdict] for verdict in JUDGED)
        if check.is_typed_in or self.feed is None:
            return periods * check.every_days
        length = next((days for unit, days in DAYS_IN.items() if unit == check.period), self.feed.batch_days)
        # Six files in one afternoon are not six months.
        return min(periods * length, self.days_spanned + length)
