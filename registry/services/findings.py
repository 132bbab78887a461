from collections.abc import Mapping
from dataclasses import dataclass
from datetime import timedelta
from typing import Any

from django.core.exceptions import ValidationError
from django.utils import timezone

from registry.hooks import Guard, guards_of
from registry.models import Finding, FindingNote, Version
from registry.recipients import responsible_for
from tenure_core.access import can
from tenure_core.ledger.write import Write, typed_in, writing
from tenure_core.models import Actor, Governed, User
from tenure_core.notices import notify
from tenure_core.signing import is_self_approval

DAYS_TO_ANSWER = {Finding.Severity.HIGH: 14, Finding.Severity.MEDIUM: 30, Finding.Severity.LOW: 90}
# An FMEA severity from which a finding is high.
HIGH_SEVERITY = 7


@dataclass(frozen=True)
class Alarm:
    source: str
    watcher: Governed
    title: str
    heading: str
    text: str
    link: str


def raise_alarm(write: Write, version: Version, alarm: Alarm) -> Finding:
    """Open a finding, or join the one that is open for the same source. People are told only when it opens."""
    guards = guards_of(alarm.watcher)
    finding = open_finding_from(alarm.source)
    if finding:
        name_guards(write, finding, guards)
    else:
        severity = _severity(guards)
        finding = Finding(
            version=version,
            title=alarm.title,
            description=f"{alarm.heading}: {alarm.text}",
            severity=severity,
            owner=version.model.owner,
            due_on=timezone.localdate() + timedelta(days=DAYS_TO_ANSWER[severity]),
            source=alarm.source,
            guards=guards,
        )
        _announce(write.add(finding, "opened"))
    write.add(FindingNote(finding=finding, heading=alarm.heading, text=alarm.text, link=alarm.link))
    return finding


def open_finding_from(source: str) -> Finding | None:
    return Finding.objects.filter(source=source, closed_at=None).first()


def name_guards(write: Write, finding: Finding, guards: list[Guard]) -> None:
    """Add failure modes that the finding does not name yet."""
    named = {guard["failure_mode"] for guard in finding.guards}
    if new := [guard for guard in guards if guard["failure_mode"] not in named]:
        write.change(finding, {"guards": finding.guards + new}, "named the failure mode of")


def open_finding(actor: Actor, version: Version, values: Mapping[str, Any]) -> Finding:
    with writing(actor, "comment", version) as write:
        finding = Finding(version=version, **{"owner": version.model.owner} | typed_in(Finding, values))
        _check_owner(finding)
        _announce(write.add(finding, "opened"))
    return finding


def change_finding(
    actor: Actor, finding: Finding, values: Mapping[str, Any], seen_revision: int | None = None
) -> Finding:
    """For reviewers only, so that an owner cannot put off or play down a finding on their own model."""
    with writing(actor, "review", finding) as write:
        _refuse_closed(finding)
        former_owner = finding.owner
        write.change(finding, typed_in(Finding, values), seen_revision=seen_revision)
        if finding.owner != former_owner:
            _check_owner(finding)
            _announce(finding)
    return finding


def comment_on_finding(actor: User, finding: Finding, text: str) -> FindingNote:
    with writing(actor, "comment", finding) as write:
        return write.add(FindingNote(finding=finding, author=actor, text=text))


def close_finding(actor: User, finding: Finding, resolution: str) -> Finding:
    with writing(actor, "review", finding) as write:
        _refuse_closed(finding)
        if not resolution.strip():
            raise ValidationError({"resolution": "Say how the finding was resolved."})
        closure = {
            "closed_at": timezone.now(),
            "closed_by": actor,
            "closed_by_owner": is_self_approval(actor, {finding.owner_id, finding.version.model.owner_id}),
            "resolution": resolution,
        }
        return write.change(finding, closure, "closed")


def _severity(guards: list[Guard]) -> Finding.Severity:
    worst = max((guard["severity"] or 0 for guard in guards), default=0)
    return Finding.Severity.HIGH if worst >= HIGH_SEVERITY else Finding.Severity.MEDIUM


def _refuse_closed(finding: Finding) -> None:
    if finding.closed_at:
        raise ValidationError("This finding is closed.")


def _check_owner(finding: Finding) -> None:
    if not can(finding.owner, "comment", finding):
        raise ValidationError({"owner": "Choose someone who can work on this model."})


def _announce(finding: Finding) -> None:
    model = finding.version.model
    paragraphs = [f"A finding is open on {finding.version}.", finding.description]
    paragraphs += [
        f"Failure mode: {guard['failure_mode']}\nAgreed reaction: {guard['reaction']}" for guard in finding.guards
    ]
    control_owners = User.objects.filter(pk__in=[guard["owner"] for guard in finding.guards])
    notify(
        {*responsible_for(model, finding.owner), *control_owners},
        finding,
        key=f"finding:{finding.pk}",
        title=f"{model}: {finding.title}",
        body="\n\n".join(filter(None, paragraphs)),
        link=finding.get_absolute_url(),
    )
