"""Asks whether a change is one that the reference's own periods show all the time."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Self

import numpy as np

from tenure.checks.base import Reference, Window
from tenure.checks.columns.references import Share, known_column, known_numbers, reference_bins, watched
from tenure.checks.columns.timeline import DAYS_IN, Timeline, first_days, reference_timeline, window_timeline
from tenure.periods import Unit
from tenure.schema import Column
from tenure.stats.distances import arcsine
from tenure.stats.p_values import dependence_p
from tenure.stats.variation import FEWEST_PERIODS, YEAR, Variation, learn_variation, spans_seasons

# With fewer periods than this, a shorter unit is used where it gives more.
_ENOUGH_PERIODS: dict[Unit, int] = {"day": 8, "week": 8, "month": 24, "quarter": 24}
_ROUGH_BELOW = 12
_SHORTEST_SEASON_DAYS = 15
_UNITS: tuple[Unit, ...] = ("day", "week", "month", "quarter")


@dataclass(frozen=True)
class Split:
    """The reference's rows by period. Periods without rows are left out."""

    unit: Unit
    # Each row's period, or -1 if it has no time.
    index: np.ndarray
    sizes: np.ndarray
    middle_days: np.ndarray

    @classmethod
    def of(cls, timeline: Timeline, rows: int, unit: Unit) -> Self:
        _, dated, sizes = np.unique(first_days(timeline.days, unit), return_inverse=True, return_counts=True)
        index = np.full(rows, -1, np.int32)
        index[timeline.rows] = dated
        return cls(unit, index, sizes, np.bincount(dated, timeline.days) / sizes)

    def tally(self, bins: np.ndarray, size: int) -> np.ndarray:
        """Counts with a row per period and a column per bin. A bin of -1 is not counted."""
        cells = (self.index + np.intp(1)) * (size + 1) + (bins + 1)
        counts = np.bincount(cells, minlength=(len(self.sizes) + 1) * (size + 1))
        return counts.reshape(-1, size + 1)[1:, 1:].copy()

    def members(self) -> list[np.ndarray]:
        order = np.argsort(self.index, kind="stable")
        return np.split(order[len(order) - self.sizes.sum() :], np.cumsum(self.sizes)[:-1])


def split_by(reference: Reference, unit: Unit) -> Split | None:
    """None without times."""
    known = reference_timeline(reference)
    return _split(reference, known, unit) if known else None


def _split(reference: Reference, known: Timeline, unit: Unit) -> Split:
    return reference.learn(("split", unit), lambda: Split.of(known, reference.table.rows, unit))


# Gives a statistic for each period of the reference, and its sampling variance. NaN skips a period.
Measure = Callable[[Split], tuple[np.ndarray, np.ndarray]]


def rows_of(tally: np.ndarray, fewest: int = 1) -> np.ndarray:
    """Each period's rows, or NaN where they are too few."""
    rows = tally.sum(axis=1)
    return np.where(rows >= fewest, rows, np.nan)


def share_by_period(counts: Callable[[Split], np.ndarray]) -> Measure:
    def measure(split: Split) -> tuple[np.ndarray, np.ndarray]:
        tally = counts(split)
        rows = rows_of(tally)
        return arcsine(tally[:, 1] / rows), 1 / rows

    return measure


@dataclass(frozen=True)
class Reading:
    """A statistic of the window, beside that of the whole reference."""

    value: float
    whole: float
    # The value's sampling variance.
    variance: float
    # The smallest departure that matters.
    material: float = 0
    # A distance from the reference, which has a size but no direction.
    is_distance: bool = False


@dataclass(frozen=True)
class Departure:
    unusual: bool
    # Whether the statistic follows the seasons in the reference.
    seasonal: bool = False
    # How many periods of the reference were set aside for doing much the same.
    precedents: int = 0
    # Far enough out to be unusual if it lasts.
    leaning: bool = False
    # Far enough out to be told of.
    notable: bool = False
    # How far it lies outside every ordinary period of the reference, less its own sampling error.
    outside: float = 0


@dataclass(frozen=True)
class Ordinary:
    """The reference, cut into periods as long as the window. With no `split`, every change is unusual."""

    reference: Reference
    split: Split | None
    # The days of the window that have rows, and its length in periods.
    days: np.ndarray
    periods: float = 1

    @classmethod
    def of(cls, reference: Reference, window: Window, days_before: float = 0) -> Self:
        """`days_before` is the length of any earlier periods that are pooled with the window."""
        known, current = reference_timeline(reference), window_timeline(window)
        if known is None:
            return cls(reference, None, np.empty(0))

        split = partial(_split, reference, known)
        if current is None:
            days = known.distinct_days
            length = window.table.rows / np.median(split("day").sizes)
        else:
            days = current.distinct_days
            length = float(np.ptp(days) + 1)
            days = np.append(np.arange(days[0] - int(days_before), days[0]), days)
        length += days_before
        if known.grain:
            length += DAYS_IN[known.grain] - 1
        place = 0 if length < 5 else 1 if length < 21 else 2 if length < 75 else 3
        chosen = split(_UNITS[max(place, _UNITS.index(known.grain or "day"))])
        for shorter in reversed(_UNITS[:place]):
            if len(chosen.sizes) < min(_ENOUGH_PERIODS[chosen.unit], len(split(shorter).sizes)):
                chosen = split(shorter)
        enough = len(chosen.sizes) >= FEWEST_PERIODS
        return cls(reference, chosen if enough else None, days.astype(float), length / DAYS_IN[chosen.unit])

    @property
    def note(self) -> str:
        if self.split is None:
            cause = "has no times" if not len(self.days) else "covers too short a time"
            return f"The reference {cause}, so rows are taken as independent and no ordinary variation is allowed for."
        count, unit = len(self.split.sizes), self.split.unit
        rough = " So few give only a rough idea of it." if count < _ROUGH_BELOW else ""
        return f"Ordinary variation was learned from {count:,} {unit}s of the reference.{rough}"

    @property
    def season_covered(self) -> bool:
        """Whether the reference has rows from this time of year, in another year."""
        return self._covers_most_days(in_another_year=True)

    def _covers_most_days(self, in_another_year: bool) -> bool:
        """Whether most of the window is near a period's time of year. November and January do not cover December."""
        if self.split is None:
            return False
        years = np.subtract.outer(np.quantile(self.days, np.linspace(0, 1, 31)), self.split.middle_days) / YEAR
        near = np.abs(years - np.round(years)) * YEAR <= self._season_days / 2
        if in_another_year:
            near &= np.round(years) != 0
        return bool(near.any(axis=1).mean() > 0.5)

    @property
    def _season_days(self) -> float:
        assert self.split is not None
        return max(DAYS_IN[self.split.unit] + 1, _SHORTEST_SEASON_DAYS)

    @cached_property
    def same_season(self) -> np.ndarray | None:
        """Which periods lie at the window's time of year. None where the reference lacks it, or is too short."""
        if self.split is None or not spans_seasons(self.split.middle_days) or not self._covers_most_days(False):
            return None
        years = (self.split.middle_days - self.days.mean()) / YEAR
        length = max(np.ptp(self.days) + 1, self._season_days)
        near = np.abs(years - np.round(years)) * YEAR <= length / 2
        return near if near.any() else None

    def rows_in_season(self) -> np.ndarray:
        assert self.split is not None and self.same_season is not None
        return np.append(self.same_season, False)[self.split.index]

    @property
    def dependent(self) -> bool:
        """Whether any column's distribution depends on the period."""
        if self.split is None:
            return False

        def learn() -> bool:
            columns = [
                column for column in watched(self.reference.schema) if known_column(self.reference, column).valid
            ]
            return any(dependence_p(self.bands(column)) < 0.01 / len(columns) for column in columns)

        return self.reference.learn(("dependent", self.split.unit), learn)

    def bands(self, column: Column) -> np.ndarray:
        """As `tally`, but with a number's bins gathered into tenths."""
        tally = self.tally(column)
        return known_numbers(self.reference, column.name).scale.by_tenth(tally) if column.kind == "number" else tally

    def tally(self, column: Column) -> np.ndarray:
        """The column's counts per period and bin."""
        split = self.split
        assert split is not None
        key = ("tally", split.unit, column.name)
        return self.reference.learn(key, lambda: split.tally(*reference_bins(self.reference, column)))

    def variation(self, key: Hashable, measure: Measure) -> Variation | None:
        """None where the periods are too few."""
        if (split := self.split) is None:
            return None
        return self.reference.learn(
            ("variation", split.unit, key),
            lambda: learn_variation(*measure(split), split.middle_days, daily=split.unit == "day"),
        )

    def judge(self, key: Hashable, measure: Measure, now: Reading, alpha: float) -> Departure:
        """To be unusual, the window must depart from its expected level the same way as from the whole reference."""
        if (variation := self.variation(key, measure)) is None:
            return Departure(True)
        away, beyond = now.value - now.whole, now.value - variation.expected(self.days)
        if not variation.real and not self.dependent and abs(beyond - away) < abs(away) / 2:
            # The periods are as alike as random samples, so the test of chance has said all there is to say.
            p_value = 0.0
        elif beyond * away <= 0 or abs(beyond) < now.material:
            p_value = 1.0
        elif now.is_distance:
            p_value = variation.distance_p_value(away, now.variance, self.days)
        else:
            p_value = variation.p_value(now.value, now.variance, self.days, self.periods)
        precedents = variation.precedents(now.value, self.days)
        outside = now.value - variation.highest if away > 0 else variation.lowest - now.value
        return Departure(
            unusual=p_value < alpha,
            seasonal=variation.pattern.waves > 0,
            precedents=precedents,
            leaning=p_value < variation.leaning_level(alpha),
            notable=p_value < alpha**0.5,
            outside=max(0.0, outside - now.variance**0.5),
        )

    def judge_share(
        self,
        key: Hashable,
        counts: Callable[[Split], np.ndarray],
        now: Share,
        whole: float,
        alpha: float,
        material: float = 0,
    ) -> Departure:
        """`counts` gives, for each period, the rows that are not marked and those that are."""
        reading = Reading(float(arcsine(now.value)), float(arcsine(whole)), 1 / now.rows, material)
        return self.judge(key, share_by_period(counts), reading, alpha)

    def level_by_period(self, column: Column) -> Measure:
        """A number's mean normal score."""
        known = known_numbers(self.reference, column.name)

        def measure(split: Split) -> tuple[np.ndarray, np.ndarray]:
            tally = self.tally(column)
            return tally @ known.scale.scores / rows_of(tally), known.noise / rows_of(tally)

        return measure

    def sway(self, column: Column) -> float:
        """The standard deviation of a number's level among periods, roughly, in its own units."""
        variation = self.variation((column.name, "level"), self.level_by_period(column))
        if variation is None or not variation.real:
            return 0.0
        # The middle 90% of a normal sample spans 3.3 standard deviations.
        return float(np.sqrt(variation.between) * known_numbers(self.reference, column.name).bulk / 3.3)

    def has_left_range(self, column: Column, median: float) -> bool:
        """Whether most rows lie well outside the reference. A few periods can make even that look ordinary."""
        low, high = known_numbers(self.reference, column.name).scale.cuts[[0, -1]]
        return not low <= median <= high and max(low - median, median - high) > 1.5 * self.sway(column)

    def names_the_period(self, column: Column) -> bool:
        """Whether the column has one value throughout nearly every period, as a month or a holiday has."""
        if self.split is None:
            return False
        tally = self.tally(column)
        return bool(np.mean(tally.max(axis=1) >= 0.95 * tally.sum(axis=1)) >= 0.8)

    def judge_new_levels(self, column: Column, share: Share, whole: float, alpha: float) -> Departure:
        """A period's level counts as new if no other period has it, as with a column that names the month."""

        def counts(split: Split) -> np.ndarray:
            levels = self.reference.table.levels(column.name)
            usable = (levels.codes >= 0) & (split.index >= 0)
            first, last = np.full(levels.distinct, len(split.sizes)), np.full(levels.distinct, -1)
            np.minimum.at(first, levels.codes[usable], split.index[usable])
            np.maximum.at(last, levels.codes[usable], split.index[usable])
            return split.tally(levels.spread((first == last).astype(int), -1), 2)

        return self.judge_share((column.name, "new"), counts, share, whole, alpha)
