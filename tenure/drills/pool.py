"""The rows that batches are drawn from, and one batch as positions among them."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from tenure.checks.base import Reference
from tenure.evaluation.scale import Scale
from tenure.schema import Column, Schema
from tenure.tables import Table
from tenure.tables.fingerprints import fingerprints
from tenure.tables.stores import Decoded, Shelf, Values, all_missing, stacked

# Where more of the baseline's rows than this have a twin, two rows being alike does not make them one case.
MOST_TWINS = 0.01


@dataclass(frozen=True, eq=False)
class Pool:
    schema: Schema
    scale: Scale
    columns: dict[str, Values]
    rows: int
    # The rows of a usual batch.
    batch_rows: int
    _learned: dict[Hashable, np.ndarray] = field(default_factory=dict, repr=False)

    @classmethod
    def of(cls, tables: Sequence[Table], reference: Reference, batch_rows: int) -> Self:
        """Without ids, since files may each number their cases from one."""
        schema = reference.schema
        held = [each for each in schema.columns if each.role != "id" and any(table.has(each.name) for table in tables)]
        columns = {each.name: stacked([_stored(table, each) for table in tables], each) for each in held}
        return cls(schema, reference.scale, columns, sum(table.rows for table in tables), batch_rows)

    def learn(self, key: Hashable, compute: Callable[[], np.ndarray]) -> np.ndarray:
        if key not in self._learned:
            self._learned[key] = compute()
        return self._learned[key]

    def numbers(self, name: str) -> np.ndarray:
        values = self.columns[name]
        assert isinstance(values, np.ndarray)
        return values

    @property
    def weights(self) -> np.ndarray:
        """1 where there are none, and 0 for a row whose own is unusable."""
        if (name := self.schema.named("weight")) is None or name not in self.columns:
            return np.ones(self.rows)
        return np.nan_to_num(self.numbers(name), posinf=0).clip(0)

    def table(self, changed: dict[str, Values] | None = None) -> Table:
        columns = self.columns | (changed or {})
        return Table(self.schema, Decoded(self.rows, columns, lambda column: columns[column.name], Shelf()))

    def shuffled(self, random: np.random.Generator) -> np.ndarray:
        """An order that mixes each row with its neighbours in time, so that a batch keeps its distribution."""
        order = np.argsort(np.arange(self.rows) // self.batch_rows + random.random(self.rows))
        if not np.ptp(self.weights):
            return order
        # A row keeps its own weight, so the row that it takes from is drawn as from the population.
        ends = np.cumsum(self.weights[order])
        points = (np.arange(self.rows) + random.random()) * ends[-1] / self.rows
        return order[np.searchsorted(ends, points).clip(max=self.rows - 1)]


@dataclass(frozen=True)
class Draw:
    """Rows of a pool, in order of their new times."""

    rows: np.ndarray
    # Microseconds since 1970 in UTC.
    times: np.ndarray
    # Rows that share a number are one case.
    cases: np.ndarray
    # Which of them the fault has touched.
    faulty: np.ndarray

    @classmethod
    def of(cls, rows: np.ndarray, times: np.ndarray) -> Self:
        return cls(rows, times, np.arange(len(rows)), np.zeros(len(rows), bool))

    @classmethod
    def joined(cls, draws: Sequence["Draw"]) -> "Draw":
        if len(draws) == 1:
            return draws[0]
        apart = [replace(draw, cases=draw.cases * len(draws) + place) for place, draw in enumerate(draws)]
        return cls(*(np.concatenate(parts) for parts in zip(*(vars(draw).values() for draw in apart), strict=True)))

    def __len__(self) -> int:
        return len(self.rows)

    def only(self, kept: np.ndarray | slice) -> "Draw":
        return Draw(self.rows[kept], self.times[kept], self.cases[kept], self.faulty[kept])


def _stored(table: Table, column: Column) -> Values:
    if not table.has(column.name):
        return all_missing(column, table.rows)
    if column.kind in ("number", "time"):
        return table.numbers(column.name) if column.kind == "number" else table.times(column.name)
    return table.levels(column.name)


def in_baseline(table: Table, baseline: Table) -> np.ndarray:
    """The rows that fitted the baseline: those with the time and inputs of one of its rows.

    Where those do not tell cases apart, the id must match too. Without one, only a whole copy is recognised.
    """
    shared = [each for each in table.schema.columns if table.has(each.name) and baseline.has(each.name)]
    for roles in (("time", "input", "group"), ("time", "input", "group", "prediction", "id")):
        columns = [each for each in shared if each.role in roles]
        known, given = fingerprints(baseline, columns), fingerprints(table, columns)
        if len(np.unique(known)) >= (1 - MOST_TWINS) * len(known):
            return np.isin(given, known)
    return np.full(table.rows, np.array_equal(np.sort(known), np.sort(given)))
