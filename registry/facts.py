"""Records as labelled lines of text, the same on a page and in the dossier."""

from collections.abc import Iterable
from datetime import date
from typing import Any

from django.utils.text import capfirst

from tenure.formats import counted
from tenure_core.access import restrict
from tenure_core.dates import show_day
from tenure_core.models import Actor, Governed

from .findings.failure_modes import relation_of
from .hooks import SECTIONS, alarm_sources
from .models import Agreement, Decision, Finding, PredictiveModel, Retirement, Version
from .models.agreements import CHANGES
from .policies.questionnaire import answers_in_words, tier_from

Facts = list[tuple[str, str]]
# The inventory fields of OSFI E-23 that people type in. They are shown even when empty.
EXPECTED = ("purpose", "origin", "developer", "reviewer", "approver", "approved_uses", "limitations")


def facts_of(record: Governed, names: Iterable[str], expected: Iterable[str] = (), **worded: Any) -> Facts:
    """`worded` gives the text of those that need more than their value."""
    facts = []
    for name in names:
        field: Any = record._meta.get_field(name)
        value = worded[name] if name in worded else getattr(record, name)
        if isinstance(value, list):
            value = "\n".join(map(str, value))
        elif isinstance(value, date):
            value = show_day(value)
        elif value is True:
            value = "Yes"
        elif field.choices:
            value = dict(field.flatchoices).get(value)
        if value or name in expected:
            facts.append((capfirst(field.verbose_name), str(value or "Not stated")))
    return facts


def model_facts(model: PredictiveModel) -> Facts:
    return [*standard_facts(model), *model.custom.items()]


def standard_facts(model: PredictiveModel) -> Facts:
    names = [name for name in model.editable_fields if name != "custom"]
    names += ["key", "last_review_on", "next_review_on", "void_reason"]
    return facts_of(
        model,
        names,
        EXPECTED,
        reviewer=model.reviewer or "None is named. The team’s validators sign its audits.",
        approver=model.approver or "None is named. The team’s approvers sign it live.",
        last_review_on=model.last_review_on or ("None on record" if model.in_service else None),
    )


def tier_facts(model: PredictiveModel) -> Facts:
    facts = [("Risk tier", model.get_tier_display() or "Not rated, so it is held to the policy for high risk")]
    if model.tier_reason:
        given = f"The answers give {tier_from(model.tier_answers)}. " if model.tier_answers else ""
        facts.append(("Why", given + model.tier_reason))
    return [*facts, *answers_in_words(model.tier_answers).items()]


def version_facts(version: Version) -> Facts:
    approval = show_day(version.day_of_approval)
    if version.approved_before_tenure:
        approval = ", ".join(filter(None, ["Approved before Tenure", approval]))
    elif version.approved_on and not approval:
        day = show_day(version.approved_on)
        approval = f"No. The history calls the review of {day} an approval, but its signature does not say so"
    elif version.lacks_approval:
        approval = "It is live, and no approval is on record"
    names = ["description", "approved_on", "deployed_on", "restrictions", *Version.TRAINING_RECORD]
    registered = show_day(version.created_at)
    return [
        ("Registered", registered),
        *facts_of(version, names, approved_on=approval, restrictions=version.restrictions_in_force),
    ]


def agreement_facts(agreement: Agreement) -> Facts:
    return facts_of(
        agreement,
        agreement.editable_fields,
        trigger_limits=agreement.triggers,
        allowed_changes=", ".join(label for name, label in CHANGES.items() if name in agreement.allowed_changes),
        criteria=agreement.acceptance,
        users=list(agreement.named_users()),
    )


def raisers(finding: Finding) -> dict[str, str]:
    """By source, the names of the checks whose alarms it has. Empty unless there are several."""
    sources = finding.sources
    watchers = alarm_sources(finding.version) if len(sources) > 1 else {}
    return {source: str(watchers[source]) for source in sources if source in watchers}


def finding_facts(finding: Finding) -> Facts:
    """All but its notes."""
    facts = [("What was found", finding.what_was_found), *facts_of(finding, ["occurred_on", "known_on"])]
    facts.append(("Alarms from", ", ".join(raisers(finding).values())))
    facts += [fact for section in SECTIONS for fact in section.finding_facts(finding)]
    for mode in finding.modes:
        facts += [(relation_of(mode), f"{mode['failure_mode']}\n{mode['effect']}".strip())]
        facts += [("Agreed reaction", mode["reaction"])]
    extended = f", after {counted(finding.extensions, 'extension')}" if finding.extensions else ""
    due = f"to be {'closed' if finding.answered_on else 'answered'} by {show_day(finding.due_on)}{extended}"
    facts += [
        ("Severity", finding.get_severity_display()),
        ("Owner", f"{finding.owner}{extended}" if finding.closed_at else f"{finding.owner}; {due}"),
        ("Opened", show_day(finding.created_at)),
        *facts_of(finding, ["report_by"]),
    ]
    if finding.report_by and finding.reported_on:
        late = ", late" if finding.reported_on > finding.report_by else ""
        facts.append(("Reported", f"{show_day(finding.reported_on)}{late}: {finding.reported_to}"))
    elif finding.awaits_report:
        facts.append(("Reported", "Not yet"))
    facts.append(("Root cause", finding.root_cause))
    for each in finding.acceptances.all():
        facts.append((f"Accepted until {show_day(each.expires_on)}", f"{each.reason}\n{each.signature}"))
    for each in finding.decisions.order_by("pk"):
        facts.append(("Decision", f"{each.get_outcome_display()}. {each.reason}\n{each.signature}"))
    if finding.closed_at:
        by = f"{finding.closed_by} (self-approved)" if finding.closed_by_owner else finding.closed_by
        facts.append(("Closed", f"{show_day(finding.closed_at)} by {by}"))
        facts.append(("Resolution", finding.whole_resolution))
    return [(label, text) for label, text in facts if text]


def decision_facts(decision: Decision) -> Facts:
    names = [name for name in decision.editable_fields if name != "outcome"]
    return facts_of(decision, names, findings=_titles(decision.findings))


def retirement_facts(retirement: Retirement, reader: Actor | None = None) -> Facts:
    """Dependants that the reader may not see are only counted. A stored document has no one reader."""
    dependants = PredictiveModel.objects.filter(pk__in=retirement.acknowledged)
    own = restrict(dependants, reader) if reader else dependants.none()
    others = len(retirement.acknowledged) - len(own)
    return facts_of(
        retirement,
        retirement.editable_fields,
        version=retirement.version or "The whole model",
        reason=retirement.why,
        acknowledged=[*own, f"{counted(others, 'model')} not named here"] if others else list(own),
        closes=_titles(retirement.closes),
    )


def _titles(findings: list[int]) -> list[str]:
    return [finding.title for finding in Finding.objects.filter(pk__in=findings).order_by("pk")]
