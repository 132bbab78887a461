"""Signed decisions, whether on a finding or at a periodic review."""

from collections.abc import Mapping
from typing import Any

from django.core.exceptions import ValidationError

from registry.concerns.places import period_evidence
from registry.hooks import LIFECYCLE_LISTENERS
from registry.inventory.review_dates import schedule_review
from registry.lifecycle.services import announce, suspend
from registry.models import Decision, Retirement, Stage, Version
from registry.work.recipients import responsible_for
from tenure_core import clock
from tenure_core.ledger.write import Write, typed_in
from tenure_core.models import Actor
from tenure_core.models.governed import fingerprint
from tenure_core.notices import notify
from tenure_core.quoting import joined, quote, rows_stored
from tenure_core.signing import require_as_seen, signing

Outcome = Decision.Outcome


def decide(
    actor: Actor, version: Version, values: Mapping[str, Any], password: str, seen_digest: str | None = None
) -> Decision:
    """`seen_digest` is that of the evidence which a reviewer was shown."""
    decision = Decision(version=version, **typed_in(Decision, values))
    with signing(actor, "approve", version, password) as write:
        version.refuse_if_retired()
        if decision.completes_review:
            if version != version.model.leading:
                raise ValidationError(f"A review is of the version in use, which is {version.model.leading.number}.")
            evidence = period_evidence(version)
            require_as_seen(seen_digest, fingerprint(evidence))
            decision.evidence = rows_stored(evidence)
        if decision.approves and not (decision.completes_review and version.lacks_approval):
            cause = "Only the review of a version that is live with no approval on record can approve it."
            raise ValidationError({"approves": cause})
        if decision.calls_off and not (decision.calls_off.signature and decision.calls_off.still_in_use().exists()):
            raise ValidationError({"calls_off": "Only a signed retirement that is still to come can be called off."})
        if decision.outcome != Outcome.SUSPEND:
            decision.fallback = ""
        write.sign(write.add(decision, "recorded"))
        _carry_out(write, decision)
        if decision.completes_review:
            _complete_review(write, decision)
        notify(
            set(responsible_for(version.model)) - {write.user},
            decision,
            key=f"decision:{decision.pk}",
            title=f"{version}: the decision is to {decision.get_outcome_display().lower()}",
            body=joined(decision.why, f"\n\n{decision.signature}"),
            link=version.url("registry:decisions"),
        )
    return decision


def _carry_out(write: Write, decision: Decision) -> None:
    version = decision.version
    for finding in version.findings.filter(pk__in=decision.findings):
        write.change(finding, {"answered_on": clock.today()}, "answered")
    if decision.calls_off:
        announce(version, f"called-off:{decision.pk}", f"{version.model} is no longer being retired", decision.why)
    if decision.restrictions or (decision.lifts_restrictions and version.restrictions_in_force):
        restricting = {"restrictions": "", "restricted_by": decision if decision.restrictions else None}
        write.change(version, restricting, "restrictions_changed")
        title = f"{version} is {'restricted' if decision.restrictions else 'no longer restricted'}"
        body = joined(quote(decision, "restrictions"), decision.why, by="\n\n")
        announce(version, f"decision:{decision.pk}", title, body)
    for listener in LIFECYCLE_LISTENERS:
        listener.decided(write, decision)
    if decision.outcome == Outcome.SUSPEND and version.stage != Stage.SUSPENDED:
        suspend(write, version, decision=decision)
    elif decision.outcome == Outcome.RETIRE:
        # The last day, the replacement and the dependants are still to be settled, so this is only a draft.
        retirement = Retirement(model=version.model, decision=decision, last_day=clock.today())
        retirement.version = None if decision.completes_review else version
        retirement.closes = [finding.pk for finding in retirement.open_findings() if finding.pk in decision.findings]
        write.add(retirement, "drafted")


def _complete_review(write: Write, decision: Decision) -> None:
    model = decision.version.model
    today = clock.today()
    for impact in model.impacts.filter(reviewed_on=None):
        write.change(impact, {"reviewed_on": today}, "reviewed")
    write.change(model, {"last_review_on": today, "planned_review_on": None}, "review_completed")
    if decision.approves:
        write.change(decision.version, {"approved_on": today}, "approved")
    schedule_review(write, model)
