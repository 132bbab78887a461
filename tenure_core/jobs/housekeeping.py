from collections.abc import Iterable
from datetime import datetime, timedelta

from django.core.management import call_command

from tenure_core import clock, files
from tenure_core.models.operations import NewFile
from tenure_core.storage.stores import file_store
from tenure_core.uploads import HELD

from .kinds import Due, JobKind
from .lease import Lease

KEEP_UNCLAIMED = timedelta(hours=12)
FILES_AT_A_TIME = 500


class Housekeeping(JobKind):
    """Removes uploads that nobody confirmed, files that killed work stored, and expired sessions."""

    name = "housekeeping"

    def due(self, now: datetime) -> Iterable[Due]:
        return [Due(0, f"{now:%Y-%m-%dT%H}")]

    def run(self, target: int, lease: Lease) -> None:
        oldest = clock.now() - KEEP_UNCLAIMED
        store = file_store()
        for key in list(store.older_than(HELD, oldest)):
            store.delete(key)
        # The store is never searched for files without a record: with a wrong database, that would be all of them.
        old = NewFile.objects.filter(stored_at__lt=oldest)
        while old.exists():
            with lease.writing():
                digests = set(old.values_list("digest", flat=True)[:FILES_AT_A_TIME])
                for digest in digests - files.needed(digests):
                    store.delete(files.key_of(digest))
                old.filter(digest__in=digests).delete()
        call_command("clearsessions")
