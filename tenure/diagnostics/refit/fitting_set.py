"""The rows that a pipeline is refitted on."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from tenure.evaluation.cases import cases_with_outcomes
from tenure.evaluation.metrics import METRICS
from tenure.evaluation.study import Study, model_of
from tenure.formats import counted
from tenure.models.frames import inputs_of
from tenure.stats import splitting
from tenure.stats.fold_scores import auc_within_folds, r_squared
from tenure.stats.held_out import Score
from tenure.tables import Table

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, eq=False)
class FittingSet:
    # Positions in the table.
    rows: np.ndarray
    inputs: "pd.DataFrame"
    outcomes: np.ndarray
    # Each row's subject as a hash, which is the same in every table.
    subjects: np.ndarray
    is_regression: bool
    # How many usable rows it was drawn from.
    drawn_from: int
    notes: Sequence[str] = ()

    def __len__(self) -> int:
        return len(self.rows)

    @property
    def measure(self) -> str:
        return METRICS["r2" if self.is_regression else "auc"].label

    @property
    def chance_level(self) -> float:
        """The score of a model that knows nothing."""
        return 0.0 if self.is_regression else 0.5

    @property
    def classes(self) -> np.ndarray:
        return np.zeros(len(self), int) if self.is_regression else self.outcomes

    @cached_property
    def units(self) -> np.ndarray:
        """Numbers the rows that no split may part: those of one subject, and copies of one row."""
        import pandas as pd

        subjects = splitting.renumbered(self.subjects)
        patterns = _patterns(self.inputs)
        if patterns.max() + 1 == len(self):
            return subjects
        random = np.random.default_rng(0)
        shuffled = pd.DataFrame({name: random.permutation(column.to_numpy()) for name, column in self.inputs.items()})
        by_chance = len(self) - 1 - int(_patterns(shuffled).max())
        is_copied = splitting.are_copies(patterns, self.outcomes, by_chance)
        return splitting.joined(subjects, patterns) if is_copied else subjects

    @property
    def second_outcome(self) -> int:
        """How many units have the second commonest class, or how many rows lack the commonest value."""
        if self.is_regression:
            return len(self) - int(np.unique(self.outcomes, return_counts=True)[1].max())
        holders = sorted(len(np.unique(self.units[self.outcomes == each])) for each in np.unique(self.outcomes))
        return sum(holders[-2:-1])

    def dealt(self, random: np.random.Generator) -> np.ndarray:
        return splitting.dealt(self.units, self.classes, random)

    def score(self, predictions: np.ndarray, folds: np.ndarray, outcomes: np.ndarray | None = None) -> Score:
        """Rows in fold -1 are not scored."""
        scored, influences = folds >= 0, np.zeros(len(self))
        pair = (self.outcomes if outcomes is None else outcomes)[scored], predictions[scored]
        score = r_squared(*pair) if self.is_regression else auc_within_folds(*pair, folds[scored])
        influences[scored] = score.influences
        return Score(score.value, influences)

    def too_few(self, least_rows: int, least_of_each: int) -> str | None:
        if len(self) < least_rows:
            return f"There are {counted(len(self), 'row')} with an outcome, and refitting needs {least_rows:,}."
        if (units := int(self.units.max()) + 1) < 2 * least_of_each:
            return f"The rows come from {counted(units, 'subject')}, and refitting needs {2 * least_of_each:,}."
        if (varied := self.second_outcome) < least_of_each:
            return f"Refitting needs {least_of_each:,} separate cases of a second outcome, and there are {varied:,}."
        return None

    def take(self, kept: np.ndarray) -> "FittingSet":
        inputs = self.inputs[kept].reset_index(drop=True)
        parts = self.rows[kept], inputs, self.outcomes[kept], self.subjects[kept]
        return FittingSet(*parts, self.is_regression, self.drawn_from, self.notes)

    def followed_by(self, other: "FittingSet") -> "FittingSet":
        import pandas as pd

        return FittingSet(
            np.append(self.rows, other.rows),
            pd.concat([self.inputs, other.inputs], ignore_index=True),
            np.append(self.outcomes, other.outcomes),
            np.append(self.subjects, other.subjects),
            self.is_regression,
            self.drawn_from + other.drawn_from,
        )


def source_of(study: Study) -> Table:
    return study.table if study.training is None else study.training


def fitting_set_of(study: Study, table: Table, most_rows: int) -> FittingSet:
    most_rows = min(most_rows, table.rows)
    return study.learn(
        ("refit sample", study.model, table, most_rows, study.seed), lambda: _drawn(study, table, most_rows)
    )


def _drawn(study: Study, table: Table, most_rows: int) -> FittingSet:
    columns = tuple(column for column in table.schema.columns if column.role != "weight")
    unweighted = table.with_columns({}, table.schema.model_copy(update={"columns": columns}))
    cases, is_regression = cases_with_outcomes(unweighted), table.schema.task == "regression"
    notes = list(cases.notes)
    if len(cases.classes) > len(table.schema.classes):
        known = cases.outcomes < len(table.schema.classes)
        notes.append(f"Left out: {counted(int((~known).sum()), 'row')} of a class that the model does not predict.")
        cases = cases.take(known)
    usable = len(cases)
    subjects = _subjects(table, study.random(f"subjects of {'cases' if table is study.table else 'training'}"))
    if usable > most_rows:
        classes = np.zeros(usable, int) if is_regression else cases.outcomes
        units = splitting.renumbered(subjects[cases.rows])
        cases = cases.take(splitting.bounded(units, classes, most_rows, study.random("sample")))
        rare = "" if is_regression else ", in which a rare outcome may have more than its share"
        notes.append(f"The bound on rows left a random sample of {len(cases):,} of {usable:,}{rare}.")
    inputs = inputs_of(table.take(cases.rows), model_of(study).inputs)
    return FittingSet(cases.rows, inputs, cases.outcomes, subjects[cases.rows], is_regression, usable, notes)


def _subjects(table: Table, random: np.random.Generator) -> np.ndarray:
    import pandas as pd

    alone = random.integers(2**64, size=table.rows, dtype=np.uint64)
    if not (name := table.schema.named("subject")) or not table.has(name):
        return alone
    levels = table.levels(name)
    return np.where(levels.codes < 0, alone, levels.spread(pd.util.hash_array(np.array(levels.labels, object)), 0))


def _patterns(inputs: "pd.DataFrame") -> np.ndarray:
    import pandas as pd

    return splitting.renumbered(pd.util.hash_pandas_object(inputs, index=False).to_numpy())
