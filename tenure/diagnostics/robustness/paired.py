"""Stress tests that were run elsewhere, as on images: each case's prediction beside its stressed ones."""

from dataclasses import replace
from typing import ClassVar

import numpy as np
from pydantic import Field

from tenure.diagnostics.base import Diagnosis
from tenure.diagnostics.concerns import conclude, rows_bound, too_little
from tenure.diagnostics.robustness.resilience import Stressed, StressTest, exhibits
from tenure.diagnostics.robustness.trial import Trial
from tenure.errors import Refused
from tenure.evaluation.study import Study, cases_of, unscored
from tenure.formats import counted
from tenure.stats.bounds import LARGEST
from tenure.tables.bands import read_bands
from tenure.tables.outcomes import same_class

ADVICE = "Find out whether such inputs occur in service. If they can, screen them out or train on examples of them."


class PairedStress(StressTest):
    key: ClassVar[str] = "paired_stress"
    title: ClassVar[str] = "Stressed predictions"
    purpose: ClassVar[str] = "How predictions made on altered images or other inputs compare with the originals."

    columns: list[str] = Field(
        default=[],
        max_length=50,
        title="Columns of stressed predictions",
        description="One for each kind of stress. By default, the columns set aside whose name has “stress” in it.",
        json_schema_extra={"column": True},
    )
    most_rows: int = rows_bound(50_000)

    def unsuited(self, study: Study) -> str | None:
        return unscored(study) or (None if self._columns(study) else "It needs columns of stressed predictions.")

    def run(self, study: Study) -> Diagnosis:
        # A stressed column holds one class a case, so the original is judged by its class too.
        trial = Trial.of(study, replace(cases_of(study), probabilities=None), self.most_rows)
        stressed = {name: _predictions_in(trial, name) for name in self._columns(study)}
        paired = np.all([np.abs(values) < LARGEST for values in stressed.values()], axis=0)
        if not paired.all():
            note = f"Left out: {counted(int((~paired).sum()), 'row')} without every stressed prediction."
            trial = replace(trial.take(paired), notes=[*trial.notes, note])
        if lack := trial.cases.shortfall:
            return conclude(self.key, [too_little(lack)], "", notes=trial.notes)
        results = [Stressed(name, "mild", trial, trial.giving(of[paired]), (name,)) for name, of in stressed.items()]
        parts, worst = exhibits(results), max(results, key=lambda each: each.harm)
        all_well = self.all_well("stress", worst, worst.told())
        return self.concluded(self.concerns(results, parts["metrics"], ADVICE), results, all_well, **parts)

    def _columns(self, study: Study) -> list[str]:
        aside = [column.name for column in study.schema.having("aside") if study.table.has(column.name)]
        return self.columns or [name for name in aside if "stress" in name.casefold()]


def _predictions_in(trial: Trial, name: str) -> np.ndarray:
    if not trial.study.table.has(name):
        raise Refused(f"The data has no column named {name}.")
    table, schema, classes = trial.study.table.take(trial.cases.rows), trial.study.schema, trial.cases.classes
    kind = schema.column(name).kind
    if kind == "number" and not classes:
        return table.numbers(name)
    if kind == "category" and schema.band_order:
        return read_bands(table.levels(name), schema.band_order)
    if kind == "category" and schema.task != "regression":
        levels = table.levels(name)
        named = [same_class(label, classes or schema.classes) for label in levels.labels]
        if None not in named:
            codes = [classes.index(str(label)) if classes else label == schema.positive for label in named]
            decided = levels.spread(np.array(codes, float), np.nan)
            return decided if classes else trial.cases.scale.predictions(decided)
    wanted = "predicted classes, read as a category" if classes else "predictions on the scale of the model's own"
    raise Refused(f"{name} must hold {wanted}.")
