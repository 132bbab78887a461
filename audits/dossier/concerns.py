"""The summary of a dossier of one audit, which names each answer that falls short."""

from functools import partial

from audits.concerns import SHORTFALLS, SignedAudits
from audits.models import Audit
from audits.status import signed_audits
from registry.models import Concern, Kind, Severity


class OneAudit:
    caution = partial(Kind, severity=Severity.CAUTION, section="audits")
    audit_abandoned = caution("The audit is abandoned.", severity=Severity.MISSING)
    audit_in_draft = caution("The audit is a draft, with {answered} of {total} answered.", severity=Severity.MISSING)
    audit_self_approved = caution("It is self-approved, with no independent second person.", section="signatures")
    audit_weakness = caution("{weakness}")
    audit_replaced = caution("A later audit has replaced it. {record.signature}.")
    answer_falls_short = caution(
        "{record}: {record.given_label.lower}. {record.notes}",
        section="answer-{record.pk}",
        label="{record.given_label}",
    )
    answer_contradicted = caution("{record}. {contradiction}", section="answer-{record.pk}")


def audit_concerns(audit: Audit) -> list[Concern]:
    version = audit.version
    found = []
    if not audit.frozen:
        kind = OneAudit.audit_abandoned if audit.abandoned else OneAudit.audit_in_draft
        tally = audit.tally()
        found.append(kind(version, answered=tally["answered"], total=tally["total"]))
    found += SignedAudits().of_outcome(version, audit)
    if audit.signature and audit.signature.self_approved:
        found.append(OneAudit.audit_self_approved(version))
    found += [OneAudit.audit_weakness(version, weakness=text) for text in audit.weaknesses()]
    later = signed_audits(version, inherited=False).get(audit.checklist_id)
    if later and later.pk > audit.pk:
        found.append(OneAudit.audit_replaced(version, later))
    for answer in audit.in_full():
        if answer.given in SHORTFALLS:
            found.append(OneAudit.answer_falls_short(version, answer, severity=SHORTFALLS[answer.given]))
        for each in answer.contradictions.all():
            found.append(OneAudit.answer_contradicted(version, answer, contradiction=each))
    return sorted(found, key=lambda each: each.severity)
