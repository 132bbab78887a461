"""What a column seems to hold."""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tenure.schema import Kind
from tenure.tables.levels import Levels, is_numeric, is_text, read_levels
from tenure.tables.numbers import Spellings, is_missing
from tenure.tables.raw import Raw
from tenure.tables.times import are_times
from tenure.tables.unwatched import cause_of

SAMPLE_ROWS = 20_000
# A few bad cells do not change what a column is. They are named when it is read.
MOSTLY = 0.9
FEW_VALUES = 10
ENOUGH_ROWS = 20
FEWEST_COUNTED = 100
ID_WORDS = frozenset({"id", "uuid", "guid", "identifier"})


def words_in(header: str) -> list[str]:
    return re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", header).casefold())


def is_named_as_id(header: str) -> bool:
    words = words_in(header)
    return bool(words) and (words[-1] in ID_WORDS or words[0] in ID_WORDS or words == ["unnamed", "0"])


def sample(cells: pa.ChunkedArray) -> Levels:
    """Labels from rows all through the column."""
    if len(cells) > SAMPLE_ROWS:
        mask = np.zeros(len(cells), bool)
        mask[np.random.default_rng(0).choice(len(cells), SAMPLE_ROWS, replace=False)] = True
        # Unlike take, filter does not first join the column's chunks into one.
        picked = cells.filter(mask)
        if (levels := read_levels(picked.cast(pa.string()) if is_text(cells.type) else picked)).distinct:
            return levels
    return read_levels(cells)


def propose_kind(raw: Raw, header: str) -> Kind:
    if header in raw.numeric and not is_named_as_id(header):
        return "number"
    if header in raw.categorical:
        return "category"
    cells = raw.cells(header)
    if pa.types.is_timestamp(cells.type) or pa.types.is_date(cells.type):
        return "time"
    levels = sample(cells)
    # Most columns of a wide file are plain decimals, which need none of the slower questions.
    if _matches(levels, r"^-?\d+(\.\d+)?$").all() and _matches(levels, r"\.").any():
        return "number"
    counts = np.where(is_missing(levels.dictionary), 0, levels.counts())
    if not counts.any():
        return "category" if "None" in levels.labels else "number"
    numbers = np.ones(levels.distinct, bool) if is_numeric(cells.type) else _are_numbers(levels, header)
    has_fractions = (numbers & _matches(levels, r"[.,]\d")).any()
    is_measured = has_fractions and 2 * counts[numbers].sum() > counts.sum()
    if (is_measured or _mostly(numbers, counts)) and not _are_codes(levels, header):
        return "number"
    if _mostly(are_times(levels.dictionary) & ~numbers, counts):
        return "time"
    return "text" if _is_free(levels, is_named_as_id(header)) or _are_no_labels(levels) else "category"


def are_whole(levels: Levels) -> bool:
    return bool((_matches(levels, r"^-?\d+$") | is_missing(levels.dictionary)).all())


def is_counter(values: np.ndarray) -> bool:
    """Whole numbers packed so closely that measurements would have repeated, and yet none does."""
    if len(values) < FEWEST_COUNTED or not (np.isfinite(values).all() and (values == np.floor(values)).all()):
        return False
    return bool(values.max() <= values.min() + 5 * len(values) and len(np.unique(values)) == len(values))


def _mostly(fits: np.ndarray, counts: np.ndarray) -> bool:
    fitting, others = np.count_nonzero(counts[fits]), np.count_nonzero(counts[~fits])
    if not others:
        return True
    # Among few distinct values, as in 1, 2, 3, X, the odd one is a label like the rest.
    return bool(fitting > FEW_VALUES and counts[fits].sum() >= MOSTLY * counts.sum())


def _are_codes(levels: Levels, header: str) -> bool:
    """Digits that name something: with leading zeros, too long for a number to hold, or headed as an id."""
    return are_whole(levels) and (is_named_as_id(header) or bool(_matches(levels, r"^0\d+$|^\d{17,}$").any()))


def _are_numbers(levels: Levels, header: str) -> np.ndarray:
    """<18 and COP26 are labels, but <0.01 among measurements and USD 26 among other amounts are not."""
    if not _matches(levels, r"(?i)\pN|inf").any():
        return np.zeros(levels.distinct, bool)
    spellings = Spellings(levels.dictionary)
    numbers = spellings.is_number
    exact = numbers & ~spellings.is_limit
    plain = numbers & ~spellings.is_affixed
    are_amounts = (exact & _matches(levels, r"[.,]\d")).any() or (
        np.count_nonzero(plain | (exact & _matches(levels, r"[\s\pZ]"))) > FEW_VALUES
    )
    if not are_amounts or is_named_as_id(header) or spellings.foreign(levels.counts()).any():
        return plain
    return numbers


def _are_no_labels(levels: Levels) -> bool:
    """As a category, these would bring new levels in every batch."""
    if levels.distinct <= ENOUGH_ROWS:
        return False
    cause = cause_of(levels)
    return cause == "times" or (cause not in (None, "mixed") and 2 * levels.distinct > levels.counts().sum())


def _is_free(levels: Levels, named_as_id: bool) -> bool:
    """Whether values hardly repeat, as with ids and notes."""
    filled = levels.counts().sum()
    share = levels.distinct / filled
    if named_as_id:
        return share > 0.5 or levels.distinct > 1_000
    is_prose = _matches(levels, r"(\S+\s+){4}\S").mean() > 0.5
    return filled >= ENOUGH_ROWS and share > (0.5 if is_prose or levels.distinct > 1_000 else 0.95)


def _matches(levels: Levels, pattern: str) -> np.ndarray:
    return pc.match_substring_regex(levels.dictionary, pattern).to_numpy(zero_copy_only=False)
