"""Ties a finding to the row that foresaw it, or to a new one."""

from collections.abc import Mapping
from typing import Any

from django.core.exceptions import ValidationError

from fmea.controls.services import add_control
from fmea.models import FailureMode, Worksheet
from fmea.queries import worksheet_for
from fmea.rows.services import add_row
from fmea.worksheets.services import draft_of
from monitoring.models import Check
from registry.findings.failure_modes import stored_modes
from registry.findings.services import link_failure_modes
from registry.models import Finding, Version
from tenure_core.ledger.write import typed_in, writing
from tenure_core.models import Actor, User
from tenure_core.signing import is_self_approval

from .links import as_cause


def rows_to_name(version: Version) -> list[FailureMode]:
    """Those in force, and then those that only the draft has."""
    rows: dict[str, FailureMode] = {}
    for worksheet in (worksheet_for(version), Worksheet.newest(version)):
        for row in worksheet.rows() if worksheet else ():
            rows.setdefault(row.key, row)
    return list(rows.values())


def name_in_finding(actor: Actor, finding: Finding, row: FailureMode) -> Finding:
    """Say that the row was its cause. It then gives the row's agreed reactions, and counts towards its occurrence."""
    with writing(actor, "assess", finding) as write:
        finding.version.refuse_if_retired()
        named = next((each for each in rows_to_name(finding.version) if each.key == row.key), None)
        if named is None or row.subject != finding.subject:
            raise ValidationError("That row is not on the worksheet of the finding’s version.")
        link_failure_modes(write, finding, as_cause(named), "cause_named")
    return finding


def take_back_from_finding(actor: User, finding: Finding, failure_mode: str, reason: str) -> Finding:
    """For reviewers, so that an owner cannot shed an agreed reaction. The finding keeps its severity."""
    with writing(actor, "review", finding) as write:
        finding.version.refuse_if_retired()
        # It refuses where a second person is needed.
        is_self_approval(actor, finding, finding.owners())
        entries = zip(finding.failure_modes, stored_modes([finding])[finding.pk], strict=True)
        kept = [link for link, mode in entries if not mode["is_cause"] or mode["failure_mode"] != failure_mode]
        if kept == finding.failure_modes:
            raise ValidationError({"failure_mode": "Nobody has put the finding down to that."})
        if not reason.strip():
            raise ValidationError({"reason": "Say why."})
        return write.change(finding, {"failure_modes": kept}, "cause_taken_back", reason)


def add_unforeseen(actor: Actor, finding: Finding, values: Mapping[str, Any], reaction: str = "") -> FailureMode:
    """On the draft, which is started if need be. With a `reaction`, the check that raised the finding watches it."""
    with writing(actor, "assess", finding) as write:
        worksheet = draft_of(actor, finding.version)
        row = add_row(write, FailureMode(worksheet=worksheet, finding=finding, **typed_in(FailureMode, values)))
        if reaction and (check := check_behind(finding)):
            add_control(actor, {"failure_mode": row, "by_check": check, "reaction": reaction})
        elif reaction:
            # With no check there is no control to hold it.
            write.change(row, {"notes": f"{row.notes}\nAgreed reaction: {reaction}".strip()})
        link_failure_modes(write, finding, as_cause(row), "cause_named")
    return row


def check_behind(finding: Finding) -> Check | None:
    return next((check for check in Check.enabled_for(finding.version) if check.alarm_source == finding.source), None)
