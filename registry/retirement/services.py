from collections.abc import Mapping
from typing import Any

from django.core.exceptions import ValidationError
from django.urls import reverse

from registry.inventory.services import writing_in_use
from registry.lifecycle.services import record_move
from registry.models import Finding, PredictiveModel, Retirement, Stage
from registry.work.recipients import tell_everyone_affected
from tenure_core import clock
from tenure_core.access import people_who_can
from tenure_core.dates import refuse_before, show_day
from tenure_core.ledger.write import Write, typed_in, writing
from tenure_core.models import Actor
from tenure_core.notices import notify
from tenure_core.quoting import joined, quote
from tenure_core.signing import is_self_approval, signing


def propose_retirement(actor: Actor, model: PredictiveModel, values: Mapping[str, Any]) -> Retirement:
    """Nothing stops until an approver signs it."""
    with writing_in_use(actor, "propose", model) as write:
        retirement = write.add(Retirement(model=model, **typed_in(Retirement, values)), "drafted")
        _refuse_if_nothing_to_retire(retirement)
        _check_last_day(retirement)
        notify(
            set(people_who_can("approve", model.team_id)) - {write.user},
            model,
            key=f"proposed-retirement:{retirement.pk}",
            title=f"{retirement.version or model}: a retirement waits for your signature",
            body=retirement.why,
            link=reverse("registry:sign-retirement", args=[retirement.pk]),
        )
    return retirement


def change_retirement(
    actor: Actor, retirement: Retirement, values: Mapping[str, Any], seen_revision: int | None = None
) -> Retirement:
    with writing_in_use(actor, "propose", retirement) as write:
        _refuse_withdrawn(retirement)
        _check_last_day(write.change(retirement, typed_in(Retirement, values), seen_revision=seen_revision))
    return retirement


def withdraw_retirement(actor: Actor, retirement: Retirement, reason: str) -> Retirement:
    with writing(actor, "propose", retirement) as write:
        return write.change(retirement, {"withdrawn": True}, "withdrew", reason)


def sign_retirement(actor: Actor, retirement: Retirement, password: str, seen_digest: str | None = None) -> Retirement:
    """If the last day of use is still to come, checks go on until a person completes the retirement."""
    with signing(actor, "approve", retirement, password) as write:
        _refuse_withdrawn(retirement)
        _refuse_if_nothing_to_retire(retirement)
        write.sign(retirement, seen_digest)
        for finding in _to_close(retirement):
            is_self_approval(write.user, finding, finding.owners())
        _announce(retirement)
        if retirement.last_day <= clock.today():
            _retire(write, retirement)
    return retirement


def complete_retirement(actor: Actor, retirement: Retirement) -> Retirement:
    with writing(actor, "propose", retirement) as write:
        if retirement.signature is None:
            raise ValidationError("An approver must sign the retirement first.")
        _refuse_if_nothing_to_retire(retirement)
        if unreported := retirement.unreported_incidents():
            raise ValidationError(unreported)
        if retirement.has_unacknowledged_dependants():
            raise ValidationError("A model that depends on this one has gone live since. Record a new retirement.")
        if retirement.last_day > clock.today():
            raise ValidationError(f"Its users were told that it runs until {show_day(retirement.last_day)}.")
        _retire(write, retirement)
    return retirement


def _check_last_day(retirement: Retirement) -> None:
    """It may be past, since a retirement can be recorded afterwards."""
    if last := retirement.still_in_use().exclude(deployed_on=None).order_by("deployed_on").last():
        refuse_before("last_day", retirement.last_day, last.deployed_on, f"version {last.number} was first deployed")


def _refuse_withdrawn(retirement: Retirement) -> None:
    if retirement.withdrawn:
        raise ValidationError("This proposal was withdrawn.")


def _refuse_if_nothing_to_retire(retirement: Retirement) -> None:
    if not retirement.still_in_use().exists():
        raise ValidationError("That is already retired, or the retirement was called off.")


def _announce(retirement: Retirement) -> None:
    """Nobody relies on a version that another has replaced in service, so its retirement is no news."""
    if retirement.version and retirement.version != retirement.model.leading:
        return
    replacement = retirement.replacement and joined("Its replacement: ", quote(retirement, "replacement"))
    last_day = f"Its last day of use is {show_day(retirement.last_day)}."
    tell_everyone_affected(
        retirement.model,
        key=f"retirement:{retirement.pk}",
        title=f"{retirement.version or retirement.model} is being retired",
        body=joined(last_day, retirement.why, replacement, by="\n\n"),
        link=retirement.get_absolute_url(),
    )


def _to_close(retirement: Retirement) -> list[Finding]:
    return list(retirement.open_findings().filter(pk__in=retirement.closes))


def _retire(write: Write, retirement: Retirement) -> None:
    assert retirement.signature
    signer = retirement.signature.signer
    for finding in _to_close(retirement):
        closure = {
            "closed_at": clock.now(),
            "closed_by": signer,
            "closed_by_owner": signer.pk in finding.owners(),
            "resolution": f"Version {finding.version.number} was retired.",
            "closed_with": retirement,
            "root_cause": finding.root_cause or "None was recorded before the retirement.",
        }
        write.change(finding, closure, "closed")
    for version in retirement.still_in_use():
        record_move(write, version, Stage.RETIRED, retirement=retirement)
