"""The fitted model's predictions for a caller's rows: adding them, or making sure that those given are its own."""

from typing import Any

import numpy as np
import pandas as pd

from tenure.client.rows import frame_of, is_path
from tenure.errors import Refused
from tenure.formats import counted
from tenure.models.estimator import Estimator
from tenure.models.frames import inputs_of
from tenure.schema import Schema
from tenure.tables import Table, read_table
from tenure.tables.formats import Source, open_source
from tenure.tables.raw import Wanted

# Of a prediction's size, or of the typical one's if that is more. It allows for single precision.
TOLERANCE = 1e-4
MOST_DECIMALS = 6


def source_of(rows: Any) -> Source:
    return rows if is_path(rows) else frame_of(rows)


def has_column(rows: Any, name: str) -> bool:
    """As the server matches headers, so whatever the letter case."""
    return bool(open_source(source_of(rows), expected=Wanted([name], fractions=True)).matching([name]))


def estimator_for(rows: Any, model: Any, schema: Schema) -> Estimator:
    return Estimator(model, schema, None if is_path(rows) else frame_of(rows))


def scored(frame: pd.DataFrame, model: Any, schema: Schema, name: str, shares: list[str]) -> pd.DataFrame:
    """`shares` names a column for the probability of each class of a multiclass model."""
    values = _predictions(estimator_for(frame, model, schema), read_table(frame, schema))
    if values.ndim == 1:
        return frame.assign(**{name: values})
    likeliest = np.array(schema.classes, object)[values.argmax(axis=1)]
    return frame.assign(**{name: likeliest}, **dict(zip(shares, values.T, strict=False)))


def refuse_other_predictions(rows: Any, model: Any, schema: Schema, what: str) -> str:
    """A production log holds the last version's, whose errors would become this one's limits.

    Returns why the model could not be asked, or "" if it was.
    """
    table, name = read_table(source_of(rows), schema), schema.named("prediction")
    if not name or not table.has(name):
        return ""
    try:
        estimator = estimator_for(rows, model, schema)
        own = _predictions(estimator, table)
    except Refused as refusal:
        return str(refusal)
    if count := int(_differing(table, name, own).sum()):
        sentences = [
            f"The column {name} of {what} is not this model’s: it differs in {count:,} of "
            f"{counted(table.rows, 'row')}. If an earlier version made it, drop it, and the model scores the rows.",
            "If it is meant to differ, as cross-validated predictions do, give keep_predictions=True.",
        ]
        raise Refused(" ".join([*sentences, *estimator.assumptions]))
    return ""


def _predictions(estimator: Estimator, table: Table) -> np.ndarray:
    return estimator.predict(inputs_of(table, estimator.inputs))


def _differing(table: Table, name: str, own: np.ndarray) -> np.ndarray:
    """Whether each row has a prediction that cannot have come from the model's `own`."""
    schema = table.schema
    if own.ndim == 2:
        levels = table.levels(name)
        given = levels.spread(np.array(levels.labels, object), None)
        # Any of the classes that tie may be the one that was named.
        is_likeliest = own >= own.max(axis=1, keepdims=True) - TOLERANCE
        is_named = given[:, None] == np.array(schema.classes, object)
        differing = (levels.codes >= 0) & ~(is_named & is_likeliest).any(axis=1)
        for column, shares in zip(schema.class_columns, own.T, strict=False):
            if table.has(column):
                differing |= _beyond_rounding(table.numbers(column), shares)
        return differing
    given = table.numbers(name)
    if schema.band_order or (schema.task == "binary" and np.isin(given[np.isfinite(given)], (0, 1)).all()):
        return _out_of_order(given, own)
    return _beyond_rounding(given, own)


def _beyond_rounding(given: np.ndarray, own: np.ndarray) -> np.ndarray:
    known = given[np.isfinite(given)]
    decimals = next(
        (places for places in range(MOST_DECIMALS) if np.allclose(known, known.round(places), rtol=2e-7, atol=0)),
        MOST_DECIMALS,
    )
    sizes = np.maximum(np.abs(own), np.median(np.abs(own)))
    return np.abs(given - own) > 0.5 / 10**decimals + TOLERANCE * sizes


def _out_of_order(steps: np.ndarray, own: np.ndarray) -> np.ndarray:
    """Decisions and bands are cut from the model's score at points that are not known, but must rise with it."""
    order = np.lexsort((steps, own))
    differing = np.empty(len(own), bool)
    differing[order] = steps[order] < np.fmax.accumulate(steps[order])
    return differing
