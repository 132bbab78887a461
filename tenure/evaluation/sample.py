"""Cases in one shape for every task, and the parts that they are split into."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from tenure.evaluation.cases import NOT_FOLLOWED, Cases
from tenure.evaluation.study import Study, cases_of
from tenure.formats import counted
from tenure.stats.design import average
from tenure.stats.estimates import Estimate
from tenure.stats.mappings import even_cuts
from tenure.stats.splitting import dealt
from tenure.tables import Table

TRAINED_ON = "The model was trained on these cases, so the figures flatter it."


@dataclass(frozen=True, eq=False)
class Sample(Cases):
    """Two-way outcomes are booleans. A survival model's is the event by the horizon, weighted for censoring."""

    # False where it is empty because nobody was followed as far as the horizon.
    followed: bool = True

    @property
    def event_weights(self) -> np.ndarray | None:
        return self.weights

    def average(self, values: np.ndarray) -> Estimate:
        return average(values, self.weights, self.subjects)

    def average_within(self, values: np.ndarray, inside: np.ndarray) -> Estimate | None:
        chosen = values[inside]
        weights, subjects = (None if part is None else part[inside] for part in (self.weights, self.subjects))
        return average(chosen, weights, subjects) if len(chosen) else None

    def shuffled(self, seed: int) -> np.ndarray:
        """A random place in [0, 1) for each case, which a subject's cases share."""
        return dealt(self.subject_codes, np.zeros(len(self), int), np.random.default_rng([seed, len(self)]))

    def folds(self, count: int, seed: int) -> np.ndarray:
        return (self.shuffled(seed) * count).astype(int)

    def halves(self, seed: int) -> tuple["Sample", "Sample"]:
        first = self.shuffled(seed) < 0.5
        return self.take(first), self.take(~first)

    def at_most(self, most: int, seed: int, classes: np.ndarray | None = None) -> Self:
        part = super().at_most(most, seed, classes)
        note = f"A random {len(part):,} of the {len(self):,} cases were used."
        return part if part is self else replace(part, notes=[*self.notes, note])

    @property
    def targets(self) -> np.ndarray:
        """The outcome as columns of numbers: one, or one for each of the commonest classes."""
        if self.task != "multiclass":
            return self.outcomes[:, None].astype(float)
        return (self.outcomes[:, None] == self.common_classes).astype(float)

    @property
    def common_classes(self) -> np.ndarray:
        sizes = np.bincount(self.outcomes)
        return np.argsort(-sizes, kind="stable")[: min(np.count_nonzero(sizes), 20)]


def sample_of(study: Study, table: Table | None = None) -> Sample:
    return as_sample(cases_of(study, table))


def as_sample(cases: Cases) -> Sample:
    sample = Sample(**vars(cases))
    if cases.task in ("multiclass", "regression"):
        return sample
    if not len(cases) or not cases.reaches_horizon:
        notes = cases.notes + [NOT_FOLLOWED] * bool(len(cases))
        return replace(sample, outcomes=cases.outcomes == 1, notes=notes, followed=not len(cases)).take(
            np.empty(0, int)
        )
    struck, weights = cases.events, cases.event_weights
    if cases.durations is None or weights is None:
        return replace(sample, outcomes=struck)
    note = (
        f"The outcome is the event by {cases.horizon:g}. Follow-up ended sooner for "
        f"{counted(int((weights == 0).sum()), 'case')}, and the rest are weighted to stand for them."
    )
    return replace(sample, outcomes=struck, weights=weights, notes=[*cases.notes, note]).take(weights > 0)


def output_of(sample: Sample) -> np.ndarray:
    return sample.predictions if sample.probabilities is None else sample.probabilities.max(axis=1)


def like_predictions(sample: Sample, values: np.ndarray) -> np.ndarray:
    """For each case, the mean of these values among the cases with predictions like its own."""
    count = int(np.clip(len(sample) // 50, 2, 100))
    if sample.task == "multiclass":
        count = max(count // len(np.unique(sample.predictions)), 1) if sample.probabilities is not None else 1
    places = np.searchsorted(even_cuts(output_of(sample).astype(float), count), output_of(sample))
    if sample.task == "multiclass":
        places = places + (places.max() + 1) * sample.predictions
    return np.bincount(places, sample.mass * values)[places] / np.bincount(places, sample.mass)[places]
