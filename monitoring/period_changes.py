"""Corrections of batches' periods, from the ledger."""

from registry.models import Version
from tenure_core.ledger.history import Event, by_people, describe, with_previous_body
from tenure_core.models import Entry

from .models import Dataset


def period_changes(version: Version) -> list[Event]:
    """Oldest first."""
    changed = Dataset.without_times(version.pk).filter(revision__gt=1).values("pk")
    entries = by_people(Entry.objects.filter(record_type=Dataset.record_name, record_id__in=changed))
    return describe(
        each for each in with_previous_body(entries.order_by("sequence")) if each.event == "period_corrected"
    )
