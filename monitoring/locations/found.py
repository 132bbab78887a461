"""A file as a folder or bucket lists it."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path


class Changed(Exception):
    """The file is still being written, or is no longer the one that was listed. The next pull will see it afresh."""


class Unreadable(Exception):
    """One file cannot be taken. The text ends a sentence that begins with its name."""


@dataclass(frozen=True)
class FoundFile:
    modified: datetime
    name: str
    size: int
    # Differs whenever the content does.
    version: str
    copy_to: Callable[[Path], None]
    # False for a link, a pipe or a folder.
    is_regular: bool = True
    is_unfinished: bool = False
