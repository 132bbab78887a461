"""Files that people attach to a record as evidence."""

from collections.abc import Iterator
from contextlib import contextmanager

from django.core.exceptions import ValidationError
from django.core.files import File

from . import files
from .erasing import erase_files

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
