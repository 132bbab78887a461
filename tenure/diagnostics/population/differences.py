"""How two populations differ, and how much of a loss each difference accounts for."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from tenure.diagnostics.strata import MISSING, Strata, column_strata, number_strata
from tenure.evaluation.cases import Cases
from tenure.evaluation.metrics import MetricKind
from tenure.evaluation.study import Study
from tenure.formats import format_number, format_share
from tenure.results import QUOTABLE_ROWS
from tenure.schema import Column
from tenure.stats import influence
from tenure.stats.distances import psi
from tenure.stats.estimates import Estimate
from tenure.stats.likeness import overlap_weights
from tenure.stats.p_values import mix_change_p
from tenure.tables import Table

# Of listing any column that does not differ.
ALPHA = 0.01
LEAST_PSI = 0.05
# With a smaller share in common, or fewer cases' worth in either population, like cannot be compared with like.
LEAST_SHARED = 0.05
LEAST_OVERLAP = 30


@dataclass(frozen=True)
class Difference:
    column: str
    psi: float
    # What changed, such as "mean 54 to 61".
    change: str
    # Of the old cases, then the new.
    bins: np.ndarray


@dataclass(frozen=True)
class Account:
    """A loss in two parts: what goes when like is compared with like, and what is left."""

    explained: Estimate
    left: Estimate


class Populations:
    """Each pair holds the validation cases, then the new ones."""

    def __init__(self, study: Study, tables: Sequence[Table], samples: Sequence[Cases], kind: MetricKind) -> None:
        self.study, self.samples, self.kind = study, samples, kind
        self.tables = [table.take(cases.rows) for table, cases in zip(tables, samples, strict=True)]
        self.is_new = np.repeat([False, True], [len(cases) for cases in samples])
        self.weights = [cases.mass for cases in samples]
        self.scores = [kind.score(cases) for cases in samples]

    def differences(self) -> list[Difference]:
        """The columns that differ by more than chance, greatest first. Without inputs, the prediction stands in."""
        compared = self._columns()
        found = []
        for name, strata, numbers in self._strata(compared):
            # Weighted rows count as the fewer equal ones that they are as good as (Kish 1965).
            old, new = (
                np.round(shares * mass.sum() ** 2 / (mass @ mass)).astype(int)
                for shares, mass in zip(strata.shares(self.weights), self.weights, strict=True)
            )
            if mix_change_p(old, new) < ALPHA / max(len(compared), 1) and (size := psi(old, new)) >= LEAST_PSI:
                found.append(
                    Difference(
                        name, size, _change(strata, numbers, self.weights), np.concatenate(strata.bins).astype(np.int8)
                    )
                )
        return sorted(found, key=lambda difference: -difference.psi)

    def account(self, differences: Sequence[Difference]) -> Account | None:
        """None where the populations hardly overlap in these columns."""
        weights = overlap_weights(
            [difference.bins for difference in differences], self.is_new, np.concatenate(self.weights)
        )
        alike, moved = [], []
        for cases, score, side in zip(self.samples, self.scores, (~self.is_new, self.is_new), strict=True):
            own = weights[side]
            if 2 * own.mean() < LEAST_SHARED or own.sum() ** 2 / (own @ own) < LEAST_OVERLAP:
                return None
            weighted = self.kind.score(cases, own)
            if score is None or weighted is None:
                return None
            alike.append(influence.symmetric(weighted, cases.subjects))
            moved.append(influence.symmetric(score - weighted, cases.subjects))
        return Account(self.kind.loss(*moved), self.kind.loss(*alike))

    def _columns(self) -> list[Column]:
        columns = self.study.schema.having("input", "group")
        return [c for c in columns if c.kind in ("number", "category") and all(t.has(c.name) for t in self.tables)]

    def _strata(self, columns: list[Column]) -> Iterator[tuple[str, Strata, list[np.ndarray]]]:
        for done, column in enumerate(columns):
            self.study.progress(done / len(columns) / 2)
            numbers = [table.numbers(column.name) for table in self.tables] if column.kind == "number" else []
            yield column.name, column_strata(column, self.tables), numbers
        if not columns and self.study.schema.task != "multiclass":
            numbers = [cases.predictions for cases in self.samples]
            yield self.study.schema.named("prediction") or "", number_strata(numbers), numbers


def _change(strata: Strata, numbers: list[np.ndarray], weights: list[np.ndarray]) -> str:
    old, new = strata.shares(weights)
    place = int(np.abs(new - old).argmax())
    known = [values[np.isfinite(values)] for values in numbers]
    if strata.names or place == MISSING or min(map(len, known)) < QUOTABLE_ROWS:
        place = place if strata.names else MISSING
        name = strata.names[place] if strata.names else "missing"
        return f"{name} from {format_share(old[place])} to {format_share(new[place])}"
    means, spreads = [], []
    for values, mass, finite in zip(numbers, weights, known, strict=True):
        own = mass[np.isfinite(values)]
        centre = float(np.average(finite, weights=own))
        means.append(format_number(centre))
        spreads.append(format_number(float(np.sqrt(np.average(np.square(finite - centre), weights=own)))))
    return f"mean from {' to '.join(means)}, standard deviation from {' to '.join(spreads)}"
