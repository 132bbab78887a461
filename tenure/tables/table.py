"""Rows of a model's data, typed by its schema and read one column at a time."""

from collections.abc import Collection, Mapping, Sequence
from datetime import UTC, date, datetime
from functools import cached_property
from itertools import islice
from pathlib import Path

import numpy as np

from tenure.errors import Refused
from tenure.periods import Period, Unit, periods_between
from tenure.schema import Column, Role, Schema
from tenure.tables import limits
from tenure.tables.census import CHANCE, DRAW, Census
from tenure.tables.levels import Levels
from tenure.tables.saved import open_saved, write_saved
from tenure.tables.stores import (
    Decoded,
    Overlaid,
    Selected,
    Shelf,
    Stacked,
    Store,
    Values,
    all_missing,
    chosen,
    stacked,
)


class Table:
    """Made by `read_table` or `load_tables`. Arrays that it returns are not to be changed."""

    def __init__(
        self,
        schema: Schema,
        store: Store,
        extra: Sequence[str] = (),
        reporting_limits: Mapping[str, Sequence[float]] | None = None,
        census: Census | None = None,
    ) -> None:
        self.schema = schema
        self.rows = store.rows
        # Columns of the file that the schema lacks.
        self.extra = list(extra)
        # By column, the values at which cells such as <0.01 were read.
        self.reporting_limits = reporting_limits or {}
        # Of the days whose rows here are only a sample: see `tenure.tables.extracts`.
        self.census = census or {}
        self._store = store

    def has(self, name: str | None) -> bool:
        return name in self._store.names

    def values(self, name: str) -> Values:
        """A column of any kind."""
        if not self.has(name) and self.rows:
            raise KeyError(name)
        return self._or_missing(self.schema.column(name))

    def numbers(self, name: str) -> np.ndarray:
        """float64. NaN is missing, and an infinity is invalid: itself, or text that is no number."""
        return self._array(name, "number")

    def times(self, name: str) -> np.ndarray:
        """datetime64[us] in UTC. NaT is missing."""
        return self._array(name, "time")

    def levels(self, name: str) -> Levels:
        """A category, text or id column. A category's labels are sorted."""
        values = self.values(name)
        if not isinstance(values, Levels):
            raise TypeError(f"{name} is a {self.schema.column(name).kind} column, which has no levels.")
        return values

    def take(self, indices: np.ndarray | Sequence[int]) -> "Table":
        """The rows at these positions, or those where a mask is true."""
        rows = np.asarray(indices)
        if rows.dtype == bool:
            if len(rows) != self.rows:
                raise IndexError(f"A mask of {len(rows)} rows does not fit a table of {self.rows}.")
            rows = np.flatnonzero(rows)
        rows = rows.astype(np.intp, copy=False)
        if len(rows) and rows.min() < 0:
            rows = np.where(rows < 0, rows + self.rows, rows)
        if len(rows) and not 0 <= rows.min() <= rows.max() < self.rows:
            raise IndexError(f"The table has only {self.rows} rows.")
        return self._over(Selected(self._store, rows, self._store.names))

    def without(self, name: str | None) -> "Table":
        if not self.has(name):
            return self
        return self._over(Selected(self._store, None, {other for other in self._store.names if other != name}))

    def span(self) -> tuple[datetime, datetime] | None:
        """The first and last time, or None without any."""
        return self._span

    def during(self, period: Period) -> "Table":
        """The period's rows, in the order they came."""
        return self.take(self.positions_during(period))

    def positions_during(self, period: Period) -> np.ndarray:
        order, times = self._timeline
        first, after = np.searchsorted(times, [numpy_time(period.start), numpy_time(period.end)])
        return np.arange(first, after) if order is None else np.sort(order[first:after])

    def by_period(self, unit: Unit) -> dict[Period, "Table"]:
        """Every period from the first row's to the last row's, empty ones too."""
        if (span := self.span()) is None:
            return {}
        periods = list(islice(periods_between(*span, unit, self.schema.zone), limits.MAX_PERIODS + 1))
        if len(periods) > limits.MAX_PERIODS:
            raise Refused(
                f"The times run from {span[0].year} to {span[1].year}, which is more than {limits.MAX_PERIODS:,} "
                f"{unit}s. Check the earliest and latest times, or choose a longer period."
            )
        return {period: self.during(period) for period in periods}

    def rows_by_day(self) -> dict[date, int]:
        """Of the days that have any, in order."""
        return {period.first_day: rows.rows for period, rows in self.by_period("day").items() if rows.rows}

    def last_time_before(self, moment: datetime) -> datetime | None:
        _, times = self._timeline
        earlier = np.searchsorted(times, numpy_time(moment))
        return _to_datetime(times[earlier - 1]) if earlier else None

    def sharing_ids(self, other: "Table") -> "Table":
        """The rows whose id is also in `other`."""
        return self.take(self._ids().positions_in(other._ids()) >= 0)

    def outcome_rows(self, outcomes: "Table") -> np.ndarray:
        """For each row, the last row of `outcomes` that has its id and an outcome, or -1."""
        late = outcomes._or_missing(self._required("target"))
        late_ids = outcomes._ids()
        known = late.codes >= 0 if isinstance(late, Levels) else ~np.isnan(late)
        usable = np.flatnonzero(known & (late_ids.codes >= 0))
        # The spare last place, which stays -1, answers for ids that have no outcome.
        last_row = np.full(late_ids.distinct + 1, -1)
        np.maximum.at(last_row, late_ids.codes[usable], usable)
        return last_row[self._ids().positions_in(late_ids)]

    def with_outcomes(self, outcomes: "Table", rows: np.ndarray | None = None) -> "Table":
        """Take the target from these `rows` of `outcomes`, by default the `outcome_rows`. At -1 a row keeps its own.

        A survival model's duration comes from the same row as its event. So does the weight, where only a sample of
        the cases is followed up.
        """
        if not outcomes.rows or not outcomes.has(self.schema.named("target")):
            return self
        rows = self.outcome_rows(outcomes) if rows is None else rows
        sources = np.where(rows < 0, np.arange(self.rows), self.rows + rows)
        names = {column.name for column in self.schema.having("target", "duration")}
        if (weight := self.schema.named("weight")) and outcomes.has(weight) and not self.has(weight):
            names.add(weight)

        def joined(column: Column) -> Values:
            return chosen(stacked([self._or_missing(column), outcomes._or_missing(column)], column), sources)

        return self._over(Overlaid(self._store, Decoded(self.rows, names, joined, Shelf())))

    def with_columns(self, values: Mapping[str, Values], schema: Schema | None = None) -> "Table":
        """With these columns added or replaced. `schema` must describe any that are new."""
        given = Decoded(self.rows, values.keys(), lambda column: values[column.name], Shelf())
        return Table(
            schema or self.schema, Overlaid(self._store, given), self.extra, self.reporting_limits, self.census
        )

    def with_census(self, census: Census, schema: Schema | None = None) -> "Table":
        return Table(schema or self.schema, self._store, self.extra, self.reporting_limits, census)

    def overwritten(self, positions: np.ndarray, other: "Table", names: Collection[str]) -> "Table":
        """With the rows of `other` at these positions, in the named columns."""
        rows = np.arange(self.rows)
        rows[positions] = self.rows + np.arange(other.rows)
        both = Stacked([self._store, other._store])
        return self._over(Overlaid(self._store, Selected(both, rows, {*names} & {*both.names})))

    def save(self, path: Path | str) -> None:
        """Write Parquet for `load_tables`. A bad cell raises Refused and leaves no file."""
        columns = [column for column in (*self.schema.columns, DRAW, CHANCE) if self.has(column.name)]
        write_saved(Path(path), self._store, columns, self.extra, self.reporting_limits, self.census)

    def _over(self, store: Store) -> "Table":
        return Table(self.schema, store, self.extra, self.reporting_limits, self.census)

    def _or_missing(self, column: Column) -> Values:
        return self._store.read(column, None) if self.has(column.name) else all_missing(column, self.rows)

    def _array(self, name: str, kind: str) -> np.ndarray:
        values = self.values(name)
        if isinstance(values, Levels) or self.schema.column(name).kind != kind:
            raise TypeError(f"{name} is a {self.schema.column(name).kind} column, not a {kind} column.")
        return values

    def _required(self, role: Role) -> Column:
        if (name := self.schema.named(role)) is None:
            raise Refused(f"Rows cannot be matched, because no column is marked as the {role}.")
        return self.schema.column(name)

    def _ids(self) -> Levels:
        name = self._required("id").name
        return self.levels(name) if self.has(name) else Levels(np.full(self.rows, -1, np.int32), [])

    def _all_times(self) -> np.ndarray:
        name = self.schema.named("time")
        return self.times(name) if name and self.has(name) else np.empty(0, "datetime64[us]")

    @cached_property
    def _span(self) -> tuple[datetime, datetime] | None:
        times = self._all_times()
        if np.isnat(times).all():
            return None
        return _to_datetime(np.fmin.reduce(times)), _to_datetime(np.fmax.reduce(times))

    @cached_property
    def _timeline(self) -> tuple[np.ndarray | None, np.ndarray]:
        """The order that sorts the rows by time (None if they are sorted), and the sorted times. NaT comes last."""
        times = self._all_times()
        if (times[:-1] <= times[1:]).all():
            return None, times
        # Whole numbers sort far quicker than times. NaT is the least of them, and so wraps round to the greatest.
        order = np.argsort(times.view(np.int64) - 1)
        return order.astype(np.int32), times[order]


def load_tables(paths: Sequence[Path | str], schema: Schema) -> Table:
    """Files written by `Table.save`, as one table. A column that a file lacks is missing in its rows."""
    shelf = Shelf()
    return stack_tables([Table(schema, *open_saved(Path(path), schema, shelf)) for path in paths], schema)


def stack_tables(tables: Sequence[Table], schema: Schema) -> Table:
    """One below another. A column that one lacks is missing in its rows."""
    if len(tables) == 1:
        return tables[0]
    extra = dict.fromkeys(name for table in tables for name in table.extra)
    reporting_limits: dict[str, list[float]] = {}
    for table in tables:
        for name, values in table.reporting_limits.items():
            reporting_limits[name] = sorted({*reporting_limits.get(name, ()), *values})
    census = {day: count for table in tables for day, count in table.census.items()}
    return Table(schema, Stacked([table._store for table in tables]), list(extra), reporting_limits, census)


def numpy_time(moment: datetime) -> np.datetime64:
    if moment.tzinfo is None:
        raise ValueError("The moment needs a zone.")
    return np.datetime64(moment.astimezone(UTC).replace(tzinfo=None), "us")


def _to_datetime(moment: np.datetime64) -> datetime:
    return moment.astype(datetime).replace(tzinfo=UTC)
