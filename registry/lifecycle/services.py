"""Moving a version from stage to stage."""

from collections.abc import Mapping
from datetime import date, datetime
from typing import Any

from django.core.exceptions import ValidationError

from registry.hooks import LIFECYCLE_LISTENERS
from registry.inventory.review_dates import months_after, schedule_review
from registry.inventory.services import choose_leading_version
from registry.models import Decision, PredictiveModel, Stage, StageChange, Version, Waiver
from registry.models.inventory import NEED_SIGNATURE
from registry.work.recipients import tell_everyone_affected
from tenure_core import clock
from tenure_core.access import can, require
from tenure_core.dates import show_day
from tenure_core.ledger.write import Write, typed_in, writing
from tenure_core.models import Actor, Signature
from tenure_core.quoting import joined, quote, rows_stored, stored
from tenure_core.signing import require_as_seen, signing

from .gates import fingerprint_of_gates, gate_statuses

# Retirement is not among these: it follows only from a signed retirement decision.
MOVES: dict[str, tuple[Stage, ...]] = {
    Stage.PROPOSED: (Stage.DEVELOPMENT, Stage.VALIDATION),
    Stage.DEVELOPMENT: (Stage.VALIDATION,),
    Stage.VALIDATION: (Stage.APPROVED, Stage.LIVE, Stage.DEVELOPMENT),
    Stage.APPROVED: (Stage.LIVE, Stage.VALIDATION),
    Stage.LIVE: (Stage.SUSPENDED,),
    Stage.SUSPENDED: (Stage.LIVE, Stage.VALIDATION),
    Stage.RETIRED: (),
}
LONGEST_EXCEPTION_MONTHS = 12


def move_version(
    actor: Actor,
    version: Version,
    stage: str,
    reason: str,
    password: str = "",
    fallback: str = "",
    seen_digest: str | None = None,
) -> StageChange:
    if stage in NEED_SIGNATURE:
        return _approve(actor, version, stage, reason, password, seen_digest)
    with writing(actor, "propose", version) as write:
        if stage == Stage.SUSPENDED:
            return suspend(write, version, reason, fallback)
        check_move(version, stage)
        return record_move(write, version, stage, reason)


def suspend(
    write: Write, version: Version, reason: str = "", fallback: str = "", decision: Decision | None = None
) -> StageChange:
    """A decision brings its own reason and fallback. Without a fallback, the one in the model's record is named."""
    check_move(version, Stage.SUSPENDED)
    if not (decision and decision.fallback.strip()):
        fallback = fallback.strip() or version.model.fallback
        if not fallback:
            raise ValidationError({"fallback": "Say what is used in its place."})
    change = record_move(write, version, Stage.SUSPENDED, reason, fallback=fallback, decision=decision)
    news = joined("Stop using it now. ", change.why, "\n\nUse this in its place: ", change.stand_in)
    announce(version, f"move:{change.pk}", f"{version} is suspended", news)
    return change


def waive_gate(
    actor: Actor, version: Version, gate: str, values: Mapping[str, Any], password: str, seen_digest: str | None = None
) -> Waiver:
    with signing(actor, "approve", version, password) as write:
        version.refuse_if_retired()
        status = next(iter(gate_statuses(version, only=[gate])), None)
        if status is None or status.state not in ("blocked", "waived"):
            raise ValidationError({"gate": "No such gate stands in this version’s way."})
        require_as_seen(seen_digest, fingerprint_of_gates(status))
        covers = {obstacle.key: stored(obstacle.text) for obstacle in status.obstacles}
        waiver = Waiver(version=version, gate=gate, title=status.title, covers=covers, **typed_in(Waiver, values))
        write.add(waiver, "granted")
        check_expiry(waiver.expires_on)
        if status.waiver and status.waiver.expires_on >= waiver.expires_on:
            until = show_day(status.waiver.expires_on)
            raise ValidationError({"expires_on": f"This is already waived until {until}. A renewal needs a later day."})
        return write.sign(waiver)


def check_expiry(last_day: date) -> None:
    today = clock.today()
    if not today <= last_day <= months_after(today, LONGEST_EXCEPTION_MONTHS):
        raise ValidationError({"expires_on": "Choose a day between today and a year from now."})


def void_model(actor: Actor, model: PredictiveModel, reason: str) -> PredictiveModel:
    """For a registration that should never have been made. The record stays, out of the inventory."""
    with writing(actor, "propose", model) as write:
        if model.in_service and not can(actor, "administer"):
            require(actor, "approve", model)
        if model.voided_at:
            raise ValidationError("This registration is already void.")
        if Signature.objects.filter(subject_id=model.pk).exists():
            raise ValidationError("People have signed for this model, so it is no mistake. Retire it instead.")
        if not reason.strip():
            raise ValidationError({"reason": "Say why."})
        write.change(model, {"voided_at": clock.now(), "void_reason": reason}, "voided", reason)
        if model.in_service:
            news = {"title": f"The registration of {model} is void", "body": quote(model, "void_reason")}
            tell_everyone_affected(model, key=f"void:{model.pk}", link=model.get_absolute_url(), **news)
        for version in model.versions.exclude(stage=Stage.RETIRED):
            record_move(write, version, Stage.RETIRED, "The registration is void.")
    model.refresh_from_db()
    return model


def check_move(version: Version, stage: str) -> None:
    if stage not in MOVES[version.stage]:
        now = version.get_stage_display().lower()
        raise ValidationError(
            f"Version {version.number} is {now}, so it cannot move to “{Stage(stage).label.lower()}”."
        )


def record_move(write: Write, version: Version, stage: str, reason: str = "", **details: Any) -> StageChange:
    change = StageChange(
        version=version, from_stage=version.stage, to_stage=stage, reason=reason, moved_by=write.user, **details
    )
    write.add(change, "recorded")
    write.change(version, {"stage": stage}, "moved")
    choose_leading_version(version.model)
    if stage == Stage.RETIRED:
        for listener in LIFECYCLE_LISTENERS:
            listener.retired(write, version)
    schedule_review(write, version.model)
    return change


def live_at(model: PredictiveModel, moment: datetime) -> Version | None:
    changes = StageChange.objects.filter(version__model=model, created_at__lte=moment).order_by("pk")
    stages = {change.version: change.to_stage for change in changes.select_related("version")}
    return next((version for version, stage in stages.items() if stage == Stage.LIVE), None)


def _approve(
    actor: Actor, version: Version, stage: str, reason: str, password: str, seen_digest: str | None
) -> StageChange:
    with signing(actor, "approve", version, password) as write:
        check_move(version, stage)
        today = clock.today()
        if stage == Stage.APPROVED:
            write.change(version, {"approved_on": today}, "approved")
            return write.sign(record_move(write, version, stage, reason))
        gates = gate_statuses(version)
        if blocked := [gate for gate in gates if gate.state == "blocked"]:
            raise ValidationError([f"{gate.title}: {each.text}" for gate in blocked for each in gate.obstacles])
        require_as_seen(seen_digest, fingerprint_of_gates(*gates))
        as_they_stood = rows_stored(gate.recorded() for gate in gates)
        write.change(version, {"approved_on": today, "deployed_on": version.deployed_on or today}, "approved")
        returns = version.model.has_served and not version.model.versions.filter(stage=Stage.LIVE).exists()
        for other in version.model.versions.exclude(pk=version.pk):
            if other.stage == Stage.LIVE:
                # Leaving service does not approve a version that was imported with no approval.
                resting = Stage.APPROVED if other.was_approved else Stage.VALIDATION
                record_move(write, other, resting, f"Version {version.number} took its place.")
        change = write.sign(record_move(write, version, stage, reason, gates=as_they_stood))
        if returns:
            news = joined("The model may be used again. ", change.why)
            announce(version, f"move:{change.pk}", f"{version} is live", news)
        for listener in LIFECYCLE_LISTENERS:
            listener.went_live(write, version)
        return change


def announce(version: Version, key: str, title: str, body: str) -> None:
    """A move or a decision, to everyone whom it affects."""
    tell_everyone_affected(version.model, key=key, title=title, body=body, link=version.url("registry:decisions"))
