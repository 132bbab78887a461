"""What the diagnostics that refit have in common: their bounds, and the account of what was refitted on."""

from abc import abstractmethod
from typing import Any, ClassVar

from pydantic import Field

from tenure.diagnostics.base import Diagnosis, Diagnostic, Needs
from tenure.diagnostics.concerns import rows_bound
from tenure.diagnostics.refit.bench import Bench
from tenure.diagnostics.refit.fitting_set import source_of
from tenure.evaluation.study import Study
from tenure.formats import counted
from tenure.results import Metric


def score_limit(default: float, title: str, description: str) -> Any:
    return Field(default=default, gt=0, le=1, title=title, description=f"{description} In AUC, or R² for a regression.")


class RefitDiagnostic(Diagnostic):
    needs: ClassVar[Needs] = "refit"
    method_version = 2
    unweighted = "A refit takes no sampling weights, so each row counts once, in fitting and in scoring."

    most_rows: int = rows_bound(5000)
    folds: int = Field(default=3, ge=2, le=10, title="Folds", description="Each comparison costs this many refits.")
    least_rows: int = Field(
        default=50, ge=30, le=100_000, title="Least rows", description="With fewer, the data is insufficient."
    )
    least_of_each: int = Field(
        default=10, ge=5, le=10_000, title="Least cases of each outcome", description="Two outcomes must have so many."
    )

    def unsuited(self, study: Study) -> str | None:
        if study.schema.task == "survival":
            return "A refit takes one outcome for each row, so it cannot allow for censored follow-up."
        if not source_of(study).has(study.schema.named("target")):
            return "It needs the outcomes" + ("." if study.training is None else " of the training data.")
        return None

    @abstractmethod
    def expected_refits(self, features: int) -> int:
        """For showing progress."""

    @abstractmethod
    def examine(self, bench: Bench) -> Diagnosis: ...

    def run(self, study: Study) -> Diagnosis:
        expected = self.expected_refits(len(study.model.inputs) if study.model else 0)
        bench = Bench(study, self.most_rows, self.folds, expected)
        sample = bench.sample
        if lack := sample.too_few(self.least_rows, self.least_of_each):
            return Diagnosis(verdict="insufficient", summary=lack, rows_used=len(sample), notes=list(sample.notes))
        found = self.examine(bench)
        update = {
            "rows_used": len(sample),
            "metrics": found.metrics | {"refits": Metric(label="Refits", value=bench.refits, style="count")},
            "notes": [*self._account(bench), *sample.notes, *found.notes],
        }
        return found.model_copy(update=update)

    def rows_read(self, study: Study) -> int:
        return source_of(study).rows

    def _account(self, bench: Bench) -> list[str]:
        study, sample = bench.study, bench.sample
        work = f"The pipeline was refitted {counted(bench.refits, 'time')}, within {counted(len(sample), 'row')} of"
        if study.training is not None or study.split == "training":
            notes = [f"{work} the training data, by cross-validation."]
        else:
            notes = [
                f"{work} the {study.split} data, by cross-validation, since no training data was given. "
                "A model that was trained on more rows may do better than these refits."
            ]
        if sample.units.max() + 1 < len(sample):
            notes.append("Rows of one subject, and copies of one row, stay together in every split and interval.")
        if study.schema.task == "multiclass":
            notes.append("The AUC is the mean of each class's against the rest.")
        return notes
