"""A query whose rows are too many to copy, so that its own engine counts and samples them."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from threading import Timer
from typing import Any, Literal

import pyarrow as pa
from pydantic import Field

from monitoring.locations.database import Database
from tenure.warehouse.engines import Engine, as_arrow

DUCKDB = "duckdb:///"


def duckdb_settings(columns: int) -> dict[str, Any]:
    """It runs inside the worker, and would take every core and most of the memory, and fetch extensions.

    Beyond its limit it works on disk, but a scan needs room for a page or two of each column.
    """
    return {
        "threads": 1,
        "memory_limit": f"{80 + 4 * columns}MB",
        "enable_external_file_cache": False,
        "autoinstall_known_extensions": False,
    }


class Warehouse(Database):
    kind: Literal["warehouse"]
    rows_a_day: int | None = Field(None, ge=100, le=1_000_000)

    @contextmanager
    def engine(self, scratch: Path, columns: int) -> Iterator[Engine]:
        if (address := self.reveal(self.url)).startswith(DUCKDB):
            with self._duckdb(address.removeprefix(DUCKDB), scratch, columns) as engine:
                yield engine
            return
        with self.connection() as connection:
            # A percent sign is the query's own, and never a parameter.
            plain = connection.execution_options(no_parameters=True)

            def run(sql: str) -> pa.Table:
                answer = plain.exec_driver_sql(sql)
                return as_arrow(list(answer.keys()), answer.all())

            yield Engine(connection.dialect.name, self.query, run)

    @contextmanager
    def _duckdb(self, file: str, scratch: Path, columns: int) -> Iterator[Engine]:
        try:
            import duckdb
        except ImportError as error:
            raise self.not_connected(error) from None
        settings = duckdb_settings(columns) | {"temp_directory": str(scratch)}
        try:
            connection = duckdb.connect(file, read_only=file != ":memory:", config=settings)
        except duckdb.Error as error:
            raise self.not_connected(error) from None

        def run(sql: str) -> pa.Table:
            deadline = Timer(self.timeout_seconds, connection.interrupt)
            deadline.start()
            try:
                return connection.execute(sql).to_arrow_table()
            except duckdb.Error as error:
                raise self.query_failed(error) from None
            finally:
                deadline.cancel()

        with connection:
            yield Engine("duckdb", self.query, run)
