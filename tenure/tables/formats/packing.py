"""Compressed files and zips. What they unpack to is held to the limit on a file."""

import lzma
import shutil
import tempfile
import zipfile
import zlib
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import IO

import pyarrow as pa

from tenure.errors import Refused
from tenure.tables import limits

BLOCK_BYTES = 2**20
# zipfile raises RuntimeError for a password, and for a method that it lacks.
DAMAGE = (OSError, EOFError, RuntimeError, UnicodeError, pa.ArrowException, lzma.LZMAError, zlib.error, zipfile.error)


class Unpacker:
    """Writes into a scratch folder. The limits apply to all that one source unpacks to."""

    def __init__(self, scratch: Path, name: str) -> None:
        self._scratch = scratch
        self._name = name
        self._unpacked = 0
        self._packed = 0

    def foresee(self, unpacked: int, packed: int) -> None:
        """Refuse what would come to this size."""
        if unpacked > limits.MAX_FILE_BYTES:
            raise Refused(
                f"{self._name} unpacks to more than the limit of {limits.size_in_words(limits.MAX_FILE_BYTES)}. "
                "Split it into several files."
            )
        if unpacked > max(limits.ALWAYS_UNPACKED_BYTES, limits.MAX_COMPRESSION * packed):
            raise Refused(
                f"{self._name} unpacks to more than {limits.MAX_COMPRESSION} times its size, which is the limit. "
                "Send it uncompressed, or as Parquet."
            )

    def decompressed(self, path: Path, compression: str) -> Path:
        """A stream does not say how long it is, so it is judged as it is read."""
        with path.open("rb") as file:

            def count(size: int) -> None:
                self._unpacked += size
                self.foresee(self._unpacked, self._packed + file.tell())

            decompress = (
                lzma.open if compression == "xz" else partial(pa.CompressedInputStream, compression=compression)
            )
            with decompress(file) as stream:
                unpacked = self._copied(stream, count)
        self._packed += path.stat().st_size
        return unpacked

    def extracted(self, archive: zipfile.ZipFile, member: str) -> Path:
        """zipfile reads no more than the size that a member declares."""
        try:
            stream = archive.open(member)
        except DAMAGE:
            raise _damaged(self._name) from None
        with stream:
            return self._copied(stream, lambda size: None)

    def tidy(self) -> None:
        for path in self._scratch.iterdir():
            # Windows keeps a file that is still open.
            with suppress(PermissionError):
                path.unlink()

    def _copied(self, stream: IO[bytes] | lzma.LZMAFile, count: Callable[[int], None]) -> Path:
        with tempfile.NamedTemporaryFile(dir=self._scratch, delete=False) as copy:
            while block := self._block(stream):
                count(len(block))
                copy.write(block)
        return Path(copy.name)

    def _block(self, stream: IO[bytes] | lzma.LZMAFile) -> bytes:
        try:
            return stream.read(BLOCK_BYTES)
        except DAMAGE:
            raise _damaged(self._name) from None


def open_zip(path: Path, name: str) -> zipfile.ZipFile:
    try:
        return zipfile.ZipFile(path)
    except DAMAGE:
        raise _damaged(name) from None


def write_zip(target: Path, members: Iterable[tuple[str, Path]]) -> None:
    """The same files always give the same bytes, so that sending them twice changes nothing."""
    with zipfile.ZipFile(target, "w") as archive:
        for name, path in members:
            with path.open("rb") as file, archive.open(zipfile.ZipInfo(name), "w", force_zip64=True) as member:
                shutil.copyfileobj(file, member)


def _damaged(name: str) -> Refused:
    return Refused(f"{name} cannot be unpacked. It may be cut short, damaged, or locked by a password.")
