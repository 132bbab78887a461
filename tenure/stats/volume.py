"""How many rows a feed ordinarily brings, and how long it ordinarily pauses."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import betainc, chdtrc, stdtr

WEEK_HOURS = 168
# The longest pauses are incidents, not habit, on this share of the days.
_INCIDENTS = 0.02


@dataclass(frozen=True)
class Rhythm:
    """Counts per slot (a day, week or month) are negative binomial about a level for each day of the week."""

    # The usual count, and the number of slots behind it, by the slot's first day modulo 7.
    levels: np.ndarray
    slots: np.ndarray
    # The variance of the log of a slot's rate.
    between: float
    # Most slots hold the very same count, as with hourly readings.
    clockwork: bool
    # How many usually busy slots were empty.
    closures: int

    @classmethod
    def of(cls, days: np.ndarray, counts: np.ndarray, daily: bool) -> Self:
        levels, slots = np.full(7, _middle(counts)), np.full(7, len(counts))
        weekdays = days % 7
        if daily and len(np.unique(weekdays)) == 7:
            own = np.array([_middle(counts[weekdays == weekday]) for weekday in range(7)])
            seen = np.bincount(weekdays)
            if chdtrc(6, (seen * (own - own.mean()) ** 2).sum() / max(own.mean(), 1e-9)) < 0.01:
                levels, slots = own, seen
        expected = levels[weekdays]
        busy = expected >= 5
        between = 0.0
        if busy.sum() >= 3:
            errors = np.log((counts[busy] + 0.5) / (expected[busy] + 0.5))
            # Each level was fitted to its own few slots, which hides part of their spread.
            total = (1.4826 * np.median(np.abs(errors))) ** 2 * slots.mean() / max(slots.mean() - 1, 0.5)
            between = max(0.0, total - float(np.mean(1 / expected[busy])))
        clockwork = slots.min() >= 3 and busy.any() and np.mean(counts[busy] == expected[busy]) >= 0.6
        return cls(levels, slots, between, bool(clockwork), int((counts[expected >= 10] == 0).sum()))

    def expected(self, days: np.ndarray) -> np.ndarray:
        return self.levels[days % 7]

    def p_value(self, count: float, days: np.ndarray, scale: float = 1) -> float:
        """The one-sided chance of a count this far from what these slots bring, where all are `scale` times as busy.

        It is the larger of the negative binomial's tail and a log-t tail, since real volumes have long upper tails.
        """
        slots = self.slots[days % 7]
        level = float(np.maximum(self.expected(days), 0.5 / slots).sum())
        expected = level * scale
        # A clockwork count has far less sampling noise than a Poisson one.
        fineness = 10 if self.clockwork else 1
        variance = self.between * (1 + 1 / slots.min()) + len(days) / (level * slots.sum() * fineness)
        shape, mean, observed = 1 / variance, expected * fineness, count * fineness
        if count < expected:
            tail = betainc(shape, observed + 1, shape / (shape + mean))
        else:
            tail = betainc(max(observed, 1e-9), shape, mean / (shape + mean))
        if self.between == 0 or count < expected:
            return float(tail)
        return float(max(tail, stdtr(max(10, self.slots.max()), -np.log(count / expected) / np.sqrt(variance))))


def _middle(counts: np.ndarray) -> float:
    """The median, except for small counts, where it is too coarse."""
    median = float(np.median(counts))
    return median if median >= 10 else float(np.minimum(counts, 3 * np.quantile(counts, 0.75) + 5).mean())


@dataclass(frozen=True)
class Pace:
    """A clock that runs fast in the feed's busy hours and stops in its quiet ones, so that a night is no gap.

    All times are hours on the local wall clock. A week of busy hours is still 168 long.
    """

    # The busy hours that have passed by the start of each hour of the week.
    elapsed: np.ndarray
    # Distinct times per busy hour.
    rate: float
    # The longest ordinary pause, in busy hours.
    usual: float
    clockwork: bool

    @classmethod
    def of(cls, stamps: np.ndarray) -> Self:
        """`stamps` are sorted and distinct, and at least two."""
        span = stamps[-1] - stamps[0]
        cycle = WEEK_HOURS if span >= 0.95 * WEEK_HOURS else 24 if span >= 23 else 1
        covered = np.unique(np.floor(stamps / 24)).astype(int)
        hours = np.arange(int(np.floor(stamps[0])), int(np.floor(stamps[-1])) + 1)
        # Weeks without any row lie between the parts of a reference, and are not quiet hours.
        hours = hours[np.isin(hours // WEEK_HOURS, covered // 7)]
        arrivals = np.bincount(np.floor(stamps).astype(int) % cycle, minlength=cycle)
        weights = np.tile(arrivals / np.maximum(np.bincount(hours % cycle, minlength=cycle), 1), WEEK_HOURS // cycle)
        elapsed = np.concatenate([[0], np.cumsum(weights / weights.mean())])
        pauses = np.diff(_busy(elapsed, stamps))
        rate = float(weights.mean())
        steps = np.diff(stamps)
        clockwork = bool(len(steps) >= 20 and np.mean(np.isclose(steps, np.median(steps), rtol=0.02)) >= 0.8)
        # In a thin reference, long pauses come by chance. That is no habit.
        real = np.ones(len(pauses), bool) if clockwork else pauses * rate > np.log(100 * len(pauses) / len(covered))
        longest = np.zeros(len(covered))
        np.maximum.at(longest, np.searchsorted(covered, np.floor(stamps[:-1][real] / 24)), pauses[real])
        incidents = max(int(len(covered) >= 7), int(_INCIDENTS * len(covered)))
        return cls(elapsed, rate, float(np.sort(longest)[-1 - incidents]), clockwork)

    def busy(self, hours: np.ndarray) -> np.ndarray:
        return _busy(self.elapsed, hours)

    def p_value(self, pause: float, length: float, stamps: int) -> float:
        """A bound on the chance of such a pause among so many times that fall at random in `length` busy hours.

        Under ten times say too little about their own rate, so half the reference's is used.
        """
        if self.clockwork:
            return 0.0
        if stamps >= 10:
            return min(1.0, (stamps + 1) * max(0.0, 1 - pause / max(length, pause, 1e-9)) ** stamps)
        return min(1.0, (1 + self.rate * max(0.0, length - pause)) * float(np.exp(-self.rate * pause / 2)))


def _busy(elapsed: np.ndarray, hours: np.ndarray) -> np.ndarray:
    weeks, within = np.divmod(hours, WEEK_HOURS)
    return weeks * WEEK_HOURS + np.interp(within, np.arange(WEEK_HOURS + 1), elapsed)
