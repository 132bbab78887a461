"""What every kind of location declares and does."""

import os
import tempfile
from abc import ABC, abstractmethod
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path
from typing import Any, ClassVar, NamedTuple

from tenure.settings_file import Listed

State = dict[str, Any]


class Pulled(NamedTuple):
    # The name to show, and to give to `read_table`.
    name: str
    # A private copy in the scratch folder, which the caller deletes.
    path: Path
    # What to store, and pass to the next pull, once this file has been dealt with.
    state: State


class Location(Listed, ABC):
    noun: ClassVar[str] = "source"

    kind: str

    @abstractmethod
    def pull(self, state: State, scratch: Path, now: datetime) -> Iterator[Pulled]:
        """What is new since `state`, oldest first. The first pull is given `{}`."""


def new_file(scratch: Path) -> Path:
    """An empty file that only its owner can read. No part of its name comes from outside."""
    descriptor, path = tempfile.mkstemp(dir=scratch, prefix="pulled-")
    os.close(descriptor)
    return Path(path)
