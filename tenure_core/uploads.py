"""Uploaded files, and keeping one while its sender confirms how to read it."""

import hashlib
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from django.core.exceptions import ValidationError
from django.core.files import File
from django.core.files.uploadhandler import TemporaryFileUploadHandler
from django.http import Http404, HttpRequest

from tenure.errors import Refused

from . import files
from .erasing import erase_files
from .storage.stores import draft_of, file_store

HELD = "held"


@dataclass(frozen=True)
class Upload:
    path: Path
    name: str
    # The SHA-256 of a file that has just been received, and so lies in the scratch folder only to be stored.
    digest: str = ""

    def store(self) -> str:
        """Gives the digest. A file that was just received is moved, and cannot be read here again."""
        return files.take_file(self.path, self.digest) if self.digest else files.store_file(self.path)


class HashingHandler(TemporaryFileUploadHandler):
    """Writes each upload to a private temporary file, and hashes it on the way."""

    chunk_size = 2**18

    def new_file(self, *args: Any, **kwargs: Any) -> None:
        super().new_file(*args, **kwargs)
        self.hash = hashlib.sha256()

    def receive_data_chunk(self, raw_data: bytes, start: int) -> None:
        self.hash.update(raw_data)
        super().receive_data_chunk(raw_data, start)

    def file_complete(self, file_size: int) -> Any:
        file: Any = super().file_complete(file_size)
        file.digest = self.hash.hexdigest()
        return file


def received(file: Any) -> Upload:
    """Settings make `HashingHandler` take every upload."""
    return Upload(Path(file.temporary_file_path()), file.name, file.digest)


def hold(request: HttpRequest, upload: Upload) -> str:
    """Returns a ticket that only this session can redeem. Housekeeping removes what is never confirmed."""
    ticket = secrets.token_hex(16)
    with upload.path.open("rb") as stream, draft_of(stream) as draft:
        file_store().put(f"{HELD}/{ticket}", draft)
    request.session[f"upload:{ticket}"] = upload.name
    return ticket


def held(request: HttpRequest, ticket: str) -> Upload:
    name = request.session.get(f"upload:{ticket}")
    if name is None:
        raise Http404
    if not name:
        raise Refused("This file is already taken in. Go forward again to see what became of it.")
    if not file_store().exists(f"{HELD}/{ticket}"):
        raise Refused("This file waited too long and was removed. Upload it again.")
    return Upload(file_store().path(f"{HELD}/{ticket}"), name)


def release(request: HttpRequest, ticket: str) -> None:
    if request.session.get(f"upload:{ticket}"):
        # The ticket is remembered, for someone who comes back to its page.
        request.session[f"upload:{ticket}"] = ""
        file_store().delete(f"{HELD}/{ticket}")


MOST_EVIDENCE_MB = 200


@contextmanager
def stored_evidence(file: File) -> Iterator[str]:
    """The file's digest. The file is removed again if the record that was to name it is refused."""
    if file.size > MOST_EVIDENCE_MB * 1024**2:
        raise ValidationError({"file": f"An evidence file may be at most {MOST_EVIDENCE_MB} MB."})
    digest = files.store(file)
    try:
        yield digest
    except ValidationError:
        erase_files(digest)
        raise
