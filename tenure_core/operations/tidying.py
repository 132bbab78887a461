"""Each machine clears its own scratch folder, and what it copied or derived from stored files. No other can."""

import logging
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from shutil import rmtree

from django.db import DatabaseError

from tenure_core import files
from tenure_core.derived import derived_folder, erase_derived
from tenure_core.storage.stores import copies_folder, scratch_folder

from .pulses import is_time_for

EVERY_SECONDS = 300
KEEP_SCRATCH_SECONDS = 12 * 3600
KEEP_COPY_SECONDS = 24 * 3600
# A weekly model keeps what was learned from its reference.
KEEP_DERIVED_SECONDS = 10 * 24 * 3600
# A copy that no record names was erased elsewhere, or is being read at this moment by whoever sent it.
KEEP_UNNAMED_COPY_SECONDS = 900
COPIES_AT_A_TIME = 500
logger = logging.getLogger(__name__)


def tidy_now_and_then(**_: object) -> None:
    if is_time_for("tidying", EVERY_SECONDS):
        try:
            tidy_this_machine()
        except (OSError, DatabaseError):
            logger.exception("Could not clear the scratch folder and the copies of stored files")


def tidy_this_machine() -> None:
    for leftover in _unused(scratch_folder(), KEEP_SCRATCH_SECONDS):
        if leftover.is_dir():
            rmtree(leftover, ignore_errors=True)
        else:
            leftover.unlink(missing_ok=True)
    for copy in _unused(copies_folder(), KEEP_COPY_SECONDS):
        copy.unlink(missing_ok=True)
    for digest in _unnamed(_unused(copies_folder(), KEEP_UNNAMED_COPY_SECONDS)):
        (copies_folder() / digest).unlink(missing_ok=True)
    for digest in _unnamed(list(derived_folder().glob("*"))):
        erase_derived(digest)
    for source in derived_folder().glob("*"):
        for leftover in _unused(source, KEEP_DERIVED_SECONDS):
            rmtree(leftover, ignore_errors=True)


def _unnamed(paths: list[Path]) -> Iterator[str]:
    """The digests among their names that no record needs."""
    for start in range(0, len(paths), COPIES_AT_A_TIME):
        some = {path.name for path in paths[start : start + COPIES_AT_A_TIME]}
        yield from some - files.needed(some)


def _unused(folder: Path, seconds: float) -> list[Path]:
    found = []
    for each in folder.glob("*"):
        with suppress(FileNotFoundError):
            if each.stat().st_mtime < time.time() - seconds:
                found.append(each)
    return found
