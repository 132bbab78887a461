"""A caller's rows as a file to send."""

import os
import re
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from tenure.errors import Refused

if TYPE_CHECKING:
    import pandas as pd


def is_path(rows: Any) -> bool:
    return isinstance(rows, str | os.PathLike)


def frame_of(rows: Any) -> "pd.DataFrame":
    """A named index becomes a column. A file's cells come as they are written."""
    import pyarrow as pa

    from tenure.tables.formats import open_source
    from tenure.tables.formats.frames import as_pandas

    if is_path(rows):
        raw = open_source(rows)
        rows = pa.table({header: raw.cells(header) for header in raw.headers})
    frame = as_pandas(rows)
    if frame.columns.has_duplicates:
        raise Refused(f"Several columns are named {frame.columns[frame.columns.duplicated()][0]}. Rename them.")
    named = [level for level in frame.index.names if level is not None and level not in frame.columns]
    return frame.reset_index(named) if named else frame


@contextmanager
def as_file(rows: Any, name: str) -> Iterator[Path]:
    """A file as it is, a folder of parts as a zip, or a frame as Parquet, which keeps its types."""
    if is_path(rows) and not Path(rows).is_dir():
        yield Path(rows)
        return
    with tempfile.TemporaryDirectory() as scratch:
        yield _zipped(Path(rows), Path(scratch)) if is_path(rows) else _as_parquet(rows, name, Path(scratch))


def _zipped(folder: Path, scratch: Path) -> Path:
    from tenure.tables.formats.packing import write_zip
    from tenure.tables.formats.parts import files_in, table_parts

    name = folder.resolve().name
    path = scratch / f"{name}.zip"
    write_zip(path, ((part, folder / part) for part in table_parts(files_in(folder), name)))
    return path


def _as_parquet(rows: Any, name: str, scratch: Path) -> Path:
    import pyarrow as pa

    frame = frame_of(rows).rename(columns=str)
    for column in frame.columns[frame.dtypes.map(lambda dtype: dtype.kind == "O")]:
        try:
            pa.array(frame[column], from_pandas=True)
        except (pa.ArrowException, OverflowError, TypeError):
            frame[column] = frame[column].astype(object).map(str, na_action="ignore")
    path = scratch / (re.sub(r"[^\w .-]", "-", name.removesuffix(".parquet"))[:100] + ".parquet")
    frame.to_parquet(path, index=False)
    return path
