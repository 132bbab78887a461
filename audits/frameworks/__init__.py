"""Maps from a framework's clauses to the topics of evidence that bear on them. Each is a dated data file."""

import re
from datetime import date
from functools import cache
from pathlib import Path
from typing import Self

from django.core.files import File
from django.db.models import Max
from pydantic import Field, model_validator

from audits.datafiles import ID_PATTERN, Name, Strict, checked, read_shipped, read_upload, refuse_repeats
from audits.evidence import require_topics
from audits.models import OwnFramework
from tenure.errors import Refused
from tenure_core.access import require
from tenure_core.ledger.write import writing
from tenure_core.models import Actor

MOST_CLAUSES = 300


class FrameworkClause(Strict):
    id: Name
    asks: str = Field(min_length=1, max_length=1000)
    # Keys of `audits.evidence.TOPICS`.
    evidence: list[str] = []
    # What the clause needs that Tenure does not hold.
    elsewhere: str = Field("", max_length=1000)

    @model_validator(mode="after")
    def _leads_somewhere(self) -> Self:
        if not (self.evidence or self.elsewhere):
            raise ValueError("Give its `evidence`, or say in `elsewhere` what Tenure does not hold.")
        return self


class Framework(Strict):
    id: str = Field(pattern=ID_PATTERN, max_length=40)
    title: Name
    dated: date
    about: str
    # What the map was made from.
    basis: str
    clauses: list[FrameworkClause] = Field(min_length=1, max_length=MOST_CLAUSES)

    @model_validator(mode="after")
    def _clauses_differ(self) -> Self:
        refuse_repeats("clause", (clause.id for clause in self.clauses))
        return self


@cache
def _shipped() -> list[Framework]:
    maps = (read_shipped(Framework, file) for file in Path(__file__).parent.glob("*.toml"))
    return sorted(maps, key=lambda each: (each.id, each.dated))


def frameworks() -> dict[str, Framework]:
    """The newest map of each. One that the organisation uploaded takes the place of Tenure's with the same id."""
    newest = OwnFramework.objects.order_by().values("key").annotate(newest=Max("pk")).values("newest")
    own = (Framework(**each.content) for each in OwnFramework.objects.filter(pk__in=newest).order_by("key"))
    return {each.id: each for each in (*_shipped(), *own)}


def framework_named(name: str) -> Framework:
    """By its id, or by any part of its title that no other has, such as “SS1/23”."""

    def plain(text: str) -> str:
        return re.sub(r"[\W_]", "", text).casefold()

    known = frameworks()
    if name in known:
        return known[name]
    found = [each for each in known.values() if plain(name) in plain(each.id) or plain(name) in plain(each.title)]
    if len(found) != 1:
        raise Refused(f"The frameworks are {', '.join(known)}.")
    return found[0]


def import_framework(actor: Actor, file: File) -> Framework:
    require(actor, "administer")
    framework = checked(Framework, read_upload(file))
    require_topics(topic for clause in framework.clauses for topic in clause.evidence)
    with writing(actor, "administer") as write:
        write.add(OwnFramework(key=framework.id, content=framework.model_dump(mode="json")), "uploaded")
    return framework
