"""Cells as numbers, however a locale or a spreadsheet wrote them."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tenure.formats import quoted
from tenure.schema import DecimalMark
from tenure.tables.currencies import SYMBOL, split_currency
from tenure.tables.levels import DATABASE_NULLS, Levels, encoded, is_numeric, is_text
from tenure.tables.raw import BadCell

# What R, pandas, SQL, SAS and spreadsheets write for a missing number or time, in lower case.
MISSING_WORDS = (
    *("", "na", "n/a", "#n/a", "<na>", "nan", "nat", "none", ".", "-", "–", "—", "?"),
    *dict.fromkeys(word.lower() for word in DATABASE_NULLS),
)
NUMBER_WORDS = {"true": 1.0, "false": 0.0} | {
    sign + word: float(f"{sign}inf") for sign in ("", "+", "-") for word in ("inf", "infinity")
}
SPACES = r" \x{a0}\x{202f}\x{2009}"
FULL_WIDTH = {chr(ord(plain) + 0xFEE0): plain for plain in "0123456789.,-+"}
# A result beyond what an instrument can measure, such as <0.01.
BEYOND_LIMIT = rf"^'?([<>]=?|[≤≥≦≧⩽⩾＜＞])[{SPACES}]*"  # noqa: RUF001
# With three decimals, it could be a number of thousands.
BARE_FRACTION = r"^-?(\d+[.,](\d\d?|\d{4,})|0[.,]\d+)$"
MANY_SPELLINGS = 1_000
MARKS: tuple[DecimalMark, DecimalMark] = (".", ",")


def _pattern(decimal: str, thousands: str) -> str:
    group = f"[{thousands}'’{SPACES}]"
    # The last form is the Indian 12,34,567.
    whole = rf"\d+|[1-9]\d{{0,2}}({group}\d{{3}})+|[1-9]\d?({group}\d\d)+{group}\d{{3}}"
    return rf"^[-+]?(({whole})([{decimal}]\d*)?|[{decimal}]\d+)(e[-+]?\d+)?$"


PATTERNS = {".": _pattern(".", ","), ",": _pattern(",", ".")}


class Numbers(NamedTuple):
    # Text that is no number is +inf.
    values: np.ndarray
    # The rows that hold such text.
    unreadable: np.ndarray = np.empty(0, np.intp)
    # The rows that were written as beyond a limit, and are read at it.
    at_limit: np.ndarray = np.empty(0, np.intp)


@dataclass(frozen=True)
class Notation:
    """What is known of a file's decimal mark, for a column that does not show its own."""

    mark: DecimalMark | None = None
    # Whether 1.234 is surely a fraction. It is not in a file with semicolons, which come with the decimal comma.
    trusts_point: bool = True
    # Whether a number may come with a limit's sign or a currency's name.
    allows_affixes: bool = True


def read_numbers(cells: pa.ChunkedArray, notation: Notation) -> Numbers:
    if is_numeric(cells.type) or pa.types.is_boolean(cells.type):
        # Arrow's direct route from decimals can be off in the last digit.
        exact = cells.cast(pa.string()) if pa.types.is_decimal(cells.type) else cells
        return Numbers(exact.cast(pa.float64(), safe=False).to_numpy())
    if is_text(cells.type) and (plain := _plain_numbers(cells, notation)) is not None:
        return Numbers(plain)

    levels = encoded(cells).compacted()
    if levels.distinct < MANY_SPELLINGS:
        return _spelled_numbers(levels, notation)
    # Bare fractions are read or refused alike, so one with each mark stands in for them all.
    text = levels.dictionary
    is_bare = pc.match_substring_regex(text, BARE_FRACTION).fill_null(False)
    stand_ins = pc.if_else(is_bare, pc.if_else(pc.match_substring(text, ","), "0,5", "0.5"), text)
    numbers = _spelled_numbers(levels.relabelled(stand_ins), notation)
    bare = pc.replace_substring(pc.if_else(is_bare, text, None), ",", ".").cast(pa.float64())
    is_read = levels.spread(_flags(is_bare), False) & np.isfinite(numbers.values)
    values = np.where(is_read, levels.spread(bare.to_numpy(zero_copy_only=False), np.nan), numbers.values)
    return numbers._replace(values=values)


def _spelled_numbers(levels: Levels, notation: Notation) -> Numbers:
    text = Spellings(levels.dictionary)
    mark = text.shown_mark(levels.counts()) or text.assumed_mark(notation)
    if mark is None:
        row = np.argmax(levels.spread(text.ambiguous, False))
        raise BadCell(row, _ambiguity(levels.dictionary[levels.codes[row]].as_py()))
    values, readable = text.values(mark)
    readable &= ~(text.foreign(levels.counts()) if notation.allows_affixes else text.is_affixed)
    return Numbers(
        levels.spread(np.where(readable, values, np.inf), np.nan),
        unreadable=np.flatnonzero(levels.spread(~readable, False)),
        at_limit=np.flatnonzero(levels.spread(text.is_limit & readable & np.isfinite(values), False)),
    )


def shown_mark(columns: Iterable[pa.Array]) -> DecimalMark | None:
    """The decimal mark that these columns of text show, if they agree."""
    marks = {Spellings(cells).shown_mark(np.ones(len(cells))) for cells in columns} - {None}
    return marks.pop() if len(marks) == 1 else None


def is_missing(text: pa.Array) -> np.ndarray:
    words = pc.utf8_lower(pc.utf8_trim_whitespace(text.fill_null("")))
    return _flags(pc.is_in(words, pa.array(MISSING_WORDS)))


def is_number(text: pa.Array) -> np.ndarray:
    """Whether each is surely a number. True and false are not, and <18 or COP 26 may be labels."""
    spellings = Spellings(text)
    return spellings.is_number & ~spellings.is_affixed


def _plain_numbers(cells: pa.ChunkedArray, notation: Notation) -> np.ndarray | None:
    """The quick way, for a column that holds nothing but 1234.5 and the usual blanks."""
    cells = cells.cast(pa.string())
    blank = pc.is_in(cells, pa.array(["", "NA", "NULL"]))
    try:
        values = (pc.if_else(blank, None, cells) if pc.any(blank).as_py() else cells).cast(pa.float64()).to_numpy()
    except pa.ArrowInvalid:
        return None
    if notation.trusts_point or not pc.any(pc.match_substring_regex(cells, r"^[-+]?[1-9]\d{0,2}\.\d{3}$")).as_py():
        return values
    return None


class Spellings:
    """Distinct pieces of text, and the decimal marks under which each is a number."""

    def __init__(self, text: pa.Array) -> None:
        self.missing = is_missing(text)
        written = pc.utf8_trim_whitespace(text.fill_null(""))
        self.bare = pc.utf8_lower(written)
        self.percent = _flags(pc.ends_with(self.bare, "%"))
        self.is_limit = np.zeros(len(text), bool)
        self.currencies = Levels(np.full(len(text), -1), [])
        if pc.any(pc.match_substring_regex(self.bare, r"[^-+.,\de]|-$")).as_py():
            amounts, names = split_currency(pc.replace_substring_regex(written, BEYOND_LIMIT, ""))
            self.bare = pc.utf8_lower(amounts)
            self.is_limit = _flags(pc.match_substring_regex(written, BEYOND_LIMIT))
            self.currencies = Levels.of(names)
            for wide, plain in FULL_WIDTH.items():
                self.bare = pc.replace_substring(self.bare, wide, plain)
            for ornament, plain in (
                (rf"[{SPACES}]*{SYMBOL}[{SPACES}]*|[{SPACES}]*%$|^'", ""),
                ("^[−–]", "-"),
                (r"^\(([\d.,].*)\)$", r"-\1"),
                (r"^(\d[\d.,]*)-$", r"-\1"),
            ):
                self.bare = pc.replace_substring_regex(self.bare, ornament, plain)
        self.fits = {mark: _flags(pc.match_substring_regex(self.bare, PATTERNS[mark])) for mark in MARKS}
        self.holds = {mark: _flags(pc.match_substring(self.bare, mark)) for mark in MARKS}
        self.ambiguous = self.fits["."] & self.fits[","] & (self.holds["."] | self.holds[","])

    @property
    def is_number(self) -> np.ndarray:
        return self.fits["."] | self.fits[","] | _flags(pc.match_substring_regex(self.bare, "^[-+]?inf$"))

    @property
    def is_affixed(self) -> np.ndarray:
        return self.is_limit | (self.currencies.codes >= 0)

    def foreign(self, counts: np.ndarray) -> np.ndarray:
        """Amounts in another currency than the commonest, with which they cannot be compared."""
        codes = self.currencies.codes
        named = codes >= 0
        return named & (codes != np.bincount(codes[named], counts[named], 1).argmax())

    def shown_mark(self, counts: np.ndarray) -> DecimalMark | None:
        points = counts[self.fits["."] & ~self.fits[","]].sum()
        commas = counts[self.fits[","] & ~self.fits["."]].sum()
        return None if not points + commas else "." if points >= commas else ","

    def assumed_mark(self, notation: Notation) -> DecimalMark | None:
        if not self.ambiguous.any() or (notation.trusts_point and not (self.ambiguous & self.holds[","]).any()):
            return "."
        return notation.mark

    def values(self, mark: DecimalMark) -> tuple[np.ndarray, np.ndarray]:
        """Each one's value, and whether it could be read."""
        digits = pc.replace_substring_regex(pc.if_else(self.fits[mark], self.bare, None), rf"[^-+\de{mark}]", "")
        values = pc.replace_substring(digits, ",", ".").cast(pa.float64()).to_numpy(zero_copy_only=False)
        values = np.where(self.percent, values / 100, values)
        word = pc.index_in(self.bare, pa.array(list(NUMBER_WORDS))).fill_null(-1).to_numpy()
        values = np.where(word < 0, values, np.array(list(NUMBER_WORDS.values()))[word])
        return values, self.fits[mark] | self.missing | ((word >= 0) & ~self.is_limit)


def _flags(mask: pa.Array) -> np.ndarray:
    return mask.to_numpy(zero_copy_only=False)


def _ambiguity(text: str) -> str:
    return (
        f"{quoted(text)} could be a fraction or a number of thousands, and nothing else in the file says which. "
        "Save the numbers without thousands separators, or with a number of decimals other than three."
    )
