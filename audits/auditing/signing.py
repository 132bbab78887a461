"""Signing an audit, with the outcome that its signer chooses."""

from django.core.exceptions import ValidationError

from audits.evidence import VersionEvidence, contradiction
from audits.models import Audit, AuditOutcome, Contradiction
from audits.models.outcomes import is_mostly_not_met
from audits.status import is_wholly_current
from registry.findings.alarms import Alarm, raise_alarm
from registry.inventory.configuration import take_snapshot
from registry.models import Finding
from registry.work.recipients import responsible_for
from tenure_core.ledger.write import Write
from tenure_core.models import SYSTEM, Actor
from tenure_core.notices import notify
from tenure_core.signing import require_as_seen, signing


def sign_audit(
    actor: Actor, audit: Audit, outcome: str, password: str, conditions: str = "", seen_digest: str | None = None
) -> Audit:
    """The outcome is set only here, so that nobody can choose it for the signer."""
    # A refusal must not leave the outcome on the caller's copy.
    draft = Audit.objects.get(pk=audit.pk)
    with signing(actor, draft.signing_action, draft, password) as write:
        draft.version.refuse_if_retired()
        if draft.frozen:
            raise ValidationError("This is already signed.")
        if left := draft.left_to_do():
            raise ValidationError(left)
        require_as_seen(seen_digest, draft.seen_digest())
        _check_outcome(draft, outcome, conditions)
        write.sign(write.change(draft, {"outcome": outcome, "conditions": conditions.strip()}, "changed"))
        _record_what_stood(draft)
        _announce(draft)
    audit.refresh_from_db()
    return audit


def why_it_cannot_pass(audit: Audit) -> str:
    if not is_mostly_not_met(audit.tally()):
        return ""
    return "Most of the questions that apply are not met, so it cannot pass. An approver can waive a failed audit."


def _check_outcome(audit: Audit, outcome: str, conditions: str) -> None:
    if outcome != AuditOutcome.FAILED and (cause := why_it_cannot_pass(audit)):
        raise ValidationError({"outcome": cause})
    if outcome == AuditOutcome.CONDITIONAL and not conditions.strip():
        raise ValidationError({"conditions": "State the conditions."})
    if outcome != AuditOutcome.CONDITIONAL and conditions.strip():
        raise ValidationError({"conditions": "Only an audit that passes with conditions has any."})


def _record_what_stood(audit: Audit) -> None:
    version = audit.version
    evidence = VersionEvidence(version)
    for answer in audit.in_full():
        if warning := contradiction(answer.answer, evidence.on(answer.topics), answer.pinned):
            Write(SYSTEM).add(Contradiction(answer=answer, text=warning), "noted")
    take_snapshot(version, audit.snapshot_key)
    # The gate reads this one, and an audit against some other checklist must not make an outdated one pass again.
    if is_wholly_current(version):
        take_snapshot(version, "audit")


def _announce(audit: Audit) -> None:
    """A version in service is past the gate, so its failure opens a finding, which people must answer."""
    version = audit.version
    link = audit.get_absolute_url()
    if audit.has_failed and version.is_in_service:
        alarm = Alarm(
            source=f"audit:{version.pk}:{audit.checklist_id}",
            watcher=audit,
            title="It failed an audit while in service",
            heading=str(audit),
            text=f"{audit.verdict}. {audit.score()}",
            link=link,
            severity=Finding.Severity.HIGH,
        )
        raise_alarm(Write(SYSTEM), version, alarm)
    elif audit.counts_as != AuditOutcome.PASSED:
        notify(
            responsible_for(version.model),
            audit,
            key=f"audit-signed:{audit.pk}",
            title=f"{version.model}: “{audit}” {audit.verdict.lower()}",
            body=f"It is the audit of version {version.number}. {audit.score()}",
            link=link,
        )
