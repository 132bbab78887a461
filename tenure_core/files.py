"""Stored files, each named by its SHA-256. The same bytes are kept once, however many records name them."""

import hashlib
import io
import os
import shutil
import tempfile
from pathlib import Path
from typing import IO

from django.conf import settings
from django.http import FileResponse

from .models.governed import governed_models


def path(digest: str) -> Path:
    return Path(settings.TENURE_HOME) / "files" / digest[:2] / digest


def scratch_folder() -> Path:
    """For work in progress: as private as the stored files, and on the same disk."""
    folder = Path(settings.TENURE_HOME) / "scratch"
    folder.mkdir(mode=0o700, exist_ok=True)
    return folder


def digest_of(file: Path) -> str:
    with file.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


def store(stream: IO[bytes]) -> str:
    """A file appears under its name only once it is whole and on disk."""
    with tempfile.TemporaryDirectory(dir=scratch_folder()) as folder:
        draft = Path(folder) / "draft"
        with draft.open("wb") as copy:
            shutil.copyfileobj(stream, copy)
            copy.flush()
            os.fsync(copy.fileno())
        digest = digest_of(draft)
        path(digest).parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        draft.replace(path(digest))
    return digest


def store_bytes(content: bytes) -> str:
    return store(io.BytesIO(content))


def store_file(file: Path) -> str:
    with file.open("rb") as stream:
        return store(stream)


def erase_unless_needed(digest: str) -> bool:
    """Call it inside `writing`, so that no record can come to name the file meanwhile."""
    for model in governed_models():
        kept = model.objects.filter(**{model.erasure_field: None}) if model.erasure_field else model.objects.all()
        if any(kept.filter(**{field: digest}).exists() for field in model.file_fields()):
            return False
    path(digest).unlink(missing_ok=True)
    return True


def download(digest: str, name: str) -> FileResponse:
    """Always an attachment, so that an uploaded page or SVG never runs as Tenure's own."""
    content_type = "application/pdf" if name.lower().endswith(".pdf") else "application/octet-stream"
    response = FileResponse(
        path(digest).open("rb"), as_attachment=True, filename=" ".join(name.split()), content_type=content_type
    )
    response["Cache-Control"] = "private, no-store"
    return response
