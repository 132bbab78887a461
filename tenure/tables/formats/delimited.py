"""CSV and TSV. Cells are text unless they are wanted as numbers, and every row keeps its line number."""

import csv
import re
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tenure.errors import Refused
from tenure.tables import limits
from tenure.tables.formats.grid import HEADER_SEARCH_ROWS, Grid, find_header
from tenure.tables.formats.plain import TypingSpool, is_worth_typing
from tenure.tables.formats.text import Lines, count_lines, count_of, last_line, open_lines
from tenure.tables.raw import NoRows, Raw, Wanted, folded

# In order of preference: a comma within a value is far commoner than a tab or semicolon.
DELIMITERS = "\t;,|"
DECLARED_DELIMITER = re.compile(r'"?sep=(.)"?\s*', re.IGNORECASE)
# Each column of each block has a cost of its own, so blocks are larger for as long as they can be typed.
TYPED_STRIDE = 4
# From a file's first rows and the expected names: the position of the header's last row, and each column's name.
HeaderReader = Callable[[Sequence[Sequence[str]], Collection[str]], tuple[int, list[str]] | None]

csv.field_size_limit(max(csv.field_size_limit(), limits.MAX_LINE_BYTES))


def plain_header(rows: Sequence[Sequence[str]], expected: Collection[str]) -> tuple[int, list[str]] | None:
    position = find_header(rows, expected)
    return None if position is None else (position, list(rows[position]))


def open_delimited(path: Path, name: str, expected: Collection[str], read_header: HeaderReader = plain_header) -> Raw:
    with open_lines(path, name) as lines:
        opening = lines.peek()
        if opening and (declared := DECLARED_DELIMITER.fullmatch(opening[0])):
            delimiter = declared[1]
            next(lines)
            opening = opening[1:]
        else:
            delimiter = max(DELIMITERS, key=lambda candidate: _agreement(_first_rows(opening, candidate)))
        rows = _first_rows(opening, delimiter)
        if (found := read_header(rows, expected)) is None:
            raise NoRows(name)
        position, header = found
        for _ in islice(_reader(lines, delimiter), position + 1):
            pass
        grid = Grid(name, _padded(header, rows[position + 1 :]), "line", delimiter)
        can_type = delimiter in DELIMITERS and is_worth_typing(lines.size)
        spool = TypingSpool(len(grid.headers), delimiter, _wanted_at(grid.headers, expected) if can_type else {})
        grid.spool = spool
        _Body(grid, spool, lines, delimiter).read()
        spool.complete()
    return grid.finish()


def _wanted_at(headers: list[str], expected: Collection[str]) -> dict[int, bool]:
    """The positions of the columns to type, each with whether it is known to hold numbers."""
    if not isinstance(expected, Wanted):
        return {}
    numbers = set(map(folded, expected.numbers))
    others = set(map(folded, expected - expected.numbers))
    names = {index: name for index, name in enumerate(map(folded, headers)) if name and name not in others}
    return {index: name in numbers for index, name in names.items() if expected.fractions or name in numbers}


def _reader(lines: Iterable[str], delimiter: str, strict: bool = False) -> Iterator[list[str]]:
    return csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=strict)


def _first_rows(lines: list[str], delimiter: str) -> list[list[str]]:
    rows: list[list[str]] = []
    # A fault here is met again, and named, when the rows are read in earnest.
    with suppress(csv.Error):
        rows.extend(islice(_reader(lines, delimiter), HEADER_SEARCH_ROWS))
    return rows


def _agreement(rows: list[list[str]]) -> tuple[int, bool]:
    """How many rows a delimiter splits into the same number of cells, and whether it splits the first."""
    widths = [len(row) for row in rows if row]
    most = max(Counter(width for width in widths if width > 1).values(), default=0)
    return most, bool(widths) and widths[0] > 1


def _padded(header: list[str], below: list[list[str]]) -> list[str]:
    """Some programs end every row but the header with a delimiter."""
    filled = [row for row in below if any(row)]
    if filled and all(len(row) == len(header) + 1 and not row[-1].strip() for row in filled):
        return [*header, ""]
    return header


def _standard_quotes(block: bytes, delimiter: str) -> np.ndarray | None:
    """Where the quotation marks are, or None unless they stand as in RFC 4180, on which all parsers agree."""
    if b'"' not in block:
        return np.empty(0, np.intp)
    codes = np.frombuffer(block, np.uint8)
    quotes = np.flatnonzero(codes == ord('"'))
    # Before the block's first byte comes its last, which is a line feed.
    outside = np.concatenate([codes[quotes[::2] - 1], codes[quotes[1::2] + 1]])
    return None if len(quotes) % 2 or outside.tobytes().strip(f'{delimiter}"\n'.encode()) else quotes


def _separators(block: bytes, delimiter: str, quotes: np.ndarray) -> int:
    """How many delimiters stand outside the quotation marks."""
    if not len(quotes):
        return count_of(delimiter, block)
    places = np.flatnonzero(np.frombuffer(block, np.uint8) == ord(delimiter))
    before = np.searchsorted(places, quotes)
    return len(places) - int((before[1::2] - before[::2]).sum())


def _has_gaps(cells: pa.Array) -> bool:
    return bool((pc.equal(cells, "") if cells.type == pa.string() else pc.is_nan(cells)).true_count)


class _Body:
    """Reads the rows below the header, each block in the quickest way that suits it.

    Polars types a block whose rows are like those before, Arrow reads any other that has one whole row to a line,
    and the rest are read row by row. Only that last way refuses anything.
    """

    def __init__(self, grid: Grid, spool: TypingSpool, lines: Lines, delimiter: str) -> None:
        self._grid = grid
        self._spool = spool
        self._lines = lines
        self._delimiter = delimiter
        self._width = len(grid.headers)
        self._named = max(index for index, header in enumerate(grid.headers) if header or not index) + 1
        self._after_blank = False
        # A line of text set off by a blank line is a footnote, unless more rows follow it.
        self._footnote: Refused | None = None

    def read(self) -> None:
        lines = self._lines
        typed_in_a_row = 0
        while block := lines.block():
            numbers = lines.number + 1 + np.arange(count_lines(block))
            is_regular = self._width > 1 and not self._footnote
            is_typed = is_regular and self._read_typed(block, numbers)
            typed_in_a_row = typed_in_a_row + 1 if is_typed else 0
            if not is_typed and lines.stride > 1:
                lines.shorten()
            elif is_typed or (is_regular and self._read_text(block, numbers)):
                lines.skip_block(len(numbers))
                lines.stride = TYPED_STRIDE if typed_in_a_row >= TYPED_STRIDE else 1
                self._after_blank = not last_line(block).decode().strip()
            else:
                self._read_slowly(last=numbers[-1])

    def _read_typed(self, block: bytes, numbers: np.ndarray) -> bool:
        if not self._spool.is_typing or not block.endswith(b"\n"):
            return False
        quotes = _standard_quotes(block, self._delimiter)
        if quotes is None or (columns := self._spool.parse(block, len(numbers))) is None:
            return False
        # Polars refuses a long row, but fills a short one out with empty cells.
        if _has_gaps(columns[-1]) and _separators(block, self._delimiter, quotes) != len(numbers) * (self._width - 1):
            return False
        last = next(_reader([last_line(block).decode()], self._delimiter))
        if not self._grid.add_typed(columns, numbers, last):
            return False
        self._spool.note_source(self._lines.bookmark())
        return True

    def _read_text(self, block: bytes, numbers: np.ndarray) -> bool:
        from pyarrow import csv as arrow_csv

        # Arrow would let an unclosed quotation run to the block's end, and keep the marks of one after a space.
        if b'"' in block and (count_of('"', block) % 2 or f'{self._delimiter} "'.encode() in block):
            return False
        names = [str(index) for index in range(self._width)]
        try:
            table = arrow_csv.read_csv(
                pa.py_buffer(block),
                arrow_csv.ReadOptions(column_names=names, use_threads=False, block_size=len(block) + 1),
                arrow_csv.ParseOptions(delimiter=self._delimiter, newlines_in_values=True, ignore_empty_lines=False),
                arrow_csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string()), check_utf8=False),
            )
        except (pa.ArrowInvalid, ValueError):
            return False
        if table.num_rows != len(numbers):
            return False
        self._grid.add([column.combine_chunks() for column in table.columns], numbers)
        return True

    def _read_slowly(self, last: int) -> None:
        reader = _reader(self._lines, self._delimiter, strict=True)
        rows, numbers = [], []
        while self._lines.number < last:
            number = self._lines.number + 1
            try:
                row = next(reader)
            except csv.Error:
                raise Refused(
                    f"{self._grid.name}, line {number}: a quotation mark opens a cell and does not close it at its "
                    "end. Put the whole cell in quotation marks, and double those within it."
                ) from None
            if self._is_data(row, number):
                rows.append(row + [""] * (self._width - len(row)))
                numbers.append(number)
        self._grid.add_rows(rows, numbers)

    def _is_data(self, row: list[str], number: int) -> bool:
        blank = not any(cell.strip() for cell in row)
        after_blank, self._after_blank = self._after_blank, blank
        if blank:
            return len(row) == self._width == 1
        if self._named <= len(row) <= self._width:
            if self._footnote:
                raise self._footnote
            return True
        fix = (
            "A value that holds the separator needs quotation marks round it."
            if len(row) > self._width
            else "The row may be cut short. An empty cell still needs its separator."
        )
        cells = "1 cell" if len(row) == 1 else f"{len(row)} cells"
        fault = Refused(
            f"{self._grid.name}, line {number}: the row has {cells}, but the header has {self._named}. {fix}"
        )
        is_prose = len(row) == 1 and " " in row[0].strip() and re.search(r"[^\W\d]{2}", row[0])
        if not (is_prose and (after_blank or self._footnote)):
            raise fault
        self._footnote = self._footnote or fault
        return False
