"""Corrections of batches' periods, from the ledger."""

from registry.models import Version
from tenure_core.ledger.history import Event, describe, with_previous_body
from tenure_core.models import Entry

from .models import Dataset


def period_changes(version: Version) -> list[Event]:
    """Oldest first."""
    entries = Entry.objects.filter(
        subject_id=version.model_id,
        record_type=Dataset.record_name,
        record_id__in=Dataset.objects.filter(version=version, revision__gt=1).values("pk"),
        event="period_corrected",
    )
    return describe(with_previous_body(entries.order_by("sequence")))
