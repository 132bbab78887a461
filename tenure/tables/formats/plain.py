"""The number columns of a large CSV file, typed as they are parsed for as long as their cells are plain.

A cell is plain if it is missing, whole, or a bare number with the decimal mark that its column has shown. A column
that holds any other cell is given as text, for `read_numbers` to judge as a whole.
"""

import os
import sys
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tenure.schema import DecimalMark
from tenure.tables.numbers import is_missing, shown_mark
from tenure.tables.raw import Spool

if TYPE_CHECKING:
    import polars as pl

# Below this size, loading Polars takes longer than it saves.
TYPED_FROM_BYTES = 16 * 2**20
FIRST_FEW = 20

_forked_from_polars = False


def _note_fork() -> None:
    """Polars waits for ever in a forked process, on threads that stayed with the parent."""
    global _forked_from_polars
    _forked_from_polars = "polars" in sys.modules


if sys.platform != "win32":
    os.register_at_fork(after_in_child=_note_fork)


def is_worth_typing(size: int) -> bool:
    return size >= TYPED_FROM_BYTES and not _forked_from_polars


@dataclass
class _Habits:
    """How a column has written its numbers so far."""

    # Whether nobody has said that it holds numbers. Whole numbers may be codes, so it must open with fractions.
    guessed: bool
    # Until some cell shows the decimal mark, 1.234 could be thousands.
    mark: DecimalMark | None = None
    missing_word: str = ""
    # Polars takes one word for a missing value and no padding on the right, so it leaves other columns as text.
    irregular: bool = False

    def learn(self, text: pa.Array) -> np.ndarray | None:
        """The values of these cells, or None if some are not plain."""
        mark = self.mark or ("," if _holds(text, ",").any() else ".")
        values = self._values(text, mark)
        if values is None or (self.guessed and not _are_mostly_fractions(values)):
            return None
        self.guessed = False
        if self.mark:
            return values
        if (marked := _holds(text, mark) & ~np.isnan(values)).any():
            # The last row may hold totals, which show nothing since they are left out.
            shown = text[:-1].filter(marked[:-1])
            self.mark = shown_mark([shown[:FIRST_FEW]]) or shown_mark([shown])
            return values if self.mark else None
        # Such as 1e5 and inf, which are not what Polars takes for whole numbers.
        self.irregular |= bool(pc.match_substring_regex(text, r"\d[eE]|[iI]|\d{19}").true_count)
        return values

    def _values(self, text: pa.Array, mark: DecimalMark) -> np.ndarray | None:
        bare = pc.ascii_ltrim(text, " ")
        if mark == ",":
            # A cell with a point is then neither a bare number nor, unless it is that word, missing.
            bare = pc.if_else(_holds(text, "."), None, pc.replace_substring(bare, ",", "."))
        if (values := _bare_numbers(bare, pc.is_in(text, pa.array(["", self.missing_word])))) is not None:
            return values
        missing = is_missing(text)
        words = {self.missing_word, *text.filter(missing).unique().to_pylist()} - {""}
        self.missing_word = min(words, default="")
        self.irregular |= len(words) > 1 or bool(pc.ends_with(text, " ").true_count)
        return _bare_numbers(pc.ascii_rtrim(bare, " "), pa.array(missing))


def _holds(text: pa.Array, mark: str) -> np.ndarray:
    return pc.match_substring(text, mark).to_numpy(zero_copy_only=False)


def _bare_numbers(text: pa.Array, missing: pa.Array) -> np.ndarray | None:
    try:
        values = pc.if_else(missing, None, text).cast(pa.float64()).to_numpy(zero_copy_only=False)
    except pa.ArrowInvalid:
        return None
    # Parsers know more spellings of NaN than count as missing.
    return values if np.count_nonzero(np.isnan(values)) == missing.true_count else None


def _are_mostly_fractions(values: np.ndarray) -> bool:
    return bool(2 * np.count_nonzero(values > np.floor(values)) > np.count_nonzero(~np.isnan(values)))


class TypingSpool(Spool):
    """Gives a column as numbers if it was asked for as such, and all its cells are plain."""

    def __init__(self, width: int, delimiter: str, wanted: Mapping[int, bool]) -> None:
        """`wanted` says of each column to type whether it is known to hold numbers."""
        super().__init__()
        self._width = width
        self._delimiter = delimiter
        self._plain = {index: _Habits(guessed=not is_known) for index, is_known in wanted.items()}
        self._numbers = Spool(pa.float64())
        self._sources: dict[int, Callable[[], bytes]] = {}

    @property
    def numeric(self) -> Collection[int]:
        return self._plain.keys()

    @property
    def is_typing(self) -> bool:
        """The first rows come as text, to show the columns' habits."""
        return bool(self.rows and self._plain)

    def parse(self, block: bytes, rows: int) -> list[pa.Array] | None:
        """The columns of a block that has one whole row to a line, or None if any is not as it has been so far."""
        import polars as pl

        # Told of a decimal comma, Polars still takes a point for one.
        commas = self._delimiter != "," and b"." not in block
        marks = (None, "," if commas else ".")
        regular = {index: each for index, each in self._plain.items() if each.mark in marks and not each.irregular}
        types = {index: pl.Float64 if habits.mark else pl.Int64 for index, habits in regular.items()}
        words = {str(index): habits.missing_word for index, habits in regular.items() if habits.missing_word}
        try:
            frame = self._frame(block, types, null_values=words or None, decimal_comma=commas)
        # Polars takes a block that starts with "x^" for a compressed one.
        except (pl.exceptions.PolarsError, OSError):
            return None
        if frame.height != rows:
            return None
        columns = []
        for index, cells in enumerate(frame):
            if index not in types:
                columns.append(_as_text(cells))
                continue
            values = cells.to_numpy().astype(float, copy=False)
            if np.count_nonzero(np.isnan(values)) != cells.null_count():
                return None
            columns.append(pa.array(values))
        return columns

    def append(self, columns: Sequence[pa.Array]) -> None:
        numbers = {index: cells for index, cells in enumerate(columns) if cells.type == pa.float64()}
        text = {index: cells for index, cells in enumerate(columns) if index not in numbers}
        for index in text.keys() & self._plain.keys():
            if (values := self._plain[index].learn(text[index])) is None:
                del self._plain[index]
            else:
                numbers[index] = pa.array(values)
        self._numbers.add_block(len(columns[0]), numbers)
        self.add_block(len(columns[0]), text)

    def note_source(self, again: Callable[[], bytes]) -> None:
        """How to get the block again that was last appended."""
        self._sources[self.blocks - 1] = again

    def complete(self) -> None:
        """Fetch the earlier text of the columns that were found not to be plain."""
        given_as_text = set(range(self._width)) - self._plain.keys()
        for block, again in self._sources.items():
            if lacking := sorted(given_as_text - self.held(block)):
                frame = self._frame(again(), {}, columns=lacking)
                self.fill(block, dict(zip(lacking, map(_as_text, frame), strict=True)))
        self._sources.clear()

    def column(self, index: int, start: int = 0, stop: int | None = None) -> pa.ChunkedArray:
        read = self._numbers.column if index in self._plain else super().column
        return read(index, start, stop)

    def _frame(self, block: bytes, types: dict[int, Any], **options: Any) -> "pl.DataFrame":
        import polars as pl

        schema = {str(index): types.get(index, pl.String) for index in range(self._width)}
        # Allowing for quotation marks takes a fifth of the time.
        quote = '"' if b'"' in block else None
        return pl.read_csv(
            block, has_header=False, separator=self._delimiter, quote_char=quote, schema=schema, **options
        )


def _as_text(cells: "pl.Series") -> pa.Array:
    text = pa.chunked_array(cells).cast(pa.string()).combine_chunks()
    return text.fill_null("") if text.null_count else text
