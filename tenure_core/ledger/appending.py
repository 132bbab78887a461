"""Adds one entry to the chain. Migrations use this too, so it takes its tables from the registry that it is given."""

import json
import secrets
from collections.abc import Sequence
from typing import Any

from django.apps.registry import Apps

from tenure.sealing.chain import canonical_json, extend_strand, head_digest, link_digest, sha256
from tenure.upgrades import FIRST_VERSION
from tenure_core import clock
from tenure_core.models.governed import plain

from .events import EventCode

BODY_FORMAT = 2


def append(
    apps: Apps,
    event: EventCode,
    *,
    record_type: str,
    record_id: int,
    subject_id: int | None,
    state: dict[str, Any],
    state_version: int = FIRST_VERSION,
    text: Sequence[str] = (),
    actor: str = "Tenure",
    actor_id: int | None = None,
    label: str = "",
    reason: str = "",
    **marks: Any,
) -> Any:
    """Call it while holding the ledger's lock.

    `text` names the fields of `state` that a strike may change. `marks` are `migration`, with which a migration must
    name itself, and a strike's `rebinds`.
    """
    entries = apps.get_model("tenure_core", "Entry").objects
    heads = apps.get_model("tenure_core", "Head").objects
    lookup = {
        "at": clock.now(),
        "actor_id": actor_id,
        "subject_id": subject_id,
        "record_type": record_type,
        "record_id": record_id,
    }
    content = {name: plain(value) for name, value in lookup.items()} | {
        "format": BODY_FORMAT,
        # Stops anyone guessing a withheld or struck entry from its digest.
        "salt": secrets.token_hex(16),
        "actor": actor,
        "event": event,
        "label": label,
        "reason": reason,
        "state": state,
        "state_version": state_version,
        "text": list(text),
    }
    body = canonical_json(content | marks)
    body_digest = sha256(body)
    head = heads.get()
    sequence = head.sequence + 1
    # Read back, since JSON turns tuples into lists and keys into strings.
    digest = link_digest(sequence, head.digest, body_digest, json.loads(body))
    entry = entries.create(
        sequence=sequence, previous=head.digest, body_digest=body_digest, digest=digest, body=body, **lookup
    )
    heads.update(sequence=sequence, digest=digest)
    if subject_id is not None:
        _move_model_head(apps.get_model("tenure_core", "ModelHead"), entry)
    return entry


def _move_model_head(table: Any, entry: Any) -> None:
    head = table.objects.filter(pk=entry.subject_id).first() or table(pk=entry.subject_id)
    extend_strand(head.strands, entry.record_type, entry.sequence, plain(entry.at), entry.digest)
    head.digest = head_digest(head.pk, head.strands)
    head.save()
