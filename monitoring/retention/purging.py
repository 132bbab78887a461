from collections.abc import Callable, Iterable
from datetime import datetime

from monitoring.cohorts.forgetting import forget_prints
from monitoring.cohorts.intake import take_in_new_files, untallied
from monitoring.models import Dataset, Feed, Retention
from monitoring.pulling.memory import keep_only_digests
from tenure_core import clock, files
from tenure_core.erasing import erase_files
from tenure_core.hooks import Hook
from tenure_core.jobs.kinds import Due, JobKind
from tenure_core.jobs.lease import Lease
from tenure_core.ledger.events import EventCode
from tenure_core.ledger.write import Write

from .schedule import expired

# Each erases what an app has made of a file's rows, and returns the stored files to destroy.
ERASURES = Hook[Callable[[Write, Dataset], Iterable[str]]]()


def mark_erased(write: Write, dataset: Dataset, event: EventCode, reason: str) -> list[str]:
    """Returns the files to destroy once the transaction has committed: its own, and row data that came from it."""
    write.change(dataset, {"erased_at": dataset.erased_at or clock.now()}, event, reason)
    forget_prints(dataset)
    keep_only_digests(dataset)
    derived = [digest for erase in ERASURES for digest in erase(write, dataset)]
    digests = [dataset.original, dataset.table, *derived]
    files.watch(*digests)
    return digests


class PurgeRows(JobKind):
    name = "purge-rows"
    queue = "heavy"

    def due(self, now: datetime) -> Iterable[Due]:
        today = clock.day_of(now)
        return [Due(0, str(today))] if Retention.objects.filter(begins_on__lte=today).exists() else []

    def run(self, target: int, lease: Lease) -> None:
        retention = Retention.get()
        if not (retention.keep_days and self.due(clock.now())):
            return
        for feed in Feed.objects.filter(version__in=untallied().values("version")):
            take_in_new_files(feed)
        for dataset in expired(retention.keep_days, clock.now()):
            with lease.writing() as write:
                if Retention.get().revision != retention.revision:
                    return
                digests = mark_erased(write, dataset, "rows_purged", f"{retention}.")
            erase_files(*digests)
