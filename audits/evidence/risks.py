"""Evidence from the FMEA, its control plan and drills, and from the guard."""

from collections.abc import Callable, Iterator
from functools import partial

from django.utils.text import capfirst

from audits.models import Stance
from fmea.rating import BLIND
from fmea.status.records import MOST_NAMED, RowStatus
from guards.models import GuardRevision
from registry.inventory.configuration import changed_since_signed
from registry.models import Health
from tenure.drills.report import RELIABLY
from tenure.formats import counted, format_share, listed
from tenure.guard.judging import is_reliable
from tenure.guard.screening import is_needed

from .base import EvidenceItem, Holdings, Topic, stance_of


def _fmea(held: Holdings) -> Iterator[EvidenceItem]:
    worksheet = held.worksheet
    sheet = held.sheet
    if worksheet is None or sheet is None:
        yield EvidenceItem(Stance.MISSING, "There is none.")
    elif sheet.signature is None:
        yield EvidenceItem(
            Stance.MISSING, f"Revision {sheet.revision} is an unapproved draft.", link=worksheet.get_absolute_url()
        )
    else:
        rows = f"{counted(len(sheet.rows), 'row')}, {sum(row.is_important for row in sheet.rows)} of them important"
        adverse = [_unacceptable(row) for row, _ in sheet.unacceptable_rows()]
        doubts = [
            *_of_rows("Without a needed justification", [row for row in sheet.rows if row.unjustified]),
            *_of_rows("With an overdue action", [x for x in sheet.rows if x.action and x.action.state == "overdue"]),
        ]
        if changed_since_signed(worksheet.version, "fmea"):
            doubts.append("The version has changed since.")
        stance = stance_of(adverse, doubts or sheet.signature.self_approved)
        text = " ".join([f"Revision {sheet.revision}: {rows}.", *adverse, *doubts, f"{sheet.signature.text}."])
        yield EvidenceItem(stance, text, worksheet, worksheet.get_absolute_url(), sheet.title)


def _unacceptable(row: RowStatus) -> str:
    state = "accepted by the approver" if row.is_accepted else "not accepted"
    return f"{capfirst(row.label)} has an unacceptable risk, {state}."


def _of_rows(heading: str, rows: list[RowStatus]) -> list[str]:
    return [f"{heading}: {listed([row.label for row in rows], MOST_NAMED)}."] if rows else []


def _is_inconclusive(row: RowStatus) -> bool:
    return any(control.status == Health.INCONCLUSIVE for control in row.controls)


def _controls(held: Holdings) -> Iterator[EvidenceItem]:
    sheet = held.sheet
    controls = [control for row in sheet.rows for control in row.controls] if sheet else []
    if sheet is None or not controls:
        yield EvidenceItem(Stance.MISSING, "No control is recorded.")
        return
    working = sum(control.is_working for control in controls)
    adverse = [f"Important failure modes with no working control: {len(sheet.unguarded)}."] if sheet.unguarded else []
    doubts = [
        *_of_rows("Watched only by checks that can only warn", [row for row in sheet.rows if row.opens_no_finding]),
        *_of_rows("With a check that has changed since approval", [row for row in sheet.rows if row.has_changed_check]),
        *_of_rows("With a check that is inconclusive", [row for row in sheet.rows if _is_inconclusive(row)]),
    ]
    if sheet.signature is None:
        doubts.append("The plan is not approved.")
    count = f"{counted(len(controls), 'control')} with an owner and a reaction, {working} of them working."
    stance = stance_of(adverse, doubts or working < len(controls))
    yield EvidenceItem(stance, " ".join([count, *adverse, *doubts]), held.worksheet)


def _drills(held: Holdings) -> Iterator[EvidenceItem]:
    """By what they caught. A team that rates a blind control as blind is honest, but the control is still blind."""
    sheet = held.sheet
    drilled = [(row, row.drill) for row in sheet.rows if row.drill] if sheet else []
    if sheet is None or not drilled:
        yield EvidenceItem(Stance.NONE, "None has been run.")
        return
    drilled.sort(key=lambda each: each[1].report.detection.value)
    results = [f"{format_share(drill.report.detection.value)} in {row.label}" for row, drill in drilled]
    gaps = [(row, row.gap) for row, _ in drilled if row.gap]
    doubts = [
        *(f"Detection in {row.label}: {gap.basis.lower()}." for row, gap in gaps),
        *_of_rows("Stale", [row for row, drill in drilled if drill.stale]),
        *_of_rows("Important, and not drilled", [row for row in sheet.rows if row.is_important and not row.drill]),
    ]
    if sheet.signature is None:
        doubts.append("The plan is not approved.")
    is_blind = any(drill.report.rating >= BLIND for _, drill in drilled)
    is_unreliable = any(drill.report.detection.value < RELIABLY for _, drill in drilled)
    stance = stance_of(is_blind or any(gap.signature is None for _, gap in gaps), doubts or is_unreliable)
    count = f"{len(drilled)} of {counted(len(sheet.rows), sheet.rated_by.subject)} drilled."
    text = " ".join([count, f"The controls caught {listed(results, MOST_NAMED)}.", *doubts])
    yield EvidenceItem(stance, text, held.worksheet)


def _unusual(record: GuardRevision) -> str:
    spec = record.guard.spec
    return f"It withholds cases beyond {spec.limits.outlier:g} standard deviations. {record.trade_sentence}"


def _unreliable(record: GuardRevision) -> str:
    spec = record.guard.spec
    withheld = sum(not any(is_reliable(each, spec.limits) for each in region.records) for region in spec.regions)
    return f"It knows the error in {counted(len(spec.regions), 'region')}, and withholds cases in {withheld}."


def _inputs(record: GuardRevision) -> str:
    spec = record.guard.spec
    needed = sum(is_needed(each, spec.limits) for each in spec.inputs)
    return f"It screens {counted(len(spec.inputs), 'input')}. A case that lacks any of {needed} of them is withheld."


def _interval(record: GuardRevision) -> str:
    return f"Each answer carries a {format_share(record.guard.spec.coverage)} interval."


def _limits(record: GuardRevision) -> str:
    return "Its limits can be adjusted in Tenure. Each change is a new revision, which an approver signs."


def _routing(record: GuardRevision) -> str:
    spec = record.guard.spec
    if len(spec.predictors) == 1:
        return "It guards one model, so there is no choice to make."
    return f"It chooses among {len(spec.predictors)} models, by their error in each region."


def _guard(describe: Callable[[GuardRevision], str], held: Holdings) -> Iterator[EvidenceItem]:
    """A guard shows what would be withheld. Whether production calls it is for the auditor to see."""
    if held.guard is None:
        yield EvidenceItem(Stance.NONE, "No guard is approved in Tenure.")
    else:
        text = f"{describe(held.guard)} (Revision {held.guard.number}. {held.guard.signature}.)"
        yield EvidenceItem(Stance.CONTEXT, text, held.guard, held.guard.get_absolute_url())


GUARDS = {
    "unusual": ("unusual cases", _unusual),
    "unreliable": ("unreliable regions", _unreliable),
    "inputs": ("missing and invalid inputs", _inputs),
    "interval": ("intervals", _interval),
    "limits": ("adjustable limits", _limits),
    "routing": ("choice of model", _routing),
}
TOPICS = {
    "fmea": Topic("FMEA or hazard log", "fmea", _fmea),
    "controls": Topic("Control plan", "fmea", _controls),
    "drills": Topic("Drills", "fmea", _drills),
    **{f"guard:{key}": Topic(f"Guard: {name}", "guard", partial(_guard, how)) for key, (name, how) in GUARDS.items()},
}
