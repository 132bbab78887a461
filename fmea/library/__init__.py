"""Failure modes of models, ready to put on a worksheet: Tenure's own, and those that the organisation adds."""

import tomllib
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any, Literal, NamedTuple

from fmea.models import FailureMode, LibraryEntry, Worksheet
from fmea.models.fields import Interval
from tenure.checks.base import Check
from tenure.checks.catalogue import CHECKS
from tenure.drills.faults import FAULTS, SwappedColumns
from tenure.results import Part
from tenure.schema import Schema

from .traits import TRAITS, traits_of

USUAL_REACTION = "Find the cause, and decide whether the model can stay in use meanwhile."


class LibraryMode(Part):
    key: str
    title: str
    topic: str
    effects: list[str]
    causes: list[str]
    prevention: str = ""
    # The traits that a model must all have for it to be suggested.
    when: list[str] = []
    # A kind of check, or else what a person looks at and how often. "{column}" stands for the fault's column.
    check: str = ""
    parameters: dict[str, Any] = {}
    manual: str = ""
    every_days: int = Interval.QUARTER.value
    reaction: str = ""
    fault: str = ""
    size: float | None = None
    detail: str = ""
    # The role of the column that the fault is first put on.
    strikes: Literal["input", "group", "prediction"] = "input"
    # The id of an organisation's own.
    own: int | None = None

    @property
    def control(self) -> str:
        if self.check:
            return f"{CHECKS[self.check].title} check"
        return f"{self.manual} ({Interval(self.every_days).label.lower()})" if self.manual else ""

    @property
    def drill(self) -> str:
        return FAULTS[self.fault].title if self.fault else ""


class OfferedMode(Part):
    entry: LibraryMode
    fits: bool
    reason: str
    # Whether the worksheet has it already.
    is_taken: bool


class Suggestion(NamedTuple):
    name: str
    reaction: str
    check: Check | None = None
    every_days: int = Interval.QUARTER


@cache
def built_in() -> dict[str, LibraryMode]:
    topics = (tomllib.loads(path.read_text("utf-8")) for path in sorted(Path(__file__).parent.glob("*.toml")))
    return {
        key: LibraryMode(key=key, topic=topic["topic"], **entry)
        for topic in topics
        for key, entry in topic["modes"].items()
    }


def entries() -> dict[str, LibraryMode]:
    """The organisation's own come first."""
    return {entry.key: entry for entry in map(as_mode, LibraryEntry.objects.filter(is_active=True))} | built_in()


def as_mode(entry: LibraryEntry) -> LibraryMode:
    return LibraryMode(
        key=f"own-{entry.pk}",
        title=entry.title,
        topic=entry.topic,
        effects=entry.effect.splitlines(),
        causes=entry.cause.splitlines(),
        prevention=entry.prevention,
        when=entry.applies_to,
        check=entry.check_kind,
        manual=entry.watched,
        every_days=entry.every_days,
        reaction=entry.reaction,
        fault=entry.drill_fault,
        size=entry.drill_size,
        own=entry.pk,
    )


def offered(worksheet: Worksheet) -> list[OfferedMode]:
    traits, taken = traits_of(worksheet.version), set(worksheet.rows().values_list("library_key", flat=True))
    offers = []
    for entry in entries().values():
        fits, said = traits.issuperset(entry.when), " and ".join(TRAITS[trait] for trait in entry.when)
        reason = f"{'This model' if fits else 'For a model that'} {said}." if said else "It can befall any model."
        offers.append(OfferedMode(entry=entry, fits=fits, reason=reason, is_taken=entry.key in taken))
    return offers


def row_values(entry: LibraryMode, schema: Schema | None) -> dict[str, Any]:
    values = {
        "step": entry.topic,
        "failure_mode": entry.title,
        "effect": "\n".join(entry.effects),
        "cause": "\n".join(entry.causes),
        "prevention": entry.prevention,
        "library_key": entry.key,
        "drill_fault": entry.fault,
        "drill_size": entry.size,
        "drill_detail": entry.detail,
    }
    if entry.fault and schema:
        kind = FAULTS[entry.fault]
        # Where it takes either kind, the one that the fault lists first.
        columns = sorted(
            kind.columns_in(schema), key=lambda each: (each.role != entry.strikes, kind.kinds.index(each.kind))
        )
        values["drill_column"] = first = columns[0].name if columns else ""
        if first and kind is SwappedColumns:
            values["drill_detail"] = next(iter(SwappedColumns(1, first).partners(schema)), "")
    return values


def suggestion_for(row: FailureMode, known: Mapping[str, LibraryMode], schema: Schema | None) -> Suggestion | None:
    """The library's control, or else the first check that suits both the row's fault and the data."""
    entry, checks = known.get(row.library_key), list[Check]()
    reaction = (entry and entry.reaction) or USUAL_REACTION
    if entry and entry.check:
        parameters = {
            name: row.drill_column if value == "{column}" else value for name, value in entry.parameters.items()
        }
        checks.append(CHECKS[entry.check](**parameters))
    elif entry and entry.manual:
        return Suggestion(entry.manual, reaction, every_days=entry.every_days)
    checks += [CHECKS[key]() for key in row.fault.caught_by] if row.fault else []
    suited = next((check for check in checks if not schema or not check.unsuited(schema)), None)
    return Suggestion(suited.name, reaction, suited) if suited else None
