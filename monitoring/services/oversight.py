"""An owner alone must not be able to turn a failing model green, so a version in service has its reviewers."""

from collections.abc import Mapping
from typing import Any

from django.core.exceptions import PermissionDenied

from monitoring.models import Check, Dataset, Feed, Run
from registry.models import Health, Version
from registry.work.recipients import overseers, responsible_for
from tenure_core import clock
from tenure_core.access import can, require
from tenure_core.ledger.write import Write
from tenure_core.models import Actor, User
from tenure_core.notices import notify

NEW_REFERENCE = "This changes what counts as normal"


def require_may_change(actor: Actor, version: Version, stake: str = "") -> None:
    """For a change to its checks, feed or files. `stake` says how it could hide a failure, if it could."""
    in_service = version.is_in_service
    if in_service and can(actor, "review", version):
        if stake and version.model.needs_second_person and _is_an_owner(actor, version):
            raise PermissionDenied(f"{stake}, and this is your own model. So another reviewer has to do it.")
        return
    require(actor, "edit", version)
    if in_service and stake:
        reviewers = ", ".join(map(str, overseers(version.model)[:5]))
        raise PermissionDenied(
            f"{stake}, and the version is {version.get_stage_display().lower()}. So a validator or approver has to do "
            f"it. {f'Ask one: {reviewers}.' if reviewers else 'An administrator can grant those roles.'}"
        )


def stake_in_health(check: Check) -> str:
    if check.health == Health.FAIL:
        return f"“{check}” is failing"
    return f"“{check}” has failed, and is not shown to have recovered" if check.unrecovered else ""


def stake_in_check(check: Check) -> str:
    if not check.enabled:
        return ""
    if stake := stake_in_health(check):
        return stake
    if _occasion_of_task(check.version).startswith(f"{check.alarm_source}:"):
        return f"“{check}” has called for retraining"
    agreement = check.version.model.agreement
    return f"“{check}” is a trigger in the agreement" if agreement and check.key in agreement.trigger_checks else ""


def stake_in_feed(feed: Feed, changes: Mapping[str, Any]) -> str:
    """Another threshold or delay can turn a failure into a pass, or into waiting."""
    moves_threshold = feed.threshold not in (None, changes.get("threshold", feed.threshold))
    # While the delay is unstated nothing waits, so stating 0 puts nothing off.
    moves_delay = (feed.outcome_days or 0) != (changes.get("outcome_days", feed.outcome_days) or 0)
    if not (moves_threshold or moves_delay):
        return ""
    for check in Check.enabled_for(feed.version):
        if not getattr(check.method, "needs_outcomes", False):
            continue
        if stake := stake_in_check(check):
            return stake
        if check.current_runs().filter(inputs__unconfirmed=True).exists():
            return f"“{check}” would fail if the outcomes that came with its batches were final"
    return ""


def stake_in_file(dataset: Dataset) -> str:
    if not dataset.is_monitored:
        return f"The version’s validation rests on {dataset}"
    runs = Run.resting_on(dataset)
    if any(run.verdict == "fail" for run in runs):
        return f"A check failed on {dataset}"
    occasion = _occasion_of_task(dataset.version)
    return f"A result on {dataset} has called for retraining" if any(run.occasion == occasion for run in runs) else ""


def _occasion_of_task(version: Version) -> str:
    """An agreement's limit may open a task on a result that passes."""
    return version.retraining_tasks.filter(closed_at=None).values_list("occasion", flat=True).first() or ""


def tell_reviewers(write: Write, version: Version, what_was_done: str) -> None:
    if not version.is_in_service:
        return
    model = version.model
    notify(
        {*overseers(model), *responsible_for(model)} - {write.user},
        version,
        key=f"oversight:{version.pk}:{clock.now().isoformat()}",
        title=f"{model}: {write.actor} {what_was_done}",
        body=f"{version} is {version.get_stage_display().lower()}. Its history has the change and the reason.",
        link=version.url("registry:history"),
    )


def _is_an_owner(actor: Actor, version: Version) -> bool:
    return isinstance(actor, User) and actor.pk in version.model.owners_of(version)
