"""The Parquet file in which a typed table is stored. The same table always gives the same bytes."""

import io
import json
import os
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from tenure.errors import Refused
from tenure.schema import Column, Schema
from tenure.tables.census import CHANCE, DRAW, Census, census_in, census_metadata
from tenure.tables.levels import Levels, encoded
from tenure.tables.stores import Decoded, Shelf, Store, Values

EXTRA_KEY = b"tenure.extra"
LIMITS_KEY = b"tenure.reporting_limits"
CELLS_PER_ROW_GROUP = 8_000_000
TYPES = {"number": pa.float64(), "time": pa.timestamp("us", "UTC"), "category": pa.string(), "text": pa.string()}


def write_saved(
    path: Path,
    store: Store,
    columns: Sequence[Column],
    extra: Sequence[str],
    limits: Mapping[str, Sequence[float]],
    census: Census,
) -> None:
    metadata = {EXTRA_KEY: json.dumps(extra)} | ({LIMITS_KEY: json.dumps(limits, sort_keys=True)} if limits else {})
    layout = pa.schema([_field(column) for column in columns])
    step = CELLS_PER_ROW_GROUP // max(len(columns), 1)
    categories = [column.name for column in columns if column.kind == "category"]
    try:
        for column in columns if store.rows > step else ():
            store.keep(column)
        # Without Arrow's own schema, a category is read back as the text that it stands for.
        with pq.ParquetWriter(
            path, layout, use_dictionary=categories, write_statistics=False, store_schema=False
        ) as writer:
            writer.add_key_value_metadata(metadata | census_metadata(census))
            for first in range(0, store.rows, step):
                rows = None if store.rows <= step else np.arange(first, min(first + step, store.rows))
                arrays = [_to_arrow(store.read(column, rows), column) for column in columns]
                writer.write_table(pa.Table.from_arrays(arrays, schema=layout), row_group_size=step)
    except BaseException:
        path.unlink(missing_ok=True)
        raise


def open_saved(path: Path, schema: Schema, shelf: Shelf) -> tuple[Store, list[str], dict[str, list[float]], Census]:
    """Its columns, the names that the schema lacks, its limits and counts. No file stays open: there may be many."""
    metadata = pq.read_metadata(path)
    layout = metadata.schema.to_arrow_schema()
    kinds = {column.name: column.kind for column in (*schema.columns, DRAW, CHANCE)}
    for field in layout:
        if field.name in kinds and field.type != TYPES[kinds[field.name]]:
            raise Refused(f"{field.name} was not a {kinds[field.name]} column when these rows were stored.")

    categories = [name for name in layout.names if kinds.get(name) == "category"]
    # Made once, since that takes a step for every column.
    file = pq.ParquetFile(_Reopened(path), metadata=metadata, read_dictionary=categories, pre_buffer=False)

    def decode(column: Column) -> Values:
        cells = file.read([column.name], use_threads=False).column(column.name)
        if column.kind in ("number", "time"):
            return cells.to_numpy()
        return encoded(cells).sorted() if column.kind == "category" else encoded(cells)

    extra = json.loads((layout.metadata or {}).get(EXTRA_KEY, "[]"))
    extra += [name for name in layout.names if name not in kinds]
    limits = json.loads((layout.metadata or {}).get(LIMITS_KEY, "{}"))
    census = census_in(layout.metadata, path.name)
    return Decoded(metadata.num_rows, kinds.keys() & layout.names, decode, shelf), extra, limits, census


class _Reopened(io.RawIOBase):
    """A file that is open only during a read."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._position = 0

    def readable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        starts = {os.SEEK_SET: 0, os.SEEK_CUR: self._position}
        self._position = offset + (self._path.stat().st_size if whence == os.SEEK_END else starts[whence])
        return self._position

    def read(self, size: int = -1) -> bytes:
        with self._path.open("rb") as file:
            file.seek(self._position)
            content = file.read(size)
        self._position += len(content)
        return content


def _field(column: Column) -> pa.Field:
    """Each as it is quickest to write: a category by its codes, and a missing number as NaN."""
    kind = pa.dictionary(pa.int32(), pa.string()) if column.kind == "category" else TYPES[column.kind]
    return pa.field(column.name, kind, nullable=column.kind != "number")


def _to_arrow(values: Values, column: Column) -> pa.Array:
    if not isinstance(values, Levels):
        return pa.array(values, TYPES[column.kind])
    cells = values.to_arrow()
    return cells.cast(_field(column).type) if column.kind == "category" else cells.dictionary_decode()
