"""What a diagnostic is given, what it must declare, and what it returns."""

import zlib
from abc import abstractmethod
from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass, field
from typing import Any, ClassVar, Literal, TypeVar

import numpy as np
from pydantic import Field

from tenure.errors import Refused
from tenure.methods import Method
from tenure.models.base import Model
from tenure.results import Part, Result
from tenure.schema import Schema
from tenure.tables import Table

T = TypeVar("T")
Split = Literal["training", "validation", "test", "external", "production"]
Needs = Literal["predictions", "model", "refit"]
NO_MODEL = "It needs a model that Tenure can call."


class Cancelled(BaseException):
    """Raised by `Study.progress` to stop the work. Not an Exception, so that it never becomes an `error` result."""


@dataclass(frozen=True)
class Rival:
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
    rivals: Mapping[str, Rival] = field(default_factory=dict)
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


def model_of(study: Study) -> Model:
    if study.model is None:
        raise Refused(NO_MODEL)
    return study.model


class Question(Part):
    """Something that only a person can say. The answer comes back in `Study.answers`, and may change the verdict."""

    # Stable from run to run, such as "known:duration".
    key: str
    text: str
    # The answers on offer, such as yes and no. Empty for free text.
    choices: list[str] = []


class Attachment(Part):
    """A table to download, such as a recalibration mapping. It is written as CSV."""

    name: str
    title: str
    headers: list[str]
    rows: list[list[str | int | float | None]]
    # Whether it shows single cases, which makes it row data: kept apart, erasable, and never in a PDF.
    about_cases: bool = False


class Diagnosis(Result):
    questions: list[Question] = []
    attachments: list[Attachment] = Field(default=[], exclude=True)


class StoredReport(Part):
    """A suite's results as a server keeps them."""

    results: list[Diagnosis] = []
    notes: list[str] = []
    # The reason for each, by title.
    not_run: dict[str, str] = {}


class Diagnostic(Method):
    """Every parameter has a default, so that the whole suite can run with none given."""

    needs: ClassVar[Needs] = "predictions"

    def unsuited(self, study: Study) -> str | None:
        """Why the method does not apply, or what it lacks. The suite then lists it as not run. Must be quick.

        A model that is missing or cannot be refitted is dealt with from `needs`.
        """
        return None

    @abstractmethod
    def run(self, study: Study) -> Diagnosis: ...

    def not_run_because(self, study: Study) -> str | None:
        if self.needs != "predictions" and study.model is None:
            return NO_MODEL
        if self.needs == "refit" and study.model and study.model.not_refittable:
            return study.model.not_refittable
        return self.unsuited(study)

    def evaluate(self, study: Study) -> Diagnosis:
        return self.guarded(lambda: self.run(study), Diagnosis, study.table.rows)
