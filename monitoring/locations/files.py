"""What a folder and an S3 prefix share: which files count, and remembering those already taken."""

from abc import abstractmethod
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager
from datetime import datetime, timedelta
from fnmatch import fnmatchcase
from pathlib import Path

from pydantic import Field

from monitoring.locations.base import Bookmark, Copied, Pulled, State, new_file
from monitoring.locations.bundles import bundled
from monitoring.locations.found import Changed, FoundFile, Unreadable
from monitoring.locations.passing import Reason, is_bookkeeping, summary_of, why_passed_over
from tenure.tables import limits
from tenure.tables.formats.parts import IS_LOGGED, logged_tables
from tenure.tables.formats.suffixes import format_of

FAULTS_NAMED = 3


class FileLocation(Copied):
    pattern: str = "*"
    # How long a file must have been left alone before it counts as complete.
    settle_seconds: int = Field(60, ge=0, le=7 * 86_400)

    @abstractmethod
    def listing(self) -> AbstractContextManager[Iterable[FoundFile]]:
        """Every file and hidden folder, named from the location's root. Each can be copied while this is open."""

    def pull(self, state: State, scratch: Path, now: datetime) -> Iterator[Pulled | Bookmark]:
        with self.listing() as listing:
            listed = list(listing)
            names = [file.name for file in listed]
            matching = [file for file in listed if self._matches(file.name) and not is_bookkeeping(file.name)]
            passed: dict[str, Reason] = {file.name: why for file in matching if (why := why_passed_over(file))}
            wanted = [file for file in matching if file.name not in passed]
            new = [file for file in wanted if state.get("seen", {}).get(file.name) != file.version]
            logged = tuple(table for table in logged_tables(names) if any(file.name.startswith(table) for file in new))
            faults = [f"{table or 'It'} {IS_LOGGED}" for table in logged]
            new = [file for file in new if not file.name.startswith(logged)]
            files = sorted(bundled(new, names, state.get("seen", {})), key=lambda file: (file.modified, file.name))
            present = {*names, *(file.name for file in files)}
            seen, foreign = (_still_there(state.get(key, {}), present) for key in ("seen", "foreign"))
            for file in files:
                if seen.get(file.name) == file.version:
                    continue
                if foreign.get(file.name) == file.version:
                    passed[file.name] = "format"
                    continue
                try:
                    path = self._fetch_finished(file, scratch, now)
                except Changed:
                    passed[file.name] = "being_written"
                    continue
                except Unreadable as fault:
                    faults.append(f"{file.name} {fault}")
                    continue
                if format_of(path, file.name) is None:
                    path.unlink()
                    foreign[file.name] = file.version
                    passed[file.name] = "format"
                    continue
                seen[file.name] = file.version
                state = state | {"seen": dict(seen)}
                yield Pulled(file.name, path, state, file.modified)
        notes = {"foreign": foreign, "passed_over": summary_of(passed)}
        if any(state.get(key, {}) != note for key, note in notes.items()):
            yield Bookmark(state | notes)
        # Last, so that one bad file does not hold up the others.
        if faults:
            more = f" There are {len(faults) - FAULTS_NAMED} more." if len(faults) > FAULTS_NAMED else ""
            raise self.refusal(f"has files that could not be taken. {' '.join(faults[:FAULTS_NAMED])}{more}")

    def _matches(self, name: str) -> bool:
        return fnmatchcase(name.lower(), self.pattern.lower())

    def _fetch_finished(self, file: FoundFile, scratch: Path, now: datetime) -> Path:
        if file.is_unfinished or now - file.modified < timedelta(seconds=self.settle_seconds):
            raise Changed
        return _fetch(file, scratch)


def offering_again(state: State, is_wanted: Callable[[str], bool]) -> State:
    """The state from which the files with these names are pulled once more."""
    if "seen" not in state:
        return state
    return state | {"seen": {name: version for name, version in state["seen"].items() if not is_wanted(name)}}


def _still_there(versions: dict[str, str], present: set[str]) -> dict[str, str]:
    return {name: version for name, version in versions.items() if name in present}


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
