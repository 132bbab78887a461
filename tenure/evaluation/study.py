"""The cases on which one model version is diagnosed or guarded, and all else that is known about it."""

import zlib
from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Literal, TypeVar

import numpy as np

from tenure.errors import Refused
from tenure.evaluation.cases import Cases, read_cases
from tenure.evaluation.metrics import METRICS, MetricKind, guessing_level, main_metric
from tenure.evaluation.rows import has_predictions
from tenure.evaluation.scale import Scale
from tenure.evaluation.units import Converted, Units
from tenure.models.base import Model
from tenure.schema import Schema
from tenure.stats.estimates import Estimate
from tenure.tables import Table

T = TypeVar("T")
Split = Literal["training", "validation", "test", "external", "production"]
NO_PREDICTIONS = "It needs the model's predictions, or a model to make them."
NO_MODEL = "It needs a model that Tenure can call."


class Cancelled(BaseException):
    """Raised by `Study.progress` to stop the work. Not an Exception, so that it never becomes an `error` result."""


@dataclass(frozen=True)
class Challenger:
    """Another version of the model, to compare on the same cases."""

    # Its own scored cases, matched to the study's by id.
    table: Table | None = None
    model: Model | None = None


@dataclass(frozen=True, eq=False)
class Study:
    """The cases under study, and everything else that is known about the model version."""

    table: Table
    # What those cases are.
    split: Split = "validation"
    # The model's other data, where it is known and is not `table` itself.
    training: Table | None = None
    validation: Table | None = None
    # The version's own decision threshold, and the cut points between its risk bands.
    threshold: float | None = None
    bands: tuple[float, ...] = ()
    model: Model | None = None
    challengers: Mapping[str, Challenger] = field(default_factory=dict)
    # How many other model versions or model files have already been judged on these same cases.
    earlier_uses: int = 0
    # What people have recorded in answer to earlier `Question`s, by key.
    answers: Mapping[str, str] = field(default_factory=dict)
    seed: int = 0
    # Long work calls it every second or so with the share that is done. It may raise Cancelled.
    progress: Callable[[float], None] = lambda share: None
    # False where the suite had the model make the predictions in `table`, so that they say nothing of production.
    predictions_logged: bool = True
    _learned: dict[Hashable, Any] = field(default_factory=dict, repr=False)

    @property
    def schema(self) -> Schema:
        return self.table.schema

    @property
    def reference(self) -> Table:
        """The validation data where it has predictions, so that later cases cannot turn a fault into a rule."""
        tables = (self.validation, self.table, self.training)
        return next((table for table in tables if table and has_predictions(table)), self.table)

    @property
    def scale(self) -> Scale:
        return self.learn(("scale", self.reference), lambda: Scale.of(self.reference))

    @property
    def is_weighted(self) -> bool:
        return self.table.has(self.schema.named("weight"))

    def answer(self, key: str) -> str:
        """The recorded choice in lower case, or "" if there is none."""
        return self.answers.get(key, "").strip().casefold()

    def random(self, purpose: str) -> np.random.Generator:
        """A stream for each purpose, so that no result depends on what ran before it."""
        return np.random.default_rng([self.seed, zlib.crc32(purpose.encode())])

    def learn(self, key: Hashable, compute: Callable[[], T]) -> T:
        """Compute something once for all diagnostics. Copies made with `dataclasses.replace` share the answer."""
        if key not in self._learned:
            self._learned[key] = compute()
        return self._learned[key]


def model_of(study: Study, model: Model | None = None) -> Model:
    """The study's model, or another, answering in the units of the version's predictions."""
    if (model := model or study.model) is None:
        raise Refused(NO_MODEL)
    units = units_of(study, model)
    return model if units == Units() else Converted(model, units)


def units_of(study: Study, model: Model) -> Units:
    def settle() -> Units:
        return Units.of(model, study.reference, study.scale) if has_predictions(study.reference) else Units()

    return study.learn(("units", model), settle)


def cases_of(study: Study, table: Table | None = None) -> Cases:
    """The cases of the study's own table, or of another such as its training data."""
    chosen = study.table if table is None else table
    return study.learn(("cases", chosen), lambda: read_cases(chosen, study.scale))


def lacks_outcomes(study: Study) -> str | None:
    return None if study.table.has(study.schema.named("target")) else "It needs the outcomes."


def unscored(study: Study) -> str | None:
    """Why predictions cannot be compared with outcomes, for a diagnostic's `unsuited`."""
    if reason := lacks_outcomes(study):
        return reason
    return None if has_predictions(study.table) else NO_PREDICTIONS


def measured(study: Study, cases: Cases, kind: MetricKind) -> Estimate | None:
    return study.learn((cases, kind), lambda: kind.measure(cases))


def gain_over_chance(study: Study, cases: Cases) -> Estimate | None:
    """How far the main metric is above what guessing gives. For a regression, R²."""
    kind = METRICS["r2"] if cases.task == "regression" else main_metric(cases)
    if (found := measured(study, cases, kind)) is None:
        return None
    level = guessing_level(kind, cases)
    return replace(found, value=found.value - level, low=found.low - level, high=found.high - level)
