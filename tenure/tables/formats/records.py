"""A sheet of records that people keep by hand, read as it looks: with merged cells, tiers and tables at its side."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from itertools import chain, groupby, islice
from pathlib import Path

from tenure.tables.formats.delimited import open_delimited
from tenure.tables.formats.grid import HEADER_SEARCH_ROWS, names_shared
from tenure.tables.formats.tiers import BETWEEN_TIERS, Merge, placeholder, tiered_header
from tenure.tables.formats.workbook import find_sheet, read_below, spelled
from tenure.tables.raw import NoRows, Raw, tidy_header

# A column's cells by its header, for every column of the sheet in order.
Cells = Mapping[str, Sequence[str]]


def open_text_records(path: Path, name: str, expected: Collection[str]) -> Raw:
    return open_delimited(path, name, expected, tiered_header)


def open_workbook_records(path: Path, name: str, expected: Collection[str]) -> Raw:
    sheet = find_sheet(path, name, expected, with_merges=True)
    merges = [Merge(*first, *last) for first, last in sheet.cells.merged_cell_ranges or ()]
    # The reader starts each row at the first column in use, but counts merges from the first of all.
    margin = [""] * sheet.cells.start[1]
    merges = [each for each in merges if each.left < len(margin) + sheet.cells.width]
    rows = _filled_down((margin + spelled(row) for row in sheet.cells.iter_rows()), merges)
    opening = list(islice(rows, HEADER_SEARCH_ROWS))
    if (header := tiered_header(opening, expected, merges)) is None:
        raise NoRows(name)
    return read_below(sheet.name, chain(opening, rows), *header)


OPENERS = {
    **dict.fromkeys((".csv", ".tsv", ".txt"), open_text_records),
    **dict.fromkeys((".xlsx", ".xlsm", ".xls"), open_workbook_records),
}


def _filled_down(rows: Iterable[list[str]], merges: Iterable[Merge]) -> Iterator[list[str]]:
    """A cell that is merged over several rows speaks for each of them that says anything itself."""
    by_top = defaultdict(list)
    for merge in merges:
        by_top[merge.top].append(merge)
    covering: dict[Merge, str] = {}
    for at, row in enumerate(rows):
        covering = {merge: text for merge, text in covering.items() if at <= merge.bottom}
        if any(row):
            for merge, text in covering.items():
                row[merge.left] = text
        covering |= {merge: row[merge.left] for merge in by_top.pop(at, ())}
        yield row


def repeats_header(row: Mapping[str, str]) -> bool:
    """Whether it is the header again, or one of its tiers, as at the top of a printed page."""
    filled = {re.sub(r" \(\d+\)$", "", header): tidy_header(cell) for header, cell in row.items() if cell}
    return len(filled) > 1 and all(cell in (header, *header.split(BETWEEN_TIERS)) for header, cell in filled.items())


def unused_columns(columns: Cells) -> list[str]:
    """Those with neither cells nor a name of their own."""
    return [name for at, name in enumerate(columns) if name.endswith(placeholder(at)) and not any(columns[name])]


def nameless_columns(headers: Iterable[str]) -> list[str]:
    return [name for at, name in enumerate(headers) if name == placeholder(at)]


def side_columns(columns: Cells, expected: Collection[str]) -> list[str]:
    """Those of other tables, such as a key to the ratings. A blank column alone may only space out the main one."""
    gaps = {name for name in nameless_columns(columns) if not any(columns[name])}
    blocks = [list(names) for is_gap, names in groupby(columns, gaps.__contains__) if not is_gap]

    def known(block: list[str]) -> int:
        return names_shared([name.rpartition(BETWEEN_TIERS)[2] for name in block], expected)

    def rows_of(block: list[str]) -> set[int]:
        return {at for name in block for at, cell in enumerate(columns[name]) if cell}

    main = max(blocks, key=lambda block: (known(block), len(block)))
    main_rows = rows_of(main)
    side = []
    for block in (each for each in blocks if each is not main):
        rows = rows_of(block)
        is_short_list = 1 < len(rows) == max(rows, default=0) + 1 <= max(main_rows, default=0)
        adds_a_field = known(main + block) > known(main)
        if not adds_a_field and (is_short_list or rows - main_rows):
            side += block
    return side
