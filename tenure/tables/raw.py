"""A file's cells before they are typed, whatever its format."""

import itertools
import re
import tempfile
import unicodedata
import weakref
from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Self, SupportsInt

import pyarrow as pa

from tenure.errors import Refused
from tenure.formats import quoted, quoted_list
from tenure.tables import limits

SPOOL_MEMORY_BYTES = 8 * 2**20


class BadCell(Exception):
    """A cell that cannot be read. The cause is a sentence, and whoever knows the file adds the place."""

    def __init__(self, row: SupportsInt, cause: str) -> None:
        super().__init__(cause)
        self.row = int(row)
        self.cause = cause


class NoRows(Refused):
    def __init__(self, name: str) -> None:
        super().__init__(f"{name} has no rows of data.")


@dataclass(frozen=True)
class Raw:
    name: str
    headers: Sequence[str]
    rows: int
    cells: Callable[[str], pa.ChunkedArray]
    # Where the user sees a row, such as "line 12".
    place: Callable[[int], str]
    # Whether the cells were all parsed on opening, so that nothing is gained by typing them later.
    parsed: bool = True
    # Columns stored as numbers, which need no reading to be sure of it.
    numeric: frozenset[str] = frozenset()
    # Gives the cells of such a column from one row up to another, if that is quicker than giving them all.
    stretch: Callable[[str, int, int], pa.ChunkedArray] | None = None
    # Columns that their maker declared to be categories.
    categorical: frozenset[str] = frozenset()
    # Columns stored as lengths of time. Their cells are given in seconds.
    spans: frozenset[str] = frozenset()
    delimiter: str | None = None
    # The first rows of the columns that a locale may have written, which show how the file writes numbers.
    opening: dict[str, pa.Array] = field(default_factory=dict)
    # How many columns share each header that the file repeats. In `headers` they are numbered.
    repeated: dict[str, int] = field(default_factory=dict)

    def __post_init__(self) -> None:
        check_shape(self.name, self.rows, len(self.headers))
        if not self.rows or not self.headers:
            raise NoRows(self.name)
        refuse_repeats(self.name, repeats(self.headers))

    def refusal(self, header: str, fault: BadCell) -> Refused:
        return Refused(f"{self.name}, {self.place(fault.row)}, column {header}: {fault.cause}")

    def matching(self, names: Iterable[str]) -> dict[str, str]:
        """Each name's header in this file. Padding, letter case, and spaces for underscores do not matter."""
        names, headers = list(names), set(self.headers)
        found = {name: name for name in names if name in headers}
        loose = defaultdict(list)
        for header in self.headers:
            if header not in found:
                loose[folded(header)].append(header)
        for name in names:
            if name not in found and (alike := loose.pop(folded(name), None)):
                if len(alike) > 1:
                    raise Refused(
                        f"{self.name} has two columns that could be {name}: {quoted_list(alike)}. Rename one."
                    )
                found[name] = alike[0]
        return found


class Wanted(frozenset[str]):
    """The columns to expect, with those that would as soon be had as numbers, for a reader that can type them."""

    numbers: frozenset[str]
    # Whether that goes too for any other column that holds mostly fractions.
    fractions: bool

    def __new__(cls, names: Iterable[str] = (), numbers: Iterable[str] = (), fractions: bool = False) -> Self:
        wanted = super().__new__(cls, names)
        wanted.numbers = frozenset(numbers)
        wanted.fractions = fractions
        return wanted


class Spool:
    """Columns of text or else of numbers, written a block of rows at a time and read back a column at a time."""

    def __init__(self, kind: pa.DataType | None = None) -> None:
        self.rows = 0
        self._layout = pa.schema([("cells", kind or pa.string())])
        self._file = tempfile.SpooledTemporaryFile(SPOOL_MEMORY_BYTES)  # noqa: SIM115
        self._blocks: list[tuple[int, dict[int, tuple[int, int]]]] = []
        self._starts = [0]
        weakref.finalize(self, self._file.close)

    @property
    def numeric(self) -> Collection[int]:
        """The columns that were written as text, and are given as numbers."""
        return ()

    @property
    def blocks(self) -> int:
        return len(self._blocks)

    def append(self, columns: Sequence[pa.Array]) -> None:
        self.add_block(len(columns[0]), dict(enumerate(columns)))

    def add_block(self, rows: int, columns: Mapping[int, pa.Array]) -> None:
        self._blocks.append((rows, {}))
        self.rows += rows
        self._starts.append(self.rows)
        self.fill(self.blocks - 1, columns)

    def fill(self, block: int, columns: Mapping[int, pa.Array]) -> None:
        end = self._file.seek(0, 2)
        for index, cells in columns.items():
            size = self._file.write(pa.RecordBatch.from_arrays([cells], schema=self._layout).serialize())
            self._blocks[block][1][index] = (end, size)
            end += size

    def held(self, block: int) -> set[int]:
        return set(self._blocks[block][1])

    def column(self, index: int, start: int = 0, stop: int | None = None) -> pa.ChunkedArray:
        """A column that a block lacks is null there."""
        kind = self._layout.types[0]
        stop = self.rows if stop is None else stop
        first = bisect_right(self._starts, start) - 1
        blocks = self._blocks[first : bisect_left(self._starts, stop)]
        chunks = [self._read(*at[index]) if index in at else pa.nulls(rows, kind) for rows, at in blocks]
        return pa.chunked_array(chunks, kind).slice(start - self._starts[first], stop - start)

    def _read(self, offset: int, size: int) -> pa.Array:
        self._file.seek(offset)
        return pa.ipc.read_record_batch(pa.py_buffer(self._file.read(size)), self._layout).column(0)


def repeats(headers: Iterable[str | None]) -> dict[str, int]:
    return {header: count for header, count in Counter(headers).most_common() if header and count > 1}


def refuse_repeats(name: str, repeated: dict[str, int]) -> None:
    for header, count in repeated.items():
        raise Refused(f"{name} has {count} columns named {quoted(header)}. Give each its own name.")


def numbered(headers: Sequence[str | None]) -> list[str | None]:
    """A second "Notes" becomes "Notes (2)"."""
    taken, seen, distinct = set(headers), set(), []
    for header in headers:
        if header and header in seen:
            header = next(name for number in itertools.count(2) if (name := f"{header} ({number})") not in taken)
            taken.add(header)
        seen.add(header)
        distinct.append(header)
    return distinct


def check_shape(name: str, rows: int, columns: int) -> None:
    if columns > limits.MAX_COLUMNS:
        raise Refused(f"{name} has {columns:,} columns, and the limit is {limits.MAX_COLUMNS:,}.")
    if rows > limits.MAX_ROWS:
        raise Refused(f"{name} has more than the limit of {limits.MAX_ROWS:,} rows. Split it into several files.")


def check_unpacked(name: str, size: int, limit: int) -> None:
    if size > limit:
        raise Refused(
            f"{name} unpacks to {limits.size_in_words(size)}, and the limit is {limits.size_in_words(limit)}. "
            "Split it into several files."
        )


def tidy_header(header: object) -> str:
    text = str(header).replace("\ufeff", "").replace("\u200b", "").replace("\0", "")
    return " ".join(unicodedata.normalize("NFC", text).split())


def tidy_headers(headers: Iterable[object]) -> list[str]:
    return [tidy_header(header) or f"column {number}" for number, header in enumerate(headers, 1)]


def folded(header: str) -> str:
    return re.sub(r"[ _]+", " ", tidy_header(header).casefold())
