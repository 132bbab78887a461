"""Which days a table holds, and whether their rows or outcomes have changed. It reads two columns."""

import hashlib
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from datetime import date, datetime

import pyarrow as pa
from sqlglot import exp

from tenure.errors import Refused
from tenure.tables import limits
from tenure.tables.levels import is_numeric
from tenure.warehouse import statements as sql
from tenure.warehouse.table import WarehouseTable

MOST_LINES = 2_000_000


@dataclass
class SurveyedDay:
    rows: int = 0
    # By the engine's own value. An outcome that is an amount is only counted, under None.
    outcomes: Counter[object] = field(default_factory=Counter)
    # Of such amounts, which may stand at 0 until they are known.
    total: float = 0

    @property
    def outcomes_digest(self) -> str:
        """Empty while no row has an outcome."""
        counts = sorted((str(value), rows) for value, rows in self.outcomes.items())
        return hashlib.sha256(f"{counts}{self.total or ''}".encode()).hexdigest()[:16] if counts else ""


@dataclass
class Survey:
    # In order.
    days: dict[date, SurveyedDay]
    # Rows whose time is missing, or outside the years that Tenure reads.
    unplaced: int


def survey(table: WarehouseTable, since: datetime | None = None) -> Survey:
    calendar = table.calendar
    target = next((each for each in table.schema.having("target") if each.name in table.headers), None)
    keys = [calendar.slot(table.engine)]
    known: exp.Expr = exp.convert(0)
    total: exp.Expr = exp.convert(0)
    if target:
        header = table.headers[target.name]
        known = sql.count(sql.cell(header))
        if target.kind == "category":
            keys.append(sql.cell(header))
        elif is_numeric(table.types[target.name]):
            total = sql.total(header)
    statement = table.rows(since=since).select(*sql.named(sql.count(), known, total, *keys)).group_by(*keys)
    answer = sql.run(table.engine, statement.limit(MOST_LINES))
    if answer.num_rows == MOST_LINES:
        raise Refused(f"{table.name} has too many days or different outcomes to count. Check those two columns.")
    days: dict[date, SurveyedDay] = defaultdict(SurveyedDay)
    unplaced = 0
    for rows, with_outcome, amount, slot, *outcome in _lines(answer):
        try:
            day = None if slot is None else calendar.day_of(slot)
        except (OverflowError, ValueError):
            day = None
        if day is None or not limits.FIRST_YEAR <= day.year <= limits.LAST_YEAR:
            unplaced += rows
            continue
        days[day].rows += rows
        days[day].total += float(amount or 0)
        value = outcome[0] if outcome else None
        # NaN equals nothing, and is no outcome.
        if with_outcome and value == value:
            days[day].outcomes[value] += with_outcome
    return Survey(dict(sorted(days.items())), unplaced)


def _lines(answer: pa.Table) -> zip:
    return zip(*(column.to_pylist() for column in answer.columns), strict=True)
