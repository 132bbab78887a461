"""What a guard answers of its version's validation cases, found by running it."""

from typing import NamedTuple

from monitoring.models import Baseline, Dataset, Feed
from monitoring.tables import table_of
from registry.models import Version
from tenure.errors import Refused
from tenure.guard import Guard
from tenure.guard.trade import Trades
from tenure_core import files


class GuardMeasures(NamedTuple):
    dataset: Dataset
    trades: Trades


def measure(guard: Guard, version: Version, fitted_on: Dataset | None) -> GuardMeasures | None:
    """On the file that it was fitted on while that is in use, or else on the reference. None if neither will do."""
    from tenure.guard.fitting.measuring import measured_trades

    feed = Feed.of(version)
    baseline = Baseline.of(version)
    dataset = fitted_on and Dataset.in_use(version).filter(pk=fitted_on.pk).first()
    dataset = dataset or (baseline.dataset if baseline else None)
    # In a dossier of a past day, a file is in use although its rows have been erased since.
    if feed is None or dataset is None or not files.exists(dataset.table):
        return None
    try:
        return GuardMeasures(dataset, measured_trades(guard.spec, table_of([dataset], feed.schema)))
    except Refused:
        return None
