from collections.abc import Iterable, Mapping
from contextlib import nullcontext
from datetime import date, timedelta
from typing import Any

from django.core.exceptions import ValidationError
from django.core.files import File
from django.db import transaction

from registry.lifecycle.services import check_expiry
from registry.models import Finding, FindingNote, RiskAcceptance, Version
from registry.work.recipients import overseers, responsible_for
from tenure_core import clock
from tenure_core.access import can, require
from tenure_core.dates import refuse_before, refuse_future, refuse_past, show_day
from tenure_core.ledger.events import EventCode
from tenure_core.ledger.write import Write, typed_in, writing
from tenure_core.models import Actor, User
from tenure_core.notices import notify
from tenure_core.quoting import joined, quote
from tenure_core.signing import is_self_approval, require_as_seen, signing
from tenure_core.uploads import stored_evidence

from .failure_modes import Mode, ModeLink, is_same_row, read_links, relation_of, stored_modes

DAYS_TO_ANSWER = {Finding.Severity.HIGH: 14, Finding.Severity.MEDIUM: 30, Finding.Severity.LOW: 90}
# An FMEA severity from which a finding is high.
HIGH_SEVERITY = 7


def answer_due_on(severity: Finding.Severity) -> date:
    return clock.today() + timedelta(days=DAYS_TO_ANSWER[severity])


def link_failure_modes(write: Write, finding: Finding, links: list[ModeLink], event: EventCode) -> None:
    """Add those that it lacks. A grave one makes an open finding high, as it would have at the start."""
    held = stored_modes([finding])[finding.pk]

    def is_held(mode: Mode) -> bool:
        alike = (each for each in held if is_same_row(each, mode["key"], mode["failure_mode"]))
        return any(each["is_cause"] == mode["is_cause"] for each in alike)

    new = [link for link, mode in zip(links, read_links(links), strict=True) if not is_held(mode)]
    changes: dict[str, Any] = {"failure_modes": finding.failure_modes + new}
    if not finding.closed_at and has_grave_mode(read_links(new)):
        changes["severity"] = Finding.Severity.HIGH
    write.change(finding, changes, event)


def open_finding(actor: Actor, version: Version, values: Mapping[str, Any]) -> Finding:
    with writing(actor, "comment", version) as write:
        version.refuse_if_retired()
        finding = Finding(version=version, **{"owner": version.model.owner} | typed_in(Finding, values))
        _check_owner(finding)
        refuse_past("due_on", finding.due_on)
        _check_days(finding)
        tell_of_opening(write.add(finding, "opened"))
    return finding


def change_finding(
    actor: Actor, finding: Finding, values: Mapping[str, Any], seen_revision: int | None = None, reason: str = ""
) -> Finding:
    """Anyone at work on it may give the root cause. The rest is for reviewers, so that an owner cannot play it down."""
    with writing(actor, "comment", finding) as write:
        _refuse_closed(finding)
        changes = {name: value for name, value in typed_in(Finding, values).items() if value != getattr(finding, name)}
        if changes.keys() - {"root_cause"}:
            require(actor, "review", finding)
            _is_own(write, finding)
        if "description" in changes and finding.source:
            raise ValidationError({"description": "An alarm says what was found. Add a comment to it."})
        if "report_by" in changes and finding.is_incident and changes["report_by"] is None:
            raise ValidationError({"report_by": "An incident stays one. Record its report, or why none is needed."})
        refuse_past("due_on", changes.get("due_on"))
        is_extended = changes.get("due_on", finding.due_on) > finding.due_on
        if not reason.strip() and (is_extended or changes.keys() & {"severity", "report_by"}):
            raise ValidationError({"reason": "Say why the deadline or the severity changes."})
        if is_extended:
            changes["extensions"] = finding.extensions + 1
            heading = f"Extended from {show_day(finding.due_on)} to {show_day(changes['due_on'])}"
            write.add(FindingNote(finding=finding, author=write.user, heading=heading, text=reason))
        # An extension's reason is its note.
        write.change(finding, changes, reason="" if is_extended else reason, seen_revision=seen_revision)
        if changes.keys() & {"occurred_on", "known_on", "report_by"}:
            _check_days(finding)
        if "owner" in changes:
            _check_owner(finding)
            tell_of_opening(finding)
    return finding


def comment_on_finding(actor: User, finding: Finding, text: str, file: File | None = None) -> FindingNote:
    require(actor, "comment", finding)
    with stored_evidence(file) if file else nullcontext("") as digest, writing(actor, "comment", finding) as write:
        name = str(file.name)[-255:] if file else ""
        return write.add(FindingNote(finding=finding, author=actor, text=text, file=digest, file_name=name))


def record_report(actor: Actor, finding: Finding, reported_on: date, reported_to: str) -> Finding:
    with writing(actor, "comment", finding) as write:
        if not finding.awaits_report:
            raise ValidationError("This is not an incident that waits to be reported.")
        refuse_future("reported_on", reported_on)
        refuse_before("reported_on", reported_on, *_first_day_to_report(finding))
        if not reported_to.strip():
            raise ValidationError({"reported_to": "Say who was told, or why no report is needed."})
        return write.change(finding, {"reported_on": reported_on, "reported_to": reported_to}, "reported")


def accept_risk(
    actor: Actor, finding: Finding, values: Mapping[str, Any], password: str, seen_digest: str | None = None
) -> RiskAcceptance:
    with signing(actor, "approve", finding, password) as write:
        _refuse_closed(finding)
        require_as_seen(seen_digest, str(finding.revision))
        acceptance = write.add(RiskAcceptance(finding=finding, **typed_in(RiskAcceptance, values)), "recorded")
        check_expiry(acceptance.expires_on)
        write.change(finding, {"accepted_until": acceptance.expires_on}, "risk_accepted")
        return write.sign(acceptance)


def close_finding(actor: User, finding: Finding, resolution: str, root_cause: str = "") -> Finding:
    with writing(actor, "review", finding) as write:
        _refuse_closed(finding)
        closure = {
            "closed_at": clock.now(),
            "closed_by": actor,
            "closed_by_owner": _is_own(write, finding),
            "resolution": resolution.strip(),
            "root_cause": root_cause.strip() or finding.root_cause,
        }
        if lacking := [name for name in ("root_cause", "resolution") if not closure[name]]:
            raise ValidationError(dict.fromkeys(lacking, "A finding cannot be closed without this."))
        if finding.awaits_report:
            raise ValidationError("Record the incident’s report first, or why none is needed.")
        return write.change(finding, closure, "closed")


def close_findings(actor: User, findings: Iterable[Finding], resolution: str, root_cause: str) -> None:
    """Several that had one cause: all or none."""
    with transaction.atomic():
        for finding in findings:
            close_finding(actor, finding, resolution, root_cause)


def _is_own(write: Write, finding: Finding) -> bool:
    """Refuses it where a second person is needed."""
    return write.user is not None and is_self_approval(write.user, finding, finding.owners())


def has_grave_mode(failure_modes: list[Mode]) -> bool:
    return any((mode["severity"] or 0) >= HIGH_SEVERITY for mode in failure_modes)


def _check_days(finding: Finding) -> None:
    """It happens, becomes known, and only then is reported or due to be."""
    refuse_future("occurred_on", finding.occurred_on)
    refuse_future("known_on", finding.known_on)
    refuse_before("known_on", finding.known_on, finding.occurred_on, "it happened")
    first_day, event = _first_day_to_report(finding)
    refuse_before("report_by", finding.report_by, first_day, event)
    if finding.reported_on and finding.reported_on < first_day:
        raise ValidationError(f"It was reported on {show_day(finding.reported_on)}, which is before {event}.")


def _first_day_to_report(finding: Finding) -> tuple[date, str]:
    """And what happened on that day."""
    if finding.known_on:
        return finding.known_on, "it became known"
    if finding.occurred_on:
        return finding.occurred_on, "it happened"
    return clock.day_of(finding.created_at), "it was recorded here with no day on which it became known"


def _refuse_closed(finding: Finding) -> None:
    if finding.closed_at:
        raise ValidationError("This finding is closed.")


def _check_owner(finding: Finding) -> None:
    if not can(finding.owner, "comment", finding):
        raise ValidationError({"owner": "Choose someone who can work on this model."})


def people_to_tell(finding: Finding) -> set[User]:
    model = finding.version.model
    return {*responsible_for(model, finding.owner), *(overseers(model) if finding.version.is_in_service else ())}


def tell_of_opening(finding: Finding) -> None:
    model = finding.version.model
    # What a person typed may identify someone, and mail cannot be taken back. An alarm quotes no single row.
    paragraphs = [f"A finding is open on {finding.version}.", finding.description if finding.source else ""]
    if finding.report_by:
        paragraphs.append(f"It is an incident, to be reported by {show_day(finding.report_by)}.")
    modes = finding.modes
    for mode in modes:
        paragraphs.append(f"{relation_of(mode)}: {mode['failure_mode']}\nAgreed reaction: {mode['reaction']}")
    control_owners = User.objects.filter(pk__in=[mode["owner"] for mode in modes if mode["owner"]])
    notify(
        {*people_to_tell(finding), *control_owners},
        finding,
        key=f"finding:{finding.pk}",
        title=joined(f"{model}: ", finding.title if finding.source else quote(finding, "title")),
        body="\n\n".join(filter(None, paragraphs)),
        link=finding.get_absolute_url(),
    )
