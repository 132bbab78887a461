"""The bins over which a charted PSI is taken, fixed by the reference so that periods can be compared."""

from dataclasses import dataclass, replace

import numpy as np

from tenure.checks.base import Reference
from tenure.tables import Table

BINS = 10


@dataclass(frozen=True)
class Bins:
    """A number's deciles, or a category's commonest levels and one bin for the rest."""

    column: str
    edges: np.ndarray | None
    levels: dict[str, int]
    reference: np.ndarray

    @classmethod
    def learned(cls, reference: Reference, column: str) -> "Bins":
        return reference.learn(("control bins", column), lambda: cls._fit(reference.table, column))

    @classmethod
    def _fit(cls, table: Table, column: str) -> "Bins":
        if table.schema.column(column).kind == "number":
            values = table.numbers(column)
            values = values[np.isfinite(values)]
            deciles = np.quantile(values, np.arange(1, BINS) / BINS, method="lower") if len(values) else values
            # A value that fills several deciles gets a bin to itself, so that a move to either side of it shows.
            edges, repeats = np.unique(deciles, return_counts=True)
            bins = cls(column, np.union1d(edges, np.nextafter(edges[repeats > 1], -np.inf)), {}, np.empty(0))
        else:
            levels = table.levels(column)
            commonest = np.argsort(-levels.counts(), kind="stable")[:BINS]
            bins = cls(column, None, {levels.labels[code]: place for place, code in enumerate(commonest)}, np.empty(0))
        return replace(bins, reference=bins.counts(table))

    def counts(self, table: Table) -> np.ndarray:
        size = 1 + (len(self.levels) if self.edges is None else len(self.edges))
        if not table.has(self.column):
            return np.zeros(size)
        if self.edges is not None:
            values = table.numbers(self.column)
            return np.bincount(np.searchsorted(self.edges, values[np.isfinite(values)]), minlength=size)
        levels = table.levels(self.column)
        places = np.array([self.levels.get(label, size - 1) for label in levels.labels], int)
        return np.bincount(places, weights=levels.counts(), minlength=size)
