"""The shape of a checklist, and which tiers each question is asked of."""

from typing import Literal, Self

from pydantic import Field, model_validator

from audits.datafiles import ID_PATTERN, Name, Strict, refuse_repeats

DEFAULT_CHECKLIST = "crisp-dm"
MOST_QUESTIONS = 300
# From the shallowest. A model that is not rated yet is held to the highest.
TIERS = ("low", "medium", "high")
FROM_TIER = {"low": "Every tier", "medium": "Medium and high risk", "high": "High risk only"}


def reaches(tier: str, from_tier: str) -> bool:
    return TIERS.index(tier or TIERS[-1]) >= TIERS.index(from_tier)


class ChecklistQuestion(Strict):
    # The same in every edition, which is how a repeat audit finds the last answer.
    id: str = Field(pattern=ID_PATTERN, max_length=60)
    task: Name
    question: str = Field(min_length=1)
    guidance: str = ""
    # Keys of `audits.evidence.TOPICS`.
    evidence: list[str] = []
    from_tier: Literal["low", "medium", "high"] = "low"
    # Whether the answer must name the person whose judgement it is.
    needs_name: bool = False


class Phase(Strict):
    title: Name
    questions: list[ChecklistQuestion] = Field(min_length=1)


class Checklist(Strict):
    id: str = Field(pattern=ID_PATTERN)
    edition: int
    title: Name
    about: str = ""
    phases: list[Phase] = Field(min_length=1)

    @model_validator(mode="after")
    def _can_be_asked(self) -> Self:
        ids = [question.id for phase in self.phases for question in phase.questions]
        if len(ids) > MOST_QUESTIONS:
            raise ValueError(f"A checklist may have at most {MOST_QUESTIONS} questions.")
        refuse_repeats("question id", ids)
        refuse_repeats("phase", (phase.title for phase in self.phases))
        return self

    @property
    def questions(self) -> dict[str, ChecklistQuestion]:
        return {question.id: question for phase in self.phases for question in phase.questions}

    @property
    def subject(self) -> str:
        return self.title.removesuffix(" audit")

    @property
    def depths(self) -> dict[str, int]:
        """How many questions each tier is asked, from the highest."""
        return {tier: len(self.asked_of(tier)) for tier in reversed(TIERS)}

    def asked_of(self, tier: str) -> list[tuple[Phase, ChecklistQuestion]]:
        return [(phase, each) for phase in self.phases for each in phase.questions if reaches(tier, each.from_tier)]
