"""Model files: telling what one is without loading it, and the limits on its process."""

import io
import mmap
import zipfile
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Literal

from tenure.errors import Refused
from tenure.models import protobuf
from tenure.tables.limits import size_in_words

Format = Literal["skops", "onnx"]

MAX_MODEL_BYTES = 2**30
MAX_UNPACKED_BYTES = 2 * 2**30
# The list of an archive's members is read whole. This is room for some 200,000 arrays.
MAX_LISTING_BYTES = 16 * 2**20
# Pickle's protocols, old and new, and the compressors that joblib wraps it in.
PICKLE_OPENINGS = (
    *(b"\x80", b"ccopy_reg\n"),
    *(b"x\x01", b"x^", b"x\x9c", b"x\xda", b"\x1f\x8b", b"BZh", b"\xfd7zXZ", b"]\0\0", b"\x04\x22\x4d\x18", b"ZF0x"),
)
PICKLE_SUFFIXES = (".pkl", ".pickle", ".joblib")
HOW_TO_CONVERT = (
    "On a machine where you trust the file, convert it with: import joblib, skops.io; "
    'skops.io.dump(joblib.load("model.pkl"), "model.skops"). For a model from another library, export it to ONNX.'
)


@dataclass(frozen=True)
class Limits:
    # For each of loading, scoring one batch and fitting once.
    seconds: float = 120
    # On top of what Python and its libraries take.
    memory_bytes: int = 4 * 2**30


def vet_model_file(path: Path | str, name: str) -> Format:
    """The file's format, judged by its content. Nothing in it is unpacked or run. `name` is as its user knows it."""
    try:
        size = Path(path).stat().st_size
        with _Sparing(path) as file:
            opening = file.read(16)
            if opening.startswith(PICKLE_OPENINGS):
                raise _pickle_refusal(name)
            if size > MAX_MODEL_BYTES:
                raise Refused(f"{name} is larger than {size_in_words(MAX_MODEL_BYTES)}, the limit for a model file.")
            if opening.startswith(b"PK") and _is_skops(file, name):
                return "skops"
            if opening.startswith(b"\x08") and _is_onnx(file):
                return "onnx"
    except OSError as error:
        raise Refused(f"{name} cannot be read: {error.strerror}.") from None
    if name.lower().endswith(PICKLE_SUFFIXES):
        raise _pickle_refusal(name)
    raise Refused(f"{name} is not a whole skops or ONNX file. Is it cut short, or a pickle? {HOW_TO_CONVERT}")


class _Sparing(io.FileIO):
    """A file that will not be read into memory in one large piece."""

    def read(self, size: int | None = -1) -> bytes:
        if size is not None and size > MAX_LISTING_BYTES:
            raise Refused("The model file holds too many parts. Export the model to ONNX instead.")
        return super().read(MAX_LISTING_BYTES if size is None or size < 0 else size)


def _is_skops(file: io.FileIO, name: str) -> bool:
    try:
        with zipfile.ZipFile(file) as archive:
            members = archive.infolist()
    except (zipfile.BadZipFile, NotImplementedError, UnicodeError):
        return False
    if any(member.filename.endswith(PICKLE_SUFFIXES) for member in members):
        raise _pickle_refusal(name)
    if sum(member.file_size for member in members) > MAX_UNPACKED_BYTES:
        raise Refused(f"{name} unpacks to more than {size_in_words(MAX_UNPACKED_BYTES)}, the limit for a model file.")
    return any(member.filename == "schema.json" for member in members)


def _is_onnx(file: io.FileIO) -> bool:
    """Whether it is a whole message with a version (field 1), a graph (7) and an operator set (8)."""
    content = memoryview(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ))
    try:
        return {number for number, _ in islice(protobuf.fields(content), 10_000)} >= {1, 7, 8}
    except ValueError:
        return False


def _pickle_refusal(name: str) -> Refused:
    return Refused(
        f"{name} looks like a pickle or joblib file. Opening one can run any code, so Tenure never does. "
        f"{HOW_TO_CONVERT}"
    )
