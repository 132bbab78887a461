"""What a result must say of cells that were not read as they stand, or that cannot be watched."""

import numpy as np

from tenure.formats import listed
from tenure.schema import Column
from tenure.tables import Table
from tenure.tables.unwatched import Cause, cannot_watch, cause_of


def limit_notes(*tables: Table) -> list[str]:
    names = [
        column.name
        for column in tables[0].schema.columns
        if column.kind == "number" and column.role != "ignore"
        if any(_is_at_limit(table, column.name) for table in tables)
    ]
    return [f"Values of {listed(names, 10)} that are written with < or > are read at that limit."] if names else []


def unwatched_inputs(table: Table, columns: list[Column]) -> dict[Cause, list[str]]:
    """The names of those that cannot be watched, by cause."""
    found: dict[Cause, list[str]] = {}
    for column in columns:
        if table.has(column.name) and (cause := _cause(table, column)):
            found.setdefault(cause, []).append(column.name)
    return found


def unwatched_notes(unwatched: dict[Cause, list[str]]) -> list[str]:
    return [f"{cannot_watch(cause)}: {listed(names, 10)}." for cause, names in unwatched.items()]


def _is_at_limit(table: Table, name: str) -> bool:
    limits = table.reporting_limits.get(name)
    return bool(limits and table.has(name) and np.isin(table.numbers(name), limits).any())


def _cause(table: Table, column: Column) -> Cause | None:
    if column.kind == "text":
        return cause_of(table.levels(column.name))
    return "empty" if column.kind == "number" and np.isnan(table.numbers(column.name)).all() else None
