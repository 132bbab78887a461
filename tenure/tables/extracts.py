"""An extract stands for rows that stayed in a warehouse: a sample of them, and exact counts for each day."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date
from functools import cached_property
from os import PathLike
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from tenure.errors import Refused
from tenure.periods import Period
from tenure.schema import Column, Schema
from tenure.tables.census import CHANCE, DRAW, Census, ColumnCount, census_in
from tenure.tables.formats import Source
from tenure.tables.reading import read_table
from tenure.tables.table import Table

_WEIGHT = Column(name="their sampling weights", kind="number", role="weight")
# What work other than checks says of rows that are `evenly_drawn`.
EVEN_SAMPLE = "Sampled: the production rows stayed in a warehouse, and these are an even sample without its counts."


def read_batch(source: Source, schema: Schema, name: str | None = None, required: Iterable[str] = ()) -> Table:
    """As `read_table`, for rows that are to be monitored. Only those may be an extract."""
    table = read_table(source, _with_design(schema), name, required=required)
    if not table.has(DRAW.name):
        return table.with_census({}, schema)
    name = name or (Path(source).name if isinstance(source, str | PathLike) else "The data")
    census = _census_of(source, name)
    draws = table.numbers(DRAW.name)
    chances = table.numbers(CHANCE.name) if table.has(CHANCE.name) else draws
    days = table.rows_by_day().keys()
    if not census or days != census.keys() or not ((draws >= 0) & (draws < chances) & (chances <= 1)).all():
        raise Refused(
            f"{name} is a sample from a warehouse, but its rows no longer go with its counts. It was saved again by "
            "another program, or the time zone has changed. Draw it again."
        )
    return table.with_census(census, schema)


def _census_of(source: Source, name: str) -> Census:
    try:
        return census_in(pq.read_schema(source).metadata, name) if isinstance(source, str | PathLike) else {}
    except pa.ArrowInvalid:
        return {}


def _with_design(schema: Schema) -> Schema:
    return schema.model_copy(update={"columns": (*schema.columns, DRAW, CHANCE)})


@dataclass(frozen=True, eq=False)
class Sample:
    """Whole days, of which some or all are known only by an extract."""

    table: Table

    @classmethod
    def of(cls, table: Table) -> "Sample | None":
        """None if these are all the rows that there were."""
        if not table.census or not table.rows:
            return None
        sample = cls(table)
        return sample if sample.census else None

    @cached_property
    def _held(self) -> dict[date, int]:
        return self.table.rows_by_day()

    @cached_property
    def census(self) -> Census:
        return {day: self.table.census[day] for day in self._held if day in self.table.census}

    @cached_property
    def rows_by_day(self) -> dict[date, int]:
        return self._held | {day: count.rows for day, count in self.census.items()}

    @property
    def rows(self) -> int:
        """How many the sample stands for."""
        return sum(self.rows_by_day.values())

    @property
    def is_counted(self) -> bool:
        """False if some of the days came as ordinary files."""
        return len(self.census) == len(self._held)

    def counts(self, column: Column) -> list[ColumnCount]:
        """One for each day, or none unless every day has one."""
        found = [count.columns.get(column.name) for count in self.census.values()]
        usable = [each for each in found if each and each.kind == column.kind]
        return usable if len(usable) == len(self._held) else []

    @property
    def even_chance(self) -> float:
        return min(count.chance for count in self.census.values())

    @cached_property
    def even(self) -> Table:
        """The rows that any row had the same chance of being among, so that they need no weights."""
        return self.below(self.even_chance)

    def below(self, chance: float) -> Table:
        draws = self._design(DRAW)
        draws = np.where(np.isnan(draws), np.random.default_rng(0).random(len(draws)), draws)
        return self.table.take(draws < chance).with_census({})

    @cached_property
    def weights(self) -> np.ndarray:
        """How many rows each stands for (Horvitz and Thompson 1952)."""
        return 1 / np.nan_to_num(self._design(CHANCE), nan=1)

    @cached_property
    def weighted(self) -> Table:
        """Every row that was drawn, with rare outcomes and small groups at their true weight."""
        table = self.table.with_census({})
        schema = table.schema
        if own := schema.named("weight"):
            return table.with_columns({own: self.weights * (table.numbers(own) if table.has(own) else 1)})
        with_weight = schema.model_copy(update={"columns": (*schema.columns, _WEIGHT)})
        return table.with_columns({_WEIGHT.name: self.weights}, with_weight)

    def repeats_across_days(self, name: str) -> int:
        """An estimate of the rows whose id was there on an earlier day. The hash keeps an id's rows together."""
        days = [self.even.during(Period(day, "day", self.table.schema.zone)) for day in self._held]
        repeats = sum(rows.levels(name).distinct for rows in days) - self.even.levels(name).distinct
        return round(repeats / self.even_chance)

    def _design(self, column: Column) -> np.ndarray:
        return self.table.with_columns({}, _with_design(self.table.schema)).numbers(column.name)


def evenly_drawn(table: Table, at_most: float = 1) -> Table:
    """For whatever knows nothing of extracts. `at_most` lowers the chance."""
    sample = Sample.of(table)
    return sample.below(min(sample.even_chance, at_most)) if sample else table
