"""The parts that one job wrote are pulled as one zip, since a part alone is no fair sample of a batch."""

import hashlib
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import takewhile
from pathlib import Path, PurePosixPath

from monitoring.locations.base import new_file
from monitoring.locations.found import FoundFile
from tenure.tables.formats.packing import write_zip
from tenure.tables.formats.parts import JOB, LOGS, PARTITION, in_order, is_being_written, is_hidden, is_part
from tenure.tables.formats.suffixes import is_named_as_table

# Each day's partition is a batch of its own, so that a table's whole history is not copied for every new day.
DATED = re.compile(
    r"([^=]*_)?(year|quarter|month|week|day|hour|date|dt|ds)=.*|[^=]+=(19|20)\d\d-?[01]\d.*", re.IGNORECASE
)


def bundled(files: Sequence[FoundFile], listed: Sequence[str]) -> Iterator[FoundFile]:
    """`listed` names all that the location has, with the marks that writers leave."""
    beside = defaultdict(set)
    for name in listed:
        beside[_root(name)].add(name)
    logged = {root for root, names in beside.items() if any(map(LOGS.search, names))}
    unfinished = {root for root, names in beside.items() if is_being_written(names)}
    bundles = defaultdict(list)
    for file in files:
        root = _root(file.name)
        folders = PurePosixPath(file.name).parts[:-1]
        is_marked = root in unfinished or "/".join([*root, "_SUCCESS"]) in beside[root]
        is_table = is_marked or root != folders or (root and is_named_as_table(root[-1]))
        if is_part(file.name) and is_table and root not in logged:
            bundles[root, tuple(filter(DATED.fullmatch, folders[len(root) :]))].append(file)
        else:
            yield file
    for (root, dates), parts in bundles.items():
        parts = _as_written(parts)
        yield FoundFile(
            modified=max(part.modified for part in parts),
            name=f"{'/'.join([*root, *dates]) or 'parts'}.zip",
            size=sum(part.size for part in parts),
            version=hashlib.sha256(repr(sorted((part.name, part.version) for part in parts)).encode()).hexdigest(),
            copy_to=partial(_copy, parts),
            is_unfinished=root in unfinished,
        )


def _root(name: str) -> tuple[str, ...]:
    """The folders above its partitions."""
    return tuple(takewhile(lambda step: not (PARTITION.match(step) or is_hidden(step)), name.split("/")[:-1]))


def _as_written(parts: Sequence[FoundFile]) -> list[FoundFile]:
    """Job after job, so that a folder that is added to begins with the rows that were taken before."""
    by_name = {part.name: part for part in parts}
    jobs = defaultdict(list)
    for name in in_order(by_name):
        jobs[(found := JOB.search(PurePosixPath(name).name)) and found[0]].append(by_name[name])
    return [part for job in sorted(jobs.values(), key=lambda job: min(each.modified for each in job)) for part in job]


def _copy(parts: Sequence[FoundFile], target: Path) -> None:
    copy = new_file(target.parent)

    def copied(part: FoundFile) -> tuple[str, Path]:
        part.copy_to(copy)
        return part.name, copy

    try:
        write_zip(target, map(copied, parts))
    finally:
        copy.unlink()
