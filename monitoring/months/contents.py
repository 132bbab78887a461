"""All that a monthly report says, as plain values."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from datetime import datetime, timedelta
from itertools import groupby
from operator import attrgetter

from django.db.models import Q
from pydantic import BaseModel

from monitoring.models import Dataset, Feed, MonthlyReport, Run
from monitoring.reports import ALARMING, with_hash
from monitoring.services.health import health_of_whole
from monitoring.status import checks_are_working
from monitoring.unchecked import not_checked
from registry.models import FindingNote, Health, Version
from tenure.formats import STATUS_LABELS, counted, listed
from tenure.overview import Track, TrendPoint, trend_chart
from tenure.results import Chart
from tenure_core.dates import show_day
from tenure_core.models import Installation

from .listing import MonthCalendar
from .progress import CheckProgress, Lacking, progress_of

# Of each kind of file. A daily feed's are counted, and each result names its own.
LISTED_FILES = 4
# A month with fewer periods borrows those before it.
FEWEST_IN_A_TREND = 12


class CheckMonth(BaseModel):
    name: str
    state: str
    tally: str
    # Of each period, oldest first.
    verdicts: list[str]
    # The period that says most, and what it found.
    telling: str = ""
    summary: str = ""
    trend: Chart | None = None


class Spell(BaseModel):
    check: str
    periods: str
    verdict: str
    summary: str


class Contents(BaseModel):
    heading: str
    organisation: str
    facts: dict[str, str]
    state: str
    is_provisional: bool
    checks: list[CheckMonth]
    alarms: list[Spell]
    # Failures that no longer count, each with what became of it.
    taken_back: list[Spell]
    findings: list[list[str]]
    files: dict[str, str]
    withdrawn: list[str]
    changed_outcomes: int
    waiting: list[str]
    unchecked: list[str]
    # When the last of the outcomes that it waits for fall due.
    complete_at: datetime | None


def contents_of(report: MonthlyReport) -> Contents:
    version = report.version
    calendar = MonthCalendar(version)
    [progress] = progress_of(version, [report])
    runs = list(calendar.runs(report.month, report.month).select_related("of_check").order_by("starts_at", "pk"))
    current = [run for run in runs if run.state == Run.State.CURRENT]
    of_each = [(each, [run for run in current if run.of_check_id == each.check.pk]) for each in progress.checks]
    checks = [_check_month(each, own) for each, own in of_each]
    waiting = _waiting(progress.checks, calendar.feed)
    if not progress.has_ended:
        waiting.insert(0, "The month has not ended.")
    if is_working := checks_are_working(version):
        waiting.insert(0, "The checks are running, so some data may not have been judged yet.")
    is_provisional = progress.is_provisional or is_working
    states = [each.state for each in checks] + ([Health.WAITING] if is_provisional else [])
    awaited = [_due_at(each, calendar.feed) for each in progress.checks if each.check in progress.waiting]
    return Contents(
        heading=f"{version.model}: monitoring report for {report}",
        organisation=Installation.get().organisation,
        facts={"Model": str(version), "Owner": str(version.model.owner), "Periods": _scope(report, progress.checks)},
        state=health_of_whole(version, [each.check for each in progress.checks], states),
        is_provisional=is_provisional,
        checks=checks,
        alarms=[spell for _, own in of_each for spell in _alarms(own)],
        taken_back=list(_taken_back(runs)),
        findings=_findings(version, calendar, report, runs),
        files=_files(version, current),
        withdrawn=_withdrawn(version, runs),
        changed_outcomes=max((sum(run.changed_outcomes for run in own) for _, own in of_each), default=0),
        waiting=waiting,
        unchecked=[*_left_out(of_each), *(gap.text for gap in not_checked(version) if not gap.is_partial)],
        complete_at=max(awaited, default=None),
    )


def _scope(report: MonthlyReport, checks: list[CheckProgress]) -> str:
    labels = {run.label for each in checks for run in each.judged}
    return labels.pop() if len(labels) == 1 else f"Those that begin in {report}"


def _span(labels: Sequence[str]) -> str:
    return listed(labels) if len(labels) < 3 else f"{labels[0]} to {labels[-1]} ({len(labels)} periods)"


def _check_month(progress: CheckProgress, runs: list[Run]) -> CheckMonth:
    check = progress.check
    states = [_state_of_lacking(progress)] if progress.lacking else []
    track = Track(check.name, [run.result for run in runs])
    if runs:
        states.append(Health(track.verdict))
    tally = [f"{count} {STATUS_LABELS[verdict].lower()}" for verdict, count in track.counts.items()]
    if progress.lacking:
        tally.append(f"{len(progress.lacking)} not judged")
    month = CheckMonth(
        name=check.name,
        state=min(states, key=Health.values.index),
        tally=", ".join(tally),
        verdicts=[run.verdict for run in runs],
    )
    if runs:
        result = track.telling
        telling = next(run for run in runs if run.result is result)
        month.telling = telling.period_label
        month.summary = telling.summary
        month.trend = _trend(progress, runs, telling)
    return month


def _state_of_lacking(progress: CheckProgress) -> Health:
    if not progress.check.is_running:
        return Health.UNMONITORED
    has_stopped = progress.check.is_overdue and not progress.lacking[-1].has_rows
    return Health.STALE if has_stopped else Health.WAITING


def _trend(progress: CheckProgress, runs: list[Run], telling: Run) -> Chart | None:
    """The metric that crossed its limit, or else the first. A count that stays at 0 is not worth a chart."""
    earlier = progress.check.current_runs().filter(starts_at__lt=runs[0].starts_at)
    alike = earlier.filter(edition=runs[0].edition) if progress.check.is_typed_in else earlier
    runs = [*reversed(list(alike[: max(FEWEST_IN_A_TREND - len(runs), 0)])), *runs]
    firsts = Counter(next(iter(run.metrics)) for run in runs if run.metrics)
    if not firsts:
        return None
    key = telling.leading or firsts.most_common(1)[0][0]
    days = [run.result.period for run in runs]
    is_dated = all(days) and len(set(days)) == len(days)
    points = [
        TrendPoint(str(day) if is_dated else f"{number}. {run.period_label}", run.metrics.get(key), run.verdict)
        for number, (run, day) in enumerate(zip(runs, days, strict=True), 1)
    ]
    chart = trend_chart(points, "date" if is_dated else "category")
    if chart is None or not any(chart.series[0].y):
        return None
    return chart.model_copy(update={"title": progress.check.name})


def _spell(runs: list[Run], summary: str) -> Spell:
    first = runs[0]
    periods = _span([run.period_label for run in runs])
    return Spell(check=first.of_check.name, periods=periods, verdict=first.verdict, summary=summary)


def _alarms(runs: list[Run]) -> Iterator[Spell]:
    for verdict, alike in groupby(runs, attrgetter("verdict")):
        if verdict in ALARMING:
            spell = list(alike)
            yield _spell(spell, spell[0].summary)


def _taken_back(runs: list[Run]) -> Iterator[Spell]:
    now = {(run.of_check_id, run.starts_at): run.verdict for run in runs if run.state == Run.State.CURRENT}
    failures = {(run.of_check_id, run.starts_at): run for run in runs if run.verdict == "fail"}
    gone = [run for place, run in sorted(failures.items()) if now.get(place) != "fail"]

    def fate(run: Run) -> tuple[int, str]:
        cause = "A file that it used is no longer in use." if run.state == Run.State.VOID else "It was judged again."
        verdict = now.get((run.of_check_id, run.starts_at))
        reading = f"Now: {STATUS_LABELS[verdict].lower()}." if verdict else "No result stands in its place."
        return run.of_check_id, f"{cause} {reading}"

    for (_, words), alike in groupby(gone, fate):
        yield _spell(list(alike), words)


def _findings(version: Version, calendar: MonthCalendar, report: MonthlyReport, runs: list[Run]) -> list[list[str]]:
    """Those open in the month, and those that its results raised later, as they do where outcomes are late."""
    month = calendar.period(report.month)
    alarming = {run.pk for run in runs if run.verdict in ALARMING}
    notes = FindingNote.objects.filter(finding__version=version, result_type=Run.record_name)
    raised = {pk for pk, results in notes.values_list("finding", "results") if alarming.intersection(results)}
    was_open = Q(created_at__lt=month.end) & (Q(closed_at=None) | Q(closed_at__gte=month.start))
    return [
        [
            finding.title,
            finding.get_severity_display(),
            show_day(finding.created_at),
            f"Closed on {show_day(finding.closed_at)}" if finding.closed_at else finding.status.capitalize(),
        ]
        for finding in version.findings.filter(was_open | Q(pk__in=raised)).order_by("pk")
    ]


def _cited(version: Version, runs: list[Run]) -> list[Dataset]:
    ids = {each["id"] for run in runs for each in run.inputs.get("datasets", [])}
    return list(Dataset.objects.filter(version=version, pk__in=ids).order_by("pk"))


def _files(version: Version, current: list[Run]) -> dict[str, str]:
    cited = _cited(version, current)
    files = {}
    for kind, label in Dataset.Kind.choices:
        used = [each for each in cited if each.kind == kind]
        rows = counted(sum(each.rows for each in used), "row")
        if any(each.census for each in used):
            rows += f", drawn from {sum(each.rows_counted or each.rows for each in used):,}"
        if len(used) > LISTED_FILES:
            files[str(label)] = f"{len(used)} files with {rows}, from {used[0]} to {used[-1]}"
        elif used:
            files[str(label)] = f"{'; '.join(with_hash(each.name, each.original) for each in used)}: {rows}"
    return files


def _withdrawn(version: Version, runs: list[Run]) -> list[str]:
    return [
        f"{each}, on {show_day(each.withdrawn_at)}: {each.withdrawal_reason}"
        for each in _cited(version, [run for run in runs if run.state == Run.State.VOID])
        if each.withdrawn_at
    ]


def _due_at(progress: CheckProgress, feed: Feed | None) -> datetime:
    days = feed.outcome_days if feed and progress.check.judges_outcomes and not progress.check.is_typed_in else None
    return progress.lacking[-1].ends_at + timedelta(days=days or 0)


def _waiting(checks: list[CheckProgress], feed: Feed | None) -> list[str]:
    """Checks that wait for the same share a line."""
    names = defaultdict(list)
    for each in checks:
        if each.lacking:
            names[_lack_in_words(each, feed)].append(each.check.name)
    return [f"{listed(alike, len(alike))}: {lack}" for lack, alike in names.items()]


def _lack_in_words(progress: CheckProgress, feed: Feed | None) -> str:
    check = progress.check

    def span(periods: list[Lacking]) -> str:
        return _span([each.label for each in periods])

    if check.is_typed_in:
        return "no value has been typed in for this month."
    if not check.is_running:
        return f"stopped before judging {span(progress.lacking)}."
    said = []
    if with_rows := [each for each in progress.lacking if each.has_rows]:
        said.append(f"no result for {span(with_rows)}")
        if check.judges_outcomes and feed and feed.outcome_days:
            said[0] += f", whose outcomes are due by {show_day(with_rows[-1].ends_at + timedelta(feed.outcome_days))}"
    if to_come := [each for each in progress.lacking if not each.has_rows]:
        said.append(f"no data for {span(to_come)}")
    return f"{'; '.join(said)}."


def _left_out(of_each: list[tuple[CheckProgress, list[Run]]]) -> Iterator[str]:
    """By each check's last result of the month."""
    for progress, runs in of_each:
        if runs and (reasons := [each.reason for each in runs[-1].result.unchecked]):
            yield f"{progress.check}: {' '.join(reasons)}"
