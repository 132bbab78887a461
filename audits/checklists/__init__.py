"""Checklists are data files named ID-EDITION.toml. A released file never changes: a change is a new edition."""

import tomllib
from collections import Counter
from functools import cache
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, StringConstraints, model_validator

DEFAULT_CHECKLIST = "crisp-dm"
MOST_QUESTIONS = 300
# From the shallowest. A model that is not rated yet is held to the highest.
TIERS = ("low", "medium", "high")
FROM_TIER = {"low": "Every tier", "medium": "Medium and high risk", "high": "High risk only"}

Name = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=200)]


def reaches(tier: str, from_tier: str) -> bool:
    return TIERS.index(tier or TIERS[-1]) >= TIERS.index(from_tier)


class Part(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", str_strip_whitespace=True)


class Question(Part):
    # The same in every edition, which is how a repeat audit finds the last answer.
    id: str = Field(pattern=r"^[a-z0-9][a-z0-9-]*$", max_length=60)
    task: Name
    question: str = Field(min_length=1)
    guidance: str = ""
    # Keys of `audits.offers.TOPICS`.
    evidence: list[str] = []
    from_tier: Literal["low", "medium", "high"] = "low"
    # Whether the answer must name the person whose judgement it is.
    needs_name: bool = False


class Phase(Part):
    title: Name
    questions: list[Question] = Field(min_length=1)


class Checklist(Part):
    id: str
    edition: int
    title: Name
    about: str = ""
    phases: list[Phase] = Field(min_length=1)

    @model_validator(mode="after")
    def _can_be_asked(self) -> Self:
        ids = [question.id for phase in self.phases for question in phase.questions]
        if len(ids) > MOST_QUESTIONS:
            raise ValueError(f"A checklist may have at most {MOST_QUESTIONS} questions.")
        for noun, names in (("question id", ids), ("phase", [phase.title for phase in self.phases])):
            if repeated := [name for name, count in Counter(names).items() if count > 1]:
                raise ValueError(f"The {noun} “{repeated[0]}” appears twice.")
        return self

    @property
    def questions(self) -> dict[str, Question]:
        return {question.id: question for phase in self.phases for question in phase.questions}

    @property
    def subject(self) -> str:
        return self.title.removesuffix(" audit")

    @property
    def depths(self) -> dict[str, int]:
        """How many questions each tier is asked, from the highest."""
        return {tier: len(self.asked_of(tier)) for tier in reversed(TIERS)}

    def asked_of(self, tier: str) -> list[tuple[Phase, Question]]:
        return [(phase, each) for phase in self.phases for each in phase.questions if reaches(tier, each.from_tier)]


@cache
def shipped() -> dict[tuple[str, int], Checklist]:
    loaded = (Checklist(**tomllib.loads(file.read_text("utf-8"))) for file in Path(__file__).parent.glob("*.toml"))
    return {(checklist.id, checklist.edition): checklist for checklist in loaded}
