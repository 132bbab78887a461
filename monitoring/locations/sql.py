"""A SQL query, read in order of a column that only grows."""

import json
from collections.abc import Callable, Iterator
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from itertools import pairwise
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

import pyarrow as pa
import pyarrow.parquet as pq
from pydantic import Field

from monitoring.locations.base import Bookmark, Copied, Pulled, State, new_file
from monitoring.locations.database import Database
from monitoring.locations.watermark import PARSERS, OverlapWindow, Position, Recount, RowBlock
from tenure.tables import limits

if TYPE_CHECKING:
    from sqlalchemy import CursorResult, Select

BLOCK_ROWS = 10_000
# It is given each row's watermark and the cells that tell it from others, in order.
RowTest = Callable[[Any, list[str | None]], bool]


class Query(Database, Copied):
    kind: Literal["sql"]
    watermark: str = Field(min_length=1)
    # How far below the latest rows each pull starts: in seconds, days or the column's own units.
    overlap: int | None = Field(None, ge=0)
    # A column that tells rows apart, so that an edited row is not taken for a new one.
    key: str | None = None

    @property
    def marked_by(self) -> list[str]:
        return [self.watermark] if self.key is None else [self.watermark, self.key]

    def pull(self, state: State, scratch: Path, now: datetime) -> Iterator[Pulled | Bookmark]:
        position = Position.from_state(self.watermark, state)
        yield from self._read_window(position, scratch, now)
        if position.blocks is None:
            # Nobody counted the rows below this floor, which one row dated ahead may have raised.
            position = Position(self.watermark)
            yield from self._read_window(position, scratch, now)
        counts = self._count(position, now)
        for block in position.differing(counts, now):
            yield from self._read_block(position, block, scratch, now)
        if position.is_full_count_due(now):
            position.counted_at = now
            yield Bookmark(position.state())

    def _read_window(self, position: Position, scratch: Path, now: datetime) -> Iterator[Pulled | Bookmark]:
        window = OverlapWindow(position, self.overlap)
        path = self._read(position.floor, None, window.is_new, scratch)
        if path:
            window.close(now)
            yield Pulled(self._file_name(now), path, position.state(), now, window.age, window.hold_back)
        elif position.counted_at is None and position.blocks is not None:
            window.close(now)
            yield Bookmark(position.state())

    def _read_block(
        self, position: Position, block: RowBlock, scratch: Path, now: datetime
    ) -> Iterator[Pulled | Bookmark]:
        recount = Recount(position, block)
        path = self._read(block.start, position.end_of(block), recount.note, scratch)
        recount.close()
        if path:
            yield Pulled(self._file_name(now, "-late"), path, position.state(), now, "any", recount.hold_back)
        else:
            yield Bookmark(position.state())

    def _file_name(self, now: datetime, ending: str = "") -> str:
        return f"{self.name}-{now.astimezone(UTC):%Y%m%d-%H%M%S}{ending}.parquet"

    def _read(self, start: object, end: object, is_wanted: RowTest, scratch: Path) -> Path | None:
        """A file of the wanted rows from `start` to below `end`, if there are any."""
        from sqlalchemy import literal, literal_column, or_, select

        mark = self._watermark_column()
        statement: Select = select(literal_column("*")).select_from(mark.table).order_by(mark)
        if start is not None:
            # Rows with no watermark are asked for so that they are reported, and not silently passed over.
            statement = statement.where(or_(mark >= literal(start), mark.is_(None)))
        if end is not None:
            statement = statement.where(mark < literal(end))
        path = new_file(scratch)
        rows = 0
        try:
            with self.connection() as connection:
                streaming = connection.execution_options(stream_results=True, max_row_buffer=BLOCK_ROWS)
                with streaming.execute(statement) as result:
                    rows = self._write(result, start, is_wanted, path)
        finally:
            if not rows:
                path.unlink()
        return path if rows else None

    def _count(self, position: Position, now: datetime) -> list[int]:
        """The rows that each of the newest blocks holds now. The database counts them, and sends none."""
        from sqlalchemy import case, func, literal, select

        blocks = position.to_count(now)
        if not blocks:
            return []
        mark = self._watermark_column()
        below = [func.count(case((mark < literal(position.end_of(block)), 1))) for block in blocks]
        statement = select(*below).where(mark < literal(position.floor))
        if blocks[0].start is not None:
            statement = statement.where(mark >= literal(blocks[0].start))
        with self.connection() as connection:
            totals = connection.execute(statement).one()
        return [after - before for before, after in pairwise([0, *totals])]

    def _watermark_column(self) -> Any:
        from sqlalchemy import column, text

        # A colon in the administrator's query is its own, as in '12:30' or ::date, and never a parameter.
        query = self.query.strip().rstrip(";").replace(":", r"\:")
        return text(f"{query}\n").columns(column(self.watermark)).subquery("pulled").c[self.watermark]

    def _write(self, result: "CursorResult", start: object, is_wanted: RowTest, path: Path) -> int:
        """Cells are written as text, since a column's type may differ from row to row, and typed by the schema."""
        names = list(result.keys())
        marked = self._position(names, self.watermark)
        keyed = None if self.key is None else self._position(names, self.key)
        layout = pa.schema([(name, pa.string()) for name in names])
        written = 0
        previous = start
        with pq.ParquetWriter(path, layout) as writer:
            for block in result.partitions(BLOCK_ROWS):
                fresh = []
                for row in block:
                    cells = [_text(cell) for cell in row]
                    self._check_watermark(row[marked], previous)
                    previous = row[marked]
                    if is_wanted(row[marked], cells if keyed is None else [cells[marked], cells[keyed]]):
                        fresh.append(cells)
                if fresh:
                    writer.write_table(pa.table(list(zip(*fresh, strict=True)), schema=layout))
                written += len(fresh)
                if written > limits.MAX_ROWS or path.stat().st_size > limits.MAX_FILE_BYTES:
                    raise self.refusal("gives more rows than one file may hold. Its query needs a later start.")
        return written

    def _check_watermark(self, value: object, previous: object) -> None:
        if value is None:
            raise self.refusal(f"has rows with no {self.watermark}. Its query must fill it in or leave them out.")
        is_mixed = previous is not None and isinstance(previous, str) != isinstance(value, str)
        if is_mixed or type(value).__name__ not in PARSERS:
            raise self.refusal(f"cannot be read in order of {self.watermark}. It must be all numbers, times or text.")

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
