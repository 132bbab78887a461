"""The parts that one job wrote are pulled as one zip, since a part alone is no fair sample of a batch."""

import hashlib
import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from functools import partial
from itertools import takewhile
from pathlib import Path, PurePosixPath

from monitoring.locations.base import new_file
from monitoring.locations.found import FoundFile
from tenure.tables.formats.packing import write_zip
from tenure.tables.formats.parts import JOB, PARTITION, in_order, is_being_written, is_hidden, is_part
from tenure.tables.formats.suffixes import is_named_as_table

DATED = re.compile(
    r"([^=]*_)?(year|quarter|month|week|day|hour|date|dt|ds)=.*|[^=]+=(19|20)\d\d-?[01]\d.*", re.IGNORECASE
)


def bundled(files: Sequence[FoundFile], listed: Sequence[str], taken: Collection[str]) -> Iterator[FoundFile]:
    """`listed` names all that the location has, with the marks that writers leave, and `taken` what was pulled."""
    beside = defaultdict(set)
    for name in listed:
        beside[_root(name)].add(name)
    unfinished = {root for root, names in beside.items() if is_being_written(names)}
    bundles: dict[str, dict[str, FoundFile]] = defaultdict(dict)
    for file in files:
        root = _root(file.name)
        bundle = _bundle_of(file.name)
        # A job may remove the last one's mark when it starts.
        is_marked = root in unfinished or "/".join([*root, "_SUCCESS"]) in beside[root] or bundle in taken
        is_table = is_marked or root != PurePosixPath(file.name).parts[:-1] or (root and is_named_as_table(root[-1]))
        if is_part(file.name) and is_table:
            bundles[bundle][file.name] = file
        else:
            yield file
    for bundle, by_name in bundles.items():
        parts = [by_name[name] for name in in_order(by_name)]
        yield FoundFile(
            modified=max(part.modified for part in parts),
            name=bundle,
            size=sum(part.size for part in parts),
            version=hashlib.sha256(repr([(part.name, part.version) for part in parts]).encode()).hexdigest(),
            copy_to=partial(_copy, parts),
            is_unfinished=_root(parts[0].name) in unfinished,
        )


def _bundle_of(name: str) -> str:
    """One for each date and job, so that a table's whole history is not copied whenever it is added to."""
    *folders, part = name.split("/")
    root = _root(name)
    table = "/".join([*root, *filter(DATED.fullmatch, folders[len(root) :])]) or "parts"
    job = JOB.search(part)
    return f"{table} ({job[0]}).zip" if job else f"{table}.zip"


def _root(name: str) -> tuple[str, ...]:
    """The folders above its partitions."""
    return tuple(takewhile(lambda step: not (PARTITION.match(step) or is_hidden(step)), name.split("/")[:-1]))


def _copy(parts: Sequence[FoundFile], target: Path) -> None:
    copy = new_file(target.parent)

    def copied(part: FoundFile) -> tuple[str, Path]:
        part.copy_to(copy)
        return part.name, copy

    try:
        write_zip(target, map(copied, parts))
    finally:
        copy.unlink()
