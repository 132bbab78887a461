"""Maps from a framework's clauses to the topics of evidence that bear on them. Each is a dated data file."""

import re
import tomllib
from datetime import date
from functools import cache
from pathlib import Path

from audits.checklists import Part
from tenure.errors import Refused

FOLDER = Path(__file__).parent


class Clause(Part):
    id: str
    asks: str
    # Keys of `audits.offers.TOPICS`.
    evidence: list[str] = []
    # What the clause needs that Tenure does not hold.
    elsewhere: str = ""


class Framework(Part):
    id: str
    title: str
    dated: date
    about: str
    # What the map was made from.
    basis: str
    clauses: list[Clause]


def read_map(file: Path) -> Framework:
    return Framework(**tomllib.loads(file.read_text("utf-8")))


@cache
def frameworks() -> dict[str, Framework]:
    """The newest map of each."""
    maps = sorted(map(read_map, FOLDER.glob("*.toml")), key=lambda each: (each.id, each.dated))
    return {each.id: each for each in maps}


def framework_named(name: str) -> Framework:
    """By its id, or by any part of its title that no other has, such as “SS1/23”."""

    def plain(text: str) -> str:
        return re.sub(r"[\W_]", "", text).casefold()

    found = [
        each for each in frameworks().values() if plain(name) in plain(each.id) or plain(name) in plain(each.title)
    ]
    if len(found) != 1:
        raise Refused(f"The frameworks are {', '.join(frameworks())}.")
    return found[0]
