"""A text file as numbered lines, held in memory a block at a time."""

import io
import re
from codecs import BOM_UTF8
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Self

import numpy as np

from tenure.errors import Refused
from tenure.tables import limits

BLOCK_BYTES = 4 * 2**20
_PIECE_BYTES = 2**17
SAVE_AS_TEXT = "Save it as UTF-8, and check that its name ends as its format does."
LINE_END = re.compile(rb"\r\n?|\n")


class Lines:
    """Of a file in UTF-8. Every kind of line end is given as a line feed."""

    def __init__(self, file: IO[bytes], name: str) -> None:
        # The number of the last line handed out.
        self.number = 0
        # The size of the next block, as a multiple of the usual.
        self.stride = 1
        self._file = file
        self._name = name
        self._block = b""
        # Where the block lies in the file, and how much of it has been handed out.
        self._start = 0
        self._end = 0
        self._used = 0
        self.size = file.seek(0, io.SEEK_END)
        file.seek(0)
        while file.read(len(BOM_UTF8)) == BOM_UTF8:
            self._end = file.tell()

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> str:
        if self._used == len(self._block) and not self.block():
            raise StopIteration
        start = self._used
        self._used = self._block.find(b"\n", start) + 1 or len(self._block)
        self.number += 1
        return self._block[start : self._used].decode()

    def block(self) -> bytes:
        """What is left of this block, or else the next block. Empty at the end of the file."""
        if self._used == len(self._block):
            self._load()
        return self._block[self._used :]

    def peek(self) -> list[str]:
        """The lines of `block`."""
        return [line.decode() for line in io.BytesIO(self.block())]

    def skip_block(self, lines: int) -> None:
        """`lines` is how many `block` has, which the caller has had to count."""
        self.number += lines
        self._used = len(self._block)

    def shorten(self) -> None:
        """Give the block again at the usual size. None of it may have been handed out."""
        self.stride = 1
        self._end = self._start
        self._load()

    def bookmark(self) -> Callable[[], bytes]:
        """A way to get `block` again, while the file is open."""
        place = (self._start, self._end, self._used)
        return lambda: self._read(place[0], place[1])[place[2] :]

    def _load(self) -> None:
        self._start = self._end
        size = self.stride * BLOCK_BYTES
        self._file.seek(self._start + size)
        beyond = self._file.readline(limits.MAX_LINE_BYTES + 1)
        ending = LINE_END.search(beyond)
        self._end = self._start + size + (ending.end() if ending else len(beyond))
        self._block = block = self._read(self._start, self._end)
        self._used = 0
        if not block.isascii():
            block.decode()
        if (zero := block.find(b"\0")) >= 0:
            number = self.number + count_lines(block[: zero + 1])
            raise Refused(f"{self._name}, line {number}: a zero byte cannot be read as text. {SAVE_AS_TEXT}")
        # A line that is too long crosses one of these places.
        for place in range(limits.MAX_LINE_BYTES, len(block), limits.MAX_LINE_BYTES):
            end = block.find(b"\n", place) + 1 or len(block)
            if end - block.rfind(b"\n", 0, place) - 1 > limits.MAX_LINE_BYTES:
                raise Refused(
                    f"{self._name}, line {self.number + count_lines(block[:end])}: the line is longer than the limit "
                    f"of {limits.size_in_words(limits.MAX_LINE_BYTES)}."
                )

    def _read(self, start: int, end: int) -> bytes:
        self._file.seek(start)
        block = self._file.read(end - start)
        if b"\r" not in block:
            return block
        # Looking for two bytes takes ten times as long as for one.
        codes = np.frombuffer(block, np.uint8)
        if (codes.take(np.flatnonzero(codes == ord("\r")) + 1, mode="clip") == ord("\n")).all():
            return block.replace(b"\r", b"")
        return block.replace(b"\r\n", b"\n").replace(b"\r", b"\n")


def count_of(character: str, block: bytes) -> int:
    """Several times as quick as `bytes.count`. A piece at a time stays in the processor's cache."""
    codes = np.frombuffer(block, np.uint8)
    pieces = (codes[at : at + _PIECE_BYTES] for at in range(0, len(codes), _PIECE_BYTES))
    return sum(int(np.count_nonzero(piece == ord(character))) for piece in pieces)


def count_lines(block: bytes) -> int:
    return count_of("\n", block) + (not block.endswith(b"\n"))


def last_line(block: bytes) -> bytes:
    return block[block.rfind(b"\n", 0, -1) + 1 :]


@contextmanager
def open_lines(path: Path, name: str) -> Iterator[Lines]:
    try:
        encoding = _encoding(path, name)
        with path.open("rb") as file:
            yield Lines(file if encoding == "utf_8" else io.BytesIO(file.read().decode(encoding).encode()), name)
    except UnicodeError:
        raise _not_text(name) from None


def _encoding(path: Path, name: str) -> str:
    from charset_normalizer import from_path

    if path.stat().st_size > limits.MAX_GUESSED_ENCODING_BYTES:
        return "utf_8"
    # Rows of figures and codes look like noise to its measure of mess, so no reading is rejected for that.
    readings = from_path(path, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=100, preemptive_behaviour=False)
    # They come best first, but by that measure a garbled “€” can win, and bytes are not valid UTF-8 by chance.
    match = min(readings, key=lambda reading: reading.encoding != "utf_8", default=None)
    if match is None:
        raise _not_text(name)
    return match.encoding


def _not_text(name: str) -> Refused:
    return Refused(f"{name} cannot be read as text. {SAVE_AS_TEXT}")
