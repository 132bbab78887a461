"""Showing that a column's cells all differ, as ids do. Sorting whole numbers does it ten times sooner than hashing."""

import numpy as np
import pyarrow as pa

_OPENING_ROWS = 1_000
_BLOCK = 50_000
_MIXER = np.uint64(0x9E3779B97F4A7C15)


def are_distinct(numbers: np.ndarray) -> bool:
    if int(numbers.max()) - int(numbers.min()) + 1 < len(numbers):
        return False
    ordered = np.sort(numbers)
    return bool((ordered[1:] != ordered[:-1]).all())


def differ_at_their_ends(cells: pa.ChunkedArray) -> bool:
    """For text without nulls. If not, they may still differ in the middle."""

    def hashed(rows: pa.ChunkedArray) -> np.ndarray:
        blocks = (chunk.slice(at, _BLOCK) for chunk in rows.chunks for at in range(0, len(chunk), _BLOCK))
        return np.concatenate([_hash_of_ends(block.cast(pa.large_string())) for block in blocks])

    return are_distinct(hashed(cells.slice(0, _OPENING_ROWS))) and are_distinct(hashed(cells))


def _hash_of_ends(text: pa.Array) -> np.ndarray:
    """Of each string's first and last eight bytes."""
    _, offsets, data = text.buffers()
    edges = np.frombuffer(offsets, np.int64)[text.offset : text.offset + len(text) + 1]
    padded = np.pad(np.frombuffer(data or b"", np.uint8)[edges[0] : edges[-1]], 8)
    edges = edges - edges[0]
    # The eight bytes before each place in the text.
    words = np.ndarray(len(padded) - 7, "<u8", padded, strides=1)
    # In a short string's words, these bits belong to its neighbours.
    spare = (8 * np.maximum(8 - np.diff(edges), 0)).astype(np.uint64)
    first = (words[edges[:-1] + 8] << spare) * _MIXER
    return (first ^ (first >> np.uint64(32))) * _MIXER + (words[edges[1:]] >> spare)
