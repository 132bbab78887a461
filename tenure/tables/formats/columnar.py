"""Parquet files and DataFrames. Their columns are fetched only when asked for."""

import re
from collections import Counter
from collections.abc import Collection
from pathlib import Path
from typing import TYPE_CHECKING

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from tenure.errors import Refused
from tenure.tables import limits
from tenure.tables.levels import is_numeric, is_text
from tenure.tables.raw import Raw, check_shape, check_unpacked, tidy_headers

if TYPE_CHECKING:
    import pandas as pd

PANDAS_ROW_LABELS = re.compile(r"__index_level_\d+__")
# Lists are spelled out through Python's own objects.
LISTED_VALUE_BYTES = 64
TEXTS = (pa.string(), pa.large_string(), pa.binary(), pa.large_binary())


def open_parquet(path: Path, name: str, expected: Collection[str]) -> Raw:
    # Holding the file open lets the table outlive an upload's temporary name.
    handle = pa.OSFile(str(path))
    try:
        metadata = pq.read_metadata(handle)
        check_shape(name, metadata.num_rows, metadata.num_columns)
        sizes = _unpacked_sizes(metadata)
        check_unpacked(name, sizes.total(), limits.MAX_UNPACKED_BYTES)
        for column, size in sizes.most_common(1):
            check_unpacked(f"{name}, column {column},", size, limits.MAX_COLUMN_BYTES)
        fields = [field for field in metadata.schema.to_arrow_schema() if not PANDAS_ROW_LABELS.fullmatch(field.name)]
        text = [at for at in range(metadata.num_columns) if metadata.schema.column(at).physical_type == "BYTE_ARRAY"]
        file = pq.ParquetFile(handle, metadata=metadata, read_dictionary=text, pre_buffer=False)
    except (pa.ArrowException, OSError, UnicodeError):
        raise Refused(f"{name} is not a whole Parquet file. It may be cut short, or in another format.") from None
    headers = tidy_headers(field.name for field in fields)
    by_header = dict(zip(headers, fields, strict=True))

    def cells(header: str) -> pa.ChunkedArray:
        stored = by_header[header].name
        damaged = Refused(f"{name}, column {header}: the file is damaged. Save it again.")
        try:
            column = file.read([stored], use_threads=False).column(stored)
            if pa.types.is_dictionary(column.type):
                column.validate(full=True)
        except MemoryError:
            raise
        except (pa.ArrowException, OSError):
            raise damaged from None
        if len(column) != metadata.num_rows:
            raise damaged
        check_unpacked(f"{name}, column {header},", sum(map(_repeated_bytes, column.chunks)), limits.MAX_COLUMN_BYTES)
        return _plain(column)

    return Raw(
        name,
        headers,
        metadata.num_rows,
        cells,
        _row,
        parsed=False,
        numeric=frozenset(header for header, field in by_header.items() if is_numeric(field.type)),
        categorical=frozenset(header for header, field in by_header.items() if pa.types.is_dictionary(field.type)),
        spans=frozenset(header for header, field in by_header.items() if pa.types.is_duration(field.type)),
    )


def _unpacked_sizes(metadata: pq.FileMetaData) -> Counter[str]:
    sizes = Counter[str]()
    for group in map(metadata.row_group, range(metadata.num_row_groups)):
        for at in range(metadata.num_columns):
            values, in_lists = group.column(at), metadata.schema.column(at).max_repetition_level
            least = values.num_values * (LISTED_VALUE_BYTES if in_lists else 8)
            sizes[values.path_in_schema] += max(values.total_uncompressed_size, least)
    return sizes


def _repeated_bytes(cells: pa.Array) -> int:
    """A file keeps a repeated text once, so its sizes do not say what the text comes to in every row."""
    if pa.types.is_dictionary(cells.type) and cells.type.value_type in TEXTS:
        return pc.sum(pc.binary_length(cells.dictionary).take(cells.indices)).as_py() or 0
    if pa.types.is_struct(cells.type):
        return sum(map(_repeated_bytes, cells.flatten()))
    return _repeated_bytes(cells.values) if pa.types.is_nested(cells.type) else 0


def open_frame(frame: "pd.DataFrame", name: str) -> Raw:
    import pandas as pd

    if not isinstance(frame, pd.DataFrame):
        raise Refused(f"Give a DataFrame or the path of a file, not a {type(frame).__name__}.")
    named_index = [level for level in frame.index.names if level is not None and level not in frame.columns]
    # Either way this is a new frame, which pandas shields from the caller's later edits.
    frame = frame.reset_index(named_index) if named_index else frame.copy(deep=False)
    headers = tidy_headers(frame.columns)
    types = dict(zip(headers, frame.dtypes, strict=True))

    def cells(header: str) -> pa.ChunkedArray:
        series = frame.iloc[:, headers.index(header)]
        try:
            array = pa.array(series, from_pandas=True)
        except (pa.ArrowException, OverflowError, TypeError):
            array = pa.array(series.astype(object).map(str, na_action="ignore"), pa.string(), from_pandas=True)
        return _plain(array if isinstance(array, pa.ChunkedArray) else pa.chunked_array([array]))

    return Raw(
        name,
        headers,
        len(frame),
        cells,
        _row,
        parsed=False,
        numeric=frozenset(header for header, dtype in types.items() if dtype.kind in "iuf"),
        categorical=frozenset(header for header, dtype in types.items() if isinstance(dtype, pd.CategoricalDtype)),
        spans=frozenset(header for header, dtype in types.items() if dtype.kind == "m"),
    )


def _plain(cells: pa.ChunkedArray) -> pa.ChunkedArray:
    """Rarer types as numbers, times or text, which are all that the readers of cells know."""
    kind = cells.type
    if is_text(kind):
        return cells
    if pa.types.is_dictionary(kind):
        return _plain(pa.chunked_array([chunk.dictionary_decode() for chunk in cells.chunks]))
    if pa.types.is_float16(kind):
        return cells.cast(pa.float32())
    if pa.types.is_duration(kind):
        return pa.chunked_array([pa.array(cells.to_pandas().dt.total_seconds())])
    if pa.types.is_string_view(kind) or pa.types.is_time(kind) or pa.types.is_null(kind):
        return cells.cast(pa.string())
    if getattr(kind, "extension_name", None) == "pandas.period":
        return pa.chunked_array([pa.array(cells.to_pandas().dt.start_time)])
    if getattr(kind, "extension_name", None) == "pandas.interval":
        opening = "[" if kind.closed in ("left", "both") else "("
        closing = "]" if kind.closed in ("right", "both") else ")"
        bands = [band and f"{opening}{band['left']}, {band['right']}{closing}" for band in cells.to_pylist()]
        return pa.chunked_array([pa.array(bands, pa.string())])
    known = is_numeric(kind) or pa.types.is_temporal(kind) or pa.types.is_boolean(kind)
    return cells if known else pa.chunked_array([_spelled(chunk) for chunk in cells.chunks], pa.string())


def _spelled(cells: pa.Array) -> pa.Array:
    values = (
        value.decode(errors="backslashreplace") if isinstance(value, bytes) else value for value in cells.tolist()
    )
    return pa.array([None if value is None else str(value) for value in values], pa.string())


def _row(row: int) -> str:
    return f"row {row + 1}"
