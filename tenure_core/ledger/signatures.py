"""What a signature covers: the ledger's own entries for a record and its parts, whatever the tables look like later."""

from collections import defaultdict
from typing import Any

from tenure_core.models import Entry, Governed, Signed, first_format
from tenure_core.models.governed import as_compared, fingerprint


def entries_to_sign(record: Signed) -> list[Entry]:
    ids = defaultdict(list)
    for each in (record, *record.parts()):
        ids[type(each)].append(each.pk)
    last = (Entry.objects.of_kind(kind).filter(record_id__in=pks).last_of_each() for kind, pks in ids.items())
    return sorted((entry for of_kind in last for entry in of_kind), key=lambda entry: entry.sequence)


def digest_of(entries: list[Entry]) -> str:
    """Those digests are salted and outlast a strike, so this one does too, and gives no struck word away."""
    return fingerprint([[entry.sequence, entry.body_digest] for entry in entries])


def signed_entries(record: Signed) -> list[Entry]:
    assert record.signature is not None
    if record.signature.entries:
        return list(Entry.objects.filter(sequence__in=record.signature.entries).order_by("sequence"))
    # A signature of format 1 lists none.
    signing = Entry.objects.about(record.signature).last()
    earlier = Entry.objects.filter(sequence__lt=signing.sequence if signing else 0)
    entries = list(earlier.about(record)[:1])
    if entries and (kinds := first_format.PART_TYPES.get(record.record_name)):
        candidates = earlier.filter(subject_id=record.signature.subject_id, record_type__in=kinds).last_of_each()
        entries += first_format.signed_parts(record.record_name, record.pk, list(candidates))
    return entries


def is_as_signed(record: Signed) -> bool:
    assert record.signature is not None
    entries = signed_entries(record)
    if not entries:
        return False
    digests = [digest_of(entries)] if record.signature.entries else first_format.signature_digests(entries)
    return record.signature.content_digest in digests and agrees_with(record, entries)


def agrees_with(record: Signed, entries: list[Entry]) -> bool:
    """Whether the record and its parts are, in the tables, just what these entries hold."""
    live: list[Governed] = [record, *record.parts()]
    held = {(entry.record_type, entry.record_id): _substance(entry.kind, entry.state) for entry in entries}
    return held == {(each.record_name, each.pk): _substance(type(each), each.recorded_state()) for each in live}


def _substance(kind: type[Governed] | None, state: dict[str, Any]) -> Any:
    unsigned = ("signature", "revision", kind and kind.erasure_field)
    return as_compared({name: value for name, value in state.items() if name not in unsigned})
