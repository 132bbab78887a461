"""Files that were erased or purged with no digests kept: uploads, and what was gone before Tenure kept any.

Only a file's hash and its span of times are left to go by.
"""

import hashlib
from pathlib import Path, PurePosixPath

import numpy as np
from django.db.models import Q

from monitoring.locations import Pulled
from monitoring.models import Dataset, Source
from tenure.tables.table import numpy_time

from .memory import without_taking

LINE_BY_LINE = (".csv", ".tsv", ".tab", ".txt", ".jsonl", ".ndjson", ".json")


class Forgotten:
    def __init__(self, source: Source, pulled: Pulled, content: str, is_query: bool) -> None:
        self.source = source
        self.pulled = pulled
        self.content = content
        self.is_query = is_query
        self.is_text = PurePosixPath(pulled.name).suffix.lower() in LINE_BY_LINE
        gone = Dataset.objects.filter(kind=source.holds, version__model=source.version.model_id).exclude(erased_at=None)
        gone = gone.filter(Q(version=source.version_id) | Q(withdrawn_at__isnull=False))
        self.files = [] if pulled.age == "new" else list(without_taking(gone).select_related("source"))

    def first_rows(self) -> int:
        """How many rows at the start of the pulled file were one of these files."""
        rows_by_hash = {each.original: each.rows for each in self.files}
        if self.content in rows_by_hash:
            return rows_by_hash[self.content]
        if not (self.is_text and any(each.source for each in self.files)):
            return 0
        return _rows_of_beginning(self.pulled.path, rows_by_hash)

    def may_have_held(self, times: np.ndarray, is_timed: bool) -> np.ndarray:
        """For rows that match nothing in use."""
        held = np.zeros(len(times), bool)
        for dataset in self.files:
            if dataset.source is None:
                continue
            is_reread = self.is_query and dataset.source.location == self.source.location
            if is_timed and dataset.first_at and dataset.last_at:
                # Lines of text show exactly whether a file is an erased one, and so let its correction through.
                if is_reread or not dataset.withdrawn_at or (dataset.name == self.pulled.name and not self.is_text):
                    held |= (times >= numpy_time(dataset.first_at)) & (times <= numpy_time(dataset.last_at))
            elif is_reread and self.pulled.age == "any" and dataset.version_id == self.source.version_id:
                held[:] = True
        return held


def _rows_of_beginning(path: Path, rows_by_hash: dict[str, int]) -> int:
    rows = 0
    so_far = hashlib.sha256()
    with path.open("rb") as lines:
        for line in lines:
            text = line.rstrip(b"\r\n")
            # The earlier file's last line may have had no ending.
            for piece in (text, line[len(text) :]):
                so_far.update(piece)
                rows = max(rows, rows_by_hash.get(so_far.hexdigest(), 0))
    return rows
