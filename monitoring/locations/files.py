"""What a folder and an S3 prefix share: which files count, and remembering those already taken."""

from abc import abstractmethod
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager
from dataclasses import dataclass
from datetime import datetime, timedelta
from fnmatch import fnmatchcase
from pathlib import Path, PurePosixPath

from pydantic import Field

from monitoring.locations.base import Location, Pulled, State, new_file
from tenure.tables import SUFFIXES, limits

# Editors, rsync, Spark and Hadoop give such names to what they have not finished.
HIDDEN_PREFIXES = (".", "_", "~")
UNFINISHED_SUFFIXES = frozenset({".tmp", ".temp", ".part", ".partial", ".filepart", ".crdownload", ".inprogress"})
FAULTS_NAMED = 3


class Changed(Exception):
    """The file is no longer the one that was listed. The next pull will see it afresh."""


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


class FileLocation(Location):
    pattern: str = "*"
    # How long a file must have been left alone before it counts as complete.
    settle_seconds: int = Field(60, ge=0, le=7 * 86_400)

    @abstractmethod
    def listing(self) -> AbstractContextManager[Iterable[FoundFile]]:
        """Every file, named from the location's root. Each can be copied while the context is open."""

    def pull(self, state: State, scratch: Path, now: datetime) -> Iterator[Pulled]:
        faults = []
        with self.listing() as listing:
            files = sorted((file for file in listing if self._wants(file.name)), key=lambda f: (f.modified, f.name))
            present = {file.name for file in files}
            seen = {name: version for name, version in state.get("seen", {}).items() if name in present}
            for file in files:
                if seen.get(file.name) == file.version or now - file.modified < timedelta(seconds=self.settle_seconds):
                    continue
                try:
                    path = _fetch(file, scratch)
                except Changed:
                    continue
                except Unreadable as fault:
                    faults.append(f"{file.name} {fault}")
                    continue
                seen[file.name] = file.version
                yield Pulled(file.name, path, {"seen": dict(seen)}, file.modified)
        # Last, so that one bad file does not hold up the others.
        if faults:
            more = f" There are {len(faults) - FAULTS_NAMED} more." if len(faults) > FAULTS_NAMED else ""
            raise self.refusal(f"has files that could not be taken. {' '.join(faults[:FAULTS_NAMED])}{more}")

    def _wants(self, name: str) -> bool:
        path = PurePosixPath(name.lower())
        return (
            path.suffix in SUFFIXES
            and UNFINISHED_SUFFIXES.isdisjoint(path.suffixes)
            and not any(part.startswith(HIDDEN_PREFIXES) for part in path.parts)
            and fnmatchcase(name.lower(), self.pattern.lower())
        )


def offering_again(state: State, is_wanted: Callable[[str], bool]) -> State:
    """The state from which the files with these names are pulled once more."""
    if "seen" not in state:
        return state
    return {"seen": {name: version for name, version in state["seen"].items() if not is_wanted(name)}}


def _fetch(file: FoundFile, scratch: Path) -> Path:
    if file.size > limits.MAX_FILE_BYTES:
        raise Unreadable(f"is larger than the limit of {limits.size_in_words(limits.MAX_FILE_BYTES)}.")
    path = new_file(scratch)
    try:
        file.copy_to(path)
    except BaseException:
        path.unlink()
        raise
    return path
