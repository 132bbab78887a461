"""What every dimension of quality works from."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from tenure.checks.base import Reference, Window
from tenure.checks.columns.ordinary import Departure, Ordinary
from tenure.checks.columns.references import Share
from tenure.checks.columns.subjects import Sampling
from tenure.results import Signal, Verdict
from tenure.schema import Column
from tenure.stats.distances import arcsine
from tenure.stats.estimates import wilson
from tenure.tables.census import ColumnCount

# On the arcsine scale: from none to 4%, or from 10% to 25%.
_FAR = 0.4


def is_unusual(departure: Departure, far: float = _FAR) -> bool:
    """A few periods leave so much doubt about their variation that it would excuse a share far beyond them all."""
    return departure.unusual or departure.outside >= far


def share_signal(
    key: str,
    verdict: Verdict,
    columns: Sequence[str],
    message: str,
    share: Share,
    usual: float | None = None,
    limit: float | None = None,
) -> Signal:
    """`limit` is the share from which it fails."""
    low, high = wilson(share.value, share.rows)
    return Signal(
        check=key,
        key=key,
        verdict=verdict,
        columns=list(columns),
        message=message,
        value=share.value,
        low=low,
        high=high,
        limit=limit,
        reference=usual,
    )


@dataclass(frozen=True)
class Inspection:
    reference: Reference
    window: Window
    ordinary: Ordinary
    # The false-alarm rate for one test of one column.
    alpha: float
    # The smallest share that matters, where the reference has none.
    smallest_share: float

    def counts(self, column: Column) -> list[ColumnCount]:
        """Each day's exact counts, where the rows are only a sample."""
        return self.window.sample.counts(column) if self.window.sample else []

    def valid(self, column: Column, in_table: int) -> int:
        """How many rows have a usable value, of which the window's table holds so many."""
        counts = self.counts(column)
        return self.window.rows - sum(day.missing + day.invalid for day in counts) if counts else in_table

    def differs(self, now: Share, before: Share) -> bool:
        """Materially, and beyond chance. A share must move further to matter when it is already large."""
        effect = abs(arcsine(now.value) - arcsine(before.value))
        return (
            bool(effect >= arcsine(self.smallest_share) * 0.999 and effect > 0)
            and Sampling.of(self.reference, self.window).of_share(before, now) < 2 * self.alpha
        )

    def departure(self, key: Hashable, now: Share, before: Share, marks: Callable[[], np.ndarray]) -> Departure:
        """`marks` gives 1 for each reference row that counts, 0 for one that does not, and -1 for one left out."""
        if not self.differs(now, before):
            return Departure(False)
        found = self.ordinary.judge_share(
            key, lambda split: split.tally(marks().astype(int), 2), now, before.value, self.alpha
        )
        return replace(found, unusual=is_unusual(found))
