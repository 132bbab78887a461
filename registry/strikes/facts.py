"""What a strike did and could not do, in words, for its page, the API and the dossier."""

from collections import defaultdict
from typing import Any

from django.db import connection
from django.utils.text import capfirst

from registry.models import Concern, Strike, Version
from tenure.formats import counted
from tenure_core.dates import show_day
from tenure_core.models import Governed, Outbox
from tenure_core.models.governed import kind_named
from tenure_core.models.webhook import Announcement
from tenure_core.striking.copies import Copies
from tenure_core.striking.redactions import Verbatim

# A concern holds no words, but the key of an FMEA action of 0.1.0 is a digest of them.
COPIED_TEXT = (Copies(Concern, (), "model", key="key"),)
TYPED_JSON = (
    Verbatim("registry.predictivemodel", "custom"),
    Verbatim("registry.mlflowversion", "parameters"),
    # Gates compare these with the version as it is, whose columns and endpoint a strike leaves.
    Verbatim("registry.snapshot", "make_up", keys=Version.TRAINING_RECORD),
    Verbatim("guards.guardrevision", "make_up", keys=Version.TRAINING_RECORD),
)
# Of each kind, on a strike's page.
MOST_LISTED = 50


def struck_records(strike: Strike) -> list[tuple[str, list[Governed], int]]:
    """The name of each kind, its first records, and how many more there are."""
    ids = defaultdict(list)
    for record_type, pk in strike.records:
        ids[kind_named(record_type)].append(pk)
    return [
        (
            capfirst(str(kind._meta.verbose_name)),
            list(kind.objects.filter(pk__in=pks[:MOST_LISTED])),
            len(pks[MOST_LISTED:]),
        )
        for kind, pks in ids.items()
        if kind
    ]


def out_of_reach(strike: Strike) -> list[str]:
    """Of a signed strike, apart from the files that can be erased."""
    assert strike.signature is not None
    signed_at = strike.signature.created_at
    sent = Outbox.objects.filter(sent_at__lte=signed_at)
    mails = sent.filter(notice__subject_id=strike.model_id).count() + sent.filter(subject_id=strike.model_id).count()
    posts = Announcement.objects.filter(subject_id=strike.model_id, state="sent", created_at__lte=signed_at).count()
    places = [
        "Dossiers that were already issued, the inventory’s too, and any export or PDF that someone saved.",
        f"Mail that was already sent: {counted(mails, 'message')} about this model, and digests of reminders.",
        *([f"{counted(posts, 'post')} to webhooks."] if posts else []),
        f"Backups up to {show_day(signed_at)}, and the copies of the database that were made before an upgrade.",
        "What is inside uploaded files, and the column names and values that results, their downloads and guards "
        "take from them. Data files are erased under Data.",
    ]
    if strike.also_in:
        places.append("Other models’ records, until their own validators or approvers sign the strike sent to them.")
    for record_type, name in strike.fields_left:
        if kind := kind_named(record_type):
            field: Any = next((each for each in kind._meta.concrete_fields if each.name == name), None)
            noun = str(kind._meta.verbose_name)
            where = f"“{field.verbose_name if field else name}” of {'an' if noun[0] in 'aeio' else 'a'} {noun}"
            places.append(f"The field {where}, because it {'says who acted' if kind.names_people else 'is a setting'}.")
    if connection.vendor == "postgresql":
        places.append("PostgreSQL’s own files and archived logs. An administrator’s VACUUM FULL rewrites the first.")
    elif not strike.scrubbed_at:
        places.append("Unused space in the database’s file, until the worker has cleared it. It tries every hour.")
    return places


def file_title(record: Governed) -> str:
    name = getattr(record, "file_name", record)
    return f"{capfirst(record._meta.verbose_name)}, {show_day(record.created_at)}: {name}"
