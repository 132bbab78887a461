"""Where a table's typed columns come from, and which of them are kept for the next reader."""

import mmap
import tempfile
import weakref
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from typing import IO

import numpy as np
import pyarrow as pa

from tenure.schema import Column
from tenure.tables.levels import Levels

Values = np.ndarray | Levels
Rows = np.ndarray | None

KEPT_COLUMN_BYTES = 2 * 2**20
KEPT_TABLE_BYTES = 48 * 2**20
# A big column is put on disk once it has been decoded this often for the sake of a few rows.
READS_BEFORE_SHELVING = 3


def all_missing(column: Column, rows: int) -> Values:
    if column.kind == "number":
        return np.full(rows, np.nan)
    if column.kind == "time":
        return np.full(rows, "NaT", "datetime64[us]")
    return Levels(np.full(rows, -1, np.int32), [])


def chosen(values: Values, rows: Rows | slice) -> Values:
    if rows is None:
        return values
    if isinstance(values, Levels):
        return Levels(values.codes[rows], values.dictionary).compacted()
    return values[rows]


def stacked(parts: Sequence[Values], column: Column) -> Values:
    if len(parts) == 1:
        return parts[0]
    if column.kind in ("number", "time"):
        return np.concatenate([part for part in parts if isinstance(part, np.ndarray)])
    levels = Levels.stacked([part for part in parts if isinstance(part, Levels)])
    return levels.sorted() if column.kind == "category" else levels


@dataclass(frozen=True)
class Shelved:
    """An array in a temporary file. It is mapped only while being read, so it takes no memory in between."""

    file: IO[bytes]
    offset: int
    length: int
    dtype: np.dtype
    dictionary: pa.Array | None

    def read(self, rows: Rows) -> Values:
        size = self.length * self.dtype.itemsize
        mapped = np.frombuffer(
            mmap.mmap(self.file.fileno(), size, offset=self.offset, access=mmap.ACCESS_READ), self.dtype
        )
        return chosen(mapped if self.dictionary is None else Levels(mapped, self.dictionary), rows)


class Shelf:
    """The room that one table has for keeping columns: a little memory, and a nameless temporary file."""

    def __init__(self) -> None:
        self._free = KEPT_TABLE_BYTES
        self._file: IO[bytes] | None = None

    def reserve(self, values: Values, however_big: bool = False) -> bool:
        """Whether the column may stay in memory."""
        size = values.codes.nbytes + values.dictionary.nbytes if isinstance(values, Levels) else values.nbytes
        if size > self._free or (size > KEPT_COLUMN_BYTES and not however_big):
            return False
        self._free -= size
        return True

    def write(self, values: Values) -> Shelved:
        if self._file is None:
            self._file = tempfile.TemporaryFile()  # noqa: SIM115
            weakref.finalize(self, self._file.close)
        array, dictionary = (values.codes, values.dictionary) if isinstance(values, Levels) else (values, None)
        end = self._file.seek(0, 2)
        offset = self._file.seek(end + -end % mmap.ALLOCATIONGRANULARITY)
        self._file.write(np.ascontiguousarray(array).view(np.uint8).data)
        self._file.flush()
        return Shelved(self._file, offset, len(array), array.dtype, dictionary)


class Store(ABC):
    rows: int
    names: Collection[str]

    @abstractmethod
    def read(self, column: Column, rows: Rows) -> Values:
        """The column's values in these rows, or in all."""

    def keep(self, column: Column) -> None:  # noqa: B027
        """The column is about to be read one stretch of rows after another."""


class Decoded(Store):
    """Columns that are decoded whole, when first asked for."""

    def __init__(self, rows: int, names: Collection[str], decode: Callable[[Column], Values], shelf: Shelf) -> None:
        self.rows = rows
        self.names = names
        self._decode = decode
        self._shelf = shelf
        self._kept: dict[str, Values | Shelved] = {}
        self._small_reads: Counter[str] = Counter()

    def read(self, column: Column, rows: Rows) -> Values:
        kept = self._kept.get(column.name)
        if kept is None:
            self._small_reads[column.name] += rows is not None and len(rows) <= self.rows // 4
            kept = self.decode(column, keep=self._small_reads[column.name] >= READS_BEFORE_SHELVING)
        return kept.read(rows) if isinstance(kept, Shelved) else chosen(kept, rows)

    def keep(self, column: Column) -> None:
        if column.name not in self._kept:
            self.decode(column, keep=True)

    def decode(self, column: Column, keep: bool) -> Values:
        """Decode a column now. A small one is always kept, and a big one only if `keep`."""
        values = self._decode(column)
        (values.codes if isinstance(values, Levels) else values).flags.writeable = False
        # Whoever reads a few rows, as of one day, will be back for the next few.
        if self._shelf.reserve(values, however_big=self._small_reads[column.name] > 0):
            self._kept[column.name] = values
        elif keep:
            self._kept[column.name] = self._shelf.write(values)
        return values

    def forget_source(self) -> None:
        """Free the undecoded cells, once every column is kept."""
        del self._decode


class Sliced(Store):
    """A store some of whose columns can be decoded a stretch of rows at a time, as quickly as if they were kept."""

    def __init__(self, whole: Store, names: Collection[str], decode: Callable[[Column, int, int], Values]) -> None:
        self._whole = whole
        self._sliced = names
        self._decode = decode
        self.rows = whole.rows
        self.names = whole.names

    def read(self, column: Column, rows: Rows) -> Values:
        if column.name in self._sliced and rows is not None and len(rows):
            start = int(rows.min())
            stop = int(rows.max()) + 1
            if stop - start <= 2 * len(rows):
                return chosen(self._decode(column, start, stop), rows - start)
        return self._whole.read(column, rows)

    def keep(self, column: Column) -> None:
        if column.name not in self._sliced:
            self._whole.keep(column)


class Stacked(Store):
    """Several stores, one below another. A read touches only those that hold the rows it wants."""

    def __init__(self, parts: Sequence[Store]) -> None:
        self._parts = parts
        self._starts = np.cumsum([0, *(part.rows for part in parts)])
        self.rows = int(self._starts[-1])
        self.names = {name for part in parts for name in part.names}

    def read(self, column: Column, rows: Rows) -> Values:
        if not self._parts or (rows is not None and not len(rows)):
            return all_missing(column, 0)
        if rows is None:
            return stacked([_or_missing(part, column, None) for part in self._parts], column)
        owners = np.searchsorted(self._starts, rows, side="right") - 1
        order = np.argsort(owners, kind="stable")
        used, firsts = np.unique(owners[order], return_index=True)
        pieces = [
            _or_missing(self._parts[owner], column, wanted - self._starts[owner])
            for owner, wanted in zip(used, np.split(rows[order], firsts[1:]), strict=True)
        ]
        return chosen(stacked(pieces, column), np.argsort(order, kind="stable"))


class Overlaid(Store):
    """A store in which another supplies some of the columns."""

    def __init__(self, below: Store, above: Store) -> None:
        self._below = below
        self._above = above
        self.rows = below.rows
        self.names = {*below.names, *above.names}

    def read(self, column: Column, rows: Rows) -> Values:
        return (self._above if column.name in self._above.names else self._below).read(column, rows)


class Selected(Store):
    """Some rows and columns of a store."""

    def __init__(self, whole: Store, rows: Rows, names: Collection[str]) -> None:
        self._whole = whole
        self._rows = rows
        self.rows = whole.rows if rows is None else len(rows)
        self.names = names

    def read(self, column: Column, rows: Rows) -> Values:
        if self._rows is not None:
            rows = self._rows if rows is None else self._rows[rows]
        return self._whole.read(column, rows)


def _or_missing(store: Store, column: Column, rows: Rows) -> Values:
    if column.name in store.names:
        return store.read(column, rows)
    return all_missing(column, store.rows if rows is None else len(rows))
