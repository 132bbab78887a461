"""From what a diagnostic found to its verdict and sentence."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from pydantic import Field

from tenure.checks.outcomes.reading import sentence, with_interval
from tenure.diagnostics.base import Diagnosis
from tenure.formats import format_number, format_share
from tenure.results import WORST_FIRST, Metric, Signal, Verdict


@dataclass(frozen=True)
class Concern:
    verdict: Verdict
    message: str
    advice: str
    columns: Sequence[str] = ()


def conclude(key: str, concerns: Sequence[Concern], all_well: str, **parts: Any) -> Diagnosis:
    """The gravest concern speaks for the whole, and each becomes a signal."""
    if not concerns:
        return Diagnosis(verdict="pass", summary=all_well, **parts)
    ordered = sorted(concerns, key=lambda concern: WORST_FIRST.index(concern.verdict))
    signals = [Signal(check=key, verdict=c.verdict, columns=list(c.columns), message=c.message) for c in ordered]
    first = ordered[0]
    return Diagnosis(verdict=first.verdict, summary=first.message, advice=first.advice, signals=signals, **parts)


def too_little(lack: str, subject: str = "The data") -> Concern:
    return Concern("insufficient", f"{subject} has {lack}.", "Gather more cases with known outcomes.")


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
            concerns.append(Concern("insufficient", message, "Remove the limit, or give the data that it needs."))
            continue
        sign, nearest = (1, figure.high) if side == "least" else (-1, figure.low)
        if sign * figure.value < sign * limit:
            certain = nearest is not None and sign * nearest < sign * limit
            written = format_share(limit) if figure.style == "share" else format_number(limit)
            clause = (
                f"{figure.label} is {with_interval(figure)}, {'below' if sign > 0 else 'above'} the agreed limit of "
                f"{written}{'' if certain else ', though perhaps by chance'}"
            )
            concerns.append(Concern("fail" if certain else "warn", sentence(clause), advice))
    return concerns


def format_chance(chance: float) -> str:
    return "p < 0.001" if chance < 0.001 else f"p = {format_number(chance, 2)}"
