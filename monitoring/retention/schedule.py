"""Setting the schedule, and which files it takes."""

from collections.abc import Iterator, Mapping
from datetime import datetime, timedelta
from typing import Any, cast

from django.db.models import Exists, OuterRef, Q

from monitoring.cohorts.intake import untallied
from monitoring.evaluation.plan import longest_wait
from monitoring.models import Check, Cohort, Dataset, Feed, Retention
from registry.models import Stage, StageChange
from tenure.periods import Period, Unit
from tenure_core import clock
from tenure_core.ledger.write import typed_in, writing
from tenure_core.models import Actor

# A purge cannot be undone, so a mistyped number has this long to be noticed.
NOTICE = timedelta(days=7)


def set_retention(actor: Actor, values: Mapping[str, Any], seen_revision: int | None = None) -> Retention:
    with writing(actor, "administer") as write:
        retention = Retention.get()
        changes = typed_in(Retention, values)
        if not retention.pk:
            retention = write.add(retention)
            seen_revision = None
        if changes.get("keep_days", retention.keep_days) != retention.keep_days:
            changes["begins_on"] = clock.today() + NOTICE if changes["keep_days"] else None
        return write.change(retention, changes, seen_revision=seen_revision)


def held_back() -> list[Feed]:
    """Nobody has said when their outcomes are due. A retired version takes no more, and is not held back."""
    return Feed.awaiting_delay(Feed.objects.exclude(version__stage=Stage.RETIRED))


def expired(keep_days: int, now: datetime) -> Iterator[Dataset]:
    cutoff = now - timedelta(days=keep_days)
    old = Dataset.objects.filter(erased_at=None, created_at__lte=cutoff).order_by("pk")
    old = old.exclude(version__in=[feed.version_id for feed in held_back()])
    retired = StageChange.objects.filter(version=OuterRef("version"), to_stage=Stage.RETIRED, created_at__lte=cutoff)
    unused = Q(Exists(retired)) | Q(withdrawn_at__isnull=False)
    yield from old.filter(unused)
    # Until a version's files are taken in, nobody knows which cases they add to.
    ready = old.exclude(unused).filter(kind__in=Dataset.MONITORED)
    ready = ready.exclude(kind__in=Dataset.ADDITIONS, version__in=untallied().values("version"))
    for feed in Feed.objects.filter(version__in=ready.values("version")):
        yield from _no_longer_needed(feed, list(ready.filter(version=feed.version_id)), cutoff, now)


def _no_longer_needed(feed: Feed, old: list[Dataset], cutoff: datetime, now: datetime) -> list[Dataset]:
    """Batches first. A file stays for as long as a batch whose cases it adds to or corrects."""
    delay = timedelta(days=feed.outcome_days or 0)
    due = cutoff - delay
    units = {check.period for check in Check.enabled_for(feed.version)} - {Check.Period.BATCH}

    def is_settled(batch: Dataset) -> bool:
        """A long period is judged well after its first batch has aged."""
        periods = (Period.holding(batch.last_at, cast(Unit, unit), feed.schema.zone) for unit in units if batch.last_at)
        return batch.newest_time <= due and all(period.end + longest_wait(delay) <= now for period in periods)

    going = {each.pk for each in old if each.kind != Dataset.Kind.BATCH or is_settled(each)}
    kept = Cohort.objects.filter(version=feed.version_id, batch__erased_at=None)
    for batch, layers in kept.values_list("batch", "layers"):
        if batch not in going:
            going -= {layer["file"] for layer in layers}
    return sorted((each for each in old if each.pk in going), key=lambda each: each.kind != Dataset.Kind.BATCH)
