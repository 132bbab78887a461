"""Everything that changes an audit."""

import secrets
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from django.core.exceptions import PermissionDenied, ValidationError
from django.core.files import File

from audits.checklists.services import listed_as
from audits.evidence import VersionEvidence
from audits.models import Answer, Audit, Evidence, Pin, Raised
from audits.questions import DEFAULT_CHECKLIST, MOST_QUESTIONS, Checklist
from registry.findings.services import open_finding
from registry.inventory.configuration import configuration_of
from registry.models import Finding, Tier, Version
from tenure_core.access import can, people_who_can, require
from tenure_core.ledger.events import EventCode
from tenure_core.ledger.write import Write, typed_in, writing
from tenure_core.models import SYSTEM, Actor, Entry, Governed
from tenure_core.notices import notify
from tenure_core.quoting import Quoting
from tenure_core.uploads import stored_evidence

from .authorship import Authorship

ADDED_FIELDS = ("phase", "question_id", "task", "question", "is_added", "added_by")


def start_audit(actor: Actor, version: Version, checklist_id: str = DEFAULT_CHECKLIST) -> Audit:
    """If the model has been audited against this checklist, the new audit starts from that one."""
    with writing(actor, "assess", version) as write:
        version.refuse_if_retired()
        listed = listed_as(checklist_id)
        tier = version.model.tier or Tier.HIGH
        checklist = listed.checklist
        audits = Audit.objects.filter(checklist_id=checklist_id)
        if not listed.use.offered:
            raise ValidationError({"checklist": f"“{checklist.title}” is no longer on offer."})
        if not checklist.depths[tier]:
            raise ValidationError({"checklist": f"“{checklist.title}” asks nothing of a model of {tier} risk."})
        if audits.filter(version=version, signature=None, abandoned=False).exists():
            raise ValidationError(f"“{checklist.title}” is already under way for this version.")
        earlier = audits.filter(version__model=version.model, version__number__lte=version.number)
        previous = earlier.exclude(signature=None).order_by("-version__number", "-pk").first()
        audit = Audit(
            version=version,
            checklist_id=checklist_id,
            checklist_edition=checklist.edition,
            title=checklist.title,
            tier=tier,
            depths=checklist.depths,
            previous=previous,
            version_changes=_version_changes(previous, version) if previous else [],
        )
        _prepare_answers(write.add(audit, "started"), checklist)
    return audit


def _version_changes(previous: Audit, version: Version) -> list[dict[str, str]]:
    snapshot = previous.version.snapshots.filter(gate=previous.snapshot_key).first()
    now = configuration_of(version)
    then = snapshot.make_up if snapshot else now
    return [
        {"part": name.replace("_", " ").capitalize(), "was": then.get(name, ""), "is": now.get(name, "")}
        for name in now | then
        if then.get(name, "") != now.get(name, "")
    ]


def _prepare_answers(audit: Audit, checklist: Checklist) -> None:
    # This is Tenure's doing, and would bury the model's history under the auditor's name.
    tenure = Write(SYSTEM)
    last = {answer.question_id: answer for answer in audit.previous.in_full()} if audit.previous else {}
    answers = [
        Answer(
            position=position,
            phase=phase.title,
            question_id=asked.id,
            topics=asked.evidence,
            **asked.model_dump(include={"task", "question", "guidance", "needs_name"}),
        )
        for position, (phase, asked) in enumerate(checklist.asked_of(audit.tier))
    ]
    # A follow-up stays under its question, or under the nearest earlier one that is still asked.
    by_id = {answer.question_id: answer for answer in answers}
    leader = answers[0]
    for earlier in last.values():
        leader = by_id.get(earlier.question_id, leader)
        if earlier.is_added:
            copied = {name: getattr(earlier, name) for name in ADDED_FIELDS}
            answers.append(Answer(position=leader.position, **copied | {"phase": leader.phase}))
    for answer in answers:
        answer.audit = audit
        answer.previous = last.get(answer.question_id)
        if answer.previous:
            answer.answer = answer.previous.answer
            answer.notes = answer.previous.notes
            answer.judged_by = answer.previous.judged_by
            answer.carried = True
        tenure.add(answer, "prepared")
        for each in answer.previous.attached if answer.previous else ():
            if not each.erased_at:
                tenure.add(Evidence(answer=answer, name=each.name, file=each.file, size=each.size), "carried_over")


@contextmanager
def _working_on(actor: Actor, audit: Audit, record: Governed | None = None) -> Iterator[Write]:
    with writing(actor, "assess", record or audit) as write:
        audit.refresh_from_db()
        audit.version.refuse_if_retired()
        if audit.frozen:
            raise ValidationError("This audit is signed, so it can no longer change. Repeat it under Audits.")
        if audit.abandoned:
            raise ValidationError("This audit was abandoned. Start another.")
        yield write


def change_audit(actor: Actor, audit: Audit, values: Mapping[str, Any], seen_revision: int | None = None) -> Audit:
    """Anyone at work on it may answer, but the conclusion is the validator's own."""
    with _working_on(actor, audit) as write:
        changes = typed_in(Audit, values)
        if changes.get("conclusion", audit.conclusion) != audit.conclusion:
            require(actor, "validate", audit)
            Authorship(actor, audit).require_conclusion()
            changes["concluded_by"] = write.user
        return write.change(audit, changes, seen_revision=seen_revision)


def abandon_audit(actor: Actor, audit: Audit, reason: str) -> Audit:
    """For validators, so that an owner cannot make an unwelcome draft go away."""
    require(actor, "validate", audit)
    with _working_on(actor, audit) as write:
        Authorship(actor, audit).require_whole_draft()
        if not reason.strip():
            raise ValidationError({"reason": "Say why it is abandoned."})
        return write.change(audit, {"abandoned": True}, "abandoned", reason)


def answer_question(
    actor: Actor, answer: Answer, values: Mapping[str, Any], seen_revision: int | None = None
) -> Answer:
    """Giving the answer that was carried over confirms it."""
    with _working_on(actor, answer.audit, answer) as write:
        changes = typed_in(Answer, values)
        authorship = Authorship(actor, answer.audit)
        differing = {name for name, value in changes.items() if value != getattr(answer, name)}
        if differing:
            authorship.require_answer(answer)
        if "removed" in differing and not answer.is_added:
            raise ValidationError({"removed": "A question of the checklist stays. Answer it as not applicable."})
        if "removed" in differing and not authorship.may_remove_question(answer):
            raise PermissionDenied("Only a validator can remove a question that someone else asked or signed for.")
        if "answer" in changes and not authorship.validator_of(answer):
            changes |= _given_by(write)
        if "notes" in differing:
            changes["noted_by"] = write.user
        write.change(answer, changes, "removed" if changes.get("removed") else "gave", "", seen_revision)
        _hand_over(actor, answer.audit)
    return answer


def _given_by(write: Write) -> dict[str, Any]:
    return {"carried": False, "answered_by": write.user}


def _hand_over(actor: Actor, audit: Audit) -> None:
    """Validators hear, once, that someone else has answered every question."""
    if can(actor, "validate", audit) or audit.left_to_answer():
        return
    model = audit.version.model
    notify(
        people_who_can("validate", model.team_id),
        audit,
        key=f"audit-answered:{audit.pk}",
        title=f"{model}: “{audit}” waits for a validator",
        body=f"{actor} has finished answering it for version {audit.version.number}. Review, conclude and sign it.",
        link=audit.get_absolute_url(),
    )


def skip_phase(actor: Actor, audit: Audit, phase: str, reason: str) -> Audit:
    """Marks each of its questions as not applicable. Notes that are there are kept below the reason."""
    with _working_on(actor, audit) as write:
        answers = audit.answers.filter(phase=phase, removed=False)
        reason = reason.strip()
        if not answers:
            raise ValidationError({"phase": "The audit has no phase of that name."})
        if not reason:
            raise ValidationError({"reason": "Say why the phase does not apply."})
        authorship = Authorship(actor, audit)
        for answer in answers:
            authorship.require_answer(answer)
            changes = {"answer": Answer.Value.NOT_APPLICABLE} | _given_by(write)
            if not answer.notes.startswith(reason):
                changes |= {"notes": f"{reason}\n{answer.notes}".strip(), "noted_by": write.user}
            write.change(answer, changes, "gave")
        _hand_over(actor, audit)
    return audit


def add_question(actor: Actor, follows: Answer, question: str) -> Answer:
    with _working_on(actor, follows.audit, follows) as write:
        if follows.audit.answers.filter(is_added=True).count() >= MOST_QUESTIONS:
            raise ValidationError(f"At most {MOST_QUESTIONS} questions can be added to an audit.")
        added = Answer(
            audit=follows.audit,
            position=follows.position,
            phase=follows.phase,
            question_id=f"added-{secrets.token_hex(6)}",
            task=follows.task if follows.is_added else f"{follows.task[:180]}: follow-up",
            question=question.strip(),
            is_added=True,
            added_by=write.user,
        )
        return write.add(added, "question_added")


def attach_evidence(actor: Actor, answer: Answer, file: File) -> Evidence:
    require(actor, "assess", answer)
    with stored_evidence(file) as digest, _working_on(actor, answer.audit, answer) as write:
        evidence = Evidence(answer=answer, name=str(file.name)[-255:], file=digest, size=file.size, added_by=write.user)
        return write.add(evidence, "attached")


def pin_evidence(actor: Actor, answer: Answer, offer_id: str) -> Pin:
    require(actor, "assess", answer)
    evidence = VersionEvidence(Version.objects.get(pk=answer.audit.version_id)).on(answer.topics)
    offer = next((each for each in evidence if each.id == offer_id), None)
    if offer is None or not offer.exists:
        raise ValidationError({"offer": "That evidence has changed, or is not on offer here. Read it afresh."})
    with _working_on(actor, answer.audit, answer) as write:
        if pin := answer.pins.filter(offer=offer.id, removed=False).first():
            return pin
        seen = {name: getattr(offer, name) for name in ("topic", "title", "stance", "link")}
        seen |= {"quotes": offer.text.parts} if isinstance(offer.text, Quoting) else {"text": offer.text}
        entry = Entry.objects.about(offer.record).values_list("sequence", flat=True).first() if offer.record else None
        pin = Pin(answer=answer, offer=offer.id, entry=entry, added_by=write.user, **seen)
        return write.add(pin, "accepted")


def change_evidence(actor: Actor, evidence: Evidence | Pin, values: Mapping[str, Any]) -> Evidence | Pin:
    with _working_on(actor, evidence.answer.audit, evidence) as write:
        if values.get("removed", evidence.removed) != evidence.removed:
            Authorship(actor, evidence.answer.audit).require_evidence(evidence)
        event: EventCode = "removed" if values.get("removed") else "restored"
        return write.change(evidence, typed_in(type(evidence), values), event)


def raise_finding(actor: Actor, answer: Answer, values: Mapping[str, Any]) -> Finding:
    with writing(actor, "comment", answer) as write:
        finding = open_finding(actor, answer.version, values)
        write.add(Raised(answer=answer, finding=finding), "raised")
    return finding
