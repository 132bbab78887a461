"""Stored datasets as the library's tables."""

from collections.abc import Iterable

from tenure.schema import Schema
from tenure.tables import Table, load_tables
from tenure_core import files

from .models import Dataset


def table_of(datasets: Iterable[Dataset], schema: Schema) -> Table:
    return load_tables([files.path(dataset.table) for dataset in datasets], schema)


def days_with_rows(table: Table) -> list[str]:
    return [day.isoformat() for day in table.rows_by_day()]
