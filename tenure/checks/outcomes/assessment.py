"""Which limits a period's outcomes have crossed, overall and in each subgroup."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from tenure.checks.outcomes.cases import Scored
from tenure.checks.outcomes.reading import Reading, Trial
from tenure.evaluation.subgroups import Group
from tenure.evaluation.wording import sentence
from tenure.results import Result, Verdict

# A swing is a fault in this many periods running.
LASTING = 3


@dataclass(frozen=True)
class Breach:
    trial: Trial
    group: Group | None
    verdict: Verdict
    # The reference was beyond the same limit, and this is not a whole limit worse.
    standing: bool
    # Far enough out among the reference's periods to be a fault if it lasts, and whether it has.
    leaning: bool = False
    lasting: bool = False

    @property
    def name(self) -> str:
        return f"{self.trial.key}: {self.group or 'overall'}"

    @property
    def message(self) -> str:
        clause = f"where {self.group}, {self.trial.message}" if self.group else self.trial.message
        remarks = [
            " Chance could explain that in a sample of this size." * (self.verdict == "warn"),
            " The reference was already beyond this limit." * self.standing,
            f" It has been past the limit for at least {LASTING} periods running." * self.lasting,
        ]
        return sentence(clause) + "".join(remarks)

    def repeats(self, other: "Breach") -> bool:
        """Whether the other says it already: for the whole sample, or more exactly."""
        mine, theirs = self.trial, other.trial
        if other is self or other.verdict != "fail" or other.group not in (None, self.group):
            return False
        if mine.key == theirs.key:
            return mine.departure * theirs.departure > 0
        return mine.fallback and not theirs.fallback


@dataclass(frozen=True)
class Assessment:
    scored: Scored
    overall: Reading = field(default_factory=Reading)
    # Why no verdict can be given.
    shortfall: str | None = None
    subgroups: dict[Group, Reading] = field(default_factory=dict)
    sizes: dict[Group, int] = field(default_factory=dict)
    breaches: list[Breach] = field(default_factory=list)
    # Beyond a limit and beyond chance, but no more so than the reference's own periods can be.
    swings: list[Breach] = field(default_factory=list)

    @property
    def carried(self) -> dict[str, float]:
        return {breach.name: 1 for breach in (*self.breaches, *self.swings) if breach.leaning}

    def after(self, earlier: Sequence[Result]) -> "Assessment":
        """With each swing that has lasted counted as a breach."""
        recent = earlier[1 - LASTING :]
        lasting = [
            swing
            for swing in self.swings
            if swing.leaning and sum(swing.name in result.carried for result in recent) == LASTING - 1
        ]
        breaches = [*self.breaches, *(replace(swing, lasting=True) for swing in lasting)]
        breaches.sort(key=lambda breach: (breach.verdict != "fail", breach.group is not None))
        return replace(self, breaches=breaches, swings=[swing for swing in self.swings if swing not in lasting])
