"""What audits give to the registry."""

from collections.abc import Iterator

from registry.hooks import Gate, Section
from registry.models import Concern, Finding, Kind, Version
from tenure_core.quoting import joined, quote

from .models import Audit, Raised
from .status import audits_for_the_gate, failed_audits, has_failure_in_lineage, lacks, signed_audits


class Audits(Section):
    label = "Audits"
    url_name = "audits:tab"

    def finding_facts(self, finding: Finding) -> Iterator[tuple[str, str]]:
        for raised in Raised.objects.filter(finding=finding).select_related("answer__audit"):
            answer = raised.answer
            yield "Raised from", f"{answer.audit}: {answer.question}"
            yield "The audit’s answer", f"{answer.given_label}. {answer.notes}".strip()

    def buttons(self, version: Version) -> Iterator[tuple[str, str]]:
        yield "Issue a dossier", version.url("audits:dossier-issue")


class SignedAudit(Gate):
    key = "audit"
    title = "Signed audit"
    inheritable = True

    audit_blocks = Kind("{lack.text}", key="audit:{lack.checklist}:{lack.why}", page="audits:tab")

    def binds(self, version: Version) -> bool:
        return bool(failed_audits(version))

    def may_inherit(self, version: Version) -> bool:
        return not has_failure_in_lineage(version)

    def obstacles(self, version: Version) -> Iterator[Concern]:
        for lack in lacks(version, audits_for_the_gate(version)):
            yield self.audit_blocks(version, link=lack.failed.get_absolute_url() if lack.failed else None, lack=lack)

    def conditions(self, version: Version) -> Iterator[str]:
        for audit in signed_audits(version).values():
            if audit.conditions:
                yield joined(f"“{audit}” passed with conditions: ", quote(audit, "conditions"))

    def remarks(self, version: Version) -> Iterator[str]:
        signed = signed_audits(version)
        for audit in signed.values():
            if not audit.has_failed and (said := _reservations(audit)):
                yield f"{audit}: {' '.join(said)}"
        earlier = version.model.versions.filter(number=version.number - 1).first() if version.number > 1 else None
        for audit in failed_audits(earlier) if earlier else ():
            if audit.checklist_id not in signed:
                failure = f"“{audit}” of version {audit.version.number} {audit.verdict.lower()}"
                yield f"{failure}, and has not been repeated for this one."


def _reservations(audit: Audit) -> list[str]:
    tally = audit.tally()
    if not (tally["partly"] or tally["not_met"]):
        return audit.weaknesses()
    unstated = [] if audit.outcome else ["Its signer was not asked for an outcome, so read its conclusion."]
    return [audit.score(), *unstated, *audit.weaknesses()]
