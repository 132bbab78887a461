"""Many trials of one fault against one set of checks."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from statistics import fmean
from typing import NamedTuple

import numpy as np

from tenure.drills.fault import Fault
from tenure.drills.injection import Injector
from tenure.drills.rates import Rate, rate_of
from tenure.drills.report import RELIABLY, CheckRates
from tenure.drills.trials import Catch, Look, Stage, Trial, Watch, alarms
from tenure.formats import counted
from tenure.tables.extracts import EVEN_SAMPLE

TRIALS = 100
# Where faults are often missed at first, some trials are followed for more batches, to time their detection.
FOLLOWED, FOLLOWED_BATCHES = 12, 6
# The most batches over which an alarm can count, however many days are allowed.
MOST_BATCHES = 12
# A reliable check misses this many in a row only once in a thousand times.
HOPELESS = 3


@dataclass(frozen=True)
class Exercise:
    """What is to be drilled."""

    fault: Fault
    watches: Sequence[Watch]
    # The period for a check that is yet to be added.
    period: str = "batch"
    # The model's other checks, which a remedy may name.
    others: Sequence[Watch] = ()
    within_days: int | None = None
    trials: int = TRIALS


class Outcome(NamedTuple):
    catches: list[Catch]
    # Whether any check alarmed on the first batch, even as it would have without the fault.
    alarmed: bool


class Series:
    def __init__(self, stage: Stage, injector: Injector, exercise: Exercise) -> None:
        self.stage, self.exercise = stage, exercise
        self.injection = injector.of(exercise.fault, stage.batches.pool)

    def trial(self, number: int) -> Outcome:
        trial, within = Trial(self.stage, self.injection, number), self.exercise.within_days
        looks = [look for look in trial.looks(self.exercise.watches, self._batches) if look.day <= (within or math.inf)]
        first = [look for look in looks if look.is_first]
        silences = [each for each in self._silence(trial) if each.day <= (within or math.inf)]
        catches = [*silences, *trial.catches(first)] or list(islice(trial.catches(looks), 1))
        return Outcome(catches, bool(silences) or any(map(trial.alarms, first)))

    def is_reliable(self) -> bool:
        """It stops as soon as too many are missed, or all of the first few."""
        allowed, misses = round((1 - RELIABLY) * self.exercise.trials), 0
        for number in range(self.exercise.trials):
            misses += not self.trial(number).catches
            if misses > allowed or misses == number + 1 == HOPELESS:
                return False
        return True

    def rate(self, hits: int) -> Rate:
        if self.stage.batches.are_real:
            return rate_of(hits, self.exercise.trials, distinct=self._worth)
        return rate_of(hits, self.exercise.trials, worth=self._worth)

    def false_alarms(self) -> Rate:
        return self.rate(sum(map(bool, self._noisy)))

    def rates_of(self, watch: Watch, outcomes: Sequence[Outcome]) -> CheckRates:
        caught = [any(catch.watch in (watch, None) for catch in each.catches) for each in outcomes]
        noisy = [watch in watches for watches in self._noisy]
        return CheckRates(name=watch.method.name, detection=fmean(caught), false_alarms=fmean(noisy))

    def days_to_detection(self, outcomes: Sequence[Outcome]) -> tuple[list[float], float]:
        """For each trial that was followed, infinite if it was never caught. And for how many days they were."""
        days = [min((catch.day for catch in each.catches), default=math.inf) for each in outcomes]
        last = max((look.day for look in self._later_looks(Trial(self.stage, self.injection, 0))), default=0)
        if np.isfinite(days).mean() >= RELIABLY:
            return days, last
        for number, day in enumerate(days := days[:FOLLOWED]):
            if math.isinf(day):
                trial = Trial(self.stage, self.injection, number)
                later = [*self._silence(trial), *islice(trial.catches(self._later_looks(trial)), 1)]
                days[number] = min((catch.day for catch in later), default=math.inf)
        return days, last

    def notes(self) -> list[str]:
        batches, supply = self.stage.batches, self.stage.supply
        how = f"whole real {supply.grain}s" if batches.by_day else "single rows, which hides how real batches differ"
        notes = [
            f"The batches were put together from {how}. The trials drew on {self._worth:,.0f} batches’ worth of "
            f"the {counted(batches.pool.rows, 'row')} available, and the 95% intervals allow for that."
        ]
        if supply.is_sampled:
            notes.append(EVEN_SAMPLE)
        if batches.spare_rows:
            notes.append(f"{batches.spare_rows:,} of those come from test or external sets.")
        for rows, reason in ((~supply.fresh, "they fitted the baseline"), (~supply.sound, "their data was broken")):
            if rows.any():
                notes.append(f"Left out because {reason}: {counted(int(rows.sum()), 'production row')}.")
        if self._batches > batches.worth and any(watch.method.pools for watch in self.exercise.watches):
            notes.append("The days allowed outlast the data, so rows come twice, and checks that pool seem surer.")
        if not self.exercise.watches:
            notes.append("No scheduled check is tied to this failure mode.")
        if self.injection.rewriting.unscored:
            notes.append(f"{self.injection.rewriting.unscored} No check sees the predictions change.")
        return notes

    @property
    def _batches(self) -> int:
        """Those on which an alarm counts."""
        within = self.exercise.within_days
        return min(MOST_BATCHES, math.ceil(within / self.stage.batches.clock.days)) if within else 1

    def _silence(self, trial: Trial) -> list[Catch]:
        return [catch] if self.exercise.watches and (catch := trial.silence()) else []

    def _later_looks(self, trial: Trial) -> list[Look]:
        return trial.looks(self.exercise.watches, FOLLOWED_BATCHES)

    @cached_property
    def _noisy(self) -> list[set[Watch]]:
        """For each trial, the checks that alarm on its first batch without the fault."""
        noisy = []
        for number in range(self.exercise.trials):
            looks = Trial(self.stage, self.injection, number).looks(self.exercise.watches, 1)
            noisy.append({look.watch for look in looks if alarms(self.stage.twin(look, number))})
        return noisy

    @cached_property
    def _worth(self) -> float:
        used, drawn = np.zeros(self.injection.pool.rows, bool), 0
        for number in range(self.exercise.trials):
            rows = self.stage.draw(number, 0).rows
            used[rows], drawn = True, drawn + len(rows)
        return max(1.0, float(used.sum()) * self.exercise.trials / max(drawn, 1))
