"""Making a schema from a reference, and filling in what the reference settles for later files."""

import re
from collections.abc import Mapping
from contextlib import suppress
from typing import Any, get_args

import numpy as np
import pyarrow.compute as pc

from tenure.errors import Refused
from tenure.formats import quoted, quoted_list
from tenure.roles import KEYWORDS, as_texts
from tenure.schema import Column, DecimalMark, Kind, Role, Schema
from tenure.tables.bands import evident_order
from tenure.tables.directions import settle_directions
from tenure.tables.formats import Source, open_source
from tenure.tables.kinds import FEW_VALUES, are_whole, propose_kind, sample
from tenure.tables.levels import plain_label, read_levels
from tenure.tables.numbers import is_number
from tenure.tables.outcomes import NOT_YET_KNOWN, classes_of, evident_positive, same_class
from tenure.tables.raw import BadCell, Raw, Wanted
from tenure.tables.reading import Reader, typed_table
from tenure.tables.table import Table
from tenure.tables.times import read_times

KIND_OF_ROLE: dict[Role, Kind] = {
    "time": "time",
    "id": "text",
    "group": "category",
    "duration": "number",
    "subject": "text",
    "class_probability": "number",
    "weight": "number",
    "protected": "category",
}
COLUMN_KEYWORDS = [name for name, keyword in KEYWORDS.items() if keyword.shape == "column"]
SETTINGS = [name for name in KEYWORDS if name in Schema.model_fields and name != "positive"]
MAX_CLASSES = 1_000
MAX_BANDS = 30


def propose_schema(source: Source, *, name: str | None = None, **said: Any) -> Schema:
    """Propose each column's kind from the reference, and give it the role stated here or else `input`.

    Parameters
    ----------
    source : DataFrame or path
        The reference.
    name : str, optional
        What a refusal calls the file.
    **said
        The roles, which `tenure check --help` explains one by one.
        One column each: `target`, `prediction`, `time`, `id`, `subject`, `weight` and `duration`.
        A column or a list: `group`, `protected`, `categorical`, `aside`, `ignore` and `class_probability`.
        What outcomes and predictions mean: `positive`, `negative`, `scale`, `higher_is_safer`, `favourable`,
        `band_order`, `horizon` and `duration_unit`.
        How to read the file: `zone`, `day_first` and `decimal`.

    Returns
    -------
    Schema

    Examples
    --------
    >>> import pandas as pd
    >>> from tenure.tables import propose_schema, read_table
    >>> rows = pd.DataFrame({"site": ["north", "south"] * 20, "p": [0.2, 0.7] * 20, "y": [0, 1] * 20})
    >>> schema = propose_schema(rows, target="y", prediction="p", group="site")
    >>> schema.task, read_table(rows, schema).rows
    ('binary', 40)
    """
    raw = _open_reference(source, name, said)
    return _settle(raw, draft_schema(raw, said))


def read_reference(source: Source, **said: Any) -> Table:
    """The rows by the schema that `propose_schema` gives, for which the file is opened only once."""
    raw = _open_reference(source, None, said)
    return typed_table(Reader(raw, _settle(raw, draft_schema(raw, said))))


def _open_reference(source: Source, name: str | None, said: Mapping[str, Any]) -> Raw:
    if unknown := sorted(said.keys() - KEYWORDS.keys()):
        raise TypeError(f"There is no keyword {unknown[0]}. The keywords for columns are {', '.join(KEYWORDS)}.")
    named = [column for each in COLUMN_KEYWORDS for column in as_texts(said.get(each))]
    return open_source(source, name, Wanted(named, fractions=True))


def draft_schema(raw: Raw, said: Mapping[str, Any]) -> Schema:
    """What the keywords and the kinds of the cells give, before it is checked against the reference."""
    roles, pairs = roles_named(raw, said)
    stated: dict[str, Kind] = {_header(raw, column): "category" for column in as_texts(said.get("categorical"))}
    stated |= {header: KIND_OF_ROLE[role] for header, role in roles.items() if role in KIND_OF_ROLE}
    kinds = {header: stated.get(header) or propose_kind(raw, header) for header in raw.headers}
    yes, no = (_labels(said.get(side)) for side in ("positive", "negative"))
    outcome = {"yes_values": yes, "no_values": no} if len(yes) > 1 or no else {"positive": next(iter(yes), None)}
    columns = propose_columns(raw, kinds, roles, has_positive=bool(yes or no))
    return Schema.checked(columns=columns, **outcome, **_settings(said), class_pairs=pairs)


def amend_schema(source: Source, schema: Schema, name: str | None = None, **said: Any) -> Schema:
    """The schema with these keywords said anew. A column that loses its role is set aside."""
    if fixed := sorted(said.keys() & {"positive", "negative", "categorical", "target", "prediction"}):
        raise Refused(f"To change {fixed[0]}, give the whole layout.")
    raw = open_source(source, name, [column.name for column in schema.columns])
    roles, pairs = roles_named(raw, said)
    columns = []
    for column in schema.columns:
        role = roles.get(column.name, "aside" if column.role in said else column.role)
        kind = column.kind if role == column.role else KIND_OF_ROLE.get(role, column.kind)
        columns.append(Column(name=column.name, kind=kind, role=role))
    paired = {"class_pairs": pairs} if "class_probability" in said else {}
    return _settle(raw, schema.changed(columns=columns, **_settings(said), **paired))


def _settings(said: Mapping[str, Any]) -> dict[str, Any]:
    """The keywords that the schema keeps as they are."""
    settings = {name: said[name] for name in SETTINGS if said.get(name) is not None}
    if "band_order" in settings:
        settings["band_order"] = [plain_label(band) for band in as_texts(settings["band_order"])]
    return settings


def roles_named(raw: Raw, said: Mapping[str, Any]) -> tuple[dict[str, Role], list[tuple[str, str]]]:
    """The role of each header that was given one, and the class of each that was written as COLUMN=CLASS."""
    roles: dict[str, Role] = {}
    pairs = []
    for role in get_args(Role):
        for written in as_texts(said.get(role)):
            column, label = _column_and_class(raw, written) if role == "class_probability" else (written, None)
            header = _header(raw, column)
            if (other := roles.setdefault(header, role)) != role:
                raise Refused(f"{column} is given as both {other} and {role}. A column has one role.")
            if label is not None:
                pairs.append((header, plain_label(label)))
    return roles, pairs


def _column_and_class(raw: Raw, written: str) -> tuple[str, str | None]:
    """Either may hold an equals sign itself, as P(y=1) does."""
    if not raw.matching([written]):
        for sign in re.finditer("=", written):
            if raw.matching([column := written[: sign.start()]]):
                return column, written[sign.end() :]
    return written, None


def settle_schema(source: Source, schema: Schema, name: str | None = None) -> Schema:
    """Check a confirmed schema against the reference, and add what later files are to be read by."""
    inputs = [column.name for column in schema.having("input") if column.kind == "number"]
    raw = open_source(source, name, Wanted([column.name for column in schema.columns], inputs))
    return _settle(raw, _with_yes_or_no_outcome(Reader(raw, schema)))


def _with_yes_or_no_outcome(reader: Reader) -> Schema:
    """An outcome with two values is no amount, though its kind was left as number. RMSE would hide missed cases."""
    schema = reader.schema
    target = next((column for column in reader.columns if column.role == "target"), None)
    if target is None or target.kind != "number" or len(classes_of(read_levels(reader.cells(target)))) != 2:
        return schema
    as_classes = target.model_copy(update={"kind": "category"})
    return schema.model_copy(
        update={"columns": tuple(as_classes if each == target else each for each in schema.columns)}
    )


def propose_columns(
    raw: Raw, kinds: Mapping[str, Kind], roles: Mapping[str, Role], has_positive: bool = False
) -> tuple[Column, ...]:
    """Columns with these roles, their kinds adjusted to suit."""
    kinds = dict(kinds) | {header: KIND_OF_ROLE[role] for header, role in roles.items() if role in KIND_OF_ROLE}
    holder = {role: header for header, role in roles.items()}
    target, prediction = holder.get("target"), holder.get("prediction")
    if prediction and kinds[prediction] != "category":
        kinds[prediction] = "category" if kinds[prediction] == "text" and not target else "number"
    if target:
        scored = (
            prediction is not None and kinds[prediction] == "number" and not are_whole(sample(raw.cells(prediction)))
        )
        classes = classes_of(sample(raw.cells(target)))
        has_classes = has_positive or "duration" in holder or "class_probability" in holder
        is_quantity = kinds[target] == "number" and not has_classes and _is_quantity(raw, target, classes, scored)
        kinds[target] = "number" if is_quantity else "category"
        if prediction:
            is_multiclass = not is_quantity and not has_positive and len(classes) > 2
            kinds[prediction] = "category" if is_multiclass and not scored else "number"
    return tuple(Column(name=header, kind=kinds[header], role=roles.get(header, "input")) for header in raw.headers)


def _is_quantity(raw: Raw, target: str, values: list[str], scored: bool) -> bool:
    """A few whole numbers are classes, unless the model predicts values between them."""
    if len(values) <= 2:
        return False
    return scored or len(values) > FEW_VALUES or not are_whole(sample(raw.cells(target)))


def _labels(given: object) -> list[str]:
    return list(dict.fromkeys(filter(None, map(plain_label, as_texts(given)))))


def _header(raw: Raw, name: str) -> str:
    if found := raw.matching([name]):
        return found[name]
    raise Refused(f"{raw.name} has no column named {quoted(name)}. Its columns are {quoted_list(raw.headers, 30)}.")


def _settle(raw: Raw, schema: Schema) -> Schema:
    reader = Reader(raw, schema)
    reader.require(column.name for column in schema.columns if column.role not in ("ignore", "target", "duration"))
    positive, classes = _outcomes(reader)
    day_first = shown_day_order(reader) if schema.day_first is None else schema.day_first
    settled = schema.changed(
        class_pairs=sorted((name, same_class(label, classes) or label) for name, label in schema.class_pairs),
        positive=positive,
        classes=classes,
        no_values=schema.no_values or _other_values(reader),
        day_first=day_first,
        decimal=schema.decimal or _lasting_mark(reader),
        band_order=schema.band_order or _band_order(reader, positive, classes),
    )
    for column in settled.having("time"):
        Reader(raw, settled).decode(column)
    _refuse_grades_against_probabilities(Reader(raw, settled))
    return settle_directions(Reader(raw, settled))


def _refuse_grades_against_probabilities(reader: Reader) -> None:
    """A model of rare counts also predicts within 0 to 1, but its outcomes are seldom 2 or more."""
    given = {column.role: column for column in reader.columns}
    if reader.schema.task != "regression" or not {"target", "prediction"} <= given.keys():
        return
    target, prediction = given["target"], given["prediction"]
    levels = sample(reader.cells(target))
    if levels.distinct > FEW_VALUES or not are_whole(levels):
        return
    outcomes, predictions = (np.ma.masked_invalid(np.asarray(reader.decode(column))) for column in (target, prediction))
    if (
        0 <= predictions.min() < predictions.max() <= 1
        and (outcomes >= 2).mean() > 0.1
        and outcomes.mean() > 1.5 * predictions.mean()
    ):
        raise Refused(
            f"{reader.raw.name}: {prediction.name} looks like a probability, but {target.name} holds "
            f"{quoted_list(classes_of(levels))} and not yes or no. Name every value that counts as the positive "
            "outcome."
        )


def _band_order(reader: Reader, positive: str | None, classes: tuple[str, ...]) -> list[str]:
    """Where a yes-or-no outcome is predicted by words that are not its classes, they are bands."""
    column = next((column for column in reader.columns if column.role == "prediction"), None)
    if column is None or positive is None or reader.headers[column.name] in reader.raw.numeric:
        return []
    levels = sample(reader.cells(column))
    if not 1 < levels.distinct <= MAX_BANDS or is_number(levels.dictionary).any():
        return []
    words = read_levels(reader.cells(column))
    labels = [label for label in words.labels if label.casefold() not in NOT_YET_KNOWN]
    if any(same_class(label, classes) for label in labels):
        return []
    if (order := evident_order(labels)) is None:
        raise Refused(
            f"{reader.raw.name}, column {column.name}: it holds {quoted_list(labels)}, which are not numbers. "
            "If they are risk bands, give their order from the lowest risk to the highest."
        )
    return order


def shown_day_order(reader: Reader) -> bool | None:
    """The order of day and month in the time column, or else in the first other column that shows one."""
    dated = [column for column in reader.columns if column.kind == "time" and column.role != "ignore"]
    for column in sorted(dated, key=lambda column: column.role != "time"):
        with suppress(BadCell):
            if (shown := read_times(reader.cells(column), "UTC", True).day_first) is not None:
                return shown
    return None


def _lasting_mark(reader: Reader) -> DecimalMark | None:
    """A bare decimal point is not remembered: the next file may come from a spreadsheet that writes 1.234 for 1234."""
    if reader.shown_mark != "." or reader.raw.delimiter == ";":
        return reader.shown_mark
    return "." if any(pc.any(pc.match_substring(cells, ",")).as_py() for cells in reader.written_numbers) else None


def _other_values(reader: Reader) -> list[str]:
    """Those that count as no. A mistyped value for yes is refused, or the true one would be among them."""
    if not reader.schema.yes_values:
        return []
    target = next((column for column in reader.columns if column.role == "target"), None)
    if target is None:
        raise Refused(f"{reader.raw.name} has no outcomes, so name the values that count as no too.")
    labels = read_levels(reader.cells(target)).labels
    held = {label.casefold(): label for label in sorted(labels) if label.casefold() not in NOT_YET_KNOWN}
    yes = {plain_label(label).casefold(): label for label in reader.schema.yes_values}
    where, holds = f"{reader.raw.name}, column {target.name}", f"It holds {quoted_list(list(held.values()))}."
    if absent := [label for key, label in yes.items() if key not in map(str.casefold, labels)]:
        raise Refused(f"{where}: the positive outcome {quoted(absent[0])} never occurs. {holds}")
    if held.keys() <= yes.keys():
        raise Refused(f"{where}: no value is left to count as no. {holds}")
    return [label for key, label in held.items() if key not in yes]


def _outcomes(reader: Reader) -> tuple[str | None, tuple[str, ...]]:
    """The positive class and all the classes, as the reference spells them."""
    schema = reader.schema
    target = next((column for column in reader.columns if column.role == "target"), None)
    given = None if schema.positive is None else plain_label(schema.positive) or None
    if target is None or target.kind == "number":
        return given, ()
    where = f"{reader.raw.name}, column {target.name}"
    levels = read_levels(reader.cells(target))
    if levels.distinct > MAX_CLASSES:
        raise Refused(f"{where}: {levels.distinct:,} different values are too many for classes. Is this the target?")
    classes = list(schema.classes) if schema.yes_values else classes_of(levels)
    if not classes:
        return given, ()
    if schema.named("duration") and len(classes) > 2:
        raise Refused(f"{where}: a survival model's target is the event or its absence, not {quoted_list(classes)}.")
    if given is None:
        positive = evident_positive(classes)
        if positive is None and len(classes) <= 2:
            raise Refused(f"{where}: say which outcome is the positive one. The column holds {quoted_list(classes)}.")
    elif (positive := same_class(given, classes)) is None:
        if given not in levels.labels:
            raise Refused(
                f"{where}: the positive outcome {quoted(given)} never occurs. It holds {quoted_list(classes)}."
            )
        positive, classes = given, sorted([*classes, given])
    for prediction in schema.having("prediction"):
        if positive is None and prediction.kind == "number":
            raise Refused(
                f"{where}: there are {len(classes)} outcomes ({quoted_list(classes)}) "
                f"and {prediction.name} is a number. "
                f"Say which outcome is the positive one, or mark {prediction.name} as a category."
            )
        if positive is not None and prediction.kind != "number":
            raise Refused(
                f"With a positive outcome, {prediction.name} is its probability or score. Mark it as a number."
            )
    return positive, tuple(classes)
