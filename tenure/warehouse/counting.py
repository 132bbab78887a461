"""Exact counts of each column on each of a few days, and the sample that follows from them."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from datetime import date
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import Any, cast

import pyarrow as pa
import pyarrow.parquet as pq
from sqlglot import exp

from tenure.errors import Refused
from tenure.schema import SUBGROUP_ROLES, Column
from tenure.tables.census import CHANCE, DRAW, Census, ColumnCount, DayCount, census_metadata
from tenure.tables.levels import Levels, is_numeric
from tenure.tables.reading import Reader
from tenure.warehouse import statements as sql
from tenure.warehouse.design import MOST_STRATA, Design, Stratum, design, sample_size
from tenure.warehouse.survey import SurveyedDay
from tenure.warehouse.table import WarehouseTable

# PostgreSQL gives at most 1,664 values in a row, and a number takes six.
COLUMNS_AT_A_TIME = 200
# A category with more levels on one day is judged by the sample.
MOST_LEVELS = 1_000
# With a larger share of ids missing or repeated, a day's rows are told apart by other cells too.
MOST_SHARED_IDS = 0.01
_TELLING_CELLS = 6
_UNBOUNDED = (-1e308, 1e308)
_COUNTED_ROLES = ("input", *SUBGROUP_ROLES, "prediction", "class_probability", "time", "id", "subject")


@dataclass(frozen=True)
class Counting:
    table: WarehouseTable
    # In order.
    days: Mapping[date, SurveyedDay]

    @cached_property
    def census(self) -> Census:
        census = {}
        for day, (rows, ids, distinct) in self._totals.items():
            census[day] = DayCount(
                rows=rows,
                outcomes=self.days[day].outcomes_digest,
                ids=ids,
                repeated_ids=ids - distinct,
                chance=sql.position(sql.threshold(self._designs[day].chance)),
                columns=self._columns[day],
            )
        return census

    def write_extract(self, census: Census, path: Path, stamp: str = "") -> None:
        """For the days of `census`, which is all or part of its own. Without a stamp, the same rows give one file."""
        table = self.table
        headers = list(table.headers.values())
        digest = sql.hashed(table.calendar.by_day({day: self._key(census[day]) for day in census}), table.seed)
        limit = table.calendar.by_day({day: sql.threshold_of_row(self._designs[day], table.headers) for day in census})
        drawn = table.rows().where(table.calendar.on(list(census)), digest < limit)
        most = 3 * sum(sample_size(count.rows, table.rows_a_day) for count in census.values()) + 100
        answer = sql.run(table.engine, drawn.select(*sql.named(*map(sql.cell, headers), digest, limit)).limit(most))
        if answer.num_rows in (0, most):
            raise Refused(f"{table.name} has so many rows that are copies of one another that no sample can be drawn.")
        columns: dict[str, Any] = dict(zip(table.headers, answer.columns, strict=False))
        # Other columns stay behind. Their names may show that one of the model's was renamed.
        columns |= {name: pa.nulls(answer.num_rows) for name in table.first_rows.column_names if name not in headers}
        for column, digits in zip((DRAW, CHANCE), answer.columns[-2:], strict=True):
            columns[column.name] = pa.array(map(sql.position, digits.to_pylist()), pa.float64())
        order = [(table.schema.named("time"), "ascending"), (DRAW.name, "ascending")]
        metadata = census_metadata(census) | {b"tenure.stamp": stamp}
        pq.write_table(pa.table(columns, metadata=metadata).sort_by(order), path)

    def _key(self, count: DayCount) -> exp.Expr:
        """What is hashed. It holds no outcome, so that a row is drawn or not whatever becomes of it."""
        table = self.table
        telling = [
            table.headers[column.name]
            for role in ("id", "time", "prediction", "class_probability", "input")
            for column in table.schema.having(role)
            if column.name in table.headers
        ]
        whole = sql.joined(telling[:_TELLING_CELLS])
        if count.rows - count.ids + count.repeated_ids > MOST_SHARED_IDS * count.rows:
            return whole
        return exp.Coalesce(this=exp.cast(self._identity(), "text"), expressions=[whole])

    def _identity(self) -> exp.Expr:
        name = self.table.schema.named("id") or ""
        return sql.filled(self.table.headers[name], self.table.types[name])

    def _day_number(self) -> exp.Expr:
        return self.table.calendar.by_day({day: exp.convert(place) for place, day in enumerate(self.days)})

    def _grouped(self, values: list[exp.Expr], *keys: exp.Expr) -> exp.Select:
        """The number of the day, these keys, and then the values."""
        rows = self.table.rows().where(self.table.calendar.on(list(self.days)))
        places = [exp.convert(place) for place in range(1, len(keys) + 2)]
        return rows.select(*sql.named(self._day_number(), *keys, *values)).group_by(*places)

    def _by_day(self, values: list[exp.Expr]) -> dict[date, list[Any]]:
        days = list(self.days)
        lines = (list(line.values()) for line in sql.run(self.table.engine, self._grouped(values)).to_pylist())
        return {days[place]: line for place, *line in sorted(lines, key=lambda line: line[0])}

    @cached_property
    def _totals(self) -> dict[date, list[int]]:
        """The rows, those with an id, and the different ids. A day that has been emptied since is not among them."""
        distinct = exp.Distinct(expressions=[self._identity()])
        return self._by_day([sql.count(), sql.count(self._identity()), sql.count(distinct)])

    def _having(self, *kinds: str) -> list[Column]:
        columns = self.table.schema.having(*_COUNTED_ROLES)
        return [column for column in columns if column.kind in kinds and column.name in self.table.headers]

    @cached_property
    def _columns(self) -> dict[date, dict[str, ColumnCount]]:
        counts: dict[date, dict[str, ColumnCount]] = defaultdict(dict)
        waiting = iter([column for column in self._having("number", "time", "text") if self._is_countable(column)])
        while columns := list(islice(waiting, COLUMNS_AT_A_TIME)):
            for day, column, count in self._plain_counts(columns):
                counts[day][column.name] = count
        for column, by_day in self._levels.items():
            for day, levels in by_day.items():
                counts[day][column.name] = self._typed_levels(column, levels)
        return counts

    def _is_countable(self, column: Column) -> bool:
        """Numbers and times that are held as text are read by rules that no engine has."""
        kind = self.table.types[column.name]
        if column.kind == "time":
            return bool(pa.types.is_temporal(kind))
        if column.kind == "text":
            return True
        schema = self.table.schema
        is_coded = column.role == "prediction" and (schema.band_order or schema.predicts_labels)
        return not is_coded and is_numeric(kind)

    def _plain_counts(self, columns: list[Column]) -> Iterator[tuple[date, Column, ColumnCount]]:
        asked = [self._asked_of(column) for column in columns]
        for day, (rows, *line) in self._by_day([sql.count(), *(value for own in asked for value in own)]).items():
            answers = iter(line)
            for column, own in zip(columns, asked, strict=True):
                yield day, column, self._column_count(column, rows, *islice(answers, len(own)))

    def _asked_of(self, column: Column) -> list[exp.Expr]:
        header = self.table.headers[column.name]
        if column.kind == "number":
            low, high = self.table.bounds.get(column.name, _UNBOUNDED)
            return sql.number_counts(header, self.table.types[column.name], (low, high))
        if column.kind == "text":
            return [sql.count(sql.filled(header, self.table.types[column.name]))]
        return [sql.count(sql.cell(header))]

    def _column_count(self, column: Column, rows: int, usable: int, *of_numbers: Any) -> ColumnCount:
        if not of_numbers:
            return ColumnCount(kind=column.kind, missing=rows - usable)
        invalid, below, above, lowest, highest = of_numbers
        return ColumnCount(
            kind=column.kind,
            missing=rows - usable - invalid,
            invalid=invalid,
            extremes=(lowest, highest) if usable else None,
            bounds=self.table.bounds.get(column.name),
            below=below,
            above=above,
        )

    @cached_property
    def _levels(self) -> dict[Column, dict[date, pa.Table]]:
        """Each value as the engine holds it, with its rows, on the days that have few enough."""
        days = list(self.days)
        found: dict[Column, dict[date, pa.Table]] = {}
        for column in self._having("category"):
            grouped = self._grouped([sql.count()], sql.cell(self.table.headers[column.name]))
            rank = exp.Window(this=exp.RowNumber(), partition_by=[exp.column("c0")], order=_by_size())
            ranked = exp.select("c0", "c1", "c2", exp.alias_(rank, "place")).from_(grouped.subquery("grouped"))
            few = exp.select("c0", "c1", "c2").from_(ranked.subquery("ranked")).where(f"place <= {MOST_LEVELS + 1}")
            answer = sql.run(self.table.engine, few).rename_columns(["day", "value", "rows"])
            places = answer.column("day").to_numpy()
            parts = {day: answer.filter(places == place) for place, day in enumerate(days)}
            found[column] = {day: part for day, part in parts.items() if 0 < part.num_rows <= MOST_LEVELS}
        return found

    def _typed_levels(self, column: Column, counted: pa.Table) -> ColumnCount:
        """The values are read as a file's cells are, so those that differ only in padding count as one."""
        cells = self.table.as_raw(pa.table({column.name: counted.column("value")}))
        typed = cast(Levels, Reader(cells, self.table.schema).decode(column))
        rows: Counter[int] = Counter()
        for code, size in zip(typed.codes.tolist(), counted.column("rows").to_pylist(), strict=True):
            rows[code] += size
        levels = {label: rows[code] for code, label in enumerate(typed.labels)}
        return ColumnCount(kind="category", missing=rows[-1], levels=levels)

    @cached_property
    def _designs(self) -> dict[date, Design]:
        target = self.table.schema.named("target")
        designs = {}
        for day, (rows, *_) in self._totals.items():
            outcomes = None
            if target in self.table.headers:
                outcomes = _strata(target, self.days[day].outcomes)
            groups: dict[Stratum, int] = {}
            for column in self.table.schema.having(*SUBGROUP_ROLES):
                if counted := self._levels.get(column, {}).get(day):
                    sizes = {line["value"]: line["rows"] for line in counted.to_pylist()}
                    # Neither a null nor NaN names a group.
                    groups |= _strata(column.name, {value: sizes[value] for value in sizes if _is_level(value)})
            designs[day] = design(rows, sample_size(rows, self.table.rows_a_day), outcomes, groups)
        return designs


def _by_size() -> exp.Order:
    return exp.Order(expressions=[exp.Ordered(this=exp.column("c2"), desc=True)])


def _is_level(value: object) -> bool:
    return value is not None and value == value


def _strata(name: str, sizes: Mapping[object, int]) -> dict[Stratum, int]:
    return {(name, value): sizes[value] for value in sorted(sizes, key=str)} if len(sizes) <= MOST_STRATA else {}
