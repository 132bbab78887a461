"""From a table in an engine to extracts on disk, each small enough to hold in memory."""

import shutil
import tempfile
import weakref
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from datetime import date
from pathlib import Path
from typing import Any

from tenure.errors import Refused
from tenure.formats import counted
from tenure.memory import give_back_memory
from tenure.schema import Schema
from tenure.tables import Table, limits, load_tables
from tenure.tables.census import Census
from tenure.tables.extracts import read_batch
from tenure.warehouse.counting import Counting
from tenure.warehouse.design import sample_size
from tenure.warehouse.engines import engine_of
from tenure.warehouse.survey import SurveyedDay, survey
from tenure.warehouse.table import WarehouseTable

MOST_DAYS = 31
# In the sample of one extract, unless a single day has more.
MOST_CELLS = 2_000_000
MOST_ROWS = 60_000


def countings(table: WarehouseTable, days: Mapping[date, SurveyedDay]) -> Iterator[Counting]:
    """A few days at a time, oldest first. That also bounds the memory that the engine needs."""
    part: dict[date, SurveyedDay] = {}
    most = min(MOST_ROWS, MOST_CELLS // len(table.headers))
    drawn = 0
    for day, surveyed in days.items():
        own = sample_size(surveyed.rows, table.rows_a_day)
        if part and (len(part) == MOST_DAYS or drawn + own > most):
            yield Counting(table, part)
            give_back_memory()
            part = {}
            drawn = 0
        part[day] = surveyed
        drawn += own
    if part:
        yield Counting(table, part)


def extract_name(stem: str, census: Census) -> str:
    edges = dict.fromkeys([min(census), max(census)])
    return f"{stem} {' to '.join(map(str, edges))}.parquet"


def unplaced_rows(table: WarehouseTable, rows: int) -> str:
    years = f"{limits.FIRST_YEAR} to {limits.LAST_YEAR}"
    place = f"{table.name}, column {table.calendar.header}"
    return f"{place}: the time is missing or outside {years} in {counted(rows, 'row')}."


@contextmanager
def extracts_of(rows: Any, schema: Schema, name: str | None = None, **options: Any) -> Iterator[list[Path]]:
    """Of all the days of a Spark DataFrame or an Ibis table. `options` are fields of `WarehouseTable`."""
    with engine_of(rows) as engine, tempfile.TemporaryDirectory() as folder:
        yield list(_extracts(WarehouseTable(engine, schema, **options), Path(folder), name or "sample"))


def table_in_place(rows: Any, schema: Schema, **options: Any) -> Table:
    """The same as one table. Its columns are read from disk as they are needed, for as long as it is kept."""
    folder = Path(tempfile.mkdtemp())
    try:
        with extracts_of(rows, schema, **options) as paths:
            for path in paths:
                read_batch(path, schema).save(folder / path.name)
        give_back_memory()
        table = load_tables([folder / path.name for path in paths], schema)
    except BaseException:
        shutil.rmtree(folder)
        raise
    weakref.finalize(table, shutil.rmtree, folder)
    return table


def _extracts(table: WarehouseTable, folder: Path, stem: str) -> Iterator[Path]:
    found = survey(table)
    if found.unplaced:
        raise Refused(f"{unplaced_rows(table, found.unplaced)} Every row needs one, to be placed in a period.")
    for counting in countings(table, found.days):
        if census := counting.census:
            path = folder / extract_name(stem, census)
            counting.write_extract(census, path)
            yield path
