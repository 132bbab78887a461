"""A folder on the worker's machine, with its subfolders. No link within it is followed."""

import errno
import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from typing import Literal

from pydantic import field_validator

from monitoring.locations.files import FileLocation
from monitoring.locations.found import Changed, FoundFile, Unreadable
from tenure.tables.formats.parts import is_hidden

COPY_BYTES = 2**20


class Folder(FileLocation):
    kind: Literal["folder"]
    path: Path

    @field_validator("path")
    @classmethod
    def _is_absolute(cls, path: Path) -> Path:
        if not path.is_absolute():
            raise ValueError("give the full path, from the root")
        return path

    @contextmanager
    def listing(self) -> Iterator[list[FoundFile]]:
        try:
            files = list(_files(self.path.resolve(strict=True)))
        except OSError as error:
            raise self.refusal(f"has a folder that cannot be read: {error.strerror}. Tell an administrator.") from None
        yield files


def _files(root: Path) -> Iterator[FoundFile]:
    def fail(error: OSError) -> None:
        # A subfolder may be tidied away while it is being listed.
        if not isinstance(error, FileNotFoundError):
            raise error

    if not root.is_dir():
        raise NotADirectoryError(errno.ENOTDIR, os.strerror(errno.ENOTDIR))
    for folder, subfolders, names, descriptor in os.fwalk(root, onerror=fail):
        unvisited = {name for name in subfolders if is_hidden(name) or name == "lost+found"}
        for name in [*names, *subfolders]:
            try:
                status = os.stat(name, dir_fd=descriptor, follow_symlinks=False)
            except FileNotFoundError:
                continue
            is_folder = stat.S_ISDIR(status.st_mode)
            if name in unvisited or not is_folder:
                path = Path(folder, name)
                shown = os.fsencode(path.relative_to(root)).decode(errors="backslashreplace")
                yield FoundFile(
                    modified=datetime.fromtimestamp(status.st_mtime, UTC),
                    name=f"{shown}/" if is_folder else shown,
                    size=status.st_size,
                    version=_version(status),
                    copy_to=partial(_copy, path, status),
                    is_regular=stat.S_ISREG(status.st_mode),
                )
        subfolders[:] = [name for name in subfolders if name not in unvisited]


def _version(status: os.stat_result) -> str:
    # The change time shows a rewrite even if it kept the size and put the modification time back.
    return f"{status.st_size}:{status.st_mtime_ns}:{status.st_ctime_ns}"


def _copy(path: Path, listed: os.stat_result, target: Path) -> None:
    def check_unchanged(descriptor: int) -> None:
        status = os.fstat(descriptor)
        if not os.path.samestat(status, listed) or _version(status) != _version(listed):
            raise Changed

    try:
        # The flags and the first check defeat a link or pipe put in the file's place since the listing.
        with (
            os.fdopen(os.open(path, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK), "rb") as source,
            target.open("wb") as copy,
        ):
            check_unchanged(source.fileno())
            for _ in range(0, listed.st_size, COPY_BYTES):
                copy.write(source.read(COPY_BYTES))
            check_unchanged(source.fileno())
    except OSError as error:
        if error.errno in (errno.ENOENT, errno.ELOOP):
            raise Changed from None
        raise Unreadable(f"could not be copied: {error.strerror}.") from None
