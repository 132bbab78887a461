"""The files that Tenure itself wrote for a model: its results, and the PDFs that were drawn from them."""

import json

from django.db import models

from tenure_core import files
from tenure_core.models import Entry
from tenure_core.models.governed import governed_models

from .redactions import Redaction


def redacted_files(redaction: Redaction, subject_id: int) -> dict[str, str]:
    """Stores each anew, and gives the new digest by the old. Call it outside the ledger's lock."""
    kinds = [kind for kind in governed_models() if kind.text_files]
    entries = Entry.objects.of_kind(*kinds).filter(subject_id=subject_id).iterator()
    digests = {entry.state[name] for entry in entries if entry.kind for name in entry.kind.text_files}
    replaced = {}
    for digest in filter(None, digests):
        text = files.path(digest).read_text() if files.exists(digest) else "null"
        # An altered file must not come out of a strike as a sound one.
        if redaction.may_be_in(text) and not files.fault_of(digest):
            before = json.loads(text)
            if (after := redaction.of_json(before)) != before:
                replaced[digest] = files.store_bytes(json.dumps(after).encode())
    return replaced


def drop_drawn_files(subject_id: int) -> set[str]:
    """Tenure cannot read its own PDFs, so it forgets them all. They are drawn again when wanted."""
    dropped: set[str] = set()
    for kind in governed_models():
        for name in kind.working_fields.intersection(kind.file_fields()):
            drawn = models.QuerySet[models.Model](kind).filter(**{str(kind.subject_path): subject_id})
            dropped.update(drawn.values_list(name, flat=True))
            drawn.update(**{name: ""})
    return dropped - {""}
