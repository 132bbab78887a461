"""Opens the files of a planned slice as the window that a check judges."""

from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache

from monitoring.cohorts.opening import Opener
from monitoring.models import Feed
from tenure.checks.base import Window
from tenure.results import Result

from .plan import Task
from .slices import Slice


class Windows:
    """Checks take each period in turn, and share what they learn of its rows."""

    def __init__(self, feed: Feed, opener: Opener) -> None:
        self.opener = opener
        self.batch_days = feed.batch_days
        self._window = lru_cache(maxsize=2)(self._open)
        self._rows = lru_cache(maxsize=1)(lambda piece: opener.as_in_batches(piece.cohorts))

    def of(self, task: Task, earlier: Sequence[Result]) -> Window:
        trusted = self.opener.trusted(task.piece.cohorts) if "trusted" in task.reads else None
        return replace(self._window(task.piece, "outcomes" in task.reads), trusted=trusted, earlier=earlier)

    def _open(self, piece: Slice, with_outcomes: bool) -> Window:
        opened = self._rows(piece)
        if with_outcomes:
            table = self.opener.with_filed_outcomes(opened)
        else:
            table = opened.table.without(self.opener.schema.named("target"))
        return Window(
            table=table,
            period=piece.period,
            feed_span=piece.feed_span,
            previous_time=piece.previous_time,
            received_at=piece.received_at,
            batch_days=self.batch_days,
        )
