"""Data frames: pandas's, and any other that offers Arrow's stream interface, as Polars, DuckDB and Arrow do."""

from collections.abc import Collection, Mapping
from typing import TYPE_CHECKING, Any, Protocol, runtime_checkable

import pyarrow as pa
import pyarrow.compute as pc

from tenure.errors import Refused
from tenure.tables import limits
from tenure.tables.formats.columnar import PANDAS_ROW_LABELS, by_column, plain_cells, row_number
from tenure.tables.formats.nested import Flattener
from tenure.tables.raw import Raw, tidy_headers

if TYPE_CHECKING:
    import pandas as pd

HINTS = {"to_pandas": " Give what its to_pandas() returns.", "collect": " Collect it first."}


@runtime_checkable
class ArrowStream(Protocol):
    def __arrow_c_stream__(self, requested_schema: object = None) -> object: ...


def as_pandas(frame: Any) -> "pd.DataFrame":
    import pandas as pd

    if isinstance(frame, pd.DataFrame):
        return frame
    table = _as_arrow(frame)
    objects = [at for at, cells in enumerate(table.columns) if _needs_objects(cells)]
    others = table.select([at for at in range(table.num_columns) if at not in objects])
    converted = others.replace_schema_metadata().to_pandas(date_as_object=False)
    for at in objects:
        cells = pd.Series(table.column(at).to_pylist(), dtype=object)
        converted.insert(at, table.column_names[at], cells, allow_duplicates=True)
    return converted.drop(columns=list(filter(PANDAS_ROW_LABELS.fullmatch, table.column_names)))


def _needs_objects(cells: pa.ChunkedArray) -> bool:
    """Arrow's own conversion fails on Polars's lists of text, and rounds long ids that have gaps, as floats."""
    if pa.types.is_integer(cells.type) and cells.null_count:
        return any(abs(extreme or 0) > 2**53 for extreme in pc.min_max(cells).as_py().values())
    return pa.types.is_nested(cells.type)


def open_frame(frame: Any, name: str, expected: Collection[str]) -> Raw:
    import pandas as pd

    if not isinstance(frame, pd.DataFrame):
        table = _as_arrow(frame)
        return by_column(name, table.schema, table.num_rows, lambda field: [table], expected)
    named_index = [level for level in frame.index.names if level is not None and level not in frame.columns]
    # Either way this is a new frame, which pandas shields from the caller's later edits.
    frame = flattened(frame.reset_index(named_index) if named_index else frame.copy(deep=False), expected)
    headers = tidy_headers(frame.columns)
    types = dict(zip(headers, frame.dtypes, strict=True))

    def cells(header: str) -> pa.ChunkedArray:
        series = frame.iloc[:, headers.index(header)]
        try:
            array = pa.array(series, from_pandas=True)
        except (pa.ArrowException, OverflowError, TypeError):
            array = pa.array(series.astype(object).map(str, na_action="ignore"), pa.string(), from_pandas=True)
        return plain_cells(array if isinstance(array, pa.ChunkedArray) else pa.chunked_array([array]))

    return Raw(
        name,
        headers,
        len(frame),
        cells,
        row_number,
        parsed=False,
        numeric=frozenset(header for header, dtype in types.items() if dtype.kind in "iuf"),
        categorical=frozenset(header for header, dtype in types.items() if isinstance(dtype, pd.CategoricalDtype)),
        spans=frozenset(header for header, dtype in types.items() if dtype.kind == "m"),
    )


def flattened(frame: "pd.DataFrame", expected: Collection[str]) -> "pd.DataFrame":
    """With the fields of each column of dicts in its place."""
    import pandas as pd

    nested = [at for at, dtype in enumerate(frame.dtypes) if dtype.kind == "O" and _holds_dicts(frame.iloc[:, at])]
    for at in reversed(nested):
        flatten = Flattener(expected)
        header = frame.columns[at]
        column = frame.iloc[:, at]
        rows = [{} if gap else flatten({header: cell}) for cell, gap in zip(column, column.isna(), strict=True)]
        # Keys without end are a map's, and no fields.
        if len({key for row in rows for key in row}) + len(frame.columns) <= limits.MAX_COLUMNS:
            fields = pd.DataFrame(rows, frame.index, dtype=object)
            bare = [name for name in fields if flatten.opened.get(str(name)) and fields[name].isna().all()]
            frame = pd.concat([frame.iloc[:, :at], fields.drop(columns=bare), frame.iloc[:, at + 1 :]], axis=1)
    return frame


def _holds_dicts(column: "pd.Series") -> bool:
    """By its first value."""
    if column.dtype.name in ("str", "string", "category"):
        return False
    return any(isinstance(cell, Mapping) for cell in column.dropna().head(1))


def _as_arrow(frame: Any) -> pa.Table:
    kind = type(frame).__name__
    if isinstance(frame, pa.RecordBatchReader):
        raise Refused(f"A {kind} can be read only once. Give what its read_all() returns.")
    if not isinstance(frame, ArrowStream):
        hint = next((hint for method, hint in HINTS.items() if hasattr(type(frame), method)), "")
        raise Refused(f"Give a DataFrame or the path of a file, not a {kind}.{hint}")
    try:
        return pa.table(frame)
    except pa.ArrowException as error:
        raise Refused(f"Give a DataFrame or the path of a file. This {kind} is no table: {error}") from None
