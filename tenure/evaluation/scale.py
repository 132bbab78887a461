"""What a model's predictions are and which way they run: as stated, or else as its reference shows."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from tenure.evaluation.rows import RowReader
from tenure.schema import ScaleKind
from tenure.stats import influence
from tenure.stats.bounds import ROUNDING
from tenure.stats.concordance import concordance
from tenure.tables import Table

# A column keeps its meaning despite this share of odd cells, or despite the larger share of codes such as -1 and 999.
_STRAYS, _CODES = 0.005, 0.02
# Values from 0 to 100 are percentages if, read so, they are within this factor of the outcome's rate.
_PLAUSIBLE = 4
# Whole numbers that stop short of this are points.
_MOST_POINTS = 30
# The standard errors below an AUC of 0.5 at which a score clearly runs downwards.
_CLEARLY = 3


def lie_within(values: np.ndarray, least: float, most: float) -> bool:
    """Whether all do but a few strays. More than a few fractions just outside are the tail of something else."""
    strays = values[(values < least) | (values > most)]
    are_codes = ((strays == np.round(strays)) | (np.abs(strays) > 10 * most)).all()
    return len(strays) <= (max(_CODES * len(values), len(values) >= 20) if are_codes else _STRAYS * len(values))


@dataclass(frozen=True)
class Scale:
    kind: ScaleKind = "score"
    higher_is_safer: bool = False
    # How the predictions are read, wherever that is not as a probability of the outcome.
    notes: tuple[str, ...] = ()

    @classmethod
    def of(cls, reference: Table) -> Self:
        """Worked out at each reading and never stored, so that the feeds of earlier releases need no migration."""
        schema = reference.schema
        if schema.task == "regression":
            return cls()
        if schema.task == "multiclass":
            return cls._of_classes(RowReader(reference).class_scores())
        if schema.band_order:
            return cls(notes=(f"The bands are scored from 1, lowest risk first: {', '.join(schema.band_order)}.",))
        name = schema.named("prediction")
        kind = schema.scale or _kind(reference)
        notes = [] if schema.scale or kind == "probability" else [_INFERRED[kind].format(name)]
        higher_is_safer = bool(schema.higher_is_safer)
        if schema.higher_is_safer is None and kind == "score" and _runs_downwards(reference):
            higher_is_safer = True
            notes.append(f"The reference shows that a higher {name} makes the outcome less likely, so it is read so.")
        elif higher_is_safer:
            notes.append(f"A higher {name} makes the outcome less likely, as was stated.")
        return cls(kind, higher_is_safer, tuple(notes))

    @classmethod
    def _of_classes(cls, given: np.ndarray | None) -> Self:
        if given is None:
            return cls("decision")
        totals = given.sum(axis=1)[given.any(axis=1)]
        total = float(np.median(totals)) if len(totals) else 1.0
        if abs(total / 100 - 1) <= ROUNDING:
            return cls("percentage", notes=("The classes' columns add up to 100, so they are read as percentages.",))
        if 2 * (np.abs(totals - 1) > ROUNDING).sum() > len(totals):
            return cls(notes=("The classes' columns do not add up to 1, so only the highest of them is judged.",))
        return cls("probability")

    @property
    def is_probability(self) -> bool:
        return self.kind in ("probability", "percentage")

    @property
    def top(self) -> float:
        """The greatest prediction, unless it is a score."""
        return 100.0 if self.kind == "percentage" else 1.0

    def risks(self, predictions: np.ndarray) -> np.ndarray:
        """Turned so that higher is likelier. Percentages become probabilities."""
        if self.kind == "score":
            return -predictions if self.higher_is_safer else predictions
        shares = predictions / 100 if self.kind == "percentage" else predictions
        return 1 - shares if self.higher_is_safer else shares

    def predictions(self, risks: np.ndarray) -> np.ndarray:
        """Back in the model's own terms."""
        if self.kind == "score":
            return self.risks(risks)
        return self.top * (1 - risks if self.higher_is_safer else risks)

    def threshold(self, stated: float | None) -> float | None:
        """Predictions that are decisions need none."""
        return 0.5 if self.kind == "decision" else stated

    def flagged(self, predictions: np.ndarray, threshold: float) -> np.ndarray:
        """The risky side of a threshold. A prediction that equals it always counts as above it."""
        return (predictions >= threshold) != self.higher_is_safer


_INFERRED: dict[ScaleKind, str] = {
    "decision": "The predictions in {} are 0 or 1, so they are read as decisions and not as probabilities.",
    "percentage": "The predictions in {} are read as percentages. If they are points, state that the scale is a score.",
    "score": "The predictions in {} leave 0 to 1, so they are read as scores. If they are percentages, state that.",
}


def _kind(reference: Table) -> ScaleKind:
    reader = RowReader(reference)
    given = reader.numbers(reference.schema.named("prediction"), "prediction")
    values = given[reader.usable]
    if lie_within(values, 0, 1):
        within = values[(values >= 0) & (values <= 1)]
        return "decision" if len(within) and np.ptp(within) and np.isin(within, (0, 1)).all() else "probability"
    within = values[(values >= 0) & (values <= 100)]
    if not lie_within(values, 0, 100) or (within.max() <= _MOST_POINTS and (within == np.round(within)).all()):
        return "score"
    reader.drop((given < 0) | (given > 100), "a stray")
    events, weights = reader.outcomes(), reader.weights()
    if not (known := reader.usable).any():
        return "score"
    rate, mean = (
        np.average(part[known], weights=None if weights is None else weights[known]) for part in (events, given)
    )
    expected = 1 - mean / 100 if reference.schema.higher_is_safer else mean / 100
    return "percentage" if rate / _PLAUSIBLE <= expected <= rate * _PLAUSIBLE else "score"


def _runs_downwards(reference: Table) -> bool:
    reader = RowReader(reference)
    scores = reader.numbers(reference.schema.named("prediction"), "prediction")
    events, durations = reader.outcomes() == 1, reader.durations()
    if not (known := reader.usable).any():
        return False
    if durations is None:
        found = influence.auc_score(events[known], scores[known])
    else:
        found = concordance(reference.schema.horizon or 0, durations[known], events[known], scores[known])
    return found is not None and found.value + _CLEARLY * influence.symmetric(found, None).error < 0.5
