"""A spreadsheet of records, as text."""

import csv
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import date
from pathlib import Path

import pyarrow as pa

from tenure.errors import Refused
from tenure.spreadsheets import unguarded
from tenure.tables import limits
from tenure.tables.formats import records
from tenure.tables.formats.text import open_lines
from tenure.tables.numbers import MISSING_WORDS
from tenure.tables.times import read_times
from tenure_core.uploads import Upload

SUFFIXES = tuple(records.OPENERS)
MAX_BYTES = 20 * 2**20
MAX_ROWS = 10_000
MAX_COLUMNS = 200


@dataclass(frozen=True)
class SheetRow:
    # Where the person sees it, such as "line 12".
    place: str
    # By header.
    cells: dict[str, str]


@dataclass(frozen=True)
class Sheet:
    name: str
    headers: list[str]
    rows: list[SheetRow]
    # Headers that are left out unless a person gives them a field.
    nameless: Collection[str] = ()
    side_table: Collection[str] = ()

    def examples(self, header: str) -> list[str]:
        return list(dict.fromkeys(row.cells[header] for row in self.rows if row.cells[header]))[:3]

    def without_rows_of(self, headers: Collection[str]) -> "Sheet":
        """With only the rows that say something in another column."""
        others = [header for header in self.headers if header not in headers]
        return replace(self, rows=[row for row in self.rows if any(row.cells[header] for header in others)])


def read_sheet(upload: Upload, expected: Collection[str]) -> Sheet:
    """`expected` are usual headers, which help to find the table under a title, beside another or among sheets."""
    if (opener := records.OPENERS.get(Path(upload.name).suffix.lower())) is None:
        raise Refused(f"{upload.name} is neither CSV nor Excel. Its name must end in {', '.join(SUFFIXES)}.")
    if not (size := upload.path.stat().st_size):
        raise Refused(f"{upload.name} is empty.")
    if size > MAX_BYTES:
        raise Refused(f"{upload.name} is over the limit of {limits.size_in_words(MAX_BYTES)}. Split it.")
    raw = opener(upload.path, upload.name, expected)
    if raw.rows > MAX_ROWS:
        raise Refused(f"{raw.name} has {raw.rows:,} rows, and one import takes {MAX_ROWS:,}. Split it.")
    if (named := len(raw.headers) - len(records.nameless_columns(raw.headers))) > MAX_COLUMNS:
        raise Refused(f"{raw.name} has {named:,} columns, and an import takes {MAX_COLUMNS}.")
    as_typed = unguarded if raw.delimiter else str
    columns = {
        as_typed(header): [tidy_text(as_typed(cell)) if cell else "" for cell in raw.cells(header).to_pylist()]
        for header in raw.headers
    }
    unused = records.unused_columns(columns)
    headers = [header for header in columns if header not in unused]
    moved = _rows_by_line(upload, raw.delimiter) if raw.delimiter else {}
    rows = [
        SheetRow(moved.get(place, place), {header: columns[header][at] for header in headers})
        for at, place in enumerate(map(raw.place, range(raw.rows)))
    ]
    side_table = [header for header in records.side_columns(columns, expected) if header in headers]
    return Sheet(
        raw.name,
        headers,
        [row for row in rows if any(row.cells.values()) and not records.repeats_header(row.cells)],
        [header for header in records.nameless_columns(columns) if header not in (*unused, *side_table)],
        side_table,
    )


def _rows_by_line(upload: Upload, delimiter: str) -> dict[str, str]:
    """Below a cell that has line breaks, the row that a spreadsheet shows is no longer the file's line."""
    places = {}
    line = 1
    with open_lines(upload.path, upload.name) as lines, suppress(csv.Error):
        reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
        for row, _ in enumerate(reader, 1):
            if row != line:
                places[f"line {line}"] = f"row {row} (line {line})"
            line = reader.line_num + 1
    return places


def tidy_text(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n").replace("\0", "").strip()


def says_nothing(text: str) -> bool:
    """For cells that should hold a date, a person or a choice. In free text, "N/A" is kept as written."""
    return text.casefold() in (*MISSING_WORDS, "tbd", "tbc", "unknown", "not applicable")


def read_days(texts: Sequence[str], day_first: bool | None) -> dict[str, date]:
    """Those of the texts that are dates. They share one order of day and month: `day_first`, unless one shows it.

    A date that leaves the order open for all of them is a `BadCell`.
    """
    cells = pa.chunked_array([["" if says_nothing(text) else text for text in texts]], pa.string())
    days = read_times(cells, "UTC", day_first).values.astype("datetime64[D]").tolist()
    return {text: day for text, day in zip(texts, days, strict=True) if isinstance(day, date)}
