from collections.abc import Mapping
from typing import Any

from django.core.exceptions import ValidationError
from django.core.files import File

from registry.models import PredictiveModel, Version
from tenure_core import files
from tenure_core.access import require
from tenure_core.evidence import stored_evidence
from tenure_core.ledger.write import typed_in, writing
from tenure_core.models import SYSTEM, Actor

from .checklists import DEFAULT_CHECKLIST, newest_checklists
from .dossier import render_dossier
from .models import Answer, Audit, Dossier, Evidence


def start_audit(actor: Actor, version: Version, checklist_id: str = DEFAULT_CHECKLIST) -> Audit:
    checklist = newest_checklists().get(checklist_id)
    if checklist is None:
        raise ValidationError({"checklist": f"The checklists are {', '.join(newest_checklists())}."})
    with writing(actor, "assess", version) as write:
        version.refuse_if_retired()
        if Audit.objects.filter(version=version, checklist_id=checklist_id, signature=None).exists():
            raise ValidationError(f"A {checklist.title} of this version is already under way.")
        audit = write.add(
            Audit(version=version, checklist_id=checklist_id, checklist_edition=checklist.edition), "started"
        )
        # The blank answers are Tenure's doing, and would bury the model's history under the actor's name.
        with writing(SYSTEM, "assess") as tenure:
            for question_id in checklist.questions:
                tenure.add(Answer(audit=audit, question_id=question_id), "prepared")
    return audit


def change_audit(actor: Actor, audit: Audit, values: Mapping[str, Any], seen_revision: int | None = None) -> Audit:
    with writing(actor, "assess", audit) as write:
        audit.version.refuse_if_retired()
        return write.change(audit, typed_in(Audit, values), seen_revision=seen_revision)


def answer_question(
    actor: Actor, answer: Answer, values: Mapping[str, Any], seen_revision: int | None = None
) -> Answer:
    with writing(actor, "assess", answer) as write:
        answer.audit.version.refuse_if_retired()
        return write.change(answer, typed_in(Answer, values), "gave", seen_revision=seen_revision)


def attach_evidence(actor: Actor, answer: Answer, file: File) -> Evidence:
    require(actor, "assess", answer)
    with stored_evidence(file) as digest, writing(actor, "assess", answer) as write:
        answer.audit.version.refuse_if_retired()
        return write.add(Evidence(answer=answer, name=str(file.name)[-255:], file=digest, size=file.size), "attached")


def change_evidence(actor: Actor, evidence: Evidence, values: Mapping[str, Any]) -> Evidence:
    with writing(actor, "assess", evidence) as write:
        evidence.version.refuse_if_retired()
        return write.change(evidence, typed_in(Evidence, values), "removed" if values.get("removed") else "restored")


def issue_dossier(actor: Actor, model: PredictiveModel) -> Dossier:
    require(actor, "view", model)
    pdf, checkpoint = render_dossier(model, actor)
    digest = files.store_bytes(pdf)
    with writing(actor, "view", model) as write:
        return write.add(Dossier(model=model, file=digest, checkpoint=checkpoint, issued_by=write.user), "issued")
