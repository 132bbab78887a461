"""Takes a backup while people go on working."""

import hashlib
import json
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, nullcontext, suppress
from itertools import chain
from pathlib import Path
from typing import IO, Any, NamedTuple
from zipfile import ZIP_DEFLATED, ZipFile

from django.conf import settings
from django.db import connection, models, transaction

from tenure.errors import Refused
from tenure_core import clock, files
from tenure_core.models import Head, Outbox
from tenure_core.operations.agreement import present_keys
from tenure_core.operations.upgrades import applied_steps

from .configuration import gather, is_public
from .encryption import Encrypting
from .layout import (
    FILES,
    FORMAT,
    HOME,
    KEYS_MANIFEST,
    MANIFEST,
    OUTBOX,
    KeysManifest,
    Manifest,
    keys_file_beside,
    tables_after,
)
from .reading import read_keys_file

ATTEMPTS = 3
# Until it is sent, such a letter holds a link that sets someone's password.
SECRET_LETTERS = models.Q(key__startswith=Outbox.SECRET) & ~models.Q(body="")


class Backup(NamedTuple):
    checkpoint: str
    file_count: int
    # Stored files that were already missing or altered. The rest is still worth having.
    problems: list[str]
    # None if the backup is encrypted, and holds the keys itself.
    keys_file: Path | None


class ErasedMeanwhile(Exception):
    pass


def take_backup(target: Path, keys_file: Path | None = None) -> Backup:
    if target.exists():
        raise Refused(f"{target} exists already. Name a new file.")
    if not settings.TENURE_BACKUP_PASSPHRASE:
        keys_file = keys_file or keys_file_beside(target)
        _refuse_to_lose_keys(keys_file, target)
    elif keys_file:
        raise Refused("With TENURE_BACKUP_PASSPHRASE set, the keys are encrypted in the backup. Name only one file.")
    for _ in range(ATTEMPTS):
        with suppress(ErasedMeanwhile), _whole_or_absent(target) as stream:
            passphrase = settings.TENURE_BACKUP_PASSPHRASE
            output: Any = Encrypting(stream, passphrase) if passphrase else nullcontext(stream)
            with output as clear, ZipFile(clear, "w", ZIP_DEFLATED, compresslevel=1) as archive:
                return _fill(archive, keys_file)
    raise Refused("Files kept being erased during the backup. Try again when no purge is running.")


def _refuse_to_lose_keys(keys_file: Path, target: Path) -> None:
    """A nightly backup may write to the same keys file, for as long as the keys stay the same."""
    if keys_file.resolve() in (target.resolve(), _draft_of(target).resolve()):
        raise Refused("The keys need a file of their own.")
    if not keys_file.exists():
        return
    with suppress(Refused, OSError):
        if read_keys_file(keys_file)[0].fingerprints == present_keys():
            return
    raise Refused(f"{keys_file} exists already, and does not hold the present keys. Move it, or name a new file.")


def _draft_of(target: Path) -> Path:
    return target.with_name(f"{target.name}.part")


@contextmanager
def _whole_or_absent(target: Path) -> Iterator[IO[bytes]]:
    draft = _draft_of(target)
    try:
        with draft.open("wb") as stream:
            yield stream
            stream.flush()
            os.fsync(stream.fileno())
        draft.rename(target)
    except OSError as error:
        raise Refused(f"Cannot write {target}: {error.strerror or error}.") from None
    finally:
        draft.unlink(missing_ok=True)


def _fill(archive: ZipFile, keys_file: Path | None) -> Backup:
    configuration, problems = gather(is_encrypted=keys_file is None)
    apart = {}
    with _snapshot():
        steps = sorted(applied_steps())
        manifest = Manifest(
            format=FORMAT, made_at=clock.now(), checkpoint=Head.objects.get().checkpoint, migrations=steps
        )
        for name, model in tables_after(steps).items():
            rows = models.QuerySet[models.Model](model)
            if keys_file and name == OUTBOX and rows.filter(SECRET_LETTERS).exists():
                apart[name] = b"".join(_lines(rows.filter(SECRET_LETTERS)))
                rows = rows.exclude(SECRET_LETTERS)
            manifest.members[name] = _add(archive, name, _lines(rows))
        named = (kept.values_list(field, flat=True).iterator() for kept, field in files.naming_columns())
        digests = set(chain.from_iterable(named)) - {""}
    for digest in sorted(digests):
        chunks = files.chunks(digest)
        try:
            first = next(chunks, b"")
        except FileNotFoundError:
            if not files.needed([digest]):
                raise ErasedMeanwhile from None
            problems.append(f"The stored file {digest} is missing.")
            continue
        manifest.members[FILES + digest] = _add(archive, FILES + digest, chain([first], chunks))
        if manifest.members[FILES + digest] != digest:
            problems.append(f"The stored file {digest} was replaced.")
    for name, content in configuration.items():
        if keys_file is None or is_public(name, content):
            manifest.members[HOME + name] = _add(archive, HOME + name, [content])
        else:
            apart[HOME + name] = content
    if keys_file:
        _write_keys_file(keys_file, apart, manifest)
    manifest.kept_apart = sorted(apart)
    archive.writestr(MANIFEST, manifest.model_dump_json())
    return Backup(manifest.checkpoint, len(digests), problems, keys_file)


def _write_keys_file(target: Path, members: dict[str, bytes], backup: Manifest) -> None:
    manifest = KeysManifest(format=FORMAT, made_at=backup.made_at, fingerprints=present_keys())
    with _whole_or_absent(target) as stream, ZipFile(stream, "w", ZIP_DEFLATED) as archive:
        for name, content in members.items():
            manifest.members[name] = _add(archive, name, [content])
        archive.writestr(KEYS_MANIFEST, manifest.model_dump_json())


@contextmanager
def _snapshot() -> Iterator[None]:
    """Every query inside sees the database as it was at the first, and no writer waits."""
    database: Any = connection
    database.ensure_connection()
    if database.vendor == "sqlite":
        # Tenure's usual transaction takes the write lock as it begins.
        usual = database.transaction_mode
        database.transaction_mode = "DEFERRED"
        try:
            with transaction.atomic():
                yield
        finally:
            database.transaction_mode = usual
    else:
        with transaction.atomic(), database.cursor() as cursor:
            cursor.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY")
            yield


def _lines(table: models.QuerySet[models.Model]) -> Iterator[bytes]:
    """The columns' names, and then a list of values for each row."""
    columns = [field.attname for field in table.model._meta.concrete_fields]
    rows = table.order_by("pk").values_list(*columns).iterator()
    # Django's own encoder would cut times to milliseconds, and they would no longer agree with the ledger.
    return (f"{json.dumps(row, default=str)}\n".encode() for row in chain([columns], rows))


def _add(archive: ZipFile, name: str, chunks: Iterable[bytes]) -> str:
    digest = hashlib.sha256()
    with archive.open(name, "w", force_zip64=True) as member:
        for chunk in chunks:
            digest.update(chunk)
            member.write(chunk)
    return digest.hexdigest()
