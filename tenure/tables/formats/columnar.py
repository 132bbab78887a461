"""Parquet, ORC and Arrow. Their columns are fetched only when asked for, and a struct's fields are columns."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from tenure.errors import Refused
from tenure.tables import limits
from tenure.tables.durations import SECONDS_IN
from tenure.tables.formats.nested import FieldPath, leaves
from tenure.tables.levels import is_numeric, is_text
from tenure.tables.raw import Raw, check_shape, check_unpacked, tidy_headers

PANDAS_ROW_LABELS = re.compile(r"__index_level_\d+__")
# Lists are spelled out through Python's own objects.
LISTED_VALUE_BYTES = 64
# A buffer that is used again is quicker than fresh memory for each whole column.
READ_BYTES = 2**18
TEXTS = (pa.string(), pa.large_string(), pa.binary(), pa.large_binary())


def open_parquet(path: Path, name: str, expected: Collection[str]) -> Raw:
    # Holding the file open lets the table outlive an upload's temporary name.
    handle = pa.OSFile(str(path))
    with _opening(name, "Parquet"):
        metadata = pq.read_metadata(handle)
        check_shape(name, metadata.num_rows, metadata.num_columns)
        sizes = _unpacked_sizes(metadata)
        check_unpacked(name, sizes.total(), limits.MAX_UNPACKED_BYTES)
        for column, size in sizes.most_common(1):
            check_unpacked(f"{name}, column {column},", size, limits.MAX_COLUMN_BYTES)
        layout = metadata.schema.to_arrow_schema()
        text = [at for at in range(metadata.num_columns) if metadata.schema.column(at).physical_type == "BYTE_ARRAY"]
        file = pq.ParquetFile(handle, metadata=metadata, read_dictionary=text, pre_buffer=False, buffer_size=READ_BYTES)

    def read(field: FieldPath) -> Iterator[pa.Table]:
        wanted = [".".join(field)]
        if pa.types.is_nested(layout.field(field[0]).type):
            # Arrow cannot join nested dictionaries across row groups.
            return (file.read_row_group(at, wanted, use_threads=False) for at in range(metadata.num_row_groups))
        return iter([file.read(wanted, use_threads=False)])

    return by_column(name, layout, metadata.num_rows, read, expected)


def open_orc(path: Path, name: str, expected: Collection[str]) -> Raw:
    from pyarrow import orc

    handle = pa.OSFile(str(path))
    with _opening(name, "ORC"):
        file = orc.ORCFile(handle)
        layout = file.schema

    def read(field: FieldPath) -> Iterator[pa.RecordBatch]:
        return (file.read_stripe(at, [field[0]]) for at in range(file.nstripes))

    return by_column(name, layout, file.nrows, read, expected)


def open_arrow(path: Path, name: str, expected: Collection[str]) -> Raw:
    """Feather, and Arrow's IPC file or stream."""
    handle = pa.OSFile(str(path))
    is_file = handle.read(6) == b"ARROW1"

    def batches(column: int) -> tuple[pa.Schema, Iterable[pa.RecordBatch]]:
        options = pa.ipc.IpcReadOptions(included_fields=[column] if column >= 0 else None, use_threads=False)
        if is_file:
            file = pa.ipc.open_file(handle, options=options)
            return file.schema, map(file.get_batch, range(file.num_record_batches))
        stream = pa.ipc.open_stream(handle.get_stream(0, handle.size()), options=options)
        return stream.schema, stream

    rows = 0
    with _opening(name, "Arrow"):
        layout, _ = batches(-1)
        for batch in batches(0)[1]:
            rows += batch.num_rows
            check_shape(name, rows, len(layout))
    return by_column(name, layout, rows, lambda field: batches(layout.get_field_index(field[0]))[1], expected)


def by_column(
    name: str,
    layout: pa.Schema,
    rows: int,
    read: Callable[[FieldPath], Iterable[pa.Table | pa.RecordBatch]],
    expected: Collection[str],
) -> Raw:
    """`read` gives all the rows, in pieces that hold at least that field."""
    fields = leaves([field for field in layout if not PANDAS_ROW_LABELS.fullmatch(field.name)], expected)
    check_unpacked(name, 8 * rows * len(fields), limits.MAX_UNPACKED_BYTES)
    headers = tidy_headers(".".join(field) for field, _ in fields)
    by_header = dict(zip(headers, fields, strict=True))

    def cells(header: str) -> pa.ChunkedArray:
        field, _ = by_header[header]
        damaged = Refused(f"{name}, column {header}: the file is damaged. Save it again.")
        chunks = []
        size = 0
        try:
            for piece in read(field):
                column = pa.chunked_array(piece.column(field[0]) if isinstance(piece, pa.Table) else [piece[field[0]]])
                column = pc.struct_field(column, list(field[1:])) if field[1:] else column
                if pa.types.is_dictionary(column.type) or isinstance(piece, pa.RecordBatch):
                    column.validate(full=True)
                size += sum(max(chunk.nbytes, _repeated_bytes(chunk)) for chunk in column.chunks)
                check_unpacked(f"{name}, column {header},", size, limits.MAX_COLUMN_BYTES)
                chunks += column.chunks
        except MemoryError:
            raise
        except (pa.ArrowException, OSError):
            raise damaged from None
        if sum(map(len, chunks)) != rows:
            raise damaged
        return plain_cells(pa.chunked_array(chunks))

    def having(is_of_type: Callable[[pa.DataType], bool]) -> frozenset[str]:
        return frozenset(header for header, (_, kind) in by_header.items() if is_of_type(kind))

    return Raw(
        name,
        headers,
        rows,
        cells,
        row_number,
        parsed=False,
        numeric=having(is_numeric),
        categorical=having(pa.types.is_dictionary),
        spans=having(lambda kind: pa.types.is_duration(kind) or pa.types.is_interval(kind)),
    )


@contextmanager
def _opening(name: str, kind: str) -> Iterator[None]:
    try:
        yield
    except (pa.ArrowException, OSError, UnicodeError):
        raise Refused(f"{name} is not a whole {kind} file. It may be cut short, or in another format.") from None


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


def plain_cells(cells: pa.ChunkedArray) -> pa.ChunkedArray:
    """Rarer types as numbers, times or text, which are all that the readers of cells know."""
    kind = cells.type
    if is_text(kind):
        return cells
    if pa.types.is_dictionary(kind) and pa.types.is_string_view(kind.value_type):
        return cells.cast(pa.dictionary(pa.int32(), pa.string()))
    if pa.types.is_dictionary(kind):
        return plain_cells(pa.chunked_array([chunk.dictionary_decode() for chunk in cells.chunks]))
    if pa.types.is_float16(kind):
        return cells.cast(pa.float32())
    if pa.types.is_duration(kind):
        return pa.chunked_array([pa.array(cells.to_pandas().dt.total_seconds())])
    if pa.types.is_interval(kind):
        return pa.chunked_array([pa.array([span and _seconds(*span) for span in cells.to_pylist()], pa.float64())])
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


def _seconds(months: int, days: int, nanoseconds: int) -> float:
    return months * SECONDS_IN["months"] + days * SECONDS_IN["days"] + nanoseconds / 1e9


def _spelled(cells: pa.Array) -> pa.Array:
    values = (
        value.decode(errors="backslashreplace") if isinstance(value, bytes) else value for value in cells.tolist()
    )
    return pa.array([None if value is None else str(value) for value in values], pa.string())


def row_number(row: int) -> str:
    return f"row {row + 1}"
