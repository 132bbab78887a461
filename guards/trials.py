"""Running a guard on a version's stored cases. Unlike the record in its file, this shows every limit at work."""

import numpy as np

from monitoring.models import Baseline, Dataset, Feed
from monitoring.tables import table_of
from tenure.checks.columns.references import sampled_rows
from tenure.checks.withholding import Withholding
from tenure.formats import format_share
from tenure.guard import Guard
from tenure.guard.choices import CAUSE_LABELS, CAUSES
from tenure.guard.trade import Trades, recorded_trades
from tenure.results import Listing
from tenure_core.access import can
from tenure_core.models import User

from .measuring import measure
from .models import GuardRevision

MOST_ROWS = 20_000


def _may_try(reader: User, record: GuardRevision, guard: Guard) -> bool:
    """Trying one range after another would find a single row's value."""
    return guard.limits.ranges == record.guard.limits.ranges or can(reader, "download_rows", record)


def tried_trades(reader: User, record: GuardRevision, guard: Guard) -> Trades | None:
    """`guard` is the record's, with the limits that the reader is trying."""
    if guard.limits == record.guard.limits:
        return record.trades
    measured = measure(guard, record.version, record.dataset) if _may_try(reader, record, guard) else None
    return measured.trades if measured else recorded_trades(guard.spec)


def trial_table(reader: User, record: GuardRevision, guard: Guard) -> Listing | None:
    version = record.version
    feed = Feed.of(version)
    baseline = Baseline.of(version)
    if feed is None or baseline is None or not _may_try(reader, record, guard):
        return None
    newest = Dataset.in_use(version).filter(kind=Dataset.Kind.BATCH).first()
    tried = {}
    for label, dataset in (("Reference", baseline.dataset), ("Newest batch", newest)):
        if dataset:
            table = table_of([dataset], feed.schema)
            tried[label] = Withholding.of(table.take(np.sort(sampled_rows(table.rows, MOST_ROWS, 0))), guard)
    reasons = {CAUSE_LABELS[cause]: cause for cause in CAUSES if cause != "suspended"} | {"In all": None}
    return Listing(
        title="Withheld of the stored cases",
        headers=["Reason", *tried],
        rows=[
            [label, *(format_share(each.share(cause=cause).value) for each in tried.values())]
            for label, cause in reasons.items()
        ],
    )
