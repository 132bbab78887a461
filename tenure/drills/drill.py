"""A drill from start to end: the trials, the search for the smallest fault, the harm, and a remedy."""

import math
from bisect import bisect_left
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import lru_cache

import numpy as np

from tenure.drills.batches import Batches, Supply
from tenure.drills.days import Clock
from tenure.drills.harm import harm_of
from tenure.drills.injection import UNCALLABLE, Injector
from tenure.drills.rates import Rate, detection_rating
from tenure.drills.remedies import candidates
from tenure.drills.report import RELIABLY, DrillReport, Remedy
from tenure.drills.series import Exercise, Series
from tenure.drills.trials import Stage
from tenure.errors import Refused
from tenure.formats import capitalised, counted, format_share
from tenure.models.base import Model

# Raise it whenever the same inputs could give another report.
METHOD_VERSION = 2
# Trials for each size or remedy that is only being screened.
SCREENING = 30
# A check that alarms on more healthy batches than this is soon ignored.
NOISY = 0.1
# No remedy is sought beyond one that catches this share.
SURELY = 0.98


class Driller:
    """Drills one model. Its drills share the healthy results, so each after the first is quicker."""

    def __init__(
        self,
        supply: Supply,
        model: Model | None = None,
        seed: int = 0,
        no_model: str = UNCALLABLE,
        pulse: Callable[[], None] = lambda: None,
    ) -> None:
        """`pulse` is called often, and may raise to stop the work."""
        self.supply = supply
        self.seed = seed
        self.pulse = pulse
        self.injector = Injector(model, seed, no_model)
        self._stages = lru_cache(maxsize=3)(self._stage)

    def run(self, exercise: Exercise) -> DrillReport:
        """Refused if the fault does not suit the data, or there is too little."""
        fault = exercise.fault
        if reason := fault.unsuited(self.supply.reference.schema):
            raise Refused(reason)
        series = self.series(exercise)
        trials = [series.trial(number) for number in range(exercise.trials)]
        caught = [each for each in trials if each.catches]
        detection, false_alarms = series.rate(len(caught)), series.false_alarms()
        days, followed_days = series.days_to_detection(trials)
        harm = harm_of(series.injection, self.supply.reference, self.seed)
        smallest_size, smallest = self._smallest(exercise, detection.value)
        remedy = self._remedy(exercise) if detection.value < RELIABLY else None
        batches = series.stage.batches
        return DrillReport(
            fault=str(fault),
            batches=exercise.trials,
            batch_rows=batches.pool.batch_rows,
            period="batch" if batches.clock.by_file else batches.clock.unit or "batch",
            seed=self.seed,
            within_days=exercise.within_days,
            detection=detection,
            rating=detection_rating(detection),
            any_alarm=float(np.mean([each.alarmed for each in trials])),
            opens_finding=sum(any(catch.opens_finding for catch in each.catches) for each in caught) / len(trials),
            false_alarms=false_alarms,
            checks=[series.rates_of(watch, trials) for watch in exercise.watches],
            median_days=_reached(days, 0.5),
            slow_days=_reached(days, RELIABLY),
            followed_days=followed_days,
            smallest_size=smallest_size,
            smallest=smallest,
            harm=harm,
            remedy=remedy,
            advice=_advice(detection, false_alarms, remedy, _reached(days, RELIABLY)),
            notes=series.notes(),
        )

    def series(self, exercise: Exercise) -> Series:
        periods = [watch.period for watch in exercise.watches] or [exercise.period]
        clock = max(map(self.supply.clock, periods), key=lambda clock: clock.days)
        with_outcomes = exercise.fault.changes_outcomes or any(each.method.needs_outcomes for each in exercise.watches)
        if with_outcomes and self.supply.outcome_days is None:
            raise Refused("How soon this is caught depends on how many days an outcome takes. State them under Data.")
        # One stage serves both, unless some rows lack their outcomes.
        is_narrower = not (self.supply.matured.all() and self.supply.production.has(self._target))
        return Series(self._stages(clock, with_outcomes and is_narrower), self.injector, exercise)

    @property
    def _target(self) -> str | None:
        return self.supply.reference.schema.named("target")

    def _stage(self, clock: Clock, with_outcomes: bool) -> Stage:
        return Stage(Batches(self.supply, clock, with_outcomes, self.seed), self.seed, self.pulse)

    def _screening(self, exercise: Exercise) -> Series:
        return self.series(replace(exercise, trials=min(SCREENING, exercise.trials)))

    def _is_reliable(self, exercise: Exercise) -> bool:
        try:
            return self._screening(exercise).is_reliable()
        except Refused:
            return False

    def _smallest(self, exercise: Exercise, caught: float) -> tuple[float | None, str]:
        """By bisection, on the understanding that a larger fault is caught at least as often."""
        fault = exercise.fault
        if fault.sizes is None:
            return None, "This fault has only one size."
        ladder = fault.sizes.ladder(fault.size)
        own = ladder.index(fault.size)
        low, high = (0, own) if caught >= RELIABLY else (own + 1, len(ladder))

        def is_caught(size: float) -> bool:
            return self._is_reliable(replace(exercise, fault=replace(fault, size=size)))

        found = bisect_left(ladder, True, low, high, key=is_caught) if exercise.watches else len(ladder)
        if found == len(ladder):
            return None, f"None, up to {fault.sizes.write(ladder[-1])}."
        size = fault.sizes.write(ladder[found])
        return ladder[found], f"{capitalised(size)}{', the smallest that was tried' if not found else ''}."

    def _remedy(self, exercise: Exercise) -> Remedy | None:
        """The first that is sure and quiet by itself, or else the best of those that are reliable."""
        schema, found = self.supply.reference.schema, []
        for step, text, watch in candidates(exercise.fault, schema, exercise.watches, exercise.others, exercise.period):
            alone = replace(exercise, watches=[watch])
            if not self._is_reliable(alone) or self._screening(alone).false_alarms().value > 2 * NOISY:
                continue
            series = self.series(alone)
            if (false_alarms := series.false_alarms()).value > NOISY:
                continue
            detection = series.rate(sum(bool(series.trial(number).catches) for number in range(alone.trials)))
            if detection.value >= RELIABLY:
                remedy = Remedy(
                    step=step,
                    text=text,
                    check=watch.check,
                    kind=watch.method.key,
                    parameters=watch.method.to_stored(),
                    period=watch.period,
                    detection=detection,
                    false_alarms=false_alarms,
                    rating=detection_rating(detection),
                )
                found.append(remedy)
            if detection.value >= SURELY:
                break
        return max(found, key=lambda remedy: remedy.detection.value, default=None)


def _reached(days: Sequence[float], share: float) -> float | None:
    day = sorted(days)[math.ceil(share * len(days)) - 1]
    return None if math.isinf(day) else day


def _advice(detection: Rate, false_alarms: Rate, remedy: Remedy | None, slow_days: float | None) -> str:
    sentences = []
    if detection.value < RELIABLY and slow_days:
        sentences.append(
            f"It is reliably caught after {counted(round(slow_days), 'day')}. Allow that, if it is soon enough."
        )
    if remedy:
        sentences.append(
            f"{remedy.text}. In the same trials that caught {remedy.detection}, which rates {remedy.rating}, "
            f"and alarmed on {format_share(remedy.false_alarms.value)} of batches without the fault."
        )
    elif detection.value < RELIABLY:
        sentences.append(
            "No check or limit that Tenure tried catches this fault reliably while staying quiet without it. "
            "Prevent it, or add a manual control."
        )
    elif detection.low < 0.8:
        sentences.append("The rating is cautious because there is little data. Drill again when more has arrived.")
    if false_alarms.value > NOISY:
        sentences.append(
            f"The checks already alarm on {format_share(false_alarms.value)} of batches without the fault, and an "
            "alarm that would have sounded anyway does not count."
        )
    return " ".join(sentences)
