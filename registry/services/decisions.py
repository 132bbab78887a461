"""Signed decisions: to carry on, recalibrate, retrain, suspend or retire."""

from collections.abc import Mapping
from typing import Any

from django.core.exceptions import ValidationError
from django.utils import timezone

from registry.models import Decision, PredictiveModel, Retirement, Stage, Version
from registry.recipients import responsible_for
from tenure_core.ledger.write import Write, typed_in, writing
from tenure_core.models import Actor
from tenure_core.notices import notify
from tenure_core.signing import signing

from .agreements import complete_review
from .lifecycle import check_move, record_move


def decide(actor: Actor, version: Version, values: Mapping[str, Any], password: str) -> Decision:
    with signing(actor, "approve", version, password) as write:
        version.refuse_if_retired()
        decision = write.sign(write.add(Decision(version=version, **typed_in(Decision, values)), "recorded"))
        if decision.outcome == Decision.Outcome.SUSPEND and version.stage != Stage.SUSPENDED:
            check_move(version, Stage.SUSPENDED)
            record_move(write, version, Stage.SUSPENDED, decision.rationale)
        if decision.completes_review:
            complete_review(write, version.model)
        notify(
            set(responsible_for(version.model)) - {write.user},
            decision,
            key=f"decision:{decision.pk}",
            title=f"{version}: the decision is to {decision.get_outcome_display().lower()}",
            body=f"{decision.rationale}\n\n{decision.signature}",
            link=version.url("registry:decisions"),
        )
    return decision


def propose_retirement(actor: Actor, model: PredictiveModel, values: Mapping[str, Any]) -> Retirement:
    """Nothing stops until an approver signs it."""
    with writing(actor, "propose", model) as write:
        retirement = write.add(Retirement(model=model, **typed_in(Retirement, values)), "drafted")
        _refuse_if_nothing_to_retire(retirement)
    return retirement


def change_retirement(
    actor: Actor, retirement: Retirement, values: Mapping[str, Any], seen_revision: int | None = None
) -> Retirement:
    with writing(actor, "propose", retirement) as write:
        _refuse_withdrawn(retirement)
        return write.change(retirement, typed_in(Retirement, values), seen_revision=seen_revision)


def withdraw_retirement(actor: Actor, retirement: Retirement, reason: str) -> Retirement:
    with writing(actor, "propose", retirement) as write:
        return write.change(retirement, {"withdrawn": True}, "withdrew", reason)


def sign_retirement(actor: Actor, retirement: Retirement, password: str, seen_digest: str | None = None) -> Retirement:
    """If the last day of use is still to come, checks go on until a person completes the retirement."""
    with signing(actor, "approve", retirement, password) as write:
        _refuse_withdrawn(retirement)
        _refuse_if_nothing_to_retire(retirement)
        write.sign(retirement, seen_digest)
        if retirement.last_day <= timezone.localdate():
            _retire(write, retirement)
    return retirement


def complete_retirement(actor: Actor, retirement: Retirement) -> Retirement:
    with writing(actor, "propose", retirement) as write:
        if retirement.signature is None:
            raise ValidationError("An approver must sign the retirement first.")
        _refuse_if_nothing_to_retire(retirement)
        _retire(write, retirement)
    return retirement


def _refuse_withdrawn(retirement: Retirement) -> None:
    if retirement.withdrawn:
        raise ValidationError("This proposal was withdrawn.")


def _refuse_if_nothing_to_retire(retirement: Retirement) -> None:
    if not retirement.still_in_use().exists():
        raise ValidationError("That is already retired.")


def _retire(write: Write, retirement: Retirement) -> None:
    for version in retirement.still_in_use():
        record_move(write, version, Stage.RETIRED, retirement.reason)
    model = retirement.model
    if not model.versions.exclude(stage=Stage.RETIRED).exists():
        write.change(model, {"next_review_on": None}, "ended the reviews of")
