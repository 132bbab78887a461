"""What would turn a verdict round if it were guessed: the reference settles it, or the person is asked."""

import numpy as np

from tenure.errors import Refused
from tenure.formats import format_number
from tenure.schema import Column, DurationUnit, Schema
from tenure.tables.durations import DAY, evident_unit
from tenure.tables.kinds import sample
from tenure.tables.outcomes import TRUTHS
from tenure.tables.raw import BadCell
from tenure.tables.reading import Reader

# A horizon this many times the longest follow-up time is more likely in another unit than ahead of young cases.
FAR_BEYOND = 3


def settle_directions(reader: Reader) -> Schema:
    """`reader` has the reference, and a schema whose classes are known."""
    schema = reader.schema
    _refuse_what_cannot_apply(schema)
    if schema.class_question and schema.classes:
        raise Refused(f"{reader.raw.name}: {schema.class_question}")
    given = {column.role: column for column in reader.columns}
    if "weight" in given and not (np.asarray(reader.decode(given["weight"])) > 0).any():
        raise Refused(f"{reader.raw.name}, column {given['weight'].name}: no row has a sampling weight above 0.")
    schema = schema.changed(
        predicts_labels="prediction" in given and _predicts_labels(reader, given["prediction"]),
        duration_unit=_duration_unit(reader, given["duration"]) if "duration" in given else schema.duration_unit,
    )
    if "prediction" in given and schema.scale not in (None, "score"):
        _refuse_another_scale(Reader(reader.raw, schema), given["prediction"])
    return schema


def _refuse_another_scale(reader: Reader, column: Column) -> None:
    """A few odd cells are left out and named by the checks. Most of them mean that the statement is wrong."""
    values, scale = np.asarray(reader.decode(column)), reader.schema.scale
    values = values[~np.isnan(values)]
    top = 100 if scale == "percentage" else 1
    fitting = np.isin(values, (0, 1)) if scale == "decision" else (values >= 0) & (values <= top)
    if 2 * fitting.sum() < len(values):
        raise Refused(f"{reader.raw.name}, column {column.name}: it runs {_range(values)}, so it is not a {scale}.")


def _refuse_what_cannot_apply(schema: Schema) -> None:
    of_classes = schema.task == "multiclass" or any(each.kind != "number" for each in schema.having("prediction"))
    if (schema.higher_is_safer or schema.scale) and (of_classes or schema.task == "regression"):
        stated = "Higher is safer" if schema.higher_is_safer else f"A {schema.scale}"
        predicted = "a class" if of_classes else "an amount"
        raise Refused(f"{stated} describes the prediction of a yes-or-no outcome, but this one is {predicted}.")
    if schema.favourable and of_classes:
        raise Refused("A prediction of a class has no threshold, and so no favourable side.")
    if schema.band_order and (schema.higher_is_safer or schema.scale not in (None, "score")):
        raise Refused("Named bands are scores that run from the lowest risk. Give their order, and no direction.")


def _predicts_labels(reader: Reader, column: Column) -> bool:
    """Whether the predictions are classes that read wrongly as numbers: 1 and 2, or true where false is positive."""
    schema = reader.schema
    if schema.band_order or sample(reader.cells(column)).distinct > 4 * len(schema.classes):
        return False
    if not (named := reader.classes_predicted(column)):
        return False
    is_number = all(label.lstrip("-").replace(".", "").isdigit() or label in ("true", "false") for label in named)
    is_described = schema.scale not in (None, "decision")
    if not is_number:
        if schema.higher_is_safer or is_described:
            raise Refused(f"{column.name} holds the predicted outcome itself, so give it no direction and no scale.")
        return False
    if is_described or schema.higher_is_safer is not None or set(named.values()) != set(schema.classes):
        return False
    return any(TRUTHS.get(label) is not (found == schema.positive) for label, found in named.items())


def _duration_unit(reader: Reader, column: Column) -> DurationUnit | None:
    schema = reader.schema
    horizon, unit = schema.horizon or 0, schema.duration_unit
    try:
        spans = reader.spans(column)
    except BadCell as fault:
        raise reader.raw.refusal(column.name, fault) from None
    where = f"{reader.raw.name}, column {column.name}"
    if spans and not unit:
        if not (unit := evident_unit(spans, horizon)):
            raise Refused(
                f"{where}: the follow-up times run {_range(spans.seconds / DAY)} days, which does not settle what a "
                f"horizon of {horizon:.10g} is in. State the unit of the horizon, such as days or years."
            )
        return unit
    times = np.asarray(reader.decode(column))
    times = times[np.isfinite(times) & (times > 0)]
    if not len(times):
        return unit
    extent = f"the follow-up times run {_range(times)}{f' {unit}' if unit else ''}"
    if horizon < times.min() / FAR_BEYOND:
        raise Refused(f"{where}: {extent}, so none ends by the horizon of {horizon:.10g}. Give both in one unit.")
    if horizon > times.max() * FAR_BEYOND and not unit:
        raise Refused(
            f"{where}: {extent}, far short of the horizon of {horizon:.10g}. Give both in one unit. If they are "
            "already, state the unit of the horizon."
        )
    return unit


def _range(values: np.ndarray) -> str:
    return f"from {format_number(np.fmin.reduce(values))} to {format_number(np.fmax.reduce(values))}"
