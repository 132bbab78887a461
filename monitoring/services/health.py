"""The standing of a check and of its version, and telling people when it changes."""

from collections.abc import Sequence
from datetime import datetime, timedelta

from django.db.models import Max
from django.utils import timezone

from monitoring.models import Check, Dataset, Feed, Run
from registry.models import Health, Stage, Version
from registry.recipients import responsible_for
from registry.services.findings import Alarm, open_finding_from, raise_alarm
from tenure.checks.catalogue import has_predictions
from tenure_core.dates import show_day
from tenure_core.ledger.write import Write
from tenure_core.notices import notify

# A batch is late after its interval and this share of it again, but never less than a day more.
GRACE_SHARE = 0.25
NEWS = {
    Health.PASS: "passes again",
    Health.INCONCLUSIVE: "is inconclusive",
    Health.WARN: "warns",
    Health.INSUFFICIENT: "has too little data to judge",
    Health.ERROR: "could not run",
    Health.FAIL: "fails",
}


def refresh_health(write: Write, check: Check) -> None:
    check.refresh_from_db()
    latest, last_heard = _work_out(check)
    if check.is_running:
        _tell_of_change(check, latest)
        _report_if_overdue(write, check, last_heard)
    check.save(update_fields=["health", "health_expires_at", "told_health", "told_at", "told_overdue_at"])
    _refresh_version(check.version)


def restore_health(check: Check) -> None:
    """Work it out from the runs alone, and tell nobody."""
    _work_out(check)
    check.save(update_fields=["health", "health_expires_at"])
    _refresh_version(check.version)


def _work_out(check: Check) -> tuple[Run | None, datetime | None]:
    latest = check.health_run()
    check.health = latest.verdict if latest else Health.WAITING
    last_heard, check.health_expires_at = _last_heard_and_expiry(check, latest)
    return latest, last_heard


def days_until_stale(interval: int) -> float:
    return interval + max(1, interval * GRACE_SHARE)


def _last_heard_and_expiry(check: Check, latest: Run | None) -> tuple[datetime | None, datetime]:
    if check.is_typed_in:
        days, last_heard = check.every_days, latest.starts_at if latest else None
    else:
        days = Feed.objects.get(version=check.version).batch_days
        batches = Dataset.not_withdrawn(check.version).filter(kind=Dataset.Kind.BATCH)
        last_heard = batches.aggregate(last=Max("created_at"))["last"]
    return last_heard, (last_heard or check.created_at) + timedelta(days=days_until_stale(days))


def _tell_of_change(check: Check, latest: Run | None) -> None:
    if latest is None or check.health == check.told_health:
        return
    # Evidence that thins and thickens is no news. After trouble, people do hear when it passes again.
    if (check.told_health, check.health) == (Health.PASS, Health.INCONCLUSIVE):
        return
    news = "is inconclusive, and not shown to have recovered" if check.unrecovered else NEWS[Health(check.health)]
    finding = open_finding_from(check.alarm_source)
    just_opened = finding is not None and finding.created_at > check.told_at
    told_by_finding = just_opened and check.health in (Health.FAIL, Health.ERROR)
    check.told_health, check.told_at = check.health, timezone.now()
    if not told_by_finding:
        notify(
            responsible_for(check.version.model),
            check,
            key=f"run:{latest.pk}",
            title=f"{check.version.model}: {check} {news}",
            body=f"{check.version}, {latest.period_label}.\n\n{latest.summary}\n\n{latest.result.advice}".strip(),
            link=latest.get_absolute_url(),
        )


def _report_if_overdue(write: Write, check: Check, last_heard: datetime | None) -> None:
    version, expiry = check.version, check.health_expires_at
    # Data is expected of a live version, and of one that has begun to run in shadow. Not of one that has left service.
    expected = version.stage == Stage.LIVE or (
        last_heard and not version.deployed_on and version.stage != Stage.SUSPENDED
    )
    if not expected or expiry is None or expiry > timezone.now() or check.told_overdue_at == expiry:
        return
    check.told_overdue_at = expiry
    what = "value" if check.is_typed_in else "batch"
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


def _refresh_version(version: Version) -> None:
    checks = Check.enabled_for(version)
    version.health = health_of_whole(version, checks, [check.health for check in checks])
    version.health_expires_at = min(filter(None, (check.health_expires_at for check in checks)), default=None)
    version.save(update_fields=["health", "health_expires_at"])
