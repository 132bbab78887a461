"""Which of an agreement's triggers the current runs fire.

The periods that count are those from the start of its watch, and the last one that was judged before. So a backlog
fires the same triggers whether it is sent at once or a file at a time.
"""

from collections.abc import Iterator, Sequence
from datetime import datetime, timedelta
from typing import cast

from django.db.models import Max, QuerySet
from django.utils import timezone

from monitoring.models import JUDGED, Check, Feed, Run
from monitoring.services.changes import CheckChange
from registry.models import Agreement, RetrainingTask, Stage, Version
from registry.models.limits import metric_key
from tenure.formats import pooled_periods, with_interval
from tenure.periods import Period, Unit
from tenure_core.ledger.write import Write

from .tasks import open_task, tell_of_void, void_task, watched_since

CORRECTED = "The result that called for it was withdrawn, set aside or corrected."
RECOVERED = "A later period, also from before the agreement watched this version, does not call for it."


def follow_triggers(
    write: Write, version: Version, feed: Feed | None, changes: Sequence[CheckChange]
) -> list[RetrainingTask]:
    """Returns the task that became void, if one did."""
    agreement = version.model.agreement
    if agreement is None:
        return []
    task = version.open_retraining_task
    if task and not _void_if_unfounded(write, task, feed, changes):
        return []
    if version.stage == Stage.LIVE:
        _open_if_fired(write, version, agreement, feed, changes)
    if task and not version.open_retraining_task:
        tell_of_void(task)
    return [task] if task else []


def _open_if_fired(
    write: Write, version: Version, agreement: Agreement, feed: Feed | None, changes: Sequence[CheckChange]
) -> None:
    ended = version.retraining_tasks.exclude(closed_at=None)
    last = ended.order_by("-closed_at").first()
    answered_at = ended.filter(is_void=False).aggregate(at=Max("closed_at"))["at"]
    watch_began = watched_since(agreement, version)
    firing = []
    for change in changes:
        check = change.check
        if not check.enabled or not (agreement.triggers or check.key in agreement.trigger_checks):
            continue
        # Whatever fired while the void task was open has opened none.
        in_full = change.has_new_terms or bool(last and last.is_void and change.includes(last))
        candidates = _candidates(change, _first_watched(check, feed, watch_began), in_full)
        fired = (run for run in candidates if _causes(agreement, check, run))
        if run := next((run for run in fired if not _was_answered(agreement, check, run, answered_at)), None):
            firing.append((run, check))
    if firing:
        run, check = min(firing, key=lambda each: (each[0].starts_at, each[1].pk))
        cause = "\n".join(_causes(agreement, check, run))
        open_task(write, version, run.occasion, cause, run.get_absolute_url())


def _judged(check: Check) -> QuerySet[Run]:
    return check.current_runs().filter(verdict__in=JUDGED)


def _first_watched(check: Check, feed: Feed | None, watch_began: datetime) -> datetime:
    """The start of the first period whose result was still to come."""
    if feed is None or check.is_typed_in:
        return Period.holding(watch_began, "day", timezone.get_current_timezone_name()).start
    if check.judges_outcomes:
        watch_began -= timedelta(days=feed.outcome_days or 0)
    if check.period == Check.Period.BATCH:
        return watch_began
    return Period.holding(watch_began, cast(Unit, check.period), feed.schema.zone).start


def _candidates(change: CheckChange, since: datetime, in_full: bool) -> Iterator[Run]:
    """Oldest first. Unless `in_full`, only those that may newly count."""
    check = change.check
    judged = _judged(change.check)
    if in_full or check.runs.filter(pk__in=change.runs, starts_at__lt=since).exists():
        yield from judged.filter(starts_at__lt=since)[:1]
    watched = judged.filter(starts_at__gte=since).reverse()
    yield from watched if in_full else watched.filter(pk__in=change.runs)


def _causes(agreement: Agreement, check: Check, run: Run) -> list[str]:
    causes = []
    for limit in agreement.triggers:
        metric = run.metrics.get(metric_key(limit.measure, check.key))
        if metric and limit.is_clearly_crossed_by(figure := limit.telling_figure(metric)):
            pooled = run.result.pooled
            over = f" over {pooled_periods(pooled)}" if pooled and figure is not metric else ""
            found = f"{limit.label} is {with_interval(figure)}{over}"
            causes.append(f"{run.period_label}: {found}, and the agreement asks for {limit}.")
    if check.key in agreement.trigger_checks and run.verdict == "fail":
        causes.append(f"{run.period_label}: the check “{check.name}” failed. {run.summary}")
    return causes


def _was_answered(agreement: Agreement, check: Check, run: Run, answered_at: datetime | None) -> bool:
    """Whether the period had called for retraining by the time that the last task was ended."""
    if answered_at is None:
        return False
    known = check.runs.filter(period_key=run.period_key, verdict__in=JUDGED, created_at__lte=answered_at)
    return any(_causes(agreement, check, each) for each in known)


def calls_for(task: RetrainingTask, run: Run) -> bool:
    """A task is held to the agreement that it opened under, so that a revision ends none."""
    agreements = [task.agreement] if task.agreement else task.version.model.agreements.exclude(signature=None)
    return run.verdict in JUDGED and any(_causes(each, run.of_check, run) for each in agreements)


def _void_if_unfounded(write: Write, task: RetrainingTask, feed: Feed | None, changes: Sequence[CheckChange]) -> bool:
    for change in changes:
        check = change.check
        prefix = f"{change.check.alarm_source}:"
        if not (change.runs and task.occasion.startswith(prefix)):
            continue
        run = _judged(check).filter(period_key=task.occasion.removeprefix(prefix)).first()
        if run is None or not calls_for(task, run):
            return void_task(write, task, CORRECTED)
        if task.agreement:
            since = _first_watched(check, feed, watched_since(task.agreement, task.version, task.created_at))
            later = _judged(check).filter(starts_at__gt=run.starts_at, starts_at__lt=since)
            if not all(_causes(task.agreement, check, each) for each in later):
                return void_task(write, task, RECOVERED)
    return False
