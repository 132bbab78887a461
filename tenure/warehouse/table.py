"""A model's rows where they lie, and which of the engine's columns is which."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property

import pyarrow as pa
from sqlglot import exp

from tenure.errors import Refused
from tenure.formats import quoted_list
from tenure.schema import Role, Schema
from tenure.tables.raw import Raw
from tenure.warehouse import statements as sql
from tenure.warehouse.engines import NEEDED_ROLES, Engine

_FIRST_ROWS = 100


@dataclass(frozen=True)
class WarehouseTable:
    engine: Engine
    schema: Schema
    # What messages call it.
    name: str = "The table"
    # Of each number, the reference's range: it lies above the first bound, and up to the second.
    bounds: Mapping[str, tuple[float, float]] = field(default_factory=dict)
    seed: int = 0
    # How many rows to draw from each day. None leaves it to `design.sample_size`.
    rows_a_day: int | None = None
    # Only the rows from this moment, and before that one, are the model's.
    starts_at: datetime | None = None
    ends_at: datetime | None = None
    # Columns that hold other versions' predictions. A row that only they have scored is theirs.
    others_predictions: Sequence[str] = ()

    @cached_property
    def first_rows(self) -> pa.Table:
        return sql.run(self.engine, sql.rows_of(self.engine).select(exp.Star()).limit(_FIRST_ROWS))

    def as_raw(self, answer: pa.Table) -> Raw:
        """So that names and cells are read by the rules for files."""
        return Raw(self.name, answer.column_names, answer.num_rows, answer.column, lambda row: "one of its rows")

    @cached_property
    def headers(self) -> dict[str, str]:
        """The engine's name for each of the schema's columns that it has."""
        given = self.first_rows.column_names
        headers = self.as_raw(self.first_rows).matching(column.name for column in self.schema.columns)
        wanted = self.schema.having(*NEEDED_ROLES, "prediction", "class_probability")
        if absent := [column.name for column in wanted if column.name not in headers]:
            raise Refused(
                f"{self.name} has no column named {quoted_list(absent)}. Its columns are {quoted_list(given)}."
            )
        return headers

    def header(self, role: Role) -> str:
        return self.headers[self.schema.named(role) or ""]

    @cached_property
    def types(self) -> dict[str, pa.DataType]:
        """By the schema's names. Some drivers show a column's type only by its values."""
        types = {}
        for name, header in self.headers.items():
            types[name] = self.first_rows.column(header).type
            if pa.types.is_null(types[name]) and self.first_rows.num_rows == _FIRST_ROWS:
                one = sql.rows_of(self.engine).select(sql.cell(header)).where(sql.is_given(header)).limit(1)
                types[name] = sql.run(self.engine, one).column(0).type
        return types

    @cached_property
    def calendar(self) -> sql.Calendar:
        header = self.header("time")
        kind = self.types[self.schema.named("time") or ""]
        if not (pa.types.is_timestamp(kind) or pa.types.is_date(kind) or pa.types.is_null(kind)):
            raise Refused(f"{self.name}, column {header}: the engine must hold it as a timestamp or a date. Cast it.")
        return sql.Calendar(header, self.schema.zone, pa.types.is_timestamp(kind) and kind.tz is not None)

    def rows(self, since: datetime | None = None) -> exp.Select:
        """The model's own, with nothing selected yet. Those without a time are among them, so as to be reported."""
        calendar = self.calendar
        start = max(filter(None, [self.starts_at, since]), default=None)
        is_ours = calendar.between(start, self.ends_at)
        rows = sql.rows_of(self.engine).where(is_ours if since else exp.or_(is_ours, ~sql.is_given(calendar.header)))
        if theirs := self.as_raw(self.first_rows).matching(self.others_predictions):
            ours = [self.headers[column.name] for column in self.schema.having("prediction", "class_probability")]
            unscored = ~exp.or_(*map(sql.is_given, theirs.values()))
            rows = rows.where(exp.or_(unscored, *map(sql.is_given, ours)))
        return rows
