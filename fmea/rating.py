"""The three ways to rate a failure mode. Each gives a score and a priority of H, M or L."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from typing import Literal, cast

from django.utils.text import capfirst

from tenure.results import Part

Priority = Literal["H", "M", "L"]
PRIORITY_NAMES: dict[str, str] = {"H": "High", "M": "Medium", "L": "Low"}
# What the guidance to DCB0129 and DCB0160 calls a risk of 4 or 5, of 3, and of 1 or 2.
ACCEPTABILITY: dict[str, str] = {"H": "Unacceptable", "M": "Undesirable", "L": "Acceptable"}
# Such an effect is not always a High priority, so it is flagged apart.
GRAVE_SEVERITY = 9
# A measured detection rating this much worse than the team's needs a justification.
GAP = 3
# From this measured rating, a control does not count as working.
BLIND = 8

# AIAG-VDA 2019. Each band is named by its lowest rating. A row is one band of severity; a group within it is one band
# of occurrence; and a group's letters go through the bands of detection.
SEVERITY_BANDS = (9, 7, 4, 2, 1)
OCCURRENCE_BANDS = (8, 6, 4, 2, 1)
DETECTION_BANDS = (7, 5, 2, 1)
PRIORITIES = (
    ("HHHH", "HHHH", "HHHM", "HMLL", "LLLL"),
    ("HHHH", "HHHM", "HMMM", "MMLL", "LLLL"),
    ("HHMM", "MMML", "MLLL", "LLLL", "LLLL"),
    ("MMLL", "LLLL", "LLLL", "LLLL", "LLLL"),
    ("LLLL", "LLLL", "LLLL", "LLLL", "LLLL"),
)

# DCB0129 and DCB0160. A row is one likelihood, from very low, and its digits go through the severities.
HAZARD_RISKS = ("11223", "12234", "22334", "23345", "34455")
HAZARD_NAMES = {
    "hazard_severity": ("Minor", "Significant", "Considerable", "Major", "Catastrophic"),
    "hazard_likelihood": ("Very low", "Low", "Medium", "High", "Very high"),
}


class RatedRisk(Part):
    score: int
    priority: Priority
    name: str
    text: str


@dataclass(frozen=True, kw_only=True)
class RatingMethod:
    label: str
    # The first says how bad the effect is.
    fields: tuple[str, ...]
    steps: int
    score_label: str
    top_score: int
    judge: Callable[..., RatedRisk]
    # The priorities that need an action or a justification.
    urgent: str = "H"
    priority_names: Mapping[str, str]
    # What it calls a worksheet, a row, an urgent row, and a rating after the action.
    noun: str = "FMEA"
    subject: str = "failure mode"
    urgency: str = "A High priority"
    anew: str = "New"

    @property
    def title(self) -> str:
        return capfirst(self.noun)

    @cached_property
    def _risks(self) -> dict[tuple[int | None, ...], RatedRisk]:
        return {each: self.judge(*each) for each in product(range(1, self.steps + 1), repeat=len(self.fields))}

    def risk(self, ratings: Sequence[int | None]) -> RatedRisk | None:
        return self._risks.get(tuple(ratings))

    def gravity(self, ratings: Sequence[int | None]) -> int | None:
        """How bad the effect is, out of ten."""
        return (first := ratings[0]) and first * 10 // self.steps

    def rank(self, ratings: Sequence[int | None]) -> tuple[int, ...]:
        """Higher is worse, whichever the method."""
        risk = self.risk(ratings)
        by_risk = (1 + "LMH".index(risk.priority), 1000 * risk.score // self.top_score) if risk else (0, 0)
        return *by_risk, self.gravity(ratings) or 0

    def table(self) -> list[tuple[int, str]]:
        """Every answer, with the last rating turning fastest, for the grid to look up as people type."""
        return [(risk.score, risk.priority) for risk in self._risks.values()]


def action_priority(severity: int, occurrence: int, detection: int) -> Priority:
    row = PRIORITIES[_band(severity, SEVERITY_BANDS)]
    return cast(Priority, row[_band(occurrence, OCCURRENCE_BANDS)][_band(detection, DETECTION_BANDS)])


def written(field: str, rating: int | None) -> str | int | None:
    """A hazard's ratings go by name."""
    return HAZARD_NAMES[field][rating - 1] if rating and field in HAZARD_NAMES else rating


def _band(rating: int, bands: tuple[int, ...]) -> int:
    return next(index for index, lowest in enumerate(bands) if rating >= lowest)


def _graded(score: int, high: int, medium: int) -> Priority:
    return "H" if score >= high else "M" if score >= medium else "L"


def _by_three(severity: int, occurrence: int, detection: int) -> RatedRisk:
    rpn = severity * occurrence * detection
    priority = action_priority(severity, occurrence, detection)
    text = f"S{severity} × O{occurrence} × D{detection} = {rpn}"
    return RatedRisk(score=rpn, priority=priority, name=PRIORITY_NAMES[priority], text=text)


def _overall(score: int) -> RatedRisk:
    priority = _graded(score, high=8, medium=4)
    return RatedRisk(score=score, priority=priority, name=PRIORITY_NAMES[priority], text=f"{score} out of 10")


def _by_matrix(severity: int, likelihood: int) -> RatedRisk:
    risk = int(HAZARD_RISKS[likelihood - 1][severity - 1])
    how_bad = HAZARD_NAMES["hazard_severity"][severity - 1]
    how_likely = HAZARD_NAMES["hazard_likelihood"][likelihood - 1]
    priority = _graded(risk, high=4, medium=3)
    text = f"{how_bad}, {how_likely.lower()} likelihood: risk {risk}"
    return RatedRisk(score=risk, priority=priority, name=ACCEPTABILITY[priority], text=text)


SOD = "sod"
OVERALL = "priority"
HAZARD = "hazard"
METHODS = {
    SOD: RatingMethod(
        label="Severity, occurrence and detection, with RPN and Action Priority",
        fields=("severity", "occurrence", "detection"),
        steps=10,
        score_label="RPN",
        top_score=1000,
        judge=_by_three,
        priority_names=PRIORITY_NAMES,
    ),
    OVERALL: RatingMethod(
        label="One overall priority out of ten, for a quick workshop",
        fields=("overall_priority",),
        steps=10,
        score_label="Score",
        top_score=10,
        judge=_overall,
        priority_names=PRIORITY_NAMES,
    ),
    HAZARD: RatingMethod(
        label="The NHS 5 × 5 hazard matrix, for a clinical hazard log",
        fields=tuple(HAZARD_NAMES),
        steps=5,
        score_label="Risk",
        top_score=5,
        judge=_by_matrix,
        urgent="HM",
        priority_names=ACCEPTABILITY,
        noun="hazard log",
        subject="hazard",
        urgency="A risk of 3 or more",
        anew="Residual",
    ),
}
# The highest rating of each field that holds one.
STEPS = {name: method.steps for method in METHODS.values() for name in method.fields}
