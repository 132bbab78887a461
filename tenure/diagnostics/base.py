"""What a diagnostic is given, what it must declare, and what it returns."""

from abc import abstractmethod
from typing import ClassVar, Literal

from pydantic import Field

from tenure.evaluation.study import NO_MODEL, Study
from tenure.methods import Method
from tenure.results import Part, Result, Unchecked

Needs = Literal["predictions", "model", "refit"]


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


class Diagnostic(Method):
    """Every parameter has a default, so that the whole suite can run with none given."""

    needs: ClassVar[Needs] = "predictions"
    # Of a method that cannot use sampling weights: what it does in their place.
    unweighted: ClassVar[str] = ""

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
        result = self.guarded(lambda: self.run(study), Diagnosis, self.rows_read(study))
        if not (self.unweighted and study.is_weighted):
            return result
        weights = Unchecked(key="weights", columns=[study.schema.named("weight") or ""], reason=self.unweighted)
        return result.model_copy(update={"unchecked": [*result.unchecked, weights]})

    def rows_read(self, study: Study) -> int:
        return study.table.rows
