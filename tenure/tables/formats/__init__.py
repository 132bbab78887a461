"""Opening a DataFrame or a file. A file's name says what its format is."""

import os
from collections.abc import Collection
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias

from tenure.errors import Refused
from tenure.tables import limits
from tenure.tables.formats.columnar import open_frame, open_parquet
from tenure.tables.formats.delimited import open_delimited
from tenure.tables.formats.json_lines import open_json_lines
from tenure.tables.formats.workbook import open_workbook
from tenure.tables.raw import Raw, refuse_repeats

if TYPE_CHECKING:
    import pandas as pd

Source: TypeAlias = "pd.DataFrame | str | os.PathLike[str]"

OPENERS = {
    **dict.fromkeys((".csv", ".tsv", ".tab", ".txt"), open_delimited),
    **dict.fromkeys((".xlsx", ".xlsm", ".xls"), open_workbook),
    **dict.fromkeys((".parquet", ".pq"), open_parquet),
    **dict.fromkeys((".jsonl", ".ndjson", ".json"), open_json_lines),
}
SUFFIXES = tuple(OPENERS)


def open_source(source: Source, name: str | None = None, expected: Collection[str] = ()) -> Raw:
    """`expected` names columns to look for, which helps to find the header and the sheet."""
    if not isinstance(source, str | os.PathLike):
        return open_frame(source, name or "The data")
    path = Path(source)
    name = name or path.name
    try:
        _check_file(path, name)
        opener = OPENERS.get(Path(name).suffix.lower())
        if opener is None:
            raise Refused(
                f"{name} is not a kind of file that Tenure reads. Its name must end in {', '.join(SUFFIXES)}."
            )
        raw = opener(path, name, expected)
        refuse_repeats(raw.name, raw.repeated)
        return raw
    except (FileNotFoundError, NotADirectoryError):
        raise Refused(f"{name} does not exist.") from None
    except PermissionError:
        raise Refused(f"{name} cannot be opened: permission is denied.") from None


def _check_file(path: Path, name: str) -> None:
    size = path.stat().st_size
    if not path.is_file():
        raise Refused(f"{name} is not a file.")
    if not size:
        raise Refused(f"{name} is empty.")
    if size > limits.MAX_FILE_BYTES:
        raise Refused(
            f"{name} is {limits.size_in_words(size)}, and the limit is "
            f"{limits.size_in_words(limits.MAX_FILE_BYTES)}. Split it into several files."
        )
