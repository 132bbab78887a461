"""Categories, text and ids: a small whole number for each row, and each distinct value once."""

import unicodedata
from collections.abc import Sequence
from decimal import Decimal
from functools import cached_property
from typing import Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tenure.tables.distinct import are_distinct, differ_at_their_ends

# Arrow's hash table takes about 80 bytes a distinct value, so more values than this are matched a part at a time.
MANY_LABELS = 1_000_000
_PARTS = 16
# NumPy widens the codes to count or index by them. So many at a time stay in the processor's cache.
_BLOCK = 50_000
# What databases and their clients write for no value. "NA", "None" and "null" are too often real labels.
DATABASE_NULLS = ("\\N", "\\\\N", "NULL", "(null)", "(NULL)", "[null]", "[NULL]", "<null>", "<NULL>")


class Levels:
    """`codes` index `labels`, with -1 for missing. A table gives only the labels that its rows use."""

    def __init__(self, codes: np.ndarray, labels: Sequence[str] | pa.Array) -> None:
        self.codes = codes
        # Ten million ids would take 600 MB as Python strings, so they stay in Arrow until asked for.
        self.dictionary: pa.Array = labels if isinstance(labels, pa.Array) else pa.array(labels, pa.string())

    @cached_property
    def labels(self) -> list[str]:
        return self.dictionary.to_pylist()

    @property
    def distinct(self) -> int:
        """The number of labels, without the cost of listing them."""
        return len(self.dictionary)

    @classmethod
    def of(cls, text: pa.Array) -> Self:
        if len(text) > MANY_LABELS and text.type == pa.string() and not text.null_count:
            firsts = _first_places(text)
            is_first = firsts == np.arange(len(text), dtype=np.int32)
            if is_first.all():
                return cls(firsts, text)
            return cls((np.cumsum(is_first, dtype=np.int32) - 1)[firsts], text.filter(is_first))
        encoded = text.dictionary_encode()
        return cls(encoded.indices.fill_null(-1).to_numpy(), encoded.dictionary)

    @classmethod
    def stacked(cls, parts: Sequence["Levels"]) -> "Levels":
        offsets = np.cumsum([0, *(part.distinct for part in parts)]).tolist()
        shifted = (np.where(part.codes < 0, -1, part.codes + at) for part, at in zip(parts, offsets, strict=False))
        codes = np.concatenate(list(shifted))
        labels = pa.concat_arrays([part.dictionary for part in parts])
        return cls(codes, labels).relabelled(labels)

    def counts(self) -> np.ndarray:
        """How many rows hold each label."""
        counts = np.zeros(self.distinct + 1, np.intp)
        step = max(_BLOCK, len(counts))
        for at in range(0, len(self.codes), step):
            counts += np.bincount(np.add(self.codes[at : at + step], 1, dtype=np.intp), minlength=len(counts))
        return counts[1:]

    def spread(self, per_label: np.ndarray, missing: object) -> np.ndarray:
        """Give each row the value that belongs to its label."""
        choices = np.append(per_label, np.array([missing], per_label.dtype))
        spread = np.empty(len(self.codes), choices.dtype)
        for at in range(0, len(spread), _BLOCK):
            spread[at : at + _BLOCK] = choices.take(self.codes[at : at + _BLOCK])
        return spread

    def relabelled(self, labels: pa.Array) -> "Levels":
        """Rename each label. Equal names merge, and a null makes its rows missing."""
        renamed = Levels.of(labels)
        if renamed.distinct == self.distinct:
            return Levels(self.codes, labels)
        return Levels(self.spread(renamed.codes, -1), renamed.dictionary)

    def sorted(self) -> "Levels":
        order = pc.sort_indices(self.dictionary).to_numpy()
        if (order == np.arange(len(order))).all():
            return self
        return Levels(self.spread(np.argsort(order).astype(np.int32), -1), self.dictionary.take(order))

    def compacted(self) -> "Levels":
        """Without the labels that no row uses."""
        if self.distinct > 8 * len(self.codes):
            # As in some rows of a file whose ids all differ.
            if (np.diff(self.codes, prepend=np.int32(-1)) > 0).all():
                return Levels(np.arange(len(self.codes), dtype=np.int32), self.dictionary.take(self.codes))
            used, codes = np.unique(self.codes, return_inverse=True)
            blanks = np.count_nonzero(used < 0)
            return Levels((codes - blanks).astype(np.int32), self.dictionary.take(used[blanks:]))
        present = np.zeros(self.distinct + 1, bool)
        # The first rows mostly have every label.
        for codes in np.split(self.codes, [100 * self.distinct]):
            present[codes] = True
            if present[:-1].all():
                return self
        present = present[:-1]
        return Levels(self.spread(np.cumsum(present, dtype=np.int32) - 1, -1), self.dictionary.filter(present))

    def positions_in(self, other: "Levels") -> np.ndarray:
        """For each row, the code that `other` gives to the same label, or -1."""
        return self.spread(pc.index_in(self.dictionary, other.dictionary).fill_null(-1).to_numpy(), -1)

    def to_arrow(self) -> pa.DictionaryArray:
        return pa.DictionaryArray.from_arrays(pa.array(self.codes, mask=self.codes < 0), self.dictionary)


def _first_places(text: pa.Array) -> np.ndarray:
    """Where each string first occurs. Equal strings end alike, so their last bytes split the search."""
    parts = np.concatenate([_ending(text.slice(at, MANY_LABELS)) % _PARTS for at in range(0, len(text), MANY_LABELS)])
    firsts = np.empty(len(text), np.int32)
    for part in range(_PARTS):
        places = np.flatnonzero(parts == part)
        codes = text.take(places).dictionary_encode().indices.to_numpy()
        # Codes are given in order of first appearance.
        firsts[places] = places[np.diff(np.maximum.accumulate(codes), prepend=-1) > 0][codes]
    return firsts


def _ending(text: pa.Array) -> np.ndarray:
    """A byte made of each string's last three."""
    _, offsets, data = text.buffers()
    ends = np.frombuffer(offsets, np.int32)[text.offset : text.offset + len(text) + 1]
    mixed = np.zeros(len(text), np.uint8)
    for back, weight in ((1, 1), (2, 3), (3, 7)):
        long_enough = np.diff(ends) >= back
        mixed[long_enough] += np.frombuffer(data or b"", np.uint8)[ends[1:][long_enough] - back] * np.uint8(weight)
    return mixed


def is_text(kind: pa.DataType) -> bool:
    return (kind.value_type if pa.types.is_dictionary(kind) else kind) in (pa.string(), pa.large_string())


def is_numeric(kind: pa.DataType) -> bool:
    return pa.types.is_integer(kind) or pa.types.is_floating(kind) or pa.types.is_decimal(kind)


def encoded(cells: pa.ChunkedArray) -> Levels:
    """Cells of any type as text, exactly as they stand."""
    if not len(cells):
        return Levels(np.empty(0, np.int32), [])
    if _all_differ(cells):
        return Levels(np.arange(len(cells), dtype=np.int32), cells.cast(pa.string()).combine_chunks())
    if len(cells) > MANY_LABELS and cells.num_chunks > 1 and is_text(cells.type):
        cells = pa.chunked_array([chunk.dictionary_encode() for chunk in cells.chunks])
        labels = pa.chunked_array([chunk.dictionary for chunk in cells.chunks])
        if MANY_LABELS < len(labels) <= len(cells) and labels.nbytes < 2**31:
            return Levels.stacked([encoded(pa.chunked_array([chunk])) for chunk in cells.chunks])
    # Either way, every chunk ends up with the same dictionary.
    chunks = (cells.unify_dictionaries() if pa.types.is_dictionary(cells.type) else cells.dictionary_encode()).chunks
    codes = np.concatenate([chunk.indices.cast(pa.int32()).fill_null(-1).to_numpy() for chunk in chunks])
    return Levels(codes, _as_text(chunks[-1].dictionary))


def _all_differ(cells: pa.ChunkedArray) -> bool:
    """False where that is not quickly shown."""
    if cells.null_count:
        return False
    if pa.types.is_integer(cells.type):
        return are_distinct(cells.to_numpy())
    is_worth_it = is_text(cells.type) and _BLOCK < len(cells) <= MANY_LABELS and cells.nbytes < 2**31
    return is_worth_it and differ_at_their_ends(cells)


def read_levels(cells: pa.ChunkedArray, literal: bool = False) -> Levels:
    """Cells of any type as labels that do not depend on the format they were saved in. See `Schema.literal_cells`."""
    levels = encoded(cells)
    if pa.types.is_integer(cells.type):
        return levels
    plain = plain_labels(levels.dictionary)
    if not literal:
        plain = _without_exponents(plain) if pa.types.is_decimal(cells.type) else _without_nulls(plain)
    # Numbers that differ may share a spelling, as 0 and -0 do. Distinct text needs no second pass.
    unchanged = is_text(cells.type) and not plain.null_count and plain.equals(levels.dictionary)
    return (levels if unchanged else levels.relabelled(plain)).compacted()


def plain_labels(text: pa.Array) -> pa.Array:
    """Undo what saving does to a label: padding, split accents, 1.0 for 1 and TRUE for true. Empty becomes null."""
    if pc.string_is_ascii(text).false_count:
        text = pa.array([label and unicodedata.normalize("NFC", label) for label in text.to_pylist()], pa.string())
        text = pc.replace_substring(text, "\xa0", " ")
    if pc.match_substring(text, "\0").true_count:
        text = pc.replace_substring(text, "\0", "")
    text = pc.utf8_trim_whitespace(text)
    if pc.any(pc.or_(pc.ends_with(text, ".0"), pc.ends_with(text, ",0"))).as_py():
        text = pc.replace_substring_regex(text, r"^(-?\d+)[.,]0$", r"\1")
    truths = pc.is_in(text, pa.array(["True", "TRUE", "False", "FALSE"]))
    if truths.true_count:
        text = pc.if_else(truths, pc.ascii_lower(text), text)
    empty = pc.equal(text, "")
    return pc.if_else(empty, None, text) if empty.true_count else text


def plain_label(value: object) -> str:
    return plain_labels(pa.array([str(value)]))[0].as_py() or ""


def _without_nulls(labels: pa.Array) -> pa.Array:
    nulls = pc.is_in(labels, pa.array(DATABASE_NULLS))
    return pc.if_else(nulls, None, labels) if nulls.true_count else labels


def _without_exponents(decimals: pa.Array) -> pa.Array:
    """Arrow writes a zero with nine places as 0E-9."""
    short = pc.match_substring(decimals, "E")
    written = [f"{Decimal(label).normalize():f}" for label in decimals.filter(short).to_pylist()]
    return pc.replace_with_mask(decimals, short, pa.array(written, pa.string()))


def _as_text(values: pa.Array) -> pa.Array:
    if pa.types.is_floating(values.type):
        # Arrow writes a large whole number as 1e+15, which would no longer match the same id in a CSV file.
        whole = pc.and_(pc.equal(values, pc.floor(values)), pc.less(pc.abs(values), 2.0**63))
        digits = pc.if_else(whole, values, None).cast(pa.int64(), safe=False).cast(pa.string())
        return pc.if_else(pc.is_nan(values), None, pc.coalesce(digits, values.cast(pa.string())))
    if pa.types.is_timestamp(values.type):
        return pc.replace_substring_regex(values.cast(pa.string()), r"( 00:00:00)?(\.0+)?$", "")
    if pa.types.is_decimal(values.type):
        return pc.replace_substring_regex(values.cast(pa.string()), r"\.0*$|(\.\d*[1-9])0+$", r"\1")
    return values.cast(pa.string())
