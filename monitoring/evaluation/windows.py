"""Opens the files of a planned slice as the window that a check judges."""

from collections.abc import Sequence
from datetime import datetime
from functools import lru_cache

from monitoring.models import Dataset, Feed
from monitoring.tables import table_of
from tenure.checks.base import Window
from tenure.results import Result
from tenure.tables import Table

from .plan import Plan, Slice


class Windows:
    def __init__(self, plan: Plan, feed: Feed) -> None:
        self.plan, self.schema, self.batch_days = plan, feed.schema, feed.batch_days
        # One file often spans many periods in a row.
        self._open = lru_cache(maxsize=4)(self._table)

    def of(self, piece: Slice, earlier: Sequence[Result]) -> Window:
        table = self._open(*piece.batches)
        if piece.period:
            table = table.during(piece.period)
        target = self.schema.named("target")
        if target and not piece.outcomes_due:
            table = table.without(target)
        elif outcomes := piece.files(Dataset.Kind.OUTCOMES):
            table = table.with_outcomes(self._open(*outcomes))
        trusted = piece.files(Dataset.Kind.TRUSTED)
        return Window(
            table=table,
            period=piece.period,
            feed_span=self.plan.feed_span,
            previous_time=self._last_time_before(piece.starts_at) if piece.period else None,
            received_at=max((batch.created_at for batch in piece.batches), default=None),
            trusted=self._open(*trusted) if trusted else None,
            earlier=earlier,
            batch_days=self.batch_days,
        )

    def _table(self, *datasets: Dataset) -> Table:
        return table_of(datasets, self.schema)

    def _last_time_before(self, moment: datetime) -> datetime | None:
        times = (
            batch.last_at if batch.last_at < moment else self._open(batch).last_time_before(moment)
            for batch in self.plan.batches
            if batch.first_at and batch.last_at and batch.first_at < moment
            if batch.last_at < moment or not batch.erased_at
        )
        return max(filter(None, times), default=None)
