"""Stored files, each named by its SHA-256. The same bytes are kept once, however many records name them."""

import hashlib
import io
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import IO, Any

from django.db.models import QuerySet
from django.http import FileResponse

from .derived import erase_derived
from .models.governed import governed_models
from .models.operations import NewFile
from .storage.stores import draft_of, file_store
from .storage.stores import scratch_folder as scratch_folder

CHUNK_BYTES = 2**20


def key_of(digest: str) -> str:
    return f"{digest[:2]}/{digest}"


def path(digest: str) -> Path:
    """To read from, on this machine."""
    return file_store().path(key_of(digest))


def exists(digest: str) -> bool:
    return file_store().exists(key_of(digest))


def chunks(digest: str) -> Iterator[bytes]:
    """What the store holds now. Raises FileNotFoundError if it holds nothing."""
    with file_store().open(key_of(digest)) as stream:
        yield from iter(lambda: stream.read(CHUNK_BYTES), b"")


def fault_of(digest: str) -> str:
    """Empty if the store holds the very bytes."""
    found = hashlib.sha256()
    try:
        for chunk in chunks(digest):
            found.update(chunk)
    except FileNotFoundError:
        return "is missing"
    return "" if found.hexdigest() == digest else "was replaced"


def digest_of(file: Path) -> str:
    with file.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


def watch(*digests: str) -> None:
    """Housekeeping erases these later unless a record names them, in case this process is killed first."""
    watched = [NewFile(digest=digest) for digest in set(digests)]
    NewFile.objects.bulk_create(watched, update_conflicts=True, unique_fields=["digest"], update_fields=["stored_at"])


def store(stream: IO[bytes]) -> str:
    with draft_of(stream) as draft:
        return take_file(draft, digest_of(draft))


def take_file(draft: Path, digest: str) -> str:
    """Stores a file of the scratch folder by moving it."""
    watch(digest)
    file_store().put(key_of(digest), draft)
    return digest


def store_bytes(content: bytes) -> str:
    return store(io.BytesIO(content))


def store_file(file: Path) -> str:
    with file.open("rb") as stream:
        return store(stream)


def naming_columns() -> Iterator[tuple[QuerySet[Any], str]]:
    """Each column that names files, with the records that still keep theirs."""
    for model in governed_models():
        kept = model.objects.filter(**{model.erasure_field: None}) if model.erasure_field else model.objects.all()
        for field in model.file_fields():
            yield kept.order_by(), field


def needed(digests: Collection[str]) -> set[str]:
    return {
        digest
        for kept, field in naming_columns()
        for digest in kept.filter(**{f"{field}__in": digests}).values_list(field, flat=True).distinct()
    }


def erase_unless_needed(digest: str) -> bool:
    """Call it inside `writing`, so that no record can come to name the file meanwhile."""
    if needed([digest]):
        return False
    file_store().delete(key_of(digest))
    erase_derived(digest)
    return True


def download(digest: str, name: str) -> FileResponse:
    return _attachment(path(digest).open("rb"), name)


def download_unstored(content: bytes, name: str) -> FileResponse:
    """For what is drawn for one request. In the store it would outlast a strike of its words."""
    return _attachment(io.BytesIO(content), name)


def _attachment(stream: IO[bytes], name: str) -> FileResponse:
    """Always an attachment, so that an uploaded page or SVG never runs as Tenure's own."""
    content_type = "application/pdf" if name.lower().endswith(".pdf") else "application/octet-stream"
    response = FileResponse(stream, as_attachment=True, filename=" ".join(name.split()), content_type=content_type)
    response["Cache-Control"] = "private, no-store"
    return response
