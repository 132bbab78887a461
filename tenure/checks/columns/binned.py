"""A column's rows as counts in the reference's bins. They add up over periods, and every PSI is taken from them."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from tenure.checks.base import Reference, Window
from tenure.checks.columns.profiles import LevelProfile, NumberProfile, profile
from tenure.checks.columns.references import KnownLevels, KnownNumbers, Share
from tenure.results import QUOTABLE_ROWS
from tenure.schema import Column

# A level is compared on its own if it has this share of all rows, or could fill a tenth of the smaller sample.
COMMON_SHARE = 0.005


@dataclass(frozen=True, eq=False)
class Binned:
    column: Column
    known: KnownNumbers | KnownLevels
    # The usable values in each bin of the reference, then the missing ones.
    sums: np.ndarray
    # What only the rows themselves can tell. None where several periods were added up.
    profile: NumberProfile | LevelProfile | None = None

    @classmethod
    def of(cls, reference: Reference, window: Window, column: Column) -> Self:
        """The reference must have a usable value in the column."""
        now = profile(reference, window, column)
        if isinstance(now, LevelProfile):
            counts = now.mix
        else:
            counts = now.comparison.counts if now.comparison else np.zeros_like(now.known.scale.counts)
        return cls(column, now.known, np.append(counts, now.missing), now)

    @property
    def counts(self) -> np.ndarray:
        return self.sums[:-1]

    @cached_property
    def valid(self) -> int:
        return int(self.counts.sum())

    @property
    def missing(self) -> tuple[Share, Share]:
        """In the reference, and now. An outcome that is missing is only not known yet."""
        before, now = (0, 0) if self.column.role == "target" else (self.known.missing, int(self.sums[-1]))
        return Share(before, before + self.known.valid), Share(now, now + self.valid)

    @cached_property
    def common(self) -> np.ndarray:
        """Chosen on both samples at once. Levels chosen on the reference alone would be those that were lucky in it."""
        both = (self.known.mix + self.counts)[:-2]
        enough = min(COMMON_SHARE * (self.known.valid + self.valid), min(self.known.valid, self.valid) / 10)
        return np.flatnonzero(both >= max(QUOTABLE_ROWS, enough))

    def banded(self, counts: np.ndarray) -> np.ndarray:
        """Counts per bin (the last axis) as a number's tenths, or as the common levels and one band for the rest."""
        if isinstance(self.known, KnownNumbers):
            return self.known.scale.by_tenth(counts)
        own = counts[..., self.common]
        return np.concatenate([own, (counts.sum(axis=-1) - own.sum(axis=-1))[..., None]], axis=-1)

    @cached_property
    def before(self) -> np.ndarray:
        """The reference's rows in each band, then its missing ones."""
        bands = self.known.mix if isinstance(self.known, KnownNumbers) else self.banded(self.known.mix)
        return np.append(bands, self.missing[0].count)

    @cached_property
    def after(self) -> np.ndarray:
        return np.append(self.banded(self.counts), self.missing[1].count)
