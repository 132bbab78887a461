"""A SQL query, read in order of a column that only grows."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from pathlib import Path
from time import monotonic
from typing import TYPE_CHECKING, Any, Literal

import pyarrow as pa
import pyarrow.parquet as pq
from pydantic import Field

from monitoring.locations.base import Location, Pulled, State, new_file
from monitoring.locations.watermark import PARSERS, Watermark
from tenure.settings_file import Secret
from tenure.tables import limits

if TYPE_CHECKING:
    from sqlalchemy import Connection, CursorResult, Select

BLOCK_ROWS = 10_000
CONNECT_SECONDS = 10


class Query(Location):
    kind: Literal["sql"]
    url: Secret
    query: str = Field(min_length=1)
    watermark: str = Field(min_length=1)
    # How far below the highest watermark a row may still arrive: in seconds, days or the column's own units.
    overlap: int | None = Field(None, ge=0)
    # A column that tells rows apart, so that an edited row is not taken for a new one.
    key: str | None = None
    timeout_seconds: int = Field(600, ge=1, le=86_400)

    def pull(self, state: State, scratch: Path, now: datetime) -> Iterator[Pulled]:
        mark = Watermark(self.watermark, self.overlap, state)
        path = new_file(scratch)
        rows = 0
        try:
            with self._connection() as connection:
                streaming = connection.execution_options(stream_results=True, max_row_buffer=BLOCK_ROWS)
                with streaming.execute(self._statement(mark.floor)) as result:
                    rows = self._write(result, mark, path)
        finally:
            if not rows:
                path.unlink()
        if rows:
            yield Pulled(f"{self.name}-{now.astimezone(UTC):%Y%m%d-%H%M%S}.parquet", path, mark.state())

    def _statement(self, floor: object) -> "Select":
        from sqlalchemy import column, literal, literal_column, or_, select, text

        # A colon in the administrator's query is its own, as in '12:30' or ::date, and never a parameter.
        query = self.query.strip().rstrip(";").replace(":", r"\:")
        rows = text(f"{query}\n").columns(column(self.watermark)).subquery("pulled")
        mark = rows.c[self.watermark]
        statement: Select = select(literal_column("*")).select_from(rows).order_by(mark)
        # Rows with no watermark are asked for so that they are reported, and not silently passed over.
        return statement if floor is None else statement.where(or_(mark >= literal(floor), mark.is_(None)))

    @contextmanager
    def _connection(self) -> Iterator["Connection"]:
        from sqlalchemy import NullPool, create_engine, make_url
        from sqlalchemy.exc import SQLAlchemyError

        address = self.reveal(self.url)
        try:
            url = make_url(address)
            options = {}
            if url.drivername in ("postgres", "postgresql", "postgresql+psycopg"):
                url, options = url.set(drivername="postgresql+psycopg"), {"connect_timeout": CONNECT_SECONDS}
            elif url.get_backend_name() == "sqlite":
                file = Path(url.database or "").absolute().as_uri()
                url = url.set(database=file, query={"mode": "ro", "uri": "true"})
            connection = create_engine(url, poolclass=NullPool, hide_parameters=True, connect_args=options).connect()
        except (SQLAlchemyError, ImportError, ValueError) as error:
            raise self.refusal(f"could not connect to its database ({_code(error)}). Tell an administrator.") from None
        try:
            with connection:
                self._restrain(connection)
                yield connection
        except SQLAlchemyError as error:
            raise self.refusal(f"has a query that failed ({_code(error)}). Tell an administrator.") from None

    def _restrain(self, connection: "Connection") -> None:
        """Forbid writing and limit the time, as far as the database allows. The transaction is never committed."""
        dialect = connection.dialect.name
        if dialect in ("postgresql", "mysql", "mariadb", "oracle"):
            connection.exec_driver_sql("SET TRANSACTION READ ONLY")
        if dialect == "postgresql":
            connection.exec_driver_sql(f"SET LOCAL statement_timeout = {1000 * self.timeout_seconds}")
        if dialect == "sqlite":
            deadline = monotonic() + self.timeout_seconds
            driver: Any = connection.connection.driver_connection
            driver.set_progress_handler(lambda: monotonic() > deadline, 100_000)

    def _write(self, result: "CursorResult", mark: Watermark, path: Path) -> int:
        """Cells are written as text, since a column's type may differ from row to row, and typed by the schema."""
        names = list(result.keys())
        marked = self._position(names, self.watermark)
        keyed = None if self.key is None else self._position(names, self.key)
        layout = pa.schema([(name, pa.string()) for name in names])
        written = 0
        with pq.ParquetWriter(path, layout) as writer:
            for block in result.partitions(BLOCK_ROWS):
                fresh = []
                for row in block:
                    cells = [_text(cell) for cell in row]
                    if self._is_new(mark, row[marked], cells if keyed is None else [cells[marked], cells[keyed]]):
                        fresh.append(cells)
                if fresh:
                    writer.write_table(pa.table(list(zip(*fresh, strict=True)), schema=layout))
                written += len(fresh)
                if written > limits.MAX_ROWS or path.stat().st_size > limits.MAX_FILE_BYTES:
                    raise self.refusal("gives more rows than one file may hold. Its query needs a later start.")
        return written

    def _is_new(self, mark: Watermark, value: object, identity: list[str | None]) -> bool:
        if value is None:
            raise self.refusal(f"has rows with no {self.watermark}. Its query must fill it in or leave them out.")
        is_mixed = mark.floor is not None and isinstance(mark.floor, str) != isinstance(value, str)
        if is_mixed or type(value).__name__ not in PARSERS:
            raise self.refusal(f"cannot be read in order of {self.watermark}. It must be all numbers, times or text.")
        return mark.is_new(value, identity)

    def _position(self, names: list[str], name: str) -> int:
        if name not in names:
            raise self.refusal(f"has a query that gives no column named {name}. Tell an administrator.")
        return names.index(name)


def _text(cell: object) -> str | None:
    if cell is None or isinstance(cell, str):
        return cell
    if isinstance(cell, datetime) and cell.tzinfo:
        # The connection's zone may change between pulls, and a row's digest must not.
        return str(cell.astimezone(UTC))
    if isinstance(cell, Decimal):
        plain = f"{cell:f}"
        return plain.rstrip("0").rstrip(".") if "." in plain else plain
    if isinstance(cell, timedelta):
        return str(cell.total_seconds())
    if isinstance(cell, bytes | memoryview):
        return cell.hex()
    return json.dumps(cell, default=str, ensure_ascii=False) if isinstance(cell, dict | list) else str(cell)


def _code(error: Exception) -> str:
    """The driver's name for a fault. Its message is left out, as it may quote the address, the user or a cell."""
    cause = getattr(error, "orig", None) or error
    return getattr(cause, "sqlite_errorname", None) or type(cause).__name__
