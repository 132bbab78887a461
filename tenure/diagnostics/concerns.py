"""From what a diagnostic found to its verdict and sentence."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from pydantic import Field

from tenure.diagnostics.assurance import Assurance
from tenure.diagnostics.base import Diagnosis, Diagnostic
from tenure.evaluation.cases import NOT_FOLLOWED, Cases
from tenure.evaluation.sample import Sample
from tenure.evaluation.study import Study, unscored
from tenure.evaluation.wording import metric, sentence, written
from tenure.formats import counted, format_number, with_interval
from tenure.results import WORST_FIRST, Metric, Signal, Verdict
from tenure.stats.estimates import Z95, Estimate

MOST_SIGNALS = 8
MORE_CASES = "Gather more cases with known outcomes."
# How far beyond an agreed limit a fault is serious: below a least, and above a most as a share of it.
SERIOUS_SHORTFALL, SERIOUS_EXCESS = 0.05, 0.25
# The least such margin above a share, which may be agreed at 0.
SERIOUS_SHARE = 0.02


@dataclass(frozen=True)
class Concern:
    verdict: Verdict
    # Whole sentences, or a clause that starts in lower case and lacks its full stop.
    message: str
    # Where it differs from the diagnostic's usual advice.
    advice: str = ""
    columns: Sequence[str] = ()
    # Of one that `Judged.upheld` is yet to weigh: whether it is large enough to matter, and its p-value.
    material: bool = True
    p_value: float = 0.0
    # A few words, for a cell of a table.
    gist: str = ""
    # These become the signal's.
    key: str = ""
    group: str | None = None
    figure: Metric | Estimate | None = None
    limit: float | None = None
    reference: float | None = None


class Judged(Diagnostic):
    """A diagnostic of many tests. A fault counts only if it is both large enough to matter and beyond chance."""

    false_alarm_rate: float = Field(
        default=0.002,
        gt=0,
        le=0.2,
        title="False-alarm rate",
        description="How often a sound model may raise an alarm by chance, over all of this diagnostic's tests.",
    )

    def unsuited(self, study: Study) -> str | None:
        return unscored(study)

    def upheld(self, concerns: Sequence[Concern]) -> list[Concern]:
        """By Bonferroni's rule."""
        return [each for each in concerns if each.material and each.p_value * len(concerns) <= self.false_alarm_rate]

    def doubts(self, concerns: Sequence[Concern]) -> list[Concern]:
        """Where none is upheld, one that is large enough to matter still stands against a pass."""
        likeliest = sorted((each for each in concerns if each.material), key=lambda each: each.p_value)[:1]
        return [
            replace(
                each,
                verdict="inconclusive",
                message=f"{each.message.rstrip('.')}; that may be chance, so more cases are needed",
                advice=MORE_CASES,
            )
            for each in likeliest
        ]


def conclude(
    key: str,
    concerns: Sequence[Concern],
    all_well: str,
    advice: str = "",
    assurance: Assurance | None = None,
    **parts: Any,
) -> Diagnosis:
    """The first of the gravest concerns speaks for the whole, and each becomes a signal. `parts` are the rest.

    Without any, `assurance` says whether a pass is earned.
    """
    if assurance and not concerns:
        all_well = f"{all_well} {sentence(assurance.clause)}"
        if math.isfinite(assurance.detectable):
            parts["detectable"] = {assurance.key: abs(assurance.detectable - assurance.expected)}
        if not assurance.comparison.is_cleared:
            figures: dict[str, Any] = {"key": assurance.key, "figure": assurance.found, "limit": assurance.limit}
            concerns = [Concern("inconclusive", all_well, MORE_CASES, **figures)]
    if not concerns:
        return Diagnosis(verdict="pass", summary=all_well, **parts)
    ordered = sorted(concerns, key=lambda concern: WORST_FIRST.index(concern.verdict))
    if len(ordered) > MOST_SIGNALS:
        parts["notes"] = [*parts.get("notes", []), f"Only {MOST_SIGNALS} of {len(ordered):,} faults are spelt out."]
    signals = [_signal(key, concern) for concern in ordered[:MOST_SIGNALS]]
    first = signals[0]
    advice = ordered[0].advice or advice
    return Diagnosis(verdict=first.verdict, summary=first.message, advice=advice, signals=signals, **parts)


def _signal(key: str, concern: Concern) -> Signal:
    message = concern.message if concern.message.endswith((".", "?", ".”")) else sentence(concern.message)
    figure = concern.figure if isinstance(concern.figure, Metric) else metric("", concern.figure)
    return Signal(
        check=key,
        key=concern.key or concern.verdict,
        verdict=concern.verdict,
        columns=list(concern.columns),
        group=concern.group,
        message=message,
        value=figure.value,
        low=figure.low,
        high=figure.high,
        limit=concern.limit,
        reference=concern.reference,
    )


def too_few(cases: Cases, least: int, least_subjects: int = 10) -> Diagnosis | None:
    if len(cases) < least:
        summary = f"Only {counted(len(cases), 'case')} can be used; at least {least:,} are needed."
    elif cases.subjects is not None and cases.units < least_subjects:
        summary = f"The cases come from only {counted(cases.units, 'subject')}; at least {least_subjects} are needed."
    else:
        return None
    return insufficient(NOT_FOLLOWED if isinstance(cases, Sample) and not cases.followed else summary, cases)


def insufficient(summary: str, cases: Cases) -> Diagnosis:
    return Diagnosis(
        verdict="insufficient", summary=summary, advice=MORE_CASES, rows_used=len(cases), notes=cases.notes
    )


def too_little(lack: str, subject: str = "The data") -> Concern:
    return Concern("insufficient", f"{subject} has {lack}.", MORE_CASES, key="too_few")


def unjudged(description: str, lack: str, advice: str, key: str = "no_limit") -> Concern:
    """For a result that only describes. `lack` is a clause that says why."""
    return Concern("inconclusive", f"{description.removesuffix('.')}; {lack}.", advice, key=key)


def rows_bound(default: int, most: int = 1_000_000) -> Any:
    return Field(default=default, ge=100, le=most, title="Most rows", description="Of more, a random sample is used.")


def agreed_limit(title: str, most: float | None = 1) -> Any:
    return Field(default=None, ge=0, le=most, title=title, description="An agreed limit. Empty for none.")


def against_limits(limits: dict[str, float | None], metrics: dict[str, Metric], advice: str) -> list[Concern]:
    """Each limit is named `least_` or `most_` and then its metric. It fails if the whole interval is beyond it."""
    concerns = []
    for name, limit in limits.items():
        side, _, key = name.partition("_")
        if limit is None:
            continue
        figure = metrics.get(key)
        if figure is None or figure.value is None:
            reason = figure.reason if figure else "This kind of model has no such measure."
            message = f"The agreed limit {name} could not be judged. {reason}"
            remedy = "Remove the limit, or give the data that it needs."
            concerns.append(Concern("insufficient", message, remedy, key=key, limit=limit))
        elif concern := _against_limit(key, figure, limit, side == "least", advice):
            concerns.append(concern)
    return concerns


def _against_limit(key: str, figure: Metric, limit: float, is_least: bool, advice: str) -> Concern | None:
    value = figure.value or 0
    low, high = (-math.inf, math.inf) if figure.low is None or figure.high is None else (figure.low, figure.high)
    if is_least:
        margin = -SERIOUS_SHORTFALL
    else:
        margin = max(SERIOUS_EXCESS * limit, SERIOUS_SHARE if figure.style == "share" else 1e-9)
    found = Estimate(value, low, high, (high - low) / (2 * Z95), math.inf)
    # A sound model is taken to lie where this one does, or else just within the limit.
    expected = value if (limit - value) * margin > 0 else limit - margin
    test = Assurance(
        key, found, limit, "{}", expected, limit + margin, "share" if figure.style == "share" else "number"
    )
    certain = test.comparison.excludes(low, high)
    verdict = replace(test.comparison, agreed=True, p_value=0 if certain else 1).verdict(alpha=0.025)
    if verdict == "pass":
        return None
    stated, agreed = (
        f"{figure.label} is {with_interval(figure)}",
        f"the agreed limit of {written(limit, figure.style)}",
    )
    if verdict == "inconclusive":
        clause, advice = f"{stated}, within {agreed}, but {test.clause}", MORE_CASES
    else:
        clause = (
            f"{stated}, {'below' if is_least else 'above'} {agreed}{'' if certain else ', though perhaps by chance'}"
        )
    return Concern(verdict, sentence(clause), advice, key=key, figure=figure, limit=limit)


def format_p_value(p_value: float) -> str:
    return "p < 0.001" if p_value < 0.001 else f"p = {format_number(p_value, 2)}"
