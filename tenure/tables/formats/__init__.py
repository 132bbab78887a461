"""Opening a data frame, a file or a folder of parts. A file's name says what its format is, or else its first bytes."""

import os
import tempfile
from collections.abc import Callable, Collection
from contextlib import suppress
from functools import partial
from pathlib import Path, PurePosixPath
from typing import TYPE_CHECKING, TypeAlias

from tenure.errors import Refused
from tenure.tables import limits
from tenure.tables.formats.columnar import open_arrow, open_orc, open_parquet
from tenure.tables.formats.delimited import open_delimited
from tenure.tables.formats.frames import ArrowStream, open_frame
from tenure.tables.formats.json_rows import open_json, open_json_lines
from tenure.tables.formats.packing import Unpacker, open_zip
from tenure.tables.formats.parts import files_in, table_parts, with_partitions
from tenure.tables.formats.stacking import PartStack
from tenure.tables.formats.suffixes import COMPRESSIONS, SUFFIXES, format_of
from tenure.tables.formats.workbook import open_workbook
from tenure.tables.raw import NoRows, Raw, refuse_repeats

if TYPE_CHECKING:
    import pandas as pd

__all__ = ["SUFFIXES", "Source", "open_source"]

Source: TypeAlias = "pd.DataFrame | ArrowStream | str | os.PathLike[str]"

OPENERS: dict[str, Callable[[Path, str, Collection[str]], Raw]] = {
    "delimited": open_delimited,
    "workbook": open_workbook,
    "parquet": open_parquet,
    "arrow": open_arrow,
    "orc": open_orc,
    "json": open_json,
    "json_lines": open_json_lines,
}


def open_source(source: Source, name: str | None = None, expected: Collection[str] = ()) -> Raw:
    """`expected` names columns to look for, which helps to find the header and the sheet.

    A nested field that is expected by its own name stays one column.
    """
    if not isinstance(source, str | os.PathLike):
        return open_frame(source, name or "The data", expected)
    path = Path(source)
    name = name or path.name or path.resolve().name
    try:
        # An open table needs no file, so what was unpacked is removed at once.
        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
            return _open_path(path, name, expected, Unpacker(Path(scratch), name))
    except (FileNotFoundError, NotADirectoryError):
        raise Refused(f"{name} does not exist.") from None
    except PermissionError:
        raise Refused(f"{name} cannot be opened: permission is denied.") from None


def _open_path(path: Path, name: str, expected: Collection[str], unpacker: Unpacker) -> Raw:
    if path.is_dir():
        sizes = files_in(path)
        parts = table_parts(sizes, name)
        _check_size(name, sum(sizes[part] for part in parts))
        return _open_parts(parts, path.joinpath, name, expected, unpacker)
    size = path.stat().st_size
    if not path.is_file():
        raise Refused(f"{name} is not a file.")
    if not size:
        raise Refused(f"{name} is empty.")
    _check_size(name, size)
    if format_of(path, name) != "zip":
        return _open_file(path, name, name, expected, unpacker)
    with open_zip(path, name) as archive:
        parts = table_parts({member.filename: member.file_size for member in archive.infolist()}, name)
        unpacker.foresee(sum(archive.getinfo(part).file_size for part in parts), size)
        return _open_parts(parts, partial(unpacker.extracted, archive), name, expected, unpacker)


def _open_parts(
    parts: list[str], path_of: Callable[[str], Path], name: str, expected: Collection[str], unpacker: Unpacker
) -> Raw:
    if len(parts) == 1:
        return _open_file(path_of(parts[0]), parts[0], f"{name}, {parts[0]}", expected, unpacker)
    stack = PartStack(name)
    for part in parts:
        # Spark writes a part for each task, though it may have had no rows.
        with suppress(NoRows):
            # By names alone, since no part may type a column that another writes in its own way.
            stack.add(part, _open_file(path_of(part), part, f"{name}, {part}", [*expected], unpacker))
        unpacker.tidy()
    return stack.finish()


def _open_file(path: Path, saved_as: str, name: str, expected: Collection[str], unpacker: Unpacker) -> Raw:
    """`saved_as` gives the format and the partition, and `name` is for refusals."""
    kind = format_of(path, saved_as)
    if kind in COMPRESSIONS:
        path = unpacker.decompressed(path, kind)
        kind = format_of(path, PurePosixPath(saved_as).stem)
    if kind not in OPENERS:
        raise Refused(
            f"{name} is not a kind of file that Tenure reads. Its name must end in {', '.join(SUFFIXES)}. "
            "A compressed text file needs both endings, as in .csv.gz."
        )
    raw = OPENERS[kind](path, name, expected)
    refuse_repeats(raw.name, raw.repeated)
    return with_partitions(raw, saved_as)


def _check_size(name: str, size: int) -> None:
    if size > limits.MAX_FILE_BYTES:
        raise Refused(
            f"{name} is {limits.size_in_words(size)}, and the limit is "
            f"{limits.size_in_words(limits.MAX_FILE_BYTES)}. Split it into several files."
        )
