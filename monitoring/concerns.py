from collections import Counter
from collections.abc import Iterable, Iterator
from datetime import datetime, timedelta
from functools import partial

from django.urls import reverse

from registry.concerns.finders import ConcernFinder, Models
from registry.concerns.places import period_start
from registry.models import Concern, Health, Kind, Severity, Stage, Version
from tenure.checks.catalogue import proposed_checks
from tenure.formats import counted, listed
from tenure.results import WORST_FIRST
from tenure_core import clock
from tenure_core.dates import show_day
from tenure_core.ledger.history import FieldChange, by_people, describe, with_previous_body
from tenure_core.models import Entry

from .column_changes import ColumnChange, column_changes, first_withdrawn
from .delay import request_for
from .models import Baseline, Check, Dataset, Feed, Run, Source
from .overturned import overturned
from .period_changes import period_changes
from .pulling.spans import spans_at, spans_of
from .unchecked import checks_with_latest_run, not_checked

# Earlier changes to a live version's monitoring are left to the history.
RECENT = timedelta(days=366)
MOST_GAPS = 3
BY_HEALTH = {
    Health.FAIL: (Severity.WRONG, "fails", "Failing"),
    Health.ERROR: (Severity.WRONG, "cannot run", "Error"),
    Health.STALE: (Severity.WRONG, "is stale: its next result is overdue", "Stale"),
    Health.INSUFFICIENT: (Severity.CAUTION, "has too little data to judge", ""),
    Health.WARN: (Severity.CAUTION, "warns", ""),
    Health.INCONCLUSIVE: (Severity.CAUTION, "is inconclusive, so a serious fault is not ruled out", "Inconclusive"),
    Health.WAITING: (Severity.CAUTION, "has no result yet", ""),
}

to_set_up = partial(Kind, action="edit", urgency=20)
of_monitoring = partial(Kind, severity=Severity.CAUTION, section="monitoring", urgency=20)


def turning_points(models: Models) -> Iterator[tuple[int, datetime]]:
    """When a check turns stale, and when a source passes from one version to the next."""
    for kind, moment in ((Check, "health_expires_at"), (Source, "starts_at")):
        to_come = kind.objects.filter(version__model__in=models, **{f"{moment}__gt": clock.now()})
        yield from to_come.values_list("version__model", moment)


class SettingUpChecks(ConcernFinder):
    no_reference = to_set_up(page="monitoring:reference", step="Upload reference data to start monitoring")
    checks_not_set_up = to_set_up(page="monitoring:tab", step="Set up the checks")
    no_batch = to_set_up(page="monitoring:upload", step="Upload a first batch of predictions")
    outcome_checks_lacking = to_set_up(page="monitoring:tab", step="Add the proposed checks of {titles}")
    delay_to_state = to_set_up(page="monitoring:delay", step="{request}", urgency=15)
    value_awaited = to_set_up(step="Type in a value for “{record}”")

    def of_version(self, version: Version) -> Iterator[Concern]:
        checks = Check.enabled_for(version)
        if Baseline.of(version) is None:
            if not any(check.is_typed_in for check in checks):
                yield self.no_reference(version)
        elif not checks:
            yield self.checks_not_set_up(version)
        elif not Dataset.in_use(version).filter(kind=Dataset.Kind.BATCH).exists():
            yield self.no_batch(version)
        elif lacking := _lacking_outcome_checks(version):
            yield self.outcome_checks_lacking(version, titles=listed(lacking))
        if (feed := Feed.of(version)) and feed.awaits_delay:
            yield self.delay_to_state(version, request=request_for(feed))
        for check in checks:
            if check.is_typed_in and check.health_now in ("waiting", "stale"):
                yield self.value_awaited(version, check)


def _lacking_outcome_checks(version: Version) -> list[str]:
    """One that was switched off is not offered again."""
    feed = Feed.of(version)
    present = set(Check.objects.filter(version=version).values_list("kind", flat=True))
    proposed = proposed_checks(feed.schema) if feed else []
    return [each.title.lower() for each in proposed if each.needs_outcomes and each.key not in present]


class Delays(ConcernFinder):
    delay_awaited = Kind(page="monitoring:delay", task="{request} (version {version.number})", priority=80)

    def among(self, models: Models) -> Iterator[Concern]:
        feeds = Feed.objects.filter(version__model__in=models).exclude(version__stage=Stage.RETIRED)
        for feed in Feed.awaiting_delay(feeds.select_related("version__model")):
            yield self.delay_awaited(feed.version, since=feed.created_at, request=request_for(feed))


class SharedSources(ConcernFinder):
    stray_rows = to_set_up(step="Move the other version’s rows out of the batches from {record}", urgency=15)
    source_not_taken_over = to_set_up(
        page="monitoring:add-source",
        step="Take {record.location} over from version {record.version.number}, which gets its rows",
        urgency=15,
    )

    def of_version(self, version: Version) -> Iterator[Concern]:
        for span in spans_of(version):
            if span.strays().exists():
                yield self.stray_rows(version, span.source, link=reverse("monitoring:source", args=[span.source.pk]))
        if version.stage != Stage.LIVE:
            return
        # Going live moves no source, since only people know when the scoring job was switched over.
        sources = Source.objects.filter(version__model=version.model_id, holds=Source.Holds.BATCH)
        for location in sorted(set(sources.values_list("location", flat=True))):
            spans = spans_at(version, location, Source.Holds.BATCH)
            holder = next((span.source for span in spans if span.has(clock.now())), None)
            if holder is None or version in (holder.version, spans[-1].source.version):
                continue
            # A challenger may have a location to itself.
            was_ours = any(span.source.version == version for span in spans)
            if was_ours or (holder.enabled and holder.version.deployed_on):
                yield self.source_not_taken_over(version, holder)


class Interventions(ConcernFinder):
    """What could have turned a failure into a pass while the model stayed as it was."""

    changed = partial(of_monitoring, label="Changed")
    failures_withdrawn = of_monitoring(
        "“{record.name}” was withdrawn on {record.withdrawn_at}, which made {count:failed result} void. "
        "Reason: {record.withdrawal_reason}",
        label="Withdrawn",
    )
    failure_overturned = of_monitoring("{case.text}", label="Overturned")
    columns_changed = changed(lambda each: _column_change(**each.facts))
    batch_moved = changed(
        "{move.actor} moved the batch “{move.label}” on {move.at}, after going live. {changes}. Reason: {move.reason}"
    )
    reference_replaced = changed(
        "The reference was replaced on {record.created_at}, after going live. Reason: {record.reason}"
    )
    check_changed = changed(
        "The check “{record}” was changed after going live, last by {last.actor} on {last.at}. {changes}.",
        section="check-{record.pk}",
    )

    def of_version(self, version: Version) -> Iterator[Concern]:
        void = Run.objects.filter(of_check__version=version, state=Run.State.VOID, verdict="fail")
        withdrawn = list(Dataset.objects.filter(version=version).exclude(withdrawn_at=None).order_by("pk"))
        voided_by = Counter(first_withdrawn(withdrawn, run.used) for run in void)
        of_columns = column_changes(version)
        read_again = {pk for change in of_columns for pk in change.files}
        for dataset in withdrawn:
            if dataset.pk not in read_again and (count := voided_by[dataset.pk]):
                yield self.failures_withdrawn(version, dataset, count=count)
        yield from (self.failure_overturned(version, case=each) for each in overturned(version))
        release = version.stage_changes.filter(to_stage=Stage.LIVE).last()
        has_been_live = release is not None or version.is_in_service
        since = max((release or version).created_at, clock.now() - RECENT)
        for change in of_columns:
            count = sum(voided_by[pk] for pk in change.files)
            while_live = has_been_live and change.baseline.created_at > since
            if count or while_live:
                yield self.columns_changed(version, change=change, voided_failures=count, while_live=while_live)
        if has_been_live:
            yield from self._changes(version, since, [each.baseline.pk for each in of_columns])

    def _changes(self, version: Version, since: datetime, with_new_columns: list[int]) -> Iterator[Concern]:
        for move in period_changes(version):
            if move.at > since:
                yield self.batch_moved(version, move=move, changes=_from_and_to(move.changes))
        for reference in Baseline.objects.filter(version=version).exclude(pk__in=with_new_columns).order_by("pk")[1:]:
            if reference.created_at > since:
                yield self.reference_replaced(version, reference)
        entries = by_people(Entry.objects.filter(record_type=Check.record_name, at__gt=since))
        for check in Check.objects.filter(version=version):
            history = describe(with_previous_body(entries.filter(record_id=check.pk)))
            if events := [each for each in history if each.changes]:
                changes = [change for each in events for change in each.changes if change.field != "edition"]
                yield self.check_changed(version, check, last=events[0], changes=_from_and_to(changes))


def _from_and_to(changes: Iterable[FieldChange]) -> str:
    return "; ".join(f"{each.label}: {each.before} → {each.after}" for each in changes)


def _column_change(change: ColumnChange, voided_failures: int, while_live: bool) -> str:
    done = change.baseline
    said = [f"The columns were changed on {show_day(done.created_at)}{', after going live' if while_live else ''}."]
    said += [f"{difference}." for difference in change.differences]
    if voided_failures:
        said.append(f"That made {counted(voided_failures, 'failed result')} void.")
    return " ".join([*said, f"Reason: {done.reason}"])


class LatestResults(ConcernFinder):
    unwatched = of_monitoring("No check watches the model.", severity=Severity.MISSING)
    check_not_passing = of_monitoring(
        "The check “{record}” {state}{detail}", section="check-{record.pk}", label="{badge}"
    )
    not_checked = of_monitoring("{gaps}", label="Not checked")

    def of_version(self, version: Version) -> Iterator[Concern]:
        checks = Check.enabled_for(version)
        if not checks:
            yield self.unwatched(version)
        for check in (each for each in checks if each.health_now in BY_HEALTH):
            severity, state, badge = BY_HEALTH[check.health_now]
            latest = check.health_run()
            said = [f" (latest: {latest.period_label})." if latest else ".", check.spell and f"{check.spell}."]
            detail = " ".join(filter(None, [*said, latest.later_periods if latest else ""]))
            yield self.check_not_passing(version, check, severity=severity, state=state, detail=detail, badge=badge)
        if checks and (gaps := [gap.text for gap in not_checked(version) if not gap.is_routine]):
            more = [f"The section lists {len(gaps) - MOST_GAPS} more."] if len(gaps) > MOST_GAPS else []
            yield self.not_checked(version, gaps=" ".join([*gaps[:MOST_GAPS], *more]))


class ResultsInPeriod(ConcernFinder):
    check_in_period = Kind("In the period: {tally}. Now: {now}.{detail}", topic="{record.name}")
    overturned_in_period = Kind("{case.text}", topic="Overturned failure")
    no_check_in_period = Kind("No check watches the model.", page="monitoring:tab", topic="Monitoring")
    not_checked_in_period = Kind("{gaps}", page="monitoring:tab", topic="Not checked")

    def of_version(self, version: Version) -> Iterator[Concern]:
        since = period_start(version)
        checks = checks_with_latest_run(version)
        for check, latest in checks:
            verdicts = Counter(check.current_runs().filter(created_at__gte=since).values_list("verdict", flat=True))
            tally = ", ".join(f"{verdicts[each]} {each}" for each in WORST_FIRST if verdicts[each]) or "no result"
            now = check.health_now.label.lower() if check.enabled else "switched off"
            detail = f" {latest.period_label}: {latest.summary}" if latest and latest.verdict != "pass" else ""
            if latest and check.enabled and check.health_now == Health.INCONCLUSIVE:
                detail = f" {inconclusive_in_words(check, latest)}"
            elif latest and latest.later_periods:
                detail += f" {latest.later_periods}"
            yield self.check_in_period(version, check, tally=tally, now=now, detail=detail)
        for each in overturned(version):
            # The review lists a void task among the others.
            if each.at >= since and each.cause not in each.tasks:
                yield self.overturned_in_period(version, link=each.link, case=each)
        if not checks:
            yield self.no_check_in_period(version)
        if gaps := not_checked(version):
            yield self.not_checked_in_period(version, gaps="\n".join(gap.text for gap in gaps))


def inconclusive_in_words(check: Check, latest: Run) -> str:
    said = [f"“{check}” is inconclusive, so a serious fault is not ruled out", check.spell]
    return ". ".join(filter(None, [*said, f"{latest.period_label}: {latest.summary} {latest.later_periods}".strip()]))
