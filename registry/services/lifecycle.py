"""Moving a version from stage to stage."""

from datetime import datetime

from django.core.exceptions import ValidationError

from registry.hooks import next_steps
from registry.models import PredictiveModel, Stage, StageChange, Version
from tenure_core.ledger.write import Write, writing
from tenure_core.models import Actor
from tenure_core.signing import signing

from .inventory import choose_leading_version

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
NEED_SIGNATURE = (Stage.APPROVED, Stage.LIVE)


def move_version(actor: Actor, version: Version, stage: str, reason: str, password: str = "") -> StageChange:
    if stage not in NEED_SIGNATURE:
        with writing(actor, "propose", version) as write:
            check_move(version, stage)
            return record_move(write, version, stage, reason)
    with signing(actor, "approve", version, password) as signed_write:
        check_move(version, stage)
        outstanding = outstanding_before_release(version)
        if stage == Stage.LIVE:
            for replaced in version.model.versions.filter(stage=Stage.LIVE):
                record_move(signed_write, replaced, Stage.APPROVED, f"Version {version.number} took its place.")
        return signed_write.sign(record_move(signed_write, version, stage, reason, outstanding))


def outstanding_before_release(version: Version) -> list[str]:
    return [step.text for step in next_steps(version) if step.before_release]


def check_move(version: Version, stage: str) -> None:
    if stage not in MOVES[version.stage]:
        now = version.get_stage_display().lower()
        raise ValidationError(
            f"Version {version.number} is {now}, so it cannot move to “{Stage(stage).label.lower()}”."
        )


def record_move(
    write: Write, version: Version, stage: str, reason: str, outstanding: list[str] | None = None
) -> StageChange:
    change = StageChange(
        version=version,
        from_stage=version.stage,
        to_stage=stage,
        reason=reason,
        moved_by=write.user,
        outstanding=outstanding or [],
    )
    write.add(change, "recorded")
    write.change(version, {"stage": stage}, "moved", reason)
    choose_leading_version(version.model)
    return change


def live_at(model: PredictiveModel, moment: datetime) -> Version | None:
    changes = StageChange.objects.filter(version__model=model, created_at__lte=moment).order_by("pk")
    stages = {change.version: change.to_stage for change in changes.select_related("version")}
    return next((version for version, stage in stages.items() if stage == Stage.LIVE), None)
