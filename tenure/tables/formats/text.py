"""A text file as numbered lines, held in memory a block at a time."""

from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from io import StringIO
from pathlib import Path
from typing import IO, Self

from tenure.errors import Refused
from tenure.tables import limits

BLOCK_CHARACTERS = 4 * 2**20
SAVE_AS_TEXT = "Save it as UTF-8, and check that its name ends as its format does."


class Lines:
    def __init__(self, file: IO[str], name: str) -> None:
        # The number of the last line handed out.
        self.number = 0
        self._file = file
        self._name = name
        self._block: deque[str] = deque()

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> str:
        if not self._block and not self.peek():
            raise StopIteration
        self.number += 1
        return self._block.popleft()

    def peek(self) -> list[str]:
        """The lines that are left in this block, or else the next block. Empty at the end of the file."""
        if not self._block:
            text = self._file.read(BLOCK_CHARACTERS) + self._file.readline(limits.MAX_LINE_BYTES + 1)
            if "\0" in text:
                number = self.number + text.count("\n", 0, text.index("\0")) + 1
                raise Refused(f"{self._name}, line {number}: a zero byte cannot be read as text. {SAVE_AS_TEXT}")
            self._block = deque(StringIO(text if self.number else text.lstrip("\ufeff")))
            if self._block and len(self._block[-1]) > limits.MAX_LINE_BYTES:
                raise Refused(
                    f"{self._name}, line {self.number + len(self._block)}: the line is longer than the limit of "
                    f"{limits.size_in_words(limits.MAX_LINE_BYTES)}."
                )
        return list(self._block)

    def skip_block(self) -> None:
        self.number += len(self._block)
        self._block.clear()


@contextmanager
def open_lines(path: Path, name: str) -> Iterator[Lines]:
    try:
        with path.open(encoding=_encoding(path, name)) as file:
            yield Lines(file, name)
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
