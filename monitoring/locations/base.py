"""What every kind of location declares and does."""

import os
import tempfile
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from datetime import datetime
from pathlib import Path
from typing import Any, ClassVar, Literal, NamedTuple

from tenure.settings_file import Listed

State = dict[str, Any]


class Pulled(NamedTuple):
    # The name to show, and to give to `read_table`.
    name: str
    # A private copy in the scratch folder, which the caller deletes.
    path: Path
    # What to store, and pass to the next pull, once this file has been dealt with.
    state: State
    # When the file was last written, or the query run.
    written_at: datetime
    # A query's rows may be known to be new, or to be its latest. Any others may have been offered long ago.
    age: Literal["new", "recent", "any"] = "any"
    # For a query, if some rows were not taken: it has them offered again, and gives the state to store instead.
    hold_back: Callable[[], State] | None = None


class Bookmark(NamedTuple):
    """A state to store, where there is no file."""

    state: State


class Location(Listed):
    noun: ClassVar[str] = "source"

    kind: str

    @property
    def marked_by(self) -> list[str]:
        """A query's watermark, and then its key if it has one."""
        return []


class Copied(Location, ABC):
    """One whose rows are all copied."""

    @abstractmethod
    def pull(self, state: State, scratch: Path, now: datetime) -> Iterator[Pulled | Bookmark]:
        """What is new since `state`, oldest first. The first pull is given `{}`."""


def new_file(scratch: Path) -> Path:
    """An empty file that only its owner can read. No part of its name comes from outside."""
    descriptor, path = tempfile.mkstemp(dir=scratch, prefix="pulled-")
    os.close(descriptor)
    return Path(path)
