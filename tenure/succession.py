"""A new version's columns are what its predecessor's were, unless someone states otherwise."""

from collections.abc import Mapping
from typing import Any, get_args

import numpy as np

from tenure.errors import Refused
from tenure.evaluation.scale import Scale
from tenure.roles import as_texts
from tenure.schema import SINGLE_ROLES, Column, Role, Schema
from tenure.tables import Preview, Source, Table, propose_schema, read_table, settle_schema
from tenure.tables.formats import open_source
from tenure.tables.kinds import FEW_VALUES, are_whole, sample
from tenure.tables.levels import read_levels
from tenure.tables.proposal import COLUMN_KEYWORDS, draft_schema, roles_named, shown_day_order
from tenure.tables.raw import Raw
from tenure.tables.reading import Reader

TAKEN_OVER = "Whatever is not stated is taken over from the version before."
# The model does not see these, so one that loses its role does not become an input.
UNSEEN: tuple[Role, ...] = (*SINGLE_ROLES, "class_probability", "protected")


def schema_after(before: Schema | None, source: Source, name: str | None = None, **said: Any) -> Schema:
    """As `propose_schema`, with the rest from `before`. A keyword that is an empty string says that there is none."""
    if before is None:
        return propose_schema(source, name=name, **without_blanks(said))
    named = [column for keyword in COLUMN_KEYWORDS for column in as_texts(said.get(keyword))]
    raw = open_source(source, name, [*named, *(column.name for column in before.columns)])
    try:
        schema = settle_schema(source, _draft(raw, before, said), name)
        _refuse_another_output(source, name, schema, said)
    except Refused as refusal:
        raise Refused(f"{refusal} {TAKEN_OVER}") from None
    return schema


def guess_after(before: Schema, preview: Preview, source: Source, name: str | None = None) -> Schema:
    """For a person to confirm. The preview's guess serves for a role whose earlier column is gone."""
    raw = open_source(source, name)
    known = _known_columns(raw, before)
    held = {column.role for column in known.values()}
    guessed: dict[str, list[str]] = {}
    for column in preview.schema.columns:
        if column.name not in known and column.role not in ("input", *held):
            guessed.setdefault(column.role, []).append(column.name)
    try:
        return _draft(raw, before, guessed)
    except Refused:
        return preview.schema.changed(zone=before.zone)


def without_blanks(said: Mapping[str, Any]) -> dict[str, Any]:
    return {keyword: value for keyword, value in said.items() if any(as_texts(value))}


def _known_columns(raw: Raw, before: Schema) -> dict[str, Column]:
    """By the file's own header."""
    headers = raw.matching(column.name for column in before.columns)
    return {header: before.column(name) for name, header in headers.items()}


def _draft(raw: Raw, before: Schema, given: Mapping[str, Any]) -> Schema:
    said = {keyword: value for keyword, value in given.items() if value is not None}
    known = _known_columns(raw, before)
    stated, _ = roles_named(raw, without_blanks(said))
    roles = _roles(known, stated, said)
    kept = {role: header for header, role in roles.items() if header in known and known[header].role == role}
    keywords = _settings(raw, before, kept, said) | said
    pairs = dict(before.class_pairs)
    for role in get_args(Role):
        if role not in ("input", "class_probability"):
            keywords[role] = [header for header in roles if roles[header] == role]
    if "class_probability" not in said:
        shares = {header: known[header].name for header in roles if roles[header] == "class_probability"}
        keywords["class_probability"] = {header: pairs[old] for header, old in shares.items()} if pairs else [*shares]
    draft = draft_schema(raw, without_blanks(keywords))

    is_same_task = {"target", "prediction"} <= kept.keys() and not said.keys() & {"positive", "negative", "duration"}
    free: tuple[Role, ...] = ("input", "aside", "ignore", *(("target", "prediction") if is_same_task else ()))
    categories = raw.matching(as_texts(said.get("categorical"))).values()
    columns = [
        _with_earlier_kind(Reader(raw, draft, strict=True), column, known[column.name])
        if column.name in known and column.role in free and column.name not in categories
        else column
        for column in draft.columns
    ]
    draft = draft.changed(columns=columns)
    # An order of day and month that the new file itself shows comes first.
    if "day_first" not in said and shown_day_order(Reader(raw, draft)) is None:
        return draft.changed(day_first=before.day_first)
    return draft


def _roles(known: Mapping[str, Column], stated: Mapping[str, Role], said: Mapping[str, Any]) -> dict[str, Role]:
    """A keyword that is given replaces the earlier one."""
    roles: dict[str, Role] = {}
    for header, column in known.items():
        if column.role not in said:
            roles[header] = column.role
        elif column.role in UNSEEN:
            roles[header] = "aside"
    return roles | dict(stated)


def _settings(raw: Raw, before: Schema, kept: Mapping[Role, str], said: Mapping[str, Any]) -> dict[str, Any]:
    """A setting describes a column, and lasts only while that column keeps its role."""
    settings: dict[str, Any] = {"zone": before.zone, "decimal": before.decimal}
    if "duration" in kept:
        settings |= {"horizon": before.horizon, "duration_unit": before.duration_unit}
    if "target" in kept and not said.keys() & {"positive", "negative", "class_probability"}:
        yes = list(before.yes_values or filter(None, [before.positive]))
        if _holds_any(raw, kept["target"], yes):
            settings |= {"positive": yes, "negative": before.no_values}
    if "prediction" in kept and (not before.band_order or _holds_any(raw, kept["prediction"], before.band_order)):
        settings |= before.model_dump(include={"band_order", "scale", "higher_is_safer"})
        if bool(said.get("higher_is_safer", before.higher_is_safer)) == bool(before.higher_is_safer):
            settings["favourable"] = before.favourable
    return settings


def _holds_any(raw: Raw, header: str, labels: list[str] | tuple[str, ...]) -> bool:
    """An empty column rules nothing out."""
    held = {label.casefold() for label in read_levels(raw.cells(header)).labels}
    return not held or not held.isdisjoint(label.casefold() for label in labels)


def _with_earlier_kind(reader: Reader, column: Column, earlier: Column) -> Column:
    """Unless the cells are no longer of that kind, as where bands of income have become amounts."""
    if column.kind == earlier.kind:
        return column
    as_before = column.model_copy(update={"kind": earlier.kind})
    if earlier.kind in ("category", "text"):
        levels = sample(reader.cells(column))
        are_amounts = column.kind == "number" and levels.distinct > FEW_VALUES and not are_whole(levels)
        return column if are_amounts else as_before
    try:
        reader.decode(as_before)
    except Refused:
        return column
    return as_before


def _refuse_another_output(source: Source, name: str | None, schema: Schema, said: Mapping[str, Any]) -> None:
    """A retrained model may give other numbers under the same heading, and the old reading would turn its verdicts."""
    prediction = schema.named("prediction")
    is_percentage = schema.scale == "percentage" and said.get("scale") is None
    is_directed = schema.higher_is_safer is not None and said.get("higher_is_safer") is None
    if prediction is None or not (is_percentage or is_directed):
        return
    table = read_table(source, schema, name)
    if is_percentage and not (table.numbers(prediction) > 1).any():
        raise Refused(f"{prediction} was a percentage, but now never exceeds 1. State its scale.")
    if is_directed and _runs_the_other_way(table, prediction):
        effect = "less likely" if schema.higher_is_safer else "likelier"
        raise Refused(
            f"A higher {prediction} made the outcome {effect}, but this reference shows the opposite. State which way "
            "it runs."
        )


def _runs_the_other_way(table: Table, prediction: str) -> bool:
    values = table.numbers(prediction)
    risks = np.negative(values) if table.schema.higher_is_safer else values
    undirected = table.schema.changed(scale="score", higher_is_safer=None)
    return Scale.of(table.with_columns({prediction: risks}, undirected)).higher_is_safer
