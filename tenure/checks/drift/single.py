"""Has one column moved? Each aspect of it must be large, beyond chance and out of the ordinary."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import ndtri

from tenure.checks.columns.binned import Binned
from tenure.checks.columns.ordinary import Departure, Measure, Ordinary, Reading, Split, rows_of, share_by_period
from tenure.checks.columns.profiles import NumberProfile
from tenure.checks.columns.references import KnownNumbers, Share, absent
from tenure.checks.columns.subjects import Sampling
from tenure.checks.drift import clauses
from tenure.checks.drift.movement import Change, Movement
from tenure.results import QUOTABLE_ROWS
from tenure.schema import Column
from tenure.stats.distances import arcsine, mix_distance
from tenure.stats.scale import score_moments
from tenure.stats.variation import POWER, Variation

# How a column's part of the false-alarm rate is spent. Most real drift moves the level, so that test gets the most.
_LEVEL, _SPREAD, _SHAPE = 0.7, 0.1, 0.15
_EACH_CATEGORY, _ALL_CATEGORIES = 0.6, 0.35
_MISSING = 0.05
# The sampling variance of the standard deviation of n normal scores is this over n.
_SPREAD_NOISE = 0.5
# A plain shift changes the share of every band too, by a distance of at most about 1.3 times its own size.
_MOSTLY_LEVEL = 0.6


@dataclass(frozen=True)
class Judge:
    ordinary: Ordinary
    sampling: Sampling
    # The false-alarm rate for one column.
    alpha: float
    material: float

    def movement(self, now: Binned) -> Movement:
        """The column must have a usable value."""
        found = self._numbers(now, now.known) if isinstance(now.known, KnownNumbers) else self._levels(now)
        usual, missing = now.missing
        effect = float(arcsine(missing.value) - arcsine(usual.value))
        found = replace(found, size=max(found.size, abs(effect)))
        alpha = self.alpha * _MISSING
        if not self._real_share(effect, usual, missing, alpha):
            return found

        def counts(split: Split) -> np.ndarray:
            return split.tally(absent(self.ordinary.reference.table, now.column).astype(int), 2)

        key = (now.column.name, "missing")
        departure = self.ordinary.judge_share(key, counts, missing, usual.value, alpha, self.material)
        change = Change("missing", effect, departure, clauses.missing_clause(missing, usual))
        return replace(found, changes=[*found.changes, change])

    @property
    def standard_errors(self) -> float:
        """How many of them a shift must be to show, where only chance is in the way."""
        return float(ndtri(POWER) - ndtri(self.alpha * _LEVEL / 2))

    def detectable(self, now: Binned) -> tuple[float, Variation | None, float]:
        """The shift of a number's level, or of a category's commonest share, that one period would have shown.

        Also how that statistic ordinarily varies, and its standard error.
        """
        known, ordinary = now.known, self.ordinary
        if isinstance(known, KnownNumbers):
            noise, alpha = known.noise, self.alpha * _LEVEL
            key, measure = (now.column.name, "level"), ordinary.level_by_period(now.column)
        else:
            noise, alpha = 1, self.alpha * _EACH_CATEGORY / (len(now.common) + 1)
            key, measure = (now.column.name, "share 0"), self._share_by_period(now.column, np.array([0]))
        error = np.sqrt(noise * self.sampling.variance(known.valid, now.valid))
        needed = max(self.material, -ndtri(alpha / 2) * error) + ndtri(POWER) * error
        variation = ordinary.variation(key, measure) if ordinary.dependent else None
        if variation:
            needed = max(needed, variation.detectable(noise / now.valid, ordinary.days, ordinary.periods, alpha))
        return float(needed), variation, float(error)

    def _numbers(self, now: Binned, known: KnownNumbers) -> Movement:
        location, spread = map(float, score_moments(known.scale.scores, now.counts))
        if isinstance(now.profile, NumberProfile) and now.profile.comparison:
            # The rows also tell how far outside the range they lie.
            location = now.profile.comparison.location
        distance = float(mix_distance(now.before[:-1], now.after[:-1]))
        size = max(abs(location), abs(spread - known.spread), distance)
        changes = list(self._number_changes(now, known, location, spread, distance)) if size >= self.material else []
        return Movement(now, location, size, changes).also(self._level_in_season(now, known, location))

    def _levels(self, now: Binned) -> Movement:
        before, after = now.before[:-1], now.after[:-1]
        distance = float(mix_distance(before, after))
        effects = arcsine(after / after.sum()) - arcsine(before / before.sum())
        shift = float(np.abs(effects).max())
        size = max(distance, shift)
        changes = list(self._level_changes(now, effects, distance)) if size >= self.material else []
        return Movement(now, shift, size, changes).also(self._share_in_season(now))

    def _season_counts(self, column: Column) -> np.ndarray | None:
        """The column's counts per bin at this time of year in the reference."""
        if self.ordinary.same_season is None or self.ordinary.names_the_period(column):
            return None
        counts = self.ordinary.tally(column)[self.ordinary.same_season].sum(axis=0)
        return counts if counts.sum() >= QUOTABLE_ROWS else None

    def _level_in_season(self, now: Binned, known: KnownNumbers, location: float) -> Change | None:
        """A winter that has doubled can look just like the whole year."""
        if (counts := self._season_counts(now.column)) is None:
            return None
        usual = float(score_moments(known.scale.scores, counts)[0])
        if not self._real(location - usual, known.scale.scores, counts, now.counts, _LEVEL):
            return None
        departure = self._level_departure(now, known, location, usual)
        if not (departure.seasonal and departure.notable):
            return None
        season = KnownNumbers(self.ordinary.reference.table.numbers(now.column.name)[self.ordinary.rows_in_season()])
        clause = clauses.level_clause(now, location - usual, season)
        return Change("level", location - usual, departure, clause, now.banded(counts))

    def _share_in_season(self, now: Binned) -> Change | None:
        """The same for a category, by the common level that has gained most."""
        if (counts := self._season_counts(now.column)) is None or not len(now.common):
            return None
        before, after = now.banded(counts), now.after[:-1]
        effects = arcsine(after / after.sum()) - arcsine(before / before.sum())
        place, alpha = int(effects[:-1].argmax()), self.alpha * _EACH_CATEGORY / len(before)
        share, usual = Share(int(after[place]), now.valid), Share(int(before[place]), int(before.sum()))
        if not self._real_share(max(0, effects[place]), usual, share, alpha):
            return None
        departure, level = self._share_departure(now, place, share, usual, alpha), int(now.common[place])
        if not (departure.seasonal and departure.notable):
            return None
        clause = clauses.category_clause(now, place, share, usual, clauses.IN_SEASON)
        return Change(f"share {level}", float(effects[place]), departure, clause, before)

    def _number_changes(
        self, now: Binned, known: KnownNumbers, location: float, spread: float, distance: float
    ) -> Iterator[Change]:
        column, scale, ordinary = now.column, known.scale, self.ordinary
        if self._real(location, scale.scores, scale.counts, now.counts, _LEVEL):
            departure = self._level_departure(now, known, location, 0)
            if isinstance(now.profile, NumberProfile) and ordinary.has_left_range(column, now.profile.median):
                departure = Departure(True, leaning=True, outside=departure.outside)
            yield Change("level", location, self._excused(column, departure), clauses.level_clause(now, location))

        def spreads(split: Split) -> tuple[np.ndarray, np.ndarray]:
            tally = ordinary.tally(column)
            return score_moments(scale.scores, tally)[1], _SPREAD_NOISE / rows_of(tally, 2)

        widening = spread - known.spread
        # A column that has left the reference's range fills one bin, which says nothing about its spread.
        inside = now.counts[1:-1].sum() >= now.valid / 2 or widening > 0
        squares = (scale.scores - location / 2) ** 2
        if inside and now.valid > 1 and self._real(widening, squares, scale.counts, now.counts, _SPREAD):
            reading = Reading(spread, known.spread, _SPREAD_NOISE / now.valid, self.material)
            departure = ordinary.judge((column.name, "spread"), spreads, reading, self.alpha * _SPREAD)
            yield Change("spread", widening, self._excused(column, departure), clauses.spread_clause(now, widening))

        if departure_of_shape := self._mix_departure(now, distance, self.alpha * _SHAPE):
            clause = f"has changed shape: {clauses.largest_move(now)}"
            if abs(location) >= max(self.material, _MOSTLY_LEVEL * distance):
                clause = clauses.level_clause(now, location)
            yield Change("shape", distance, departure_of_shape, clause)

    def _level_departure(self, now: Binned, known: KnownNumbers, location: float, usual: float) -> Departure:
        reading = Reading(location, usual, known.noise / now.valid, self.material)
        measure = self.ordinary.level_by_period(now.column)
        return self.ordinary.judge((now.column.name, "level"), measure, reading, self.alpha * _LEVEL)

    def _excused(self, column: Column, departure: Departure) -> Departure:
        """In a column that names its period, a rare value such as a holiday is no incident."""
        if departure.precedents and self.ordinary.names_the_period(column):
            return Departure(False)
        return departure

    def _real(self, effect: float, scores: np.ndarray, before: np.ndarray, after: np.ndarray, part: float) -> bool:
        return abs(effect) >= self.material and self.sampling.of_mean(scores, before, after) < self.alpha * part

    def _real_share(self, effect: float, usual: Share, share: Share, alpha: float) -> bool:
        # One standard error is no news, and saves the cost of the exact test.
        least = max(self.material, share.rows**-0.5)
        return abs(effect) >= least and self.sampling.of_share(usual, share) < alpha

    def _level_changes(self, now: Binned, effects: np.ndarray, distance: float) -> Iterator[Change]:
        column, before, after = now.column, now.before[:-1], now.after[:-1]
        alpha = self.alpha * _EACH_CATEGORY / len(before)

        # A rise reads better than the fall that mirrors it, so it comes first.
        for place in np.argsort(-np.abs(effects) * np.where(effects > 0, 1.5, 1)).tolist():
            share, usual = Share(int(after[place]), now.valid), Share(int(before[place]), now.known.valid)
            if not self._real_share(effects[place], usual, share, alpha):
                continue
            level = int(now.common[place]) if place < len(now.common) else None
            if level is None and effects[place] > 0 and 2 * now.counts[-1] > share.count:
                new = Share(int(now.counts[-1]), now.valid)
                departure = self.ordinary.judge_new_levels(column, new, 0, alpha)
                clause = clauses.new_clause(now, new)
            else:
                departure = self._share_departure(now, place, share, usual, alpha)
                clause = clauses.category_clause(now, place, share, usual)
            yield Change(f"share {level}", float(effects[place]), self._excused(column, departure), clause)

        several = np.count_nonzero(before + after) > 2
        if several and (departure_of_mix := self._mix_departure(now, distance, self.alpha * _ALL_CATEGORIES)):
            yield Change("mix", distance, departure_of_mix, f"has a new mix: {clauses.largest_move(now)}")

    def _share_by_period(self, column: Column, bins: np.ndarray) -> Measure:
        def counts(split: Split) -> np.ndarray:
            tally = self.ordinary.tally(column)
            marked = tally[:, bins].sum(axis=1)
            return np.column_stack([tally.sum(axis=1) - marked, marked])

        return share_by_period(counts)

    def _share_departure(self, now: Binned, place: int, share: Share, usual: Share, alpha: float) -> Departure:
        # A level keeps its bin from one window to the next, but the rest is whatever the common levels leave.
        if place < len(now.common):
            bins = now.common[place : place + 1]
        else:
            bins = np.setdiff1d(np.arange(len(now.counts)), now.common)
        key = (now.column.name, f"share {' '.join(map(str, bins))}")
        reading = Reading(float(arcsine(share.value)), float(arcsine(usual.value)), 1 / share.rows, self.material)
        return self.ordinary.judge(key, self._share_by_period(now.column, bins), reading, alpha)

    def _mix_departure(self, now: Binned, distance: float, alpha: float) -> Departure | None:
        """None unless the distance between the bands is material and beyond chance."""
        if distance < self.material or self.sampling.of_mix(now.before[:-1], now.after[:-1]) >= alpha:
            return None
        is_number = isinstance(now.known, KnownNumbers)
        noise = 1 + np.sqrt(np.count_nonzero(now.known.mix) if is_number else len(now.common)) / 2

        def measure(split: Split) -> tuple[np.ndarray, np.ndarray]:
            tally = now.banded(self.ordinary.tally(now.column))
            return mix_distance(tally.sum(axis=0) - tally, tally), noise / rows_of(tally)

        reading = Reading(distance, 0, noise / now.valid, self.material, is_distance=True)
        key = (now.column.name, "mix", is_number or now.common.tobytes())
        return self._excused(now.column, self.ordinary.judge(key, measure, reading, alpha))
