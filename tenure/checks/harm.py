"""Whether a period's outcomes show that its drift hurts."""

from dataclasses import dataclass, replace

from tenure.checks.base import Reference, Window
from tenure.checks.calibration import Calibration
from tenure.checks.outcomes.telling import breach_told
from tenure.checks.performance import Performance
from tenure.formats import counted


@dataclass(frozen=True)
class Harm:
    """Harm is shown, unknown, or neither. The sentence gives the evidence, or says what is lacking."""

    sentence: str
    shown: bool = False
    unknown: bool = False


def harm(reference: Reference, window: Window) -> Harm | None:
    """Whether performance or calibration, at their defaults, is worse than it was. None without usable outcomes."""
    checks = [check for check in (Calibration(), Performance()) if not check.unsuited(reference.schema)]
    # The window's earlier results are another check's.
    found = [(check, check.assess(reference, replace(window.drawn(weighted=True), earlier=()))) for check in checks]
    if not found or not (cases := len(found[0][1].own.cases)):
        return None
    breaches = [(check, breach) for check, part in found for breach in part.breaches]
    for check, breach in sorted(breaches, key=lambda pair: pair[1].look.group is not None):
        if not check.was_in_reference(reference, breach):
            return Harm(breach_told(breach, window.step), shown=True)
    if shortfall := next((part.shortfall for _, part in found if part.shortfall), None):
        return Harm(shortfall, unknown=True)
    if breaches:
        return Harm("No new harm is shown, but the model has the same fault as it had in the reference.")
    weighings = [part.weighing for _, part in found if part.weighing]
    if any(weighing.swings for weighing in weighings):
        return Harm("Harm is not ruled out: performance is down, but no more than in an ordinary period.")
    if any(weighing.verdict != "pass" for weighing in weighings):
        return Harm(f"None is shown, but {counted(cases, 'outcome')} are too few to rule it out.", unknown=True)
    return Harm(f"No harm is shown: {cases:,} outcomes pass {' and '.join(check.key for check in checks)}.")
