"""Finding the table in a grid of text that people have dressed up with titles, blank rows and totals."""

import re
from collections import Counter
from collections.abc import Collection, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tenure.errors import Refused
from tenure.formats import quoted, quoted_list
from tenure.tables.raw import NoRows, Raw, Spool, check_shape, folded, numbered, repeats, tidy_header

HEADER_SEARCH_ROWS = 100
OPENING_ROWS = 2_000
FIGURE = re.compile(r"[-+]?\d[\d.,:/ -]*")
TOTAL = re.compile(r"(grand )?totals?:?|sum:?", re.IGNORECASE)


def find_header(rows: Sequence[Sequence[str]], expected: Collection[str]) -> int | None:
    """The position of the header among a file's first rows, or None if they are all blank."""
    filled = {
        position: cells
        for position, row in enumerate(rows)
        if (cells := {index: cell.strip() for index, cell in enumerate(row) if cell.strip()})
    }
    if not filled:
        return None
    shared = {}
    for position in filled if expected else ():
        shared[position] = names_shared(rows[position], expected)
        if shared[position] == len(expected):
            break
    if max(shared.values(), default=0) > 1:
        return max(shared, key=shared.__getitem__)

    # The header is the first row to name every column that is usually filled. Row labels may lack a name.
    wide = [cells for cells in filled.values() if len(cells) > 1]
    body = wide[len(wide) // 2 :] if 3 * len(wide) > len(filled) else []
    counts = Counter(index for cells in body for index in cells)
    usual = {index for index, count in counts.items() if 2 * count > len(body)}
    above = None
    for position, cells in filled.items():
        if usual - {0} <= cells.keys() and not (body and _is_title(list(cells.values()))):
            names_most = above is not None and 2 * len(filled[above]) >= len(usual) and not _figures(filled[above])
            return above if names_most and _figures(cells) else position
        above = position
    return next(iter(filled))


def names_shared(row: Sequence[str], expected: Collection[str]) -> int:
    return len({folded(cell) for cell in row} & {folded(name) for name in expected})


def _is_title(cells: list[str]) -> bool:
    return len(cells) == 1 or (len(cells) == 2 and cells[0].endswith(":"))


def _figures(cells: dict[int, str]) -> list[str]:
    return [cell for cell in cells.values() if FIGURE.fullmatch(cell)]


class Grid:
    """Collects the rows below a header, and remembers where the user sees each."""

    def __init__(self, name: str, header: Sequence[str], unit: str, delimiter: str | None = None) -> None:
        self.name = name
        self.headers = [tidy_header(cell) for cell in header]
        self._unit = unit
        self._delimiter = delimiter
        self.spool = Spool()
        self._lines: list[np.ndarray] = []
        self._opening: list[pa.Array] = []
        self._last: list[str] = []
        named = [cell for cell in self.headers if cell]
        check_shape(name, 0, len(named))
        figures = _figures(dict(enumerate(named)))
        if 2 * len(figures) > len(named) and not all(figure.isdigit() for figure in figures):
            raise Refused(
                f"{name} starts with values ({quoted_list(named, 3)}). Add a first row that names the columns."
            )

    def add_rows(self, rows: Sequence[Sequence[str]], lines: Sequence[int]) -> None:
        if rows:
            self.add([pa.array(cells, pa.string()) for cells in zip(*rows, strict=True)], np.array(lines))

    def add(self, columns: Sequence[pa.Array], lines: np.ndarray) -> None:
        if (unwanted := self._unwanted(columns)).any():
            columns = [cells.filter(~unwanted) for cells in columns]
            lines = lines[~unwanted]
        if not len(lines):
            return
        self._opening = self._opening or [cells.take(np.arange(min(len(lines), OPENING_ROWS))) for cells in columns]
        self._keep(columns, lines, [cells[-1].as_py() for cells in columns])

    def add_typed(self, columns: Sequence[pa.Array], lines: np.ndarray, last: Sequence[str]) -> bool:
        """Some columns are numbers, and `last` is the last row as written. False if only text can tell what to keep."""
        if self._unwanted(columns).any():
            return False
        self._keep(columns, lines, last)
        return True

    def _unwanted(self, columns: Sequence[pa.Array]) -> np.ndarray:
        """The rows that repeat the header or are blank. In a file of one column, an empty cell is a missing value."""
        repeated = _rows_equal(columns, self.headers)
        return repeated | _rows_equal(columns, [""] * len(columns)) if len(columns) > 1 else repeated

    def _keep(self, columns: Sequence[pa.Array], lines: np.ndarray, last: Sequence[str]) -> None:
        self.spool.append(columns)
        self._lines.append(lines.astype(np.uint32))
        self._last = [cell.strip() for cell in last]
        check_shape(self.name, self.spool.rows, 0)

    def finish(self) -> Raw:
        if not self._lines:
            raise NoRows(self.name)
        lines = np.concatenate(self._lines)
        rows = self.spool.rows - self._ends_with_totals()
        written = [header or self._unnamed(index, lines[:rows]) for index, header in enumerate(self.headers)]
        names = numbered(written)
        positions = {name: index for index, name in enumerate(names) if name}
        return Raw(
            self.name,
            [name for name in names if name],
            rows,
            cells=lambda header: self.spool.column(positions[header], 0, rows),
            stretch=lambda header, start, stop: self.spool.column(positions[header], start, stop),
            place=lambda row: f"{self._unit} {lines[row]}",
            numeric=frozenset(name for name, index in positions.items() if index in self.spool.numeric),
            delimiter=self._delimiter,
            opening={name: self._opening[index] for name, index in positions.items()},
            repeated=repeats(written),
        )

    def _ends_with_totals(self) -> bool:
        index, label = next(((index, cell) for index, cell in enumerate(self._last) if cell), (0, ""))
        others = [cell for cell in self._last[index + 1 :] if cell]
        if not TOTAL.fullmatch(label) or not all(re.search(r"\d", cell) for cell in others):
            return False
        return pc.sum(pc.equal(pc.utf8_trim_whitespace(self.spool.column(index)), label)).as_py() == 1

    def _unnamed(self, index: int, lines: np.ndarray) -> str | None:
        """A name for a column that has none, or None if it holds no data."""
        cells = pc.utf8_trim_whitespace(self.spool.column(index, 0, len(lines)))
        row = pc.index(pc.not_equal(cells, ""), True).as_py()
        if row < 0:
            return None
        if index == 0:
            # pandas and R save their row numbers under an empty heading.
            return None if pc.all(pc.ascii_is_decimal(cells)).as_py() else "column 1"
        raise Refused(
            f"{self.name}, {self._unit} {lines[row]}: {quoted(cells[row].as_py())} is in column {index + 1}, "
            "which has no name. Name the column, or remove the cell."
        )


def _rows_equal(columns: Sequence[pa.Array], values: Sequence[str]) -> np.ndarray:
    equal = np.ones(len(columns[0]), bool)
    for cells, value in zip(columns, values, strict=True):
        if cells.type == pa.string():
            equal &= pc.equal(pc.utf8_trim(cells, " \t\xa0\ufeff"), value).to_numpy(zero_copy_only=False)
        else:
            equal &= _may_be_written(cells.to_numpy(), value)
        if not equal.any():
            break
    return equal


def _may_be_written(numbers: np.ndarray, text: str) -> np.ndarray:
    try:
        return np.isnan(numbers) | (numbers == float(text))
    except ValueError:
        return np.isnan(numbers)
