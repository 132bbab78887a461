"""Opens the files of a planned slice as the window that a check judges."""

from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache

from monitoring.cohorts.opening import OpenedCohorts, Opener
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
        self._opened = lru_cache(maxsize=1)(self._open)
        self._with_outcomes = lru_cache(maxsize=1)(self._add_outcomes)

    def of(self, task: Task, earlier: Sequence[Result]) -> Window:
        trusted = self.opener.trusted(task.piece.cohorts) if "trusted" in task.reads else None
        window = self._with_outcomes(task.piece) if "outcomes" in task.reads else self._opened(task.piece)[1]
        return replace(window, trusted=trusted, earlier=earlier)

    def _open(self, piece: Slice) -> tuple[OpenedCohorts, Window]:
        opened = self.opener.as_in_batches(piece.cohorts)
        return opened, Window(
            table=opened.table.without(self.opener.schema.named("target")),
            period=piece.period,
            feed_span=piece.feed_span,
            previous_time=piece.previous_time,
            received_at=piece.counted_at or piece.received_at,
            batch_days=self.batch_days,
        )

    def _add_outcomes(self, piece: Slice) -> Window:
        opened, window = self._opened(piece)
        return window.with_outcomes(self.opener.with_filed_outcomes(opened))
