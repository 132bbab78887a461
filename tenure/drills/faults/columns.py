"""Faults in what the columns hold, and in the mix of cases."""

from dataclasses import replace
from typing import Any

import numpy as np

from tenure.drills.fault import Fault
from tenure.drills.pool import Draw, Pool
from tenure.drills.sizes import DEVIATIONS, FACTOR
from tenure.errors import Refused
from tenure.schema import Schema
from tenure.tables.levels import Levels, plain_label
from tenure.tables.stores import Values, all_missing, chosen

NEW_LEVEL = "(new level)"
# Unless a level is named, the mix moves towards the rarest that has this share of the rows.
SIZEABLE = 0.15


class ValuesMissing(Fault):
    key, title, wording = "values_missing", "Values missing", "{column} is empty in {size}"
    kinds = ("number", "category")
    caught_by = {"quality": ("smallest_share",)}

    def rewritten(self, pool: Pool, random: np.random.Generator) -> dict[str, Values]:
        return {self.column: all_missing(pool.schema.column(self.column), pool.rows)}

    def charts(self, schema: Schema) -> list[dict[str, Any]]:
        return [{"statistic": "missing", "column": self.column}]


class ColumnMissing(ValuesMissing):
    key, title, wording = "column_missing", "Column missing", "{column} is absent from the file"
    sizes, usual_size = None, 1
    caught_by = {"quality": ()}

    @property
    def lost_column(self) -> str:
        return self.column


class MovesNumber(Fault):
    kinds = ("number",)

    def charts(self, schema: Schema) -> list[dict[str, Any]]:
        return [{"statistic": statistic, "column": self.column} for statistic in ("mean", "spread", "psi")]


class UnitChange(MovesNumber):
    key, title, wording = "unit_change", "Unit change", "{column} is multiplied by {size}"
    sizes, usual_size = FACTOR, 100
    caught_by = {"quality": ("unit_factor",), "drift": ("smallest_change",)}

    def rewritten(self, pool: Pool, random: np.random.Generator) -> dict[str, Values]:
        return {self.column: pool.numbers(self.column) * self.size}


class Shift(MovesNumber):
    key, title, wording = "shift", "Shift", "{column} moves by {size}"
    sizes, usual_size = DEVIATIONS, 0.5
    caught_by = {"drift": ("smallest_change",), "estimate": ("most_drop", "most_rise")}

    def rewritten(self, pool: Pool, random: np.random.Generator) -> dict[str, Values]:
        values = pool.numbers(self.column)
        known = _finite(values, self.column)
        moved = values + self.size * known.std()
        # A fraction among counts, or a probability above 1, would give the fault away.
        if (known == known.round()).all():
            moved = np.floor(moved + random.random(pool.rows))
        if pool.schema.column(self.column).role != "input" and known.min() >= 0 and known.max() <= pool.scale.top:
            moved = moved.clip(0, pool.scale.top)
        return {self.column: moved}


class StuckValue(Fault):
    key, title, wording = "stuck_value", "Stuck value", "{column} keeps {detail} for a run of {size}"
    usual_size = 0.5
    kinds, detail_label = ("number", "category"), "The value. Empty for the median or the commonest level"
    caught_by = {"quality": ("default_value_limit",), "feed": ("stall_share",), "drift": ("smallest_change",)}

    @property
    def written_detail(self) -> str:
        return f"the value {self.detail}" if self.detail else "a usual value"

    def unsuited(self, schema: Schema) -> str | None:
        reason = super().unsuited(schema)
        if not reason and self.detail and schema.column(self.column).kind == "number" and not _is_number(self.detail):
            return f"{self.column} holds numbers, and {self.detail} is not one."
        return reason

    def rewritten(self, pool: Pool, random: np.random.Generator) -> dict[str, Values]:
        values = pool.columns[self.column]
        if isinstance(values, Levels):
            label = plain_label(self.detail) or values.labels[int(np.argmax(_counts(values, self.column)))]
            return {self.column: Levels(np.zeros(pool.rows, np.int32), [label])}
        value = float(self.detail or np.quantile(_finite(values, self.column), 0.5, method="lower"))
        return {self.column: np.full(pool.rows, value)}

    def strike(self, draw: Draw, pool: Pool, random: np.random.Generator) -> Draw:
        length = round(self.size * len(draw))
        since = np.arange(len(draw)) - random.integers(len(draw) - length + 1)
        return replace(draw, faulty=(since >= 0) & (since < length))


class NewLevel(Fault):
    key, title, wording = "new_level", "New level", "{column} has a level never seen before in {size}"
    usual_size, kinds = 0.1, ("category",)
    caught_by = {"quality": ("smallest_share",), "drift": ("smallest_change",)}

    def rewritten(self, pool: Pool, random: np.random.Generator) -> dict[str, Values]:
        return {self.column: Levels(np.zeros(pool.rows, np.int32), [NEW_LEVEL])}


class SwappedColumns(Fault):
    key, title, wording = "swapped_columns", "Swapped columns", "{column} and {detail} change places in {size}"
    usual_size = 1
    kinds, detail_label = ("number", "category"), "The other column"
    caught_by = {"quality": ("smallest_share",), "drift": ("smallest_change", "smallest_correlation_change")}

    @property
    def written_detail(self) -> str:
        return self.detail or "another"

    def partners(self, schema: Schema) -> list[str]:
        kind = schema.column(self.column).kind
        return [each.name for each in self.columns_in(schema) if each.kind == kind and each.name != self.column]

    def unsuited(self, schema: Schema) -> str | None:
        if reason := super().unsuited(schema):
            return reason
        return None if self.detail in self.partners(schema) else f"Name another column of the kind of {self.column}."

    def rewritten(self, pool: Pool, random: np.random.Generator) -> dict[str, Values]:
        if self.detail not in pool.columns:
            raise Refused(f"The data has no values of {self.detail}.")
        return {self.column: pool.columns[self.detail], self.detail: pool.columns[self.column]}


class BrokenCorrelation(Fault):
    key, title, wording = "broken_correlation", "Broken correlation", "{column} belongs to another case in {size}"
    usual_size, kinds = 1, ("number", "category")
    caught_by = {"drift": ("smallest_correlation_change",), "performance": ("most_drop", "most_rise")}

    def rewritten(self, pool: Pool, random: np.random.Generator) -> dict[str, Values]:
        return {self.column: chosen(pool.columns[self.column], pool.shuffled(random))}


class PopulationMix(Fault):
    key, title = "population_mix", "Changed population mix"
    wording = "Cases whose {column} is {detail} take the place of {size}"
    usual_size = 0.3
    kinds, detail_label = ("category", "number"), "The level that grows. For a number, high or low"
    caught_by = {"drift": ("smallest_change",), "estimate": ("most_drop", "most_rise")}

    @property
    def written_detail(self) -> str:
        return self.detail or "high or uncommon"

    def unsuited(self, schema: Schema) -> str | None:
        reason = super().unsuited(schema)
        if not reason and schema.column(self.column).kind == "number" and self.detail not in ("", "high", "low"):
            return f"{self.column} holds numbers, so write high or low for the quarter of cases that grows."
        return reason

    def strike(self, draw: Draw, pool: Pool, random: np.random.Generator) -> Draw:
        unused = pool.learn((self.column, self.detail), lambda: self._segment(pool)).copy()
        replaced = random.random(len(draw)) < self.size
        unused[draw.rows[~replaced]] = False
        if replaced.sum() > unused.sum():
            raise Refused(f"The data has too few cases whose {self.column} is {self.written_detail} for this size.")
        rows = draw.rows.copy()
        rows[replaced] = random.choice(np.flatnonzero(unused), int(replaced.sum()), replace=False)
        return replace(draw, rows=rows)

    def _segment(self, pool: Pool) -> np.ndarray:
        values = pool.columns[self.column]
        if isinstance(values, Levels):
            counts = _counts(values, self.column)
            sizeable = counts >= min(SIZEABLE * counts.sum(), counts.max())
            level = plain_label(self.detail) or values.labels[int(np.where(sizeable, counts, np.inf).argmin())]
            return values.spread(np.array(values.labels) == level, False)
        signed = -values if self.detail == "low" else values
        edge = np.quantile(_finite(signed, self.column), 0.75)
        return signed > edge if (signed > edge).any() else signed >= edge

    def charts(self, schema: Schema) -> list[dict[str, Any]]:
        return [{"statistic": "psi", "column": self.column}]


def _finite(values: np.ndarray, name: str) -> np.ndarray:
    if not len(known := values[np.isfinite(values)]):
        raise Refused(f"The data has no values of {name}.")
    return known


def _counts(values: Levels, name: str) -> np.ndarray:
    if not values.distinct:
        raise Refused(f"The data has no values of {name}.")
    return values.counts()


def _is_number(text: str) -> bool:
    try:
        return bool(np.isfinite(float(text)))
    except ValueError:
        return False
