"""Some rows of a pulled file, before they are stored."""

import re
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from tenure.schema import Schema
from tenure.tables.formats import open_source
from tenure.tables.levels import encoded, is_text, read_levels
from tenure.tables.numbers import BEYOND_LIMIT, is_missing, read_numbers
from tenure.tables.raw import BadCell, Raw
from tenure.tables.reading import Reader
from tenure.tables.table import numpy_time
from tenure.tables.times import NAT, read_times

ISO_DAY = re.compile(r"\d{4}-\d\d-\d\d")
CELLS_AT_A_TIME = 8_000_000


def open_rows(path: Path, name: str, schema: Schema) -> Raw:
    raw = open_source(path, name, [column.name for column in schema.columns])
    if schema.day_first is not None:
        return raw
    # The row that shows whether the day or the month comes first may not be among those that are taken.
    settled = {}
    for header in raw.matching(column.name for column in schema.columns if column.kind == "time").values():
        with suppress(BadCell):
            times = read_times(raw.cells(header), schema.zone, None)
            if times.day_first is not None and not len(times.unreadable) and not times.doubt:
                settled[header] = pa.chunked_array([pa.array(times.values, pa.timestamp("us", "UTC"))])
    return replace(raw, cells=lambda header: settled[header] if header in settled else raw.cells(header))


def only(raw: Raw, chosen: np.ndarray) -> Raw:
    """At least one row must be chosen. A refusal still gives a row's place in the whole file."""
    if chosen.all():
        return raw
    rows = np.flatnonzero(chosen)
    return replace(
        raw, rows=len(rows), cells=lambda header: raw.cells(header).take(rows), place=lambda row: raw.place(rows[row])
    )


def own_times(raw: Raw, schema: Schema) -> np.ndarray:
    """NaT where a row has none that can be read."""
    return _times_in(raw, schema.named("time") or "", schema)


def placing_times(raw: Raw, schema: Schema, own: np.ndarray, watermark: str, written_at: datetime) -> np.ndarray:
    """What gives each row to a version: its own time, or else a watermark that is one, or else the file's."""
    times = own
    header = raw.matching([watermark]).get(watermark)
    # An id such as 202603 would read as a time too.
    if header and np.isnat(own).any() and ISO_DAY.match(str(raw.cells(header)[0].as_py())):
        times = np.where(np.isnat(own), _times_in(raw, watermark, schema), own)
    return np.where(np.isnat(times), numpy_time(written_at), times)


def has_value(raw: Raw, names: Iterable[str]) -> np.ndarray:
    """Whether each row fills in any of these columns."""
    filled = np.zeros(raw.rows, bool)
    for header in raw.matching(names).values():
        levels = read_levels(raw.cells(header))
        filled |= levels.spread(~is_missing(levels.dictionary), False)
    return filled


def write_part(raw: Raw, schema: Schema, path: Path, origin: str) -> None:
    """As Parquet, with every column. `origin` keeps it apart from an earlier part that has the same cells."""
    step = max(CELLS_AT_A_TIME // len(raw.headers), 1)
    reader = Reader(raw, schema)
    table = pa.table({header: _portable(reader, header) for header in raw.headers}, metadata={"tenure.origin": origin})
    pq.write_table(table, path, row_group_size=step)


def _times_in(raw: Raw, name: str, schema: Schema) -> np.ndarray:
    if header := raw.matching([name]).get(name):
        with suppress(BadCell):
            times = read_times(raw.cells(header), schema.zone, schema.day_first)
            if not times.doubt:
                return times.values
    return np.full(raw.rows, NAT)


def _portable(reader: Reader, header: str) -> pa.ChunkedArray | pa.Array:
    """Cells as they were written, except where only the whole file says what they mean."""
    cells = reader.raw.cells(header)
    if header in reader.raw.spans:
        return pc.round(pc.multiply(cells, 1e6)).cast(pa.int64()).cast(pa.duration("us"))
    column = next((each for each in reader.columns if reader.headers[each.name] == header), None)
    if not (column and column.kind == "number" and column.role != "ignore" and is_text(cells.type)):
        return cells
    text = encoded(cells).to_arrow().dictionary_decode()
    notation = reader.notation(column)
    is_local = pc.match_substring_regex(text, "[.,]" if notation.mark == "," else ",").fill_null(False)
    if not is_local.true_count:
        return cells
    values = pa.array(read_numbers(cells, notation).values)
    sign = pc.replace_substring_regex(text, rf"(?s)({BEYOND_LIMIT})?.*", r"\1", max_replacements=1)
    plain = pc.binary_join_element_wise(sign, values.cast(pa.string()), "")
    return pc.if_else(pc.and_(is_local, pc.is_finite(values)), plain, text)
