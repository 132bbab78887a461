"""How one column differs from the reference."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from tenure.checks.columns.binned import Binned
from tenure.checks.columns.ordinary import Departure
from tenure.schema import Column
from tenure.stats.distances import psi

# Where validators read a PSI as amber, and as red.
MODERATE_PSI = 0.1
LARGE_PSI = 0.25


@dataclass(frozen=True)
class Change:
    """A difference from the reference that is material and beyond chance."""

    # What moved: "level", "spread", "shape", "missing", "mix", or "share" and the level's bin.
    aspect: str
    # In standard deviations or their equal, with the sign of the movement.
    effect: float
    departure: Departure
    # Completes a sentence that begins with the column's name.
    clause: str
    # Counts per band at the same time of year, where it is from those that the column has moved.
    season: np.ndarray | None = None

    @property
    def key(self) -> str:
        return self.aspect.partition(" ")[0]

    @property
    def has_direction(self) -> bool:
        return self.key not in ("shape", "mix")


@dataclass(frozen=True)
class Movement:
    binned: Binned
    # The change in a number's level, or the largest in a category's shares.
    shift: float
    # The largest effect of any aspect, whether or not it is beyond chance.
    size: float
    changes: list[Change]

    @property
    def column(self) -> Column:
        return self.binned.column

    @property
    def alarm(self) -> Change | None:
        return next((change for change in self.changes if change.departure.unusual), None)

    def also(self, in_season: Change | None) -> Self:
        """With a change from the same time of year, which says more than one from the whole reference."""
        if in_season is None or (self.alarm and not in_season.departure.unusual):
            return self
        # The seasons do not excuse this change, but reveal it.
        others = [each for each in self.changes if each.aspect != in_season.aspect]
        outside = max((each.departure.outside for each in self.changes if each.aspect == in_season.aspect), default=0)
        change = replace(in_season, departure=replace(in_season.departure, seasonal=False, outside=outside))
        return replace(self, size=max(self.size, abs(change.effect)), changes=[change, *others])

    @cached_property
    def psi(self) -> float:
        return psi(self.binned.before, self.binned.after)
