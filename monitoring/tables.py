"""Stored datasets as the library's tables."""

from collections.abc import Iterable

from tenure.schema import Schema
from tenure.tables import Table, load_tables
from tenure_core import files

from .models import Dataset


def table_of(datasets: Iterable[Dataset], schema: Schema) -> Table:
    return load_tables([files.path(dataset.table) for dataset in datasets], schema)


def days_with_rows(table: Table) -> list[str]:
    if table.span() is None:
        return []
    return [period.first_day.isoformat() for period, rows in table.by_period("day").items() if rows.rows]
