"""A query whose rows are too many to copy, so that its own engine counts and samples them."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from threading import Timer
from typing import Literal

import pyarrow as pa
from pydantic import Field

from monitoring.locations.database import Database
from tenure.warehouse.engines import Engine, as_arrow

DUCKDB = "duckdb:///"
# DuckDB runs inside the worker. Beyond this it works on disk.
DUCKDB_MEMORY = "160MB"


class Warehouse(Database):
    kind: Literal["warehouse"]
    rows_a_day: int | None = Field(None, ge=100, le=1_000_000)

    @contextmanager
    def engine(self, scratch: Path) -> Iterator[Engine]:
        if (address := self.reveal(self.url)).startswith(DUCKDB):
            with self._duckdb(address.removeprefix(DUCKDB), scratch) as engine:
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
    def _duckdb(self, file: str, scratch: Path) -> Iterator[Engine]:
        try:
            import duckdb
        except ImportError as error:
            raise self.not_connected(error) from None
        # It would otherwise fetch extensions from its maker, and take every core.
        settings = {"autoinstall_known_extensions": "false", "threads": "1", "memory_limit": DUCKDB_MEMORY}
        try:
            is_file = file != ":memory:"
            connection = duckdb.connect(file, read_only=is_file, config={**settings, "temp_directory": str(scratch)})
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
