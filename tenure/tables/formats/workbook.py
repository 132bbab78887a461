"""Excel workbooks. The table is on the sheet that has the expected columns, or else on the fullest."""

import shutil
import zipfile
import zlib
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from datetime import timedelta
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from tenure.errors import Refused
from tenure.formats import quoted_list
from tenure.tables import limits
from tenure.tables.formats.grid import HEADER_SEARCH_ROWS, Grid, find_header, names_shared
from tenure.tables.formats.workbook_size import check_workbook
from tenure.tables.raw import NoRows, Raw, check_unpacked, folded

BLOCK_CELLS = 200_000


@dataclass(frozen=True)
class Tab:
    """One sheet, under the name that messages give it."""

    name: str
    cells: Any
    header: list[str]
    position: int


def open_workbook(path: Path, name: str, expected: Collection[str]) -> Raw:
    sheet = find_sheet(path, name, expected)
    return read_below(sheet.name, sheet.cells.iter_rows(), sheet.position, sheet.header)


def find_sheet(path: Path, name: str, expected: Collection[str], with_merges: bool = False) -> Tab:
    from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

    try:
        with _unpacked(path, name) as copy, CalamineWorkbook.from_path(copy) as book:
            sheets = [
                book.get_sheet_by_name(sheet.name, load_merged_cells=with_merges)
                for sheet in book.sheets_metadata
                if sheet.visible == SheetVisibleEnum.Visible and sheet.typ == SheetTypeEnum.WorkSheet
            ]
    except (CalamineError, zipfile.BadZipFile, zlib.error, EOFError, RuntimeError):
        raise Refused(
            f"{name} cannot be opened as an Excel workbook. It may be damaged, locked by a password, "
            "or in another format."
        ) from None
    tabs = []
    for cells in (each for each in sheets if each.height):
        rows = [spelled(row) for row in islice(cells.iter_rows(), HEADER_SEARCH_ROWS)]
        if (position := find_header(rows, expected)) is not None:
            tabs.append(
                Tab(f"{name}, sheet {cells.name}" if len(sheets) > 1 else name, cells, rows[position], position)
            )
    return _choose(tabs, name, expected)


def read_below(name: str, rows: Iterable[Sequence[object]], position: int, header: Sequence[str]) -> Raw:
    grid = Grid(name, header, "row")
    below = islice(enumerate(rows, 1), position + 1, None)
    fractional: set[int] = set()
    while block := list(islice(below, max(BLOCK_CELLS // len(header), 1))):
        grid.add_rows([spelled(row) for _, row in block], [number for number, _ in block])
        fractional.update(at for _, row in block for at, cell in enumerate(row) if isinstance(cell, float) and cell % 1)
    raw = grid.finish()
    # The point in a true number is ours, and says nothing of how numbers stored as text were written.
    typed = {grid.headers[at] for at in fractional}
    return replace(raw, opening={header: cells for header, cells in raw.opening.items() if header not in typed})


@contextmanager
def _unpacked(path: Path, name: str) -> Iterator[Path]:
    """A copy that is inflated once, to be both sized up and read.

    Its zip headers are written afresh: some programs save two that disagree, which Excel allows and the reader does
    not. It has no suffix, so the reader goes by what it holds.
    """
    with TemporaryDirectory() as folder:
        copy = Path(folder, "workbook")
        if zipfile.is_zipfile(path):
            with zipfile.ZipFile(path) as packed, zipfile.ZipFile(copy, "w") as plain:
                size = sum(part.file_size for part in packed.infolist())
                check_unpacked(name, size, limits.MAX_WORKBOOK_UNPACKED_BYTES)
                if any(part.header_offset < 0 for part in packed.infolist()):
                    raise zipfile.BadZipFile
                for part in dict.fromkeys(packed.namelist()):
                    with packed.open(part) as source, plain.open(part, "w") as target:
                        shutil.copyfileobj(source, target)
            check_workbook(copy, name)
        else:
            shutil.copyfile(path, copy)
        yield copy


def _choose(sheets: Sequence[Tab], name: str, expected: Collection[str]) -> Tab:
    if not sheets:
        raise NoRows(name)
    best = max(sheets, key=lambda sheet: (names_shared(sheet.header, expected), sheet.cells.height * sheet.cells.width))
    alike = [sheet.cells.name for sheet in sheets if _names(sheet) == _names(best)]
    if len(alike) > 1:
        raise Refused(
            f"{name} has the same columns on the sheets {quoted_list(alike)}. Save each as a file of its own."
        )
    return best


def _names(sheet: Tab) -> set[str]:
    return {folded(cell) for cell in sheet.header if cell}


def spelled(row: Sequence[object]) -> list[str]:
    return [cell if isinstance(cell, str) else _text(cell) for cell in row]


def _text(cell: object) -> str:
    if isinstance(cell, timedelta):
        cell = cell.total_seconds()
    if isinstance(cell, float) and cell.is_integer() and abs(cell) < 2**63:
        return str(int(cell))
    return str(cell)
