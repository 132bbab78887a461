from collections.abc import Mapping
from typing import Any

from django.core.exceptions import ValidationError

from fmea.models import ActionClosure, Control, FailureMode, Worksheet, placed
from fmea.queries import worksheet_for
from fmea.status.worksheets import worksheet_status
from monitoring.models import Check
from registry.models import Version
from tenure_core.ledger.write import Write, typed_in, writing
from tenure_core.models import Actor
from tenure_core.signing import require_as_seen, signing


def starting_point(version: Version) -> Worksheet | None:
    """Its own last revision, or else the one that it inherits, or else that of the nearest earlier version."""
    if own := Worksheet.newest(version) or worksheet_for(version):
        return own
    earlier = Worksheet.objects.filter(version__model=version.model, version__number__lt=version.number)
    nearest = earlier.order_by("-version__number").first()
    return nearest and Worksheet.in_force(nearest.version)


def start_worksheet(actor: Actor, version: Version, values: Mapping[str, Any] | None = None) -> Worksheet:
    """It starts as a copy. An approved revision stays in force meanwhile."""
    with writing(actor, "assess", version) as write:
        version.refuse_if_retired()
        last = starting_point(version)
        is_own = last is not None and last.version == version
        if last and is_own and not last.frozen:
            raise ValidationError("This version already has a draft worksheet.")
        settings = {name: getattr(last, name) for name in Worksheet.editable_fields if last}
        settings |= typed_in(Worksheet, values or {})
        number = last.number + 1 if last and is_own else 1
        worksheet = write.add(Worksheet(version=version, number=number, **settings), "started")
        if last:
            _copy(write, last, worksheet)
    return worksheet


def draft_of(actor: Actor, version: Version) -> Worksheet:
    """It is started if there is none."""
    with writing(actor, "assess", version):
        return Worksheet.objects.filter(version=version, signature=None).first() or start_worksheet(actor, version)


def change_worksheet(
    actor: Actor, worksheet: Worksheet, values: Mapping[str, Any], seen_revision: int | None = None
) -> Worksheet:
    with writing(actor, "assess", worksheet) as write:
        worksheet.version.refuse_if_retired()
        return write.change(worksheet, typed_in(Worksheet, values), seen_revision=seen_revision)


def approve_worksheet(
    actor: Actor,
    worksheet: Worksheet,
    password: str,
    seen_digest: str | None = None,
    reasons: Mapping[str, str] | None = None,
) -> Worksheet:
    """`reasons` are the approver's for accepting hazards, by row key. The signature covers them."""
    with signing(actor, "approve", worksheet, password) as write:
        if worksheet.frozen:
            raise ValidationError("This is already signed.")
        require_as_seen(seen_digest, worksheet.seen_digest())
        if reasons:
            accepted = {
                row.key: {"risk": row.acceptance.risk, "reason": reason}
                for row in worksheet_status(worksheet).rows
                if row.acceptance and (reason := reasons.get(row.key, "").strip())
            }
            write.change(worksheet, {"acceptances": accepted}, "hazards_accepted")
        status = worksheet_status(worksheet)
        if unfinished := status.obstacles + status.unaccepted:
            raise ValidationError(unfinished)
        write.sign(worksheet)
    return worksheet


def _copy(write: Write, source: Worksheet, worksheet: Worksheet) -> None:
    version = worksheet.version
    copies = {}
    checks = Check.enabled_for(worksheet.version)
    is_own = source.version == version
    closures = ActionClosure.by_key(source)
    for row in source.rows().select_related("worksheet"):
        kept = {"key": row.key, "position": row.position, "finding_id": row.finding_id if is_own else None}
        # An action that is still open is each version's own to close.
        if is_own or row.action_key in closures:
            kept["action_identity"] = row.action_key
        copies[row.pk] = write.add(FailureMode(worksheet=worksheet, **kept, **row.content), "copied")
    for control in source.controls():
        kept = {name: getattr(control, name) for name in (*Control.editable_fields, "key", "planned")}
        origin = control.by_check if source.version.model_id == version.model_id else None
        kept |= {"since": control.since} if is_own else placed(control.recipe, checks, origin)
        write.add(Control(**kept | {"failure_mode": copies[control.failure_mode_id]}), "copied")
