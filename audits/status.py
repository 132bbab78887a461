"""Which signed audits speak for a version, and which it still lacks."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from django.db.models import Count, QuerySet

from registry.inventory.configuration import changed_since_signed, inherits_from
from registry.models import Version

from .catalogue import catalogue
from .models import Answer, Audit, AuditOutcome, ChecklistUse


class Lack(NamedTuple):
    checklist: str
    why: str
    text: str
    failed: Audit | None = None


def signed_audits(version: Version, inherited: bool = True) -> dict[str, Audit]:
    """The newest of each checklist. The version's own come before those that it inherits."""
    found: dict[str, Audit] = {}
    for each in [version, *(inherits_from(version) if inherited else ())]:
        for audit in Audit.objects.filter(version=each).exclude(signature=None).select_related("signature"):
            found.setdefault(audit.checklist_id, audit)
    return found


def outcomes_of(audits: QuerySet[Audit]) -> dict[int, AuditOutcome]:
    """What each signed one counts as, by id, in two queries."""
    signed = audits.exclude(signature=None)
    answers = Answer.objects.filter(audit__in=signed.filter(outcome=""), removed=False).order_by()
    tallies: dict[int, Counter[str]] = defaultdict(Counter)
    for pk, answer, count in answers.values_list("audit", "answer").annotate(Count("pk")):
        tallies[pk][answer] = count
    return {
        pk: AuditOutcome(stated) if stated else AuditOutcome.by_answers(tallies[pk])
        for pk, stated in signed.values_list("pk", "outcome")
    }


def failed_audits(version: Version) -> list[Audit]:
    """A failure stands, also for versions that inherit it, until a later audit against that checklist passes."""
    return [audit for audit in signed_audits(version).values() if audit.has_failed]


def has_failure_in_lineage(version: Version) -> bool:
    """No one earlier version can then speak for it: the checklists are judged one by one."""
    return any(failed_audits(each) for each in [version, *inherits_from(version)])


def audits_for_the_gate(version: Version) -> dict[str, Audit]:
    """The registry judges a version that inherits every audit. One with some of its own may inherit the rest."""
    own = signed_audits(version, inherited=False)
    if not inherits_from(version):
        return own
    if own.keys().isdisjoint(ChecklistUse.required_of(version.model)) and not has_failure_in_lineage(version):
        return own
    return {
        key: each
        for key, each in signed_audits(version).items()
        if key in own or each.has_failed or not changed_since_signed(each.version, each.snapshot_key)
    }


def lacks(version: Version, signed: Mapping[str, Audit]) -> Iterator[Lack]:
    """Where no checklist is required of the model, any one will do. A failed one is never optional."""
    required = ChecklistUse.required_of(version.model)
    tier = version.model.tier
    for key, audit in signed.items():
        if audit.has_failed:
            # The waiver of one failure must not cover the next.
            yield Lack(key, f"failed:{audit.pk}", _failure(audit, version), audit)
    if not required and not signed:
        yield Lack("", "unsigned", "There is no signed audit.")
    for key in required:
        if key not in signed:
            against = f" against “{catalogue()[key].checklist.subject}”" if signed or len(required) > 1 else ""
            yield Lack(key, "unsigned", f"There is no signed audit{against}.")
        elif (audit := signed[key]).is_too_shallow_for(tier) and not audit.has_failed:
            depths = f"the depth for {audit.tier} risk, and the model now needs that for {tier or 'high'} risk"
            yield Lack(key, "shallow", f"“{audit}” was made at {depths}.")


def _failure(audit: Audit, version: Version) -> str:
    whose = "" if audit.version_id == version.pk else f" of version {audit.version.number}"
    said = [f"“{audit}”{whose} {audit.verdict.lower()}.", audit.unstated_outcome(), audit.score()]
    return " ".join(filter(None, said))


def is_wholly_current(version: Version) -> bool:
    """Whether every audit that the gate relies on describes the version as it is now."""
    signed = signed_audits(version, inherited=False)
    required = ChecklistUse.required_of(version.model)
    relied_on = [audit for key, audit in signed.items() if key in required]
    return not any(changed_since_signed(version, audit.snapshot_key) for audit in relied_on)
