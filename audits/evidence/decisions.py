"""Evidence from what people have signed, and from how they have answered trouble."""

from collections import Counter
from collections.abc import Iterator
from functools import partial

from audits.catalogue import shipped
from audits.models import Stance
from audits.models.checklists import VENDORS
from audits.status import failed_audits, signed_audits
from registry.inventory.configuration import changed_since_signed
from registry.lifecycle.gates import lapsing_waivers
from registry.models import ChangeReview, Decision, Finding, Stage, StageChange
from retraining.adherence import clauses_of, summed_up
from tenure.formats import counted
from tenure_core import clock
from tenure_core.dates import show_day
from tenure_core.quoting import joined, quote

from .base import EvidenceItem, Holdings, Topic, is_self_approved, stance_of


def _audit(key: str | None, held: Holdings) -> Iterator[EvidenceItem]:
    audits = [audit for name, audit in signed_audits(held.version).items() if key in (None, name)]
    for audit in audits:
        tally = audit.tally()
        doubts = audit.weaknesses()
        if changed_since_signed(audit.version, audit.snapshot_key) or audit.is_too_shallow_for(held.model.tier):
            doubts.append("The version or its tier has changed since.")
        is_doubtful = doubts or audit.conditions or tally["partly"] or is_self_approved(audit)
        stance = stance_of(audit.has_failed or tally["not_met"], is_doubtful)
        text = " ".join([f"{audit.verdict}.", f"{audit.signature}.", audit.score(), *doubts])
        if audit.conditions:
            text = joined(text, " Conditions: ", quote(audit, "conditions"))
        yield EvidenceItem(stance, text, audit, audit.get_absolute_url(), audit.title)
    if not audits:
        yield EvidenceItem(Stance.NONE, "None is signed.")


def _vendor(held: Holdings) -> Iterator[EvidenceItem]:
    model = held.model
    link = held.version.url("registry:record")
    if model.origin in VENDORS:
        yield from _audit("vendor", held)
    elif model.origin:
        yield EvidenceItem(
            Stance.CONTEXT, f"It has no vendor. Its origin: {model.get_origin_display().lower()}.", model, link
        )
    else:
        yield EvidenceItem(Stance.NONE, "The inventory does not say whether it comes from a vendor.", link=link)


def _approval(held: Holdings) -> Iterator[EvidenceItem]:
    version = held.version
    moves = version.stage_changes.filter(to_stage__in=[Stage.APPROVED, Stage.LIVE]).exclude(signature=None)
    if move := moves.first():
        waived = [gate["title"] for gate in move.gates if gate["state"] == "waived"]
        doubts = [f"Waived: {', '.join(waived)}."] if waived else []
        if version.stage not in (Stage.APPROVED, Stage.LIVE, Stage.RETIRED):
            doubts.append(f"It no longer holds: the version is {version.get_stage_display().lower()}.")
        if failed_audits(version):
            doubts.append("The version has a failed audit.")
        stance = Stance.MIXED if doubts or is_self_approved(move) else Stance.SUPPORTS
        yield EvidenceItem(stance, " ".join([f"{move}.", f"{move.signature}.", *doubts]), move)
    elif version.lacks_approval:
        yield EvidenceItem(Stance.MISSING, "It is live, and no approval is on record.")
    elif review := version.decisions.filter(approves=True).first():
        yield EvidenceItem(Stance.MIXED, f"{review.signature}, at a review. No gate was judged.", review)
    elif version.was_approved:
        yield EvidenceItem(Stance.CONTEXT, f"Approved {show_day(version.approved_on) or 'before Tenure'}.", version)
    else:
        yield EvidenceItem(Stance.NONE, "This version has not been approved.")


def _exceptions(held: Holdings) -> Iterator[EvidenceItem]:
    version = held.version
    waivers = lapsing_waivers(version)
    for waiver in waivers:
        text = f"“{waiver.title}” {'was' if waiver.has_expired else 'is'} waived until {show_day(waiver.expires_on)}."
        yield EvidenceItem(
            Stance.AGAINST if waiver.has_expired else Stance.MIXED, f"{text} {waiver.signature}.", waiver
        )
    if version.restrictions_in_force:
        yield EvidenceItem(Stance.CONTEXT, joined("Its use is restricted: ", version.restrictions_in_force), version)
    elif not waivers:
        yield EvidenceItem(Stance.CONTEXT, "No waiver or restriction is in force.", is_nil=True)


def _agreement(held: Holdings) -> Iterator[EvidenceItem]:
    agreement = held.model.agreement
    if agreement:
        text = f"{agreement} is in force, with a review every {counted(agreement.review_months, 'month')}."
        yield EvidenceItem(Stance.SUPPORTS, f"{text} {agreement.signature}.", agreement)
    else:
        yield EvidenceItem(Stance.MISSING, "No signed agreement is in force.")


def _keeping(held: Holdings) -> Iterator[EvidenceItem]:
    clauses = clauses_of(held.model)
    if doubted := [each for each in clauses if not each.kept]:
        is_broken = any(each.kept is False for each in doubted)
        text = " ".join(["Not kept." if is_broken else "In doubt.", *map(str, doubted)])
        yield EvidenceItem(stance_of(is_broken, doubted), text)
    elif fired := [str(each) for each in clauses if each.has_fired]:
        yield EvidenceItem(Stance.MIXED, " ".join([f"{summed_up(clauses)}.", *fired]))
    elif clauses:
        yield EvidenceItem(Stance.SUPPORTS, f"Each of its {counted(len(clauses), 'clause')} is kept.")
    else:
        yield EvidenceItem(Stance.NONE, "This is judged once an agreement is in force and a version is live.")


def _review(held: Holdings) -> Iterator[EvidenceItem]:
    due = held.model.next_review_on
    last = Decision.objects.filter(version__model=held.model, completes_review=True).first()
    text = f"The last one: {last.get_outcome_display().lower()}. {last.signature}." if last else "None has been held."
    if held.model.review_is_overdue:
        yield EvidenceItem(Stance.AGAINST, f"{text} The next has been overdue since {show_day(due)}.", last)
    elif due:
        stance = Stance.SUPPORTS if last and not is_self_approved(last) else Stance.MIXED
        yield EvidenceItem(stance, f"{text} The next is due on {show_day(due)}.", last)
    else:
        yield EvidenceItem(Stance.CONTEXT if last else Stance.NONE, f"{text} None is scheduled.", last)


def _findings(held: Holdings) -> Iterator[EvidenceItem]:
    statuses = [finding.status for finding in Finding.objects.filter(version__model=held.model)]
    counts = [f"{count} {status}" for status, count in Counter(statuses).most_common()]
    is_open = not {"open", "answered"}.isdisjoint(statuses)
    stance = Stance.AGAINST if "overdue" in statuses else Stance.MIXED if is_open else Stance.CONTEXT
    text = f"{counted(len(statuses), 'finding')}: {', '.join(counts)}." if statuses else "None has been raised."
    yield EvidenceItem(stance, text, is_nil=not statuses)


def _incidents(held: Holdings) -> Iterator[EvidenceItem]:
    incidents = list(Finding.objects.filter(version__model=held.model).exclude(report_by=None))
    late = sum((each.reported_on or clock.today()) > each.report_by for each in incidents if each.report_by)
    reported = sum(each.reported_on is not None for each in incidents)
    text = f"{counted(len(incidents), 'incident')}: {reported} reported, {late} late."
    if incidents:
        yield EvidenceItem(Stance.AGAINST if late else Stance.CONTEXT, text)
    else:
        yield EvidenceItem(Stance.CONTEXT, "None is recorded.", is_nil=True)


def _events(held: Holdings) -> Iterator[EvidenceItem]:
    impacts = list(held.model.impacts.select_related("event"))
    waiting = [each for each in impacts if each.reviewed_on is None]
    is_late = any(each.event.review_by < clock.today() for each in waiting)
    if impacts:
        text = f"{counted(len(impacts), 'event')} recorded, {len(waiting)} not yet reviewed."
        yield EvidenceItem(Stance.AGAINST if is_late else Stance.CONTEXT, text)
    else:
        yield EvidenceItem(Stance.NONE, "None is recorded.")


def _changes(held: Holdings) -> Iterator[EvidenceItem]:
    parts = [
        counted(held.model.versions.count(), "version"),
        f"{counted(StageChange.objects.filter(version__model=held.model).count(), 'change')} of stage",
        counted(ChangeReview.objects.filter(version__model=held.model).count(), "signed change review"),
    ]
    yield EvidenceItem(Stance.CONTEXT, f"{', '.join(parts)}, each in the ledger.")


def _retirement(held: Holdings) -> Iterator[EvidenceItem]:
    signed = held.model.retirements.exclude(signature=None).filter(called_off_by=None)
    for each in signed:
        text = f"{each}: last day {show_day(each.last_day)}, records kept for {counted(each.keep_years, 'year')}."
        yield EvidenceItem(Stance.SUPPORTS, f"{text} {each.signature}.", each)
    if not signed:
        yield EvidenceItem(Stance.CONTEXT, "No retirement has been decided.", is_nil=True)


TOPICS = {
    "audit": Topic("Signed audit", "audits", partial(_audit, None)),
    **{
        f"audit:{key}": Topic(each.title, "audits", partial(_audit, key))
        for (key, _), each in sorted(shipped().items())
    },
    "vendor": Topic("Oversight of the vendor", "audits", _vendor),
    "approval": Topic("Approval for use", "approvals", _approval),
    "exceptions": Topic("Waivers and restrictions", "approvals", _exceptions),
    "agreement": Topic("Retraining agreement", "agreement", _agreement),
    "keeping": Topic("Keeping the agreement", "agreement", _keeping),
    "review": Topic("Periodic review", "reviews", _review),
    "findings": Topic("Findings", "findings", _findings),
    "incidents": Topic("Incidents", "findings", _incidents),
    "events": Topic("Outside events", "findings", _events),
    "changes": Topic("Changes over its life", "history", _changes),
    "retirement": Topic("Retirement", "retirement", _retirement),
}
