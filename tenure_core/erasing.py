from . import files
from .ledger.write import writing
from .models import SYSTEM


def erase_files(*digests: str) -> bool:
    """False if any has to stay because a record still needs it."""
    with writing(SYSTEM, "administer"):
        erased = [files.erase_unless_needed(digest) for digest in digests]
    return all(erased)
