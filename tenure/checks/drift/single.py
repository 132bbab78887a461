"""Has one column moved? Each aspect of it must be large, beyond chance and out of the ordinary."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from tenure.checks.columns.ordinary import Departure, Ordinary, Reading, Split, rows_of
from tenure.checks.columns.profiles import Comparison, LevelProfile, NumberProfile
from tenure.checks.columns.references import Share
from tenure.checks.columns.subjects import Chance
from tenure.checks.columns.wording import quoted, share_or_none, told_apart
from tenure.checks.drift.bands import band_labels
from tenure.formats import format_share
from tenure.schema import Column
from tenure.stats.distances import arcsine, jensen_shannon, mix_distance, psi
from tenure.stats.scale import score_moments

# How a column's part of the false-alarm rate is spent. Most real drift moves the level, so that test gets the most.
_LEVEL, _SPREAD, _SHAPE = 0.7, 0.1, 0.2
_EACH_CATEGORY, _ALL_CATEGORIES = 0.6, 0.4
# The sampling variance of the standard deviation of n normal scores is this over n.
_SPREAD_NOISE = 0.5
# A mean score this large puts the typical row beyond 99% of the reference.
_FAR_TAIL = 2.33
# A plain shift changes the share of every band too, by a distance of at most about 1.3 times its own size.
_MOSTLY_LEVEL = 0.6


@dataclass(frozen=True)
class Change:
    """A difference from the reference that is material and beyond chance."""

    # In standard deviations or their equal, with the sign of the movement.
    effect: float
    departure: Departure
    # Completes a sentence that begins with the column's name.
    clause: str
    # What moved up or down, such as the level. Empty for a change that has no direction.
    aspect: str = ""


@dataclass(frozen=True)
class Movement:
    column: Column
    profile: NumberProfile | LevelProfile
    # Counts per band or level, in the reference and now.
    before: np.ndarray
    after: np.ndarray
    # The largest effect of any aspect, whether or not it is beyond chance.
    size: float
    changes: list[Change]

    @property
    def alarm(self) -> Change | None:
        return next((change for change in self.changes if change.departure.unusual), None)

    @property
    def psi(self) -> float:
        return psi(self.before, self.after)

    @property
    def jensen_shannon(self) -> float:
        return jensen_shannon(self.before, self.after)


@dataclass(frozen=True)
class Judge:
    ordinary: Ordinary
    chance: Chance
    # The false-alarm rate for one column.
    alpha: float
    material: float

    def numbers(self, column: Column, profile: NumberProfile, now: Comparison) -> Movement:
        distance = float(mix_distance(profile.known.mix, now.mix))
        size = max(abs(now.location), abs(now.spread - profile.known.spread), distance)
        changes = list(self._number_changes(column, profile, now, distance)) if size >= self.material else []
        return Movement(column, profile, profile.known.mix, now.mix, size, changes)

    def levels(self, column: Column, profile: LevelProfile) -> Movement:
        before, after = profile.pooled(profile.known.mix), profile.pooled(profile.mix)
        distance = float(mix_distance(before, after))
        effects = arcsine(after / after.sum()) - arcsine(before / before.sum())
        size = max(distance, float(np.abs(effects).max()))
        changes = list(self._level_changes(column, profile, effects, distance)) if size >= self.material else []
        return Movement(column, profile, before, after, size, changes)

    def _number_changes(
        self, column: Column, profile: NumberProfile, now: Comparison, distance: float
    ) -> Iterator[Change]:
        known, scale, ordinary = profile.known, profile.known.scale, self.ordinary
        if self._real(now.location, scale.scores, scale.counts, now.counts, _LEVEL):
            reading = Reading(now.location, 0, known.noise / profile.valid, self.material)
            departure = ordinary.judge(
                (column.name, "level"), ordinary.level_by_period(column), reading, self.alpha * _LEVEL
            )
            if ordinary.has_left_range(column, profile.median):
                departure = Departure(True, leaning=True)
            elif abs(now.location) >= _FAR_TAIL and not departure.seasonal:
                departure = replace(departure, leaning=True)
            yield Change(now.location, self._excused(column, departure), _level_clause(profile, now), "level")

        def spreads(split: Split) -> tuple[np.ndarray, np.ndarray]:
            tally = ordinary.tally(column)
            return score_moments(scale.scores, tally)[1], _SPREAD_NOISE / rows_of(tally, 2)

        widening = now.spread - known.spread
        # A column that has left the reference's range fills one bin, which says nothing about its spread.
        inside = now.counts[1:-1].sum() >= profile.valid / 2 or widening > 0
        if inside and self._real(widening, (scale.scores - now.location / 2) ** 2, scale.counts, now.counts, _SPREAD):
            reading = Reading(now.spread, known.spread, _SPREAD_NOISE / profile.valid, self.material)
            departure = ordinary.judge((column.name, "spread"), spreads, reading, self.alpha * _SPREAD)
            yield Change(widening, self._excused(column, departure), _spread_clause(profile, widening))

        if distance >= self.material and self.chance.of_mix(known.mix, now.mix) < self.alpha * _SHAPE:
            departure = self._mix_departure(column, profile, distance, self.alpha * _SHAPE)
            clause = f"has changed shape: {_largest_move(profile, known.mix, now.mix)}"
            if abs(now.location) >= max(self.material, _MOSTLY_LEVEL * distance):
                clause = _level_clause(profile, now)
            yield Change(distance, departure, clause)

    def _excused(self, column: Column, departure: Departure) -> Departure:
        """In a column that names its period, a rare value such as a holiday is no incident."""
        if departure.precedents and self.ordinary.names_the_period(column):
            return Departure(False)
        return departure

    def _real(self, effect: float, scores: np.ndarray, before: np.ndarray, after: np.ndarray, part: float) -> bool:
        return abs(effect) >= self.material and self.chance.of_mean(scores, before, after) < self.alpha * part

    def _level_changes(
        self, column: Column, profile: LevelProfile, effects: np.ndarray, distance: float
    ) -> Iterator[Change]:
        before, after = profile.pooled(profile.known.mix), profile.pooled(profile.mix)
        alpha = self.alpha * _EACH_CATEGORY / len(before)

        def counts(place: int, split: Split) -> np.ndarray:
            tally = profile.pooled(self.ordinary.tally(column))
            return np.column_stack([tally.sum(axis=1) - tally[:, place], tally[:, place]])

        # A rise reads better than the fall that mirrors it, so it comes first.
        for place in np.argsort(-np.abs(effects) * np.where(effects > 0, 1.5, 1)).tolist():
            now, usual = Share(int(after[place]), profile.valid), Share(int(before[place]), profile.known.valid)
            if abs(effects[place]) < self.material or self.chance.of_share(usual, now) >= alpha:
                continue
            # A level keeps its bin from one window to the next, but the pool is whatever the common levels leave.
            level = int(profile.common[place]) if place < len(profile.common) else None
            if level is None and effects[place] > 0 and 2 * profile.mix[-1] > now.count:
                new = Share(int(profile.mix[-1]), profile.valid)
                departure, clause = self.ordinary.judge_new_levels(column, new, 0, alpha), _new_clause(profile, new)
            else:
                key = (column.name, "share", profile.common.tobytes() if level is None else level)
                departure = self.ordinary.judge_share(
                    key, partial(counts, place), now, usual.value, alpha, self.material
                )
                clause = _category_clause(profile, level, now, usual)
            yield Change(float(effects[place]), self._excused(column, departure), clause, f"share {level}")

        several = np.count_nonzero(before + after) > 2
        if several and distance >= self.material and self.chance.of_mix(before, after) < self.alpha * _ALL_CATEGORIES:
            departure = self._mix_departure(column, profile, distance, self.alpha * _ALL_CATEGORIES)
            yield Change(distance, departure, f"has a new mix: {_largest_move(profile, before, after)}")

    def _mix_departure(
        self, column: Column, profile: NumberProfile | LevelProfile, distance: float, alpha: float
    ) -> Departure:
        levels = profile if isinstance(profile, LevelProfile) else None
        noise = 1 + np.sqrt(len(levels.common) if levels else np.count_nonzero(profile.known.mix)) / 2

        def measure(split: Split) -> tuple[np.ndarray, np.ndarray]:
            tally = levels.pooled(self.ordinary.tally(column)) if levels else self.ordinary.bands(column)
            return mix_distance(tally.sum(axis=0) - tally, tally), noise / rows_of(tally)

        reading = Reading(distance, 0, noise / profile.valid, self.material, is_distance=True)
        key = (column.name, "mix", levels and levels.common.tobytes())
        return self._excused(column, self.ordinary.judge(key, measure, reading, alpha))


def _level_clause(profile: NumberProfile, now: Comparison) -> str:
    known, risen = profile.known, now.location > 0
    # The median stands still in a column that is mostly one value, or has few.
    by_median = known.distinct > 20 and (profile.median - known.scale.median) * now.location > 0
    measure, values = (
        ("median", (profile.median, known.scale.median)) if by_median else ("mean", (profile.mean, known.mean))
    )
    after, before = told_apart(*values)
    return f"has {'risen' if risen else 'fallen'}: its {measure} is {after}, against {before} in the reference"


def _spread_clause(profile: NumberProfile, widening: float) -> str:
    clause = f"is {'more' if widening > 0 else 'less'} spread out than in the reference"
    width = profile.quantiles[19] - profile.quantiles[1]
    if (width - profile.known.bulk) * widening <= 0:
        return clause
    after, before = told_apart(float(width), profile.known.bulk)
    return f"{clause}: the middle 90% of its values span {after}, against {before}"


def _category_clause(profile: LevelProfile, level: int | None, now: Share, usual: Share) -> str:
    subject = "holds rare levels" if level is None else f"is {quoted(profile.known.names[level])}"
    return f"{subject} in {format_share(now.value)} of rows, against {share_or_none(usual.value)} in the reference"


def _new_clause(profile: LevelProfile, new: Share) -> str:
    if profile.new_levels == 1 and profile.quotable_new:
        level = f"is {quoted(*profile.quotable_new)}, which the reference never had,"
    else:
        example = f", such as {quoted(next(iter(profile.quotable_new)))}," if profile.quotable_new else ""
        level = f"holds levels that the reference never had{example}"
    return f"{level} in {format_share(new.value)} of rows"


def _largest_move(profile: NumberProfile | LevelProfile, before: np.ndarray, after: np.ndarray) -> str:
    """The band or level whose share has changed most."""
    usual, now = before / before.sum(), after / after.sum()
    place = int(np.argmax(np.abs(now - usual)))
    label = band_labels(profile)[place]
    if isinstance(profile, LevelProfile):
        where = f"are {quoted(label)}" if place < len(profile.common) else "hold rare or new levels"
    else:
        where = f"are in the band {quoted(label.lower())}"
    return f"{format_share(now[place])} of rows {where}, against {share_or_none(usual[place])} in the reference"
