"""The questionnaire that gives a model its risk tier."""

from collections.abc import Mapping
from typing import NamedTuple

from registry.models.policies import Tier


class RiskQuestion(NamedTuple):
    text: str
    # They score 0, 1 and 2.
    answers: tuple[str, str, str]


QUESTIONS = {
    "harm": RiskQuestion(
        "What is the worst that wrong predictions could plausibly do?",
        (
            "Waste some time or a small sum",
            "Cause a material loss, or a harm that can be put right",
            "Harm someone’s health, rights or livelihood, or threaten the organisation",
        ),
    ),
    "reach": RiskQuestion(
        "How much depends on it?",
        (
            "A few cases, or one team’s work",
            "A product, ward or department",
            "Most customers or patients, regulatory reports, or other important models",
        ),
    ),
    "oversight": RiskQuestion(
        "What stands between a prediction and its effect?",
        (
            "It is one of several things that an expert weighs",
            "A person decides, but seldom departs from it",
            "Nothing: it acts by itself",
        ),
    ),
    "opacity": RiskQuestion(
        "How well can its workings be checked?",
        (
            "It is simple, and we can see all of it",
            "It is complex, but we have its code and data",
            "We cannot see inside it, or it changes by itself",
        ),
    ),
    "feedback": RiskQuestion(
        "How soon would it show if the model had gone wrong?",
        ("Within days", "Within months", "After a year or more, or never"),
    ),
}
HIGH_FROM = 7
MEDIUM_FROM = 4
RULE = (
    f"Each question’s answers score 0, 1 and 2, from the top. The tier is high if the first scores 2 or the total is "
    f"{HIGH_FROM} or more, and medium if the first scores 1 or the total is {MEDIUM_FROM} or more."
)


def tier_from(scores: Mapping[str, int]) -> Tier:
    """Grave harm makes a model high-risk, and material harm medium, whatever else is true of it."""
    total = sum(scores.values())
    if scores["harm"] == 2 or total >= HIGH_FROM:
        return Tier.HIGH
    return Tier.MEDIUM if scores["harm"] == 1 or total >= MEDIUM_FROM else Tier.LOW


def answers_in_words(scores: Mapping[str, int]) -> dict[str, str]:
    return {question.text: question.answers[scores[key]] for key, question in QUESTIONS.items() if key in scores}


def tiers_by_harm_and_total() -> list[list[str]]:
    """So that a page can show the tier as it is answered, without a second copy of the rule."""
    totals = range(2 * len(QUESTIONS) + 1)
    return [[tier_from({"harm": harm, "rest": total - harm}).value for total in totals] for harm in range(3)]
