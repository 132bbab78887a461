"""The job that brings a version's runs up to date with its data, and then draws the conclusions."""

import heapq
from collections.abc import Iterable
from datetime import datetime, timedelta

from django.db.models import Max, Q

from monitoring.cohorts.intake import take_in_new_files
from monitoring.models import METHODS, Baseline, Check, Feed
from monitoring.services.conclusions import conclude
from monitoring.services.periods import sketch_older_batches
from monitoring.services.runs import draft_run, record_run
from registry.models import Health, Stage, Version
from tenure.checks import base
from tenure.errors import Refused
from tenure.results import Result
from tenure_core import clock
from tenure_core.jobs.kinds import Due, JobKind
from tenure_core.jobs.lease import Lease
from tenure_core.ledger.write import Write

from .equipment import equipped
from .judging import CheckBench, CheckJudge, JobOvertaken
from .plan import CheckPlan, Planner

# New data and changed settings make a check due at once. This is only the longest that it sleeps.
LONGEST_SLEEP = timedelta(days=1)
RETRY_ERROR_AFTER = timedelta(minutes=10)
GAVE_UP = "The worker was lost or failed each time that it tried. The server’s log has the cause."
# The period keys of errors that belong to no period.
UNFINISHED = "unfinished"
UNRUNNABLE = "unrunnable"


class RunChecks(JobKind):
    """Its target is a version, whose checks share the reference, the files and one look at their alarms."""

    name = "check"

    def due(self, now: datetime) -> Iterable[Due]:
        newly_discontinued = ~Q(kind__in=METHODS) & ~Q(health=Health.ERROR)
        checks = Check.objects.filter(Q(due_at__lte=now) | newly_discontinued, enabled=True)
        latest = checks.exclude(version__stage=Stage.RETIRED).order_by().values_list("version").annotate(Max("due_at"))
        return [Due(version, due_at.isoformat()) for version, due_at in latest]

    def scheduled(self, due: Due, now: datetime) -> None:
        # A check that became due since the tick looked is in this job too, which has not begun.
        Check.objects.filter(version=due.target).update(due_at=now + LONGEST_SLEEP)

    def run(self, target: int, lease: Lease) -> None:
        version = Version.objects.select_related("model").get(pk=target)
        began = clock.now()
        feed = Feed.of(version)
        baseline = Baseline.of(version)
        bench = CheckBench(feed, baseline, lease) if feed and baseline else None
        try:
            plans = _bring_up_to_date(version, bench, began)
            with lease.writing() as write:
                if bench:
                    bench.refuse_if_overtaken()
                _finish(write, version, plans, began)
        except JobOvertaken:
            Check.objects.filter(version=version).update(due_at=clock.now())

    def give_up(self, write: Write, target: int) -> None:
        version = Version.objects.get(pk=target)
        for check in Check.enabled_for(version):
            if not check.is_typed_in:
                _record_error(write, check, GAVE_UP, UNFINISHED, "Unfinished")
        conclude(write, version)
        _wake_in_time(version, clock.now(), [])


def _bring_up_to_date(version: Version, bench: CheckBench | None, now: datetime) -> dict[int, CheckPlan]:
    checks = [check for check in Check.enabled_for(version) if not check.unrunnable and not check.is_typed_in]
    if bench is None:
        return {check.pk: CheckPlan(waiting_for="It needs a reference.") for check in checks}
    feed = bench.feed
    sketch_older_batches(feed)
    take_in_new_files(feed, bench.opener)
    planner = Planner(feed, now)
    plans: dict[int, CheckPlan] = {}
    judges = []
    for check in checks:
        try:
            method = equipped(check)
        except Refused as lack:
            plans[check.pk] = CheckPlan(waiting_for=str(lack))
            continue
        assert isinstance(method, base.Check)
        plans[check.pk] = planner.plan(check.period, method)
        judges.append(CheckJudge(check, method, plans[check.pk], bench))
    for _ in heapq.merge(*(judge.steps() for judge in judges)):
        pass
    return plans


def _finish(write: Write, version: Version, plans: dict[int, CheckPlan], began: datetime) -> None:
    for check in Check.enabled_for(version):
        if check.unrunnable:
            _report_unrunnable(write, check)
        waiting_for = plans.get(check.pk, CheckPlan()).waiting_for
        if waiting_for != check.waiting_for:
            Check.objects.filter(pk=check.pk).update(waiting_for=waiting_for)
    conclude(write, version)
    _wake_in_time(version, began, [plan.wake_at for plan in plans.values()])


def _wake_in_time(version: Version, began: datetime, moments: list[datetime | None]) -> None:
    for check in Check.enabled_for(version):
        moments.append(check.health_expires_at)
        if not check.unrunnable and _erred_once(check):
            moments.append(clock.now() + RETRY_ERROR_AFTER)
    if wake_at := min((each for each in moments if each and each > began), default=None):
        Check.objects.filter(version=version, due_at__gt=wake_at).update(due_at=wake_at)


def _report_unrunnable(write: Write, check: Check) -> None:
    """Once, as a result of its own, so that the ledger has the day from which the check watched nothing."""
    if check.is_running and not check.current_runs().filter(period_key=UNRUNNABLE).exists():
        _record_error(write, check, check.unrunnable, UNRUNNABLE, "Not run")


def _record_error(write: Write, check: Check, cause: str, period_key: str, label: str) -> None:
    """Of no period, and placed after them all."""
    result = Result(check=check.kind, title=check.name, verdict="error", summary=cause)
    starts_at = max([clock.now(), *check.current_runs().values_list("starts_at", flat=True)[:1]])
    record_run(write, draft_run(check, result, period_key, label, starts_at))


def _erred_once(check: Check) -> bool:
    verdicts = list(check.runs.order_by("-pk").values_list("verdict", flat=True)[:2])
    return verdicts[:1] == ["error"] and verdicts[1:] != ["error"]
