"""What audits give to the registry."""

from collections.abc import Iterator
from datetime import datetime

from django.urls import reverse

from registry.hooks import Evidence, Gate, Obstacle, Section, Step
from registry.models import Finding, Version
from tenure_core.quoting import joined, quote

from .catalogue import catalogue
from .models import Audit, Raised
from .status import audits_for_the_gate, failed_audits, has_failure_in_lineage, lacks, signed_audits


class Audits(Section):
    label = "Audits"
    url_name = "audits:tab"

    def steps(self, version: Version) -> Iterator[Step]:
        drafts = list(Audit.objects.filter(version=version, signature=None, abandoned=False))
        begun = {audit.checklist_id for audit in drafts}
        for lack in lacks(version, signed_audits(version)):
            if lack.failed:
                text = f"“{lack.failed}” {lack.failed.verdict.lower()}: mend what it found, and repeat it"
                yield Step(2, text, lack.failed.get_absolute_url(), "view")
            elif lack.checklist not in begun and (lack.checklist or not begun):
                against = f" against {catalogue()[lack.checklist].checklist.subject}" if lack.checklist else ""
                yield Step(30, f"Audit the version{against}", version.url(self.url_name), "assess")
        for audit in drafts:
            if audit.left_to_answer():
                progress = "{answered} of {total} answered".format_map(audit.tally())
                yield Step(30, f"Finish “{audit}” ({progress})", audit.get_absolute_url(), "assess")
            elif audit.left_to_do():
                yield Step(35, f"Review, conclude and sign “{audit}”", audit.get_absolute_url(), "validate")
            else:
                yield Step(35, f"Sign “{audit}”", reverse("audits:sign", args=[audit.pk]), "validate")

    def review_evidence(self, version: Version, since: datetime) -> Iterator[Evidence]:
        signed = signed_audits(version)
        for lack in lacks(version, signed):
            if not lack.failed:
                yield Evidence(topic="Audit", text=lack.text, link=version.url(self.url_name))
        for audit in signed.values():
            text = " ".join([f"{audit.verdict}.", f"{audit.signature}.", audit.score(), *audit.weaknesses()])
            yield Evidence(topic=audit.title, text=text, link=audit.get_absolute_url())

    def finding_facts(self, finding: Finding) -> Iterator[tuple[str, str]]:
        for raised in Raised.objects.filter(finding=finding).select_related("answer__audit"):
            answer = raised.answer
            yield "Raised from", f"{answer.audit}: {answer.question}"
            yield "The audit’s answer", f"{answer.given_label}. {answer.notes}".strip()

    def buttons(self, version: Version) -> Iterator[tuple[str, str]]:
        yield "Issue a dossier", version.url("audits:dossier-issue")


class SignedAudit(Gate):
    key, title, inheritable = "audit", "Signed audit", True

    def binds(self, version: Version) -> bool:
        return bool(failed_audits(version))

    def may_inherit(self, version: Version) -> bool:
        return not has_failure_in_lineage(version)

    def obstacles(self, version: Version) -> Iterator[Obstacle]:
        for lack in lacks(version, audits_for_the_gate(version)):
            link = lack.failed.get_absolute_url() if lack.failed else version.url("audits:tab")
            yield Obstacle(f"audit:{lack.checklist}:{lack.why}", lack.text, link)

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
