"""Setting the schedule, and which files it takes."""

from collections.abc import Iterator, Mapping
from datetime import datetime, timedelta
from typing import Any

from django.db.models import Exists, OuterRef, Q, QuerySet, Subquery
from django.utils import timezone

from monitoring.models import Dataset, Feed, Match, Retention
from registry.models import Stage, StageChange
from tenure_core.ledger.write import typed_in, writing
from tenure_core.models import Actor

# A purge cannot be undone, so a mistyped number has this long to be noticed.
NOTICE = timedelta(days=7)


def set_retention(actor: Actor, values: Mapping[str, Any], seen_revision: int | None = None) -> Retention:
    with writing(actor, "administer") as write:
        retention, changes = Retention.get(), typed_in(Retention, values)
        if not retention.pk:
            retention, seen_revision = write.add(retention), None
        if changes.get("keep_days", retention.keep_days) != retention.keep_days:
            changes["begins_on"] = timezone.localdate() + NOTICE if changes["keep_days"] else None
        return write.change(retention, changes, seen_revision=seen_revision)


def unmatched() -> QuerySet[Dataset]:
    return Dataset.objects.filter(kind__in=Dataset.MONITORED, matched=False, erased_at=None, withdrawn_at=None)


def held_back() -> list[Feed]:
    """Nobody has said when their outcomes are due. A retired version takes no more, and is not held back."""
    return Feed.awaiting_delay(Feed.objects.exclude(version__stage=Stage.RETIRED))


def expired(keep_days: int, now: datetime) -> Iterator[Dataset]:
    """Batches first, since a file of outcomes stays for as long as a batch that it belongs to."""
    cutoff = now - timedelta(days=keep_days)
    old = Dataset.objects.filter(erased_at=None, created_at__lte=cutoff).order_by("pk")
    old = old.exclude(version__in=[feed.version_id for feed in held_back()])
    retired = StageChange.objects.filter(version=OuterRef("version"), to_stage=Stage.RETIRED, created_at__lte=cutoff)
    unused = Q(Exists(retired)) | Q(withdrawn_at__isnull=False)
    yield from old.filter(unused)
    delay = Subquery(Feed.objects.filter(version=OuterRef("version")).values("outcome_days"))
    batches = set()
    for batch in old.exclude(unused).filter(kind=Dataset.Kind.BATCH).annotate(outcome_days=delay):
        if batch.newest_time + timedelta(days=batch.outcome_days or 0) <= cutoff:
            batches.add(batch.pk)
            yield batch
    # Until a version's files are matched, nobody knows which batches its outcomes belong to.
    additions = old.exclude(unused).filter(kind__in=Dataset.ADDITIONS)
    for addition in additions.exclude(version__in=unmatched().values("version")):
        kept = Match.objects.filter(addition=addition, batch__erased_at=None, batch__withdrawn_at=None)
        if batches.issuperset(kept.values_list("batch", flat=True)):
            yield addition
