"""Uploaded files, and keeping one while its sender confirms how to read it."""

import secrets
import shutil
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from django.http import Http404, HttpRequest

from . import files


@dataclass(frozen=True)
class Upload:
    path: Path
    name: str


def received(file: Any) -> Upload:
    """Settings make Django write every upload to a private temporary file."""
    return Upload(Path(file.temporary_file_path()), file.name)


def hold(request: HttpRequest, upload: Upload) -> str:
    """Returns a ticket that only this session can redeem. Housekeeping removes what is never confirmed."""
    ticket = secrets.token_hex(16)
    shutil.copyfile(upload.path, _held_path(ticket))
    request.session[f"upload:{ticket}"] = upload.name
    return ticket


def held(request: HttpRequest, ticket: str) -> Upload:
    name = request.session.get(f"upload:{ticket}")
    if name is None or not _held_path(ticket).exists():
        raise Http404
    return Upload(_held_path(ticket), name)


def release(request: HttpRequest, ticket: str) -> None:
    _held_path(ticket).unlink(missing_ok=True)
    request.session.pop(f"upload:{ticket}", None)


def _held_path(ticket: str) -> Path:
    return files.scratch_folder() / f"upload-{ticket}"
