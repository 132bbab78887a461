"""Failure modes of models, ready to put on a worksheet: Tenure's own, and those that the organisation adds."""

import tomllib
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any, Literal, NamedTuple

from django.core.exceptions import ValidationError

from fmea.models import FailureMode, LibraryEntry, Worksheet
from fmea.models.fields import ControlInterval
from monitoring.models import Feed
from registry.models import Version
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
    every_days: int = ControlInterval.QUARTER.value
    reaction: str = ""
    fault: str = ""
    size: float | None = None
    detail: str = ""
    # The role of the columns that the fault is meant for.
    strikes: Literal["input", "group", "prediction"] = "input"
    # The id of an organisation's own.
    own: int | None = None

    @property
    def control(self) -> str:
        if self.check:
            return f"{CHECKS[self.check].title} check"
        return f"{self.manual} ({ControlInterval(self.every_days).label.lower()})" if self.manual else ""

    @property
    def only_warns(self) -> bool:
        return bool(self.check) and not CHECKS[self.check](**self.parameters).can_fail

    @property
    def drill(self) -> str:
        return FAULTS[self.fault].title if self.fault else ""

    def columns_in(self, schema: Schema | None) -> list[str]:
        """Those that its fault could strike."""
        suited = FAULTS[self.fault].columns_in(schema) if self.fault and schema else []
        roles = ("input", "group") if self.strikes == "input" else (self.strikes,)
        return [each.name for each in [each for each in suited if each.role in roles] or suited]


class OfferedMode(Part):
    entry: LibraryMode
    fits: bool
    reason: str
    # Whether the worksheet has it already.
    is_taken: bool
    # Those that its fault could strike.
    columns: list[str]


class Suggestion(NamedTuple):
    name: str
    reaction: str
    check: Check | None = None
    every_days: int = ControlInterval.QUARTER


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
        check=entry.check_kind if entry.check_kind in CHECKS else "",
        manual=entry.watched,
        every_days=entry.every_days,
        reaction=entry.reaction,
        fault=entry.drill_fault if entry.drill_fault in FAULTS else "",
        size=entry.drill_size,
        own=entry.pk,
    )


def schema_of(version: Version) -> Schema | None:
    return feed.schema if (feed := Feed.of(version)) else None


def offered(worksheet: Worksheet) -> list[OfferedMode]:
    traits = traits_of(worksheet.version)
    taken = set(worksheet.rows().values_list("library_key", flat=True))
    offers = []
    schema = schema_of(worksheet.version)
    for entry in entries().values():
        fits = traits.issuperset(entry.when)
        said = " and ".join(TRAITS[trait] for trait in entry.when)
        reason = f"{'This model' if fits else 'For a model that'} {said}." if said else "It can befall any model."
        is_taken = entry.key in taken
        columns = entry.columns_in(schema)
        offers.append(OfferedMode(entry=entry, fits=fits, reason=reason, is_taken=is_taken, columns=columns))
    return offers


def row_values(entry: LibraryMode, schema: Schema | None, column: str = "") -> dict[str, Any]:
    """The fault goes on `column`, or on the only one that suits it. Among several, none is guessed."""
    columns = entry.columns_in(schema)
    if column and column not in columns:
        raise ValidationError(f"The fault of “{entry.title}” cannot strike the column {column}.")
    column = columns[0] if len(columns) == 1 else column
    detail = entry.detail
    if schema and column and entry.fault == SwappedColumns.key:
        detail = next(iter(SwappedColumns(1, column).partners(schema)), "")
    return {
        "step": entry.topic,
        "failure_mode": entry.title,
        "effect": "\n".join(entry.effects),
        "cause": "\n".join(entry.causes),
        "prevention": entry.prevention,
        "library_key": entry.key,
        "drill_fault": entry.fault,
        "drill_size": entry.size,
        "drill_column": column,
        "drill_detail": detail,
    }


def suggestion_for(row: FailureMode, known: Mapping[str, LibraryMode], schema: Schema | None) -> Suggestion | None:
    """The library's control, or else the first check that suits both the row's fault and the data."""
    entry = known.get(row.library_key)
    checks = list[Check]()
    reaction = (entry and entry.reaction) or USUAL_REACTION
    if entry and entry.check:
        if "{column}" in entry.parameters.values() and not row.drill_column:
            return None
        parameters = {
            name: row.drill_column if value == "{column}" else value for name, value in entry.parameters.items()
        }
        checks.append(CHECKS[entry.check](**parameters))
    elif entry and entry.manual:
        return Suggestion(entry.manual, reaction, every_days=entry.every_days)
    checks += [CHECKS[key]() for key in row.fault.caught_by] if row.fault else []
    suited = next((check for check in checks if not schema or not check.unsuited(schema)), None)
    return Suggestion(suited.name, reaction, suited) if suited else None
