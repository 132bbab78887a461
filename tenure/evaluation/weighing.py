"""Weighs the readings of several stretches of periods, overall and in each subgroup, into one verdict."""

import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field

from tenure.evaluation.evidence import Comparison, Reading
from tenure.evaluation.pooling import MONTH_DAYS, Step, Stretch
from tenure.evaluation.subgroups import Group
from tenure.results import Verdict, worst
from tenure.stats.estimates import Z95

# A period's own figure fails an agreed limit on the evidence of a 95% interval, if periods are a month or more.
AGREED_P = 0.025
# Past its limit with a p-value this small, a stretch is no alarm, but a longer one cannot pass in its place.
SUSPECT_P = 0.035
# A fault has ended once the newest periods are better than those before them by so many standard errors: the first
# figure if they would pass alone, and otherwise the second.
RECOVERY_Z = (2.0, 3.0)


@dataclass(frozen=True, eq=False)
class Look:
    """One stretch of periods, read for all cases or for one subgroup."""

    stretch: Stretch
    group: Group | None
    cases: int
    reading: Reading

    def periods_needed(self, most_periods: float) -> int | None:
        """How many more like these would clear it. None if that is more than can be pooled."""
        growth = max([2 if self.reading.is_thin else 1, *(each.growth_needed for each in self.reading.required)])
        periods = self.stretch.periods
        return max(math.ceil(periods * (growth - 1)), 1) if periods * growth <= max(most_periods, 1) else None


@dataclass(frozen=True)
class Breach:
    comparison: Comparison
    look: Look
    verdict: Verdict
    # Whether it is a swing that has gone on for too long to be ordinary.
    lasting: bool = False

    @property
    def name(self) -> str:
        return f"{self.comparison.name}: {self.look.group or 'overall'}"

    def repeats(self, other: "Breach") -> bool:
        """Whether the other says it already: for the whole sample, or more exactly."""
        mine, theirs = self.comparison, other.comparison
        if other is self or other.verdict != "fail" or other.look.group not in (None, self.look.group):
            return False
        if mine.name == theirs.name:
            return mine.departure * theirs.departure > 0
        return mine.fallback and not theirs.fallback


@dataclass
class Weighing:
    step: Step
    yearly_rate: float
    # How many comparisons share that rate, overall and among the subgroups.
    tests: tuple[float, float]
    # Gravest first.
    breaches: list[Breach] = field(default_factory=list)
    # Beyond a limit and beyond chance, but no more so than the reference's own periods can be.
    swings: list[Breach] = field(default_factory=list)
    # What stands in the way of a pass without being a breach.
    doubts: list[Breach] = field(default_factory=list)
    # The names of this period's swings and breaches that are far enough out to be faults if they last.
    leaning: set[str] = field(default_factory=set)
    # For all cases and for each subgroup, the look that its verdict rests on, and that verdict.
    deciding: dict[Group | None, Look] = field(default_factory=dict)
    verdicts: dict[Group | None, Verdict] = field(default_factory=dict)
    # Whether earlier periods were left out, because their fault has ended.
    has_recovered: bool = False

    @classmethod
    def of(
        cls, looks: Mapping[Group | None, Sequence[Look]], step: Step, yearly_rate: float, leaned: Collection[str] = ()
    ) -> "Weighing":
        """Each group's looks come shortest first. `leaned` was `leaning` in each of the last few periods."""
        # Stretches of one group share most of their cases, so together they count as the root of their number.
        counts = {
            group: sum(len(look.reading.comparisons) for look in own) / math.sqrt(len(own) or 1)
            for group, own in looks.items()
        }
        weighing = cls(step, yearly_rate, (counts[None], sum(counts.values()) - counts[None]))
        for group, own in looks.items():
            if recent := _since_recovery(own):
                weighing.has_recovered |= group is None and len(recent) < len(own)
                weighing._weigh(group, recent, leaned)
        weighing.breaches.sort(
            key=lambda each: (
                each.verdict != "fail",
                each.look.group is not None,
                each.comparison.fallback,
                each.comparison.p_value if each.look.group else 0,
            )
        )
        return weighing

    @property
    def verdict(self) -> Verdict:
        """A subgroup that is merely too small holds back no pass."""
        return worst([self.verdicts[None], *(each.verdict for each in (*self.breaches, *self.doubts))])

    @property
    def periods_used(self) -> int:
        looks = [*self.deciding.values(), *(each.look for each in (*self.breaches, *self.doubts))]
        return max(look.stretch.periods for look in looks)

    def alpha(self, look: Look, comparison: Comparison) -> float:
        """By Bonferroni's rule, with half the rate kept for all cases together however many subgroups there are."""
        if comparison.agreed and look.group is None and look.stretch.periods == 1:
            return AGREED_P * min(self.step.days * 1.1 / MONTH_DAYS, 1)
        rate = self.step.share_of(self.yearly_rate, look.stretch.periods) / (2 if self.tests[1] else 1)
        return rate / self.tests[look.group is not None]

    def _weigh(self, group: Group | None, looks: Sequence[Look], leaned: Collection[str]) -> None:
        cleared = next((look for look in looks if look.reading.is_cleared), None)
        found: dict[object, Breach] = {}
        doubts = []
        # The period's own evidence comes first, and then that of the stretch which shows the fault most clearly.
        pairs = [(each, look) for look in looks for each in look.reading.comparisons if each.material]
        pairs.sort(key=lambda pair: pair[0].p_value if pair[1].stretch.periods > 1 else -1)
        for comparison, look in pairs:
            breach = self._breach(comparison, look, leaned)
            is_judged = look.stretch.periods == 1 or look is (cleared or looks[-1])
            is_crossing = breach.verdict == "warn" and comparison.agreed
            if breach.verdict == "inconclusive" or (is_crossing and (group or not is_judged)):
                if group is None and (_is_suspect(comparison) or (is_judged and comparison.is_contradicted)):
                    doubts.append(Breach(comparison, look, "inconclusive"))
            elif comparison.name not in found or (breach.verdict, found[comparison.name].verdict) == ("fail", "warn"):
                found[comparison.name] = breach
        breaches = sorted(found.values(), key=lambda each: (each.verdict != "fail", each.comparison.fallback))
        look = next((each.look for each in (*breaches, *doubts)), cleared or looks[-1])
        if group and not breaches:
            doubts = [Breach(each, look, "inconclusive") for each in look.reading.required if _is_clearly_out(each)]
        self.breaches += breaches
        self.doubts += doubts
        self.deciding[group] = look
        self.verdicts[group] = worst(
            [each.verdict for each in (*breaches, *doubts)] or ["pass" if cleared else "inconclusive"]
        )

    def _breach(self, comparison: Comparison, look: Look, leaned: Collection[str]) -> Breach:
        alpha = self.alpha(look, comparison)
        breach = Breach(comparison, look, comparison.verdict(alpha))
        if look.stretch.periods > 1 or comparison.p_value > alpha:
            return breach
        is_leaning = 0 < comparison.among_periods <= alpha**0.4
        if is_leaning:
            self.leaning.add(breach.name)
        if breach.verdict != "inconclusive":
            return breach
        if is_leaning and breach.name in leaned:
            return Breach(comparison, look, comparison.gravest, lasting=True)
        self.swings.append(breach)
        return breach


def _is_suspect(comparison: Comparison) -> bool:
    return comparison.required and comparison.material and comparison.p_value <= SUSPECT_P


def _is_clearly_out(comparison: Comparison) -> bool:
    """A small subgroup's limit is itself uncertain, where it comes from the reference."""
    slack = Z95 * comparison.expected_error
    return comparison.excludes(comparison.estimate.low - slack, comparison.estimate.high + slack)


def _since_recovery(looks: Sequence[Look]) -> Sequence[Look]:
    """Without the stretches that reach back into a fault which has ended."""
    suspects: dict[object, list[tuple[int, Comparison]]] = {}
    for place, look in enumerate(looks):
        for each in look.reading.comparisons:
            if each.material and each.p_value <= SUSPECT_P:
                suspects.setdefault(each.name, []).append((place, each))
    kept = len(looks)
    for found in suspects.values():
        # Against the stretch that shows the fault best, and not one that happens to begin with its worst period.
        place, old = min(found, key=lambda pair: pair[1].p_value)
        if ends := [at for at in range(place) if _is_over(old, looks[place], looks[at])]:
            kept = min(kept, next(at for at, _ in found if at > ends[0]))
    return looks[:kept]


def _is_over(old: Comparison, look: Look, newer: Look) -> bool:
    new = next((each for each in newer.reading.comparisons if each.name == old.name), None)
    if new is None or (new.material and new.p_value <= 0.1):
        return False
    # The newer cases are among the others, so the two estimates differ by less than independent ones would.
    error = old.error * math.sqrt(look.cases / newer.cases - 1)
    gain = math.copysign(1, old.departure) * (old.estimate.value - new.estimate.value)
    return gain > RECOVERY_Z[not newer.reading.is_cleared] * error
