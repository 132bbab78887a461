"""A window's column, read and sorted once and reduced to the little that the checks need."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from tenure.checks.base import Reference, Window
from tenure.checks.columns.references import (
    WINDOW_SAMPLE,
    KnownLevels,
    KnownNumbers,
    finite_part,
    fractions_in,
    known_levels,
    known_numbers,
)
from tenure.checks.columns.subjects import independent_sample
from tenure.results import QUOTABLE_ROWS
from tenure.schema import Column
from tenure.stats.distances import kolmogorov_smirnov, wasserstein
from tenure.stats.validity import magnitudes
from tenure.tables import Levels

# How many of the lowest and highest values are kept, to count absurd ones.
EXTREMES = 1_000
_BLOCK = 1_000_000


@dataclass(frozen=True)
class Comparison:
    """Finite numbers against the reference's."""

    counts: np.ndarray
    # The mean of the normal scores.
    location: float
    ks: float
    wasserstein: float
    # The score of each sampled row.
    sample: np.ndarray


class NumberProfile:
    def __init__(self, values: np.ndarray, known: KnownNumbers, sample: np.ndarray) -> None:
        self.known = known
        sampled = values[sample]
        rows = len(values)
        values = np.sort(values)
        ordered, self.missing = finite_part(values)
        self.valid = len(ordered)
        self.invalid = rows - self.valid - self.missing
        self.comparison: Comparison | None = None
        if not self.valid:
            return
        # A value that fills a twentieth of the rows must be one of these.
        self.quantiles = ordered[np.arange(21) * (self.valid - 1) // 20]
        sizes = np.searchsorted(ordered, self.quantiles, "right") - np.searchsorted(ordered, self.quantiles, "left")
        self.repeated = dict(zip(self.quantiles.tolist(), sizes.tolist(), strict=True))
        self.commonest_rows = int(sizes.max())
        self.median = float(self.quantiles[10])
        self.lowest, self.highest = ordered[:EXTREMES].copy(), ordered[-EXTREMES:].copy()
        self.magnitudes, self.nonzero = magnitudes(ordered)
        with np.errstate(over="ignore", invalid="ignore"):
            self.mean = float(ordered.mean())
            if known.valid:
                self.fractions = fractions_in(ordered) if known.whole else 0
                self.comparison = _compare(ordered, known, sampled)


def _compare(ordered: np.ndarray, known: KnownNumbers, sampled: np.ndarray) -> Comparison:
    scale = known.scale
    counts = scale.count(ordered)
    outside = (ordered[: counts[0]], ordered[len(ordered) - counts[-1] :])
    excess = sum(scale.excess(side[at : at + _BLOCK]).sum() for side in outside for at in range(0, len(side), _BLOCK))
    return Comparison(
        counts=counts,
        location=float(counts @ scale.scores + excess) / len(ordered),
        ks=kolmogorov_smirnov(known.ordered, ordered),
        wasserstein=wasserstein(known.ordered, ordered),
        sample=scale.score(sampled).astype(np.float32),
    )


class LevelProfile:
    def __init__(
        self, levels: Levels, known: KnownLevels, sample: np.ndarray, counts: np.ndarray | None = None
    ) -> None:
        """`counts` are the rows of each label, where `levels` only lists the labels."""
        self.known = known
        counts = levels.counts() if counts is None else counts
        places = known.places(levels)
        self.valid = int(counts.sum())
        self.missing = max(len(levels.codes) - self.valid, 0)
        self.mix = known.mix_of(places, counts)
        self.sample = known.bins(places, levels.codes[sample]).astype(np.int16)
        new = np.flatnonzero(places < 0)
        self.new_levels = len(new)
        commonest = new[np.argsort(-counts[new], kind="stable")[:3]].tolist()
        self.quotable_new: dict[str, int] = {
            levels.dictionary[code].as_py(): int(counts[code]) for code in commonest if counts[code] >= QUOTABLE_ROWS
        }
        self.commonest_rows = int(counts.max(initial=0))


def window_sample(reference: Reference, window: Window) -> np.ndarray:
    return window.learn(
        ("sample", reference.seed), lambda: independent_sample(window.table, WINDOW_SAMPLE, reference.seed)
    )


def profiler(reference: Reference, window: Window, column: Column) -> Callable[[Any], NumberProfile | LevelProfile]:
    sample = window_sample(reference, window)
    if column.kind == "number":
        return partial(NumberProfile, known=known_numbers(reference, column.name), sample=sample)
    return partial(LevelProfile, known=known_levels(reference, column.name), sample=sample)


def profile(reference: Reference, window: Window, column: Column) -> NumberProfile | LevelProfile:
    return window.summarised(profiler, reference, column)
