"""Each machine clears its own scratch folder and its copies of stored files, since no other can reach them."""

import logging
import time
from contextlib import suppress
from pathlib import Path
from shutil import rmtree

from django.db import DatabaseError

from tenure_core import files
from tenure_core.stores import copies_folder, scratch_folder

from .seldom import is_time_for

EVERY_SECONDS = 300
KEEP_SCRATCH_SECONDS = 12 * 3600
KEEP_COPY_SECONDS = 24 * 3600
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
        rmtree(leftover, ignore_errors=True) if leftover.is_dir() else leftover.unlink(missing_ok=True)
    for copy in _unused(copies_folder(), KEEP_COPY_SECONDS):
        copy.unlink(missing_ok=True)
    names = [copy.name for copy in _unused(copies_folder(), KEEP_UNNAMED_COPY_SECONDS)]
    for start in range(0, len(names), COPIES_AT_A_TIME):
        some = set(names[start : start + COPIES_AT_A_TIME])
        for name in some - files.needed(some):
            (copies_folder() / name).unlink(missing_ok=True)


def _unused(folder: Path, seconds: float) -> list[Path]:
    found = []
    for each in folder.glob("*"):
        with suppress(FileNotFoundError):
            if each.stat().st_mtime < time.time() - seconds:
                found.append(each)
    return found
