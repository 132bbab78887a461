"""Checklists are data files named ID-EDITION.toml. A released file never changes, because audits are pinned to it."""

import tomllib
from functools import cache
from pathlib import Path

from pydantic import BaseModel

DEFAULT_CHECKLIST = "crisp-dm"


class Question(BaseModel):
    id: str
    task: str
    question: str
    guidance: str


class Phase(BaseModel):
    title: str
    questions: list[Question]


class Checklist(BaseModel):
    id: str
    edition: int
    title: str
    phases: list[Phase]

    @property
    def questions(self) -> dict[str, Question]:
        return {question.id: question for phase in self.phases for question in phase.questions}


@cache
def checklists() -> dict[tuple[str, int], Checklist]:
    loaded = (Checklist(**tomllib.loads(file.read_text("utf-8"))) for file in Path(__file__).parent.glob("*.toml"))
    return {(checklist.id, checklist.edition): checklist for checklist in loaded}


def newest_checklists() -> dict[str, Checklist]:
    return {name: checklist for (name, _), checklist in sorted(checklists().items())}
