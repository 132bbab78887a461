"""Evidence from the FMEA, its control plan and drills, and from the guard."""

from collections.abc import Callable, Iterator
from functools import partial

from audits.models import Stance
from tenure.formats import counted, format_share
from tenure.guard import describing
from tenure.guard.spec import Spec

from .base import Held, Holdings, Topic


def _fmea(held: Holdings) -> Iterator[Held]:
    worksheet, sheet = held.worksheet, held.sheet
    if worksheet is None or sheet is None:
        yield Held(Stance.MISSING, "There is none.", held.version.url("fmea:tab"))
    elif sheet.signature is None:
        yield Held(Stance.MISSING, f"Revision {sheet.revision} is an unapproved draft.", worksheet.get_absolute_url())
    else:
        rows = f"{counted(len(sheet.rows), 'row')}, {sum(row.is_important for row in sheet.rows)} of them important"
        text = f"Revision {sheet.revision}: {rows}. {sheet.signature.text}."
        stance = Stance.AGAINST if sheet.unacceptable else Stance.SUPPORTS
        yield Held(stance, " ".join([text, *sheet.unacceptable]), worksheet.get_absolute_url(), worksheet, sheet.title)


def _controls(held: Holdings) -> Iterator[Held]:
    sheet, link = held.sheet, held.version.url("fmea:tab")
    controls = [control for row in sheet.rows for control in row.controls] if sheet else []
    if sheet is None or not controls:
        yield Held(Stance.MISSING, "No control is recorded.", link)
        return
    working, bare = sum(control.is_working for control in controls), len(sheet.unguarded)
    text = f"{counted(len(controls), 'control')} with an owner and a reaction, {working} of them working."
    text += f" Important failure modes with no working control: {bare}." * bool(bare)
    text += " The plan is not approved." * (sheet.signature is None)
    is_whole = sheet.signature and working == len(controls)
    yield Held(Stance.AGAINST if bare else Stance.SUPPORTS if is_whole else Stance.MIXED, text, link, held.worksheet)


def _drills(held: Holdings) -> Iterator[Held]:
    rows, link = held.sheet.rows if held.sheet else [], held.version.url("fmea:tab")
    drilled = [row for row in rows if row.drill]
    if not drilled:
        yield Held(Stance.NONE, "None has been run.", link)
        return
    gaps = [(row, row.gap) for row in drilled if row.gap]
    stale = sum(bool(row.drill and row.drill.stale) for row in drilled)
    said = [f"{len(drilled)} of {counted(len(rows), 'failure mode')} drilled" + f", {stale} stale" * bool(stale)]
    said += [f"Detection in row {row.number}: {gap.basis.lower()}" for row, gap in gaps]
    is_unanswered = any(gap.signature is None for _, gap in gaps)
    stance = Stance.AGAINST if is_unanswered else Stance.MIXED if gaps or stale else Stance.SUPPORTS
    yield Held(stance, f"{'. '.join(said)}.", link, held.worksheet)


def _unusual(spec: Spec) -> str:
    return f"It withholds cases beyond {spec.limits.outlier:g} standard deviations."


def _unreliable(spec: Spec) -> str:
    withheld = sum(str(row[-1]).startswith("Withheld") for row in describing.regions_table(spec).rows)
    return f"It knows the error in {counted(len(spec.regions), 'region')}, and withholds cases in {withheld}."


def _inputs(spec: Spec) -> str:
    needed = sum("Withheld" in row[2:3] for row in describing.inputs_table(spec).rows)
    return f"It screens {counted(len(spec.inputs), 'input')}. A case that lacks any of {needed} of them is withheld."


def _interval(spec: Spec) -> str:
    return f"Each answer carries a {format_share(spec.coverage)} interval."


def _limits(spec: Spec) -> str:
    return "Its limits can be adjusted in Tenure. Each change is a new revision, which an approver signs."


def _routing(spec: Spec) -> str:
    if len(spec.predictors) == 1:
        return "It guards one model, so there is no choice to make."
    return f"It chooses among {len(spec.predictors)} models, by their error in each region."


def _guard(describe: Callable[[Spec], str], held: Holdings) -> Iterator[Held]:
    """A guard shows what would be withheld. Whether production calls it is for the auditor to see."""
    if held.guard is None:
        yield Held(Stance.NONE, "No guard is approved in Tenure.", held.version.url("guards:tab"))
    else:
        said = describe(held.guard.guard.spec)
        if describe is _unusual:
            said += f" {held.guard.trade_sentence}"
        text = f"{said} (Revision {held.guard.number}. {held.guard.signature}.)"
        yield Held(Stance.CONTEXT, text, held.guard.get_absolute_url(), held.guard)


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
