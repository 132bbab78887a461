"""From possible faults to a verdict. A fault counts only if it is both large enough to matter and beyond chance."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from pydantic import Field

from tenure.checks.columns.wording import gravest_first
from tenure.checks.outcomes.check import MOST_SIGNALS
from tenure.checks.outcomes.reading import sentence
from tenure.diagnostics.base import Diagnosis, Diagnostic, Study
from tenure.diagnostics.cases import Cases, unscored
from tenure.diagnostics.trust.sample import NOT_FOLLOWED
from tenure.formats import counted, format_interval, format_value
from tenure.results import Metric, Series, Signal, Verdict

Row = list[str | int | float | None]


@dataclass(frozen=True)
class Concern:
    # Whole sentences, or a clause that starts in lower case and lacks its full stop.
    message: str
    material: bool
    # The p-value.
    chance: float = 0.0
    verdict: Verdict = "warn"
    columns: Sequence[str] = ()


class Judged(Diagnostic):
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
        return [each for each in concerns if each.material and each.chance * len(concerns) <= self.false_alarm_rate]

    def conclude(self, faults: Sequence[Concern], all_well: str, advice: str, **parts: Any) -> Diagnosis:
        """`faults` have been upheld, and the most telling comes first. `parts` are the rest of the Diagnosis."""
        if not faults:
            return Diagnosis(verdict="pass", summary=all_well, **parts)
        signals = gravest_first([self._signal(fault) for fault in faults])
        if len(signals) > MOST_SIGNALS:
            parts["notes"] = [*parts.get("notes", []), f"Only {MOST_SIGNALS} of {len(signals):,} faults are spelt out."]
        first = signals[0]
        return Diagnosis(
            verdict=first.verdict, summary=first.message, advice=advice, signals=signals[:MOST_SIGNALS], **parts
        )

    def _signal(self, fault: Concern) -> Signal:
        message = fault.message if fault.message.endswith((".", "?")) else sentence(fault.message)
        return Signal(check=self.key, verdict=fault.verdict, columns=list(fault.columns), message=message)


def too_few(cases: Cases, least: int, least_subjects: int = 10) -> Diagnosis | None:
    subjects = None if cases.subjects is None else int(np.count_nonzero(np.bincount(cases.subjects)))
    if len(cases) < least:
        summary = f"Only {counted(len(cases), 'case')} can be used; at least {least:,} are needed."
    elif subjects is not None and subjects < least_subjects:
        summary = f"The cases come from only {counted(subjects, 'subject')}; at least {least_subjects} are needed."
    else:
        return None
    return insufficient(NOT_FOLLOWED if NOT_FOLLOWED in cases.notes else summary, cases)


def insufficient(summary: str, cases: Cases) -> Diagnosis:
    advice = "Supply more cases with known outcomes."
    return Diagnosis(verdict="insufficient", summary=summary, advice=advice, rows_used=len(cases), notes=cases.notes)


def cells(figure: Metric) -> Row:
    return [format_value(figure), format_interval(figure)]


def points(name: str, labels: Sequence[str], figures: Sequence[Metric]) -> Series:
    return Series(
        name=name,
        style="points",
        x=list(labels),
        y=[figure.value for figure in figures],
        low=[figure.low for figure in figures],
        high=[figure.high for figure in figures],
    )


def guide(name: str, labels: Sequence[str], level: float) -> Series:
    return Series(name=name, style="guide", x=list(labels), y=[level] * len(labels))
