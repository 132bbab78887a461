from collections.abc import Iterable
from datetime import datetime, timedelta
from shutil import rmtree

from django.core.management import call_command
from django.utils import timezone

from tenure_core import files

from .kinds import Due, JobKind
from .lease import Lease

KEEP_SCRATCH = timedelta(hours=12)


class Housekeeping(JobKind):
    """Removes uploads that nobody confirmed, leftovers of killed work, and expired sessions."""

    name = "housekeeping"

    def due(self, now: datetime) -> Iterable[Due]:
        return [Due(0, f"{now:%Y-%m-%dT%H}")]

    def run(self, target: int, lease: Lease) -> None:
        oldest = (timezone.now() - KEEP_SCRATCH).timestamp()
        for leftover in files.scratch_folder().iterdir():
            if leftover.stat().st_mtime < oldest:
                rmtree(leftover) if leftover.is_dir() else leftover.unlink()
        call_command("clearsessions")
