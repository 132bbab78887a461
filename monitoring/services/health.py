"""The health of a check and of its version."""

from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import NamedTuple

from django.db.models import Max, OuterRef, Q, Subquery

from monitoring.models import Check, Dataset, Feed, Run
from registry.concerns.table import outdate
from registry.findings.alarms import Alarm, raise_alarm
from registry.models import HasHealth, Health, Stage, Version
from tenure.checks.catalogue import has_predictions
from tenure_core import clock
from tenure_core.dates import show_day
from tenure_core.ledger.write import Write

# A batch is late after its interval and this share of it again, but never less than a day more.
GRACE_SHARE = 0.25


class CheckHealth(NamedTuple):
    check: Check
    # The one that sets its health.
    run: Run | None
    last_heard: datetime | None


def work_out_health(
    version: Version, feed: Feed | None, every_check: Sequence[Check], checks: Sequence[Check], may_improve: bool = True
) -> list[CheckHealth]:
    """Of `checks`, which are among `every_check` of the version, and then of the whole."""
    batches = Dataset.not_withdrawn(version).filter(kind=Dataset.Kind.BATCH)
    # An export that is stuck may go on sending the cases that it sent before.
    batches = batches.filter(Q(counts__isnull=True) | Q(counts__has_key="new"))
    last_batch = batches.aggregate(last=Max("created_at"))["last"]
    runs = health_runs(checks)
    healths = []
    for check in checks:
        run = runs.get(check.pk)
        health = run.verdict if run else Health.WAITING
        if not may_improve and check.health != Health.UNMONITORED:
            health = min(health, check.health, key=Health.values.index)
        if check.is_typed_in or feed is None:
            days = check.every_days
            last_heard = run.starts_at if run else None
        else:
            days = feed.batch_days
            last_heard = last_batch
        _keep(version, check, health, (last_heard or check.created_at) + timedelta(days=days_until_stale(days)))
        healths.append(CheckHealth(check, run, last_heard))
    enabled = [check for check in every_check if check.enabled]
    expiry = min(filter(None, (check.health_expires_at for check in enabled)), default=None)
    _keep(version, version, health_of_whole(version, enabled, [check.health for check in enabled]), expiry)
    return healths


def health_runs(checks: Sequence[Check]) -> dict[int, Run]:
    """`Check.health_run` by each one's id, in one query unless its newest period could not be judged."""
    newest = Run.objects.filter(of_check=OuterRef("pk"), state=Run.State.CURRENT).values("pk")[:1]
    ids = Check.objects.filter(pk__in=[check.pk for check in checks]).values_list(Subquery(newest))
    runs = {run.of_check_id: run for run in Run.objects.filter(pk__in=ids)}
    for run in runs.values():
        run.is_newest = True
    return {check.pk: check.health_run_given(runs[check.pk]) for check in checks if check.pk in runs}


def restore_health(version: Version) -> None:
    """Work it out from the runs alone, and tell nobody."""
    checks = list(Check.objects.filter(version=version))
    work_out_health(version, Feed.of(version), checks, checks)


def refresh_health(version: Version) -> None:
    """While periods are still to be judged again. No check reads better until they have been."""
    checks = list(Check.objects.filter(version=version))
    version.refresh_from_db(fields=HasHealth.working_fields)
    work_out_health(version, Feed.of(version), checks, checks, may_improve=version.is_retired)


def _keep(version: Version, record: Check | Version, health: str, expires_at: datetime | None) -> None:
    if (record.health, record.health_expires_at) != (health, expires_at):
        record.health = health
        record.health_expires_at = expires_at
        record.save(update_fields=["health", "health_expires_at"])
        # Health is no entry in the ledger, and the gates read it.
        outdate(version.model_id)


def days_until_stale(interval: int) -> float:
    return interval + max(1, interval * GRACE_SHARE)


def report_overdue(write: Write, healths: Sequence[CheckHealth]) -> None:
    for check, _, last_heard in healths:
        if check.enabled:
            _report_if_overdue(write, check, last_heard)


def _report_if_overdue(write: Write, check: Check, last_heard: datetime | None) -> None:
    version = check.version
    expiry = check.health_expires_at
    # Data is expected of a live version, and of one that has begun to run in shadow. Not of one that has left service.
    expected = version.stage == Stage.LIVE or (
        last_heard and not version.deployed_on and version.stage != Stage.SUSPENDED
    )
    if not expected or expiry is None or expiry > clock.now() or check.told_overdue_at == expiry:
        return
    Check.objects.filter(pk=check.pk).update(told_overdue_at=expiry)
    what = "value" if check.is_typed_in else "batch with new cases"
    since = f"since {show_day(last_heard)}" if last_heard else "yet"
    # One stopped feed makes all of a version's checks stale, and they share one finding.
    source, title = (
        (check.alarm_source, f"{check} is overdue")
        if check.is_typed_in
        else (f"feed:{version.pk}", "The feed has stopped")
    )
    text = f"No {what} has arrived {since}, so the model is not being watched."
    raise_alarm(write, version, Alarm(source, check, title, f"{check} is stale"[:300], text, check.get_absolute_url()))


def health_of_whole(version: Version, enabled: Sequence[Check], healths: Sequence[str]) -> str:
    """The worst of them. Sound data do not show that a model predicts well, so a pass also needs outcomes."""
    health = min(healths, key=Health.values.index, default=Health.UNMONITORED)
    return Health.INCONCLUSIVE if health == Health.PASS and ignores_outcomes(version, enabled) else health


def ignores_outcomes(version: Version, enabled: Sequence[Check]) -> bool:
    """Whether it has predictions that no check holds against their outcomes."""
    if any(check.judges_outcomes for check in enabled):
        return False
    feed = Feed.of(version)
    return feed is not None and has_predictions(feed.schema)
