"""Opens a backup, and checks every byte of it before anything is done with it."""

import hashlib
import json
import re
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO, Any, TypeVar
from zipfile import BadZipFile, ZipFile

from django.conf import settings
from pydantic import ValidationError
from pydantic_core import from_json

from tenure.errors import Refused
from tenure_core.operations.upgrades import refuse_newer

from .encryption import in_the_clear
from .layout import (
    FILES,
    FINGERPRINTS,
    FORMAT,
    HOME,
    KEYS_MANIFEST,
    MANIFEST,
    TABLES,
    ArchiveContents,
    KeysManifest,
    Manifest,
    keys_file_beside,
    tables_after,
)

# Names become paths, so none may lead out of its folder.
MEMBER = re.compile(rf"{TABLES}[\w.]+|{FILES}[0-9a-f]{{64}}|{HOME}[^./\\][^/\\]*")
Kind = TypeVar("Kind", bound=ArchiveContents)


@dataclass
class OpenedBackup:
    archive: ZipFile
    manifest: Manifest
    # The members of its keys file.
    apart: dict[str, bytes] = field(default_factory=dict)

    @property
    def fingerprints(self) -> dict[str, str]:
        _, *rows = map(json.loads, self.archive.read(FINGERPRINTS).splitlines())
        return dict(rows)

    @property
    def home_files(self) -> dict[str, bytes]:
        # The backup's own come last, since the keys file may be another day's.
        own = {name: self.archive.read(name) for name in self.manifest.members if name.startswith(HOME)}
        files = self.apart | own
        return {name.removeprefix(HOME): content for name, content in files.items() if name.startswith(HOME)}

    @property
    def missing(self) -> list[str]:
        return [name for name in self.manifest.kept_apart if name not in self.apart]


@contextmanager
def verified(backup: Path, keys_file: Path | None = None) -> Iterator[OpenedBackup]:
    """Without a `keys_file`, the one beside the backup is taken if it is there."""
    with in_the_clear(backup, settings.TENURE_BACKUP_PASSPHRASE) as stream:
        archive, manifest = _checked(stream, backup, MANIFEST, Manifest, "a backup of Tenure")
        with archive:
            refuse_newer(manifest.migrations, backup.name)
            if lacking := tables_after(manifest.migrations).keys() - manifest.members.keys():
                raise Refused(f"{backup.name} is damaged: it lacks {min(lacking)}. Nothing was restored.")
            opened = OpenedBackup(archive, manifest)
            if keys_file is None and manifest.kept_apart and keys_file_beside(backup).exists():
                keys_file = keys_file_beside(backup)
            if keys_file:
                opened.apart = _members_for(opened, keys_file)
            yield opened


def read_keys_file(file: Path) -> tuple[KeysManifest, dict[str, bytes]]:
    with file.open("rb") as stream:
        archive, manifest = _checked(stream, file, KEYS_MANIFEST, KeysManifest, "the keys file of a backup")
        with archive:
            return manifest, {name: archive.read(name) for name in manifest.members}


def _members_for(backup: OpenedBackup, keys_file: Path) -> dict[str, bytes]:
    manifest, members = read_keys_file(keys_file)
    if not manifest.fingerprints.items() & backup.fingerprints.items():
        raise Refused(f"{keys_file.name} holds none of this backup’s keys. Nothing was restored.")
    if manifest.made_at == backup.manifest.made_at:
        return members
    # Another day's rows do not belong among these.
    return {name: content for name, content in members.items() if name.startswith(HOME)}


def _checked(stream: IO[bytes], file: Path, index: str, kind: type[Kind], what: str) -> tuple[ZipFile, Kind]:
    try:
        archive = ZipFile(stream)
        content = from_json(archive.read(index))
        if content["format"] > FORMAT:
            raise Refused(f"{file.name} was written by a newer release of Tenure. Install that release.")
        manifest = kind.model_validate(content)
        for name, expected in manifest.members.items():
            member: Any = archive.open(name)
            with member:
                if not MEMBER.fullmatch(name) or hashlib.file_digest(member, "sha256").hexdigest() != expected:
                    raise Refused(f"{file.name} is damaged: {name} is not what was saved. Nothing was restored.")
    except (BadZipFile, KeyError, EOFError, TypeError, ValueError, ValidationError, zlib.error) as error:
        if isinstance(error, Refused):
            raise
        raise Refused(f"{file.name} is damaged, or is not {what}. Nothing was restored.") from None
    return archive, manifest
