"""Reading DataFrames, Parquet and clean CSV."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from tenure.errors import Refused
from tenure.schema import Column, Schema
from tenure.tables.levels import plain_label, read_levels
from tenure.tables.stores import Decoded, Shelf, Values
from tenure.tables.table import Table


def _open(source: Any, name: str | None) -> Any:
    import pandas as pd

    if not isinstance(source, pd.DataFrame):
        if (name or str(source)).endswith(".parquet"):
            file = pq.ParquetFile(Path(source))
            return file.metadata.num_rows, file.schema_arrow.names, lambda n: file.read([n]).column(0)
        source = pd.read_csv(source)
    return len(source), list(source.columns), lambda n: pa.table({"c": pa.array(source[n], from_pandas=True)})["c"]


def read_table(
    source: Any, schema: Schema, name: str | None = None, strict: bool = False, required: Sequence[str] = ()
) -> Table:
    import pandas as pd

    rows, names, cells = _open(source, name)

    def decode(column: Column) -> Values:
        raw = cells(column.name)
        if column.kind == "number":
            return pc.cast(raw, pa.float64(), safe=False).to_numpy()
        if column.kind == "time":
            times = pd.DatetimeIndex(pd.to_datetime(raw.to_pandas()))
            times = times.tz_localize(schema.zone) if times.tz is None else times
            return times.tz_convert(None).to_numpy().astype("datetime64[us]")
        return read_levels(raw).sorted() if column.kind == "category" else read_levels(raw)

    known = {column.name for column in schema.columns}
    return Table(schema, Decoded(rows, known & set(names), decode, Shelf()), [n for n in names if n not in known])


def propose_schema(
    source: Any, *, positive: Any = None, zone: str = "UTC", day_first: Any = None, **roles: Any
) -> Schema:
    rows, names, cells = _open(source, roles.get("name"))
    columns = []
    for name in names:
        raw = cells(name)
        role: Any = next((r for r in ("target", "prediction", "time", "id") if roles.get(r) == name), "input")
        role = next((r for r in ("group", "ignore") if name in roles.get(r, ())), role)
        kind: Any = "number"
        if role == "time" or pa.types.is_temporal(raw.type):
            kind = "time"
        elif role == "id":
            kind = "text"
        elif role == "group" or name in roles.get("categorical", ()):
            kind = "category"
        elif not (pa.types.is_integer(raw.type) or pa.types.is_floating(raw.type) or pa.types.is_null(raw.type)):
            kind = "text" if read_levels(raw).distinct > max(20, 0.9 * rows) else "category"
        if role == "target":
            levels = read_levels(raw)
            if levels.distinct <= (10 if pa.types.is_integer(raw.type) else 2):
                kind = "category"
            if levels.distinct <= 2 and positive is None:
                positive = next((label for label in levels.labels if label.lower() in ("1", "true", "yes")), None)
                if positive is None:
                    raise Refused(f"Say which value of {name} is the positive one.")
        columns.append(Column(name=name, kind=kind, role=role))
    positive = None if positive is None else plain_label(positive)
    return Schema(columns=tuple(columns), positive=positive, zone=zone, day_first=day_first)
