"""A caller's rows as a file to send, with the model's predictions added where they are missing."""

import inspect
import os
import re
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from tenure.errors import Refused

if TYPE_CHECKING:
    import pandas as pd

    from tenure.schema import Schema

PREDICTION = "prediction"


def is_path(rows: Any) -> bool:
    return isinstance(rows, str | os.PathLike)


def frame_of(rows: Any) -> "pd.DataFrame":
    """Takes a Polars frame or an Arrow table too. A named index becomes a column."""
    import pandas as pd

    frame = rows.to_pandas() if hasattr(rows, "to_pandas") else rows
    if not isinstance(frame, pd.DataFrame):
        raise Refused(f"Give a DataFrame or the path of a file, not a {type(rows).__name__}.")
    if frame.columns.has_duplicates:
        raise Refused(f"Several columns are named {frame.columns[frame.columns.duplicated()][0]}. Rename them.")
    named = [level for level in frame.index.names if level is not None and level not in frame.columns]
    return frame.reset_index(named) if named else frame


@contextmanager
def as_file(rows: Any, name: str) -> Iterator[Path]:
    """A path as it is, or a frame as Parquet, which keeps its types."""
    if is_path(rows):
        yield Path(rows)
        return
    import pyarrow as pa

    frame = frame_of(rows).rename(columns=str)
    for column in frame.columns[frame.dtypes.map(lambda dtype: dtype.kind == "O")]:
        try:
            pa.array(frame[column], from_pandas=True)
        except (pa.ArrowException, OverflowError, TypeError):
            frame[column] = frame[column].astype(object).map(str, na_action="ignore")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / (re.sub(r"[^\w .-]", "-", name.removesuffix(".parquet"))[:100] + ".parquet")
        frame.to_parquet(path, index=False)
        yield path


def scored_reference(rows: Any, model: Any, fields: Mapping[str, Any]) -> tuple[Any, dict[str, Any]]:
    """The rows with their predictions, and `fields` with the roles of the columns that hold them."""
    from tenure.tables import propose_schema

    name = fields.get("prediction") or PREDICTION
    if model is None or (is_path(rows) and fields.get("prediction")):
        return rows, dict(fields)
    if is_path(rows):
        raise Refused("Name the file’s column of predictions, or give a DataFrame so that the model can score it.")
    frame = frame_of(rows)
    if name in frame:
        return frame, {**fields, "prediction": name}
    known = inspect.signature(propose_schema).parameters.keys() - {"name", "prediction"}
    roles = {role: value for role, value in fields.items() if role in known}
    if _is_regressor(model):
        # A few whole numbers would otherwise be taken for classes.
        schema = propose_schema(frame.assign(**{name: 0.5}), prediction=name, **roles)
    else:
        schema = propose_schema(frame, **roles)
    shares = [f"probability_{each}" for each in schema.classes] if schema.task == "multiclass" else []
    return scored(frame, model, schema, name, shares), {**fields, "prediction": name, "class_probability": shares}


def scored(frame: "pd.DataFrame", model: Any, schema: "Schema", name: str, shares: list[str]) -> "pd.DataFrame":
    """`shares` names a column for the probability of each class of a multiclass model."""
    from tenure.models.estimator import Estimator
    from tenure.models.frames import inputs_of
    from tenure.tables import read_table

    estimator = Estimator(model, schema, frame)
    values = estimator.predict(inputs_of(read_table(frame, schema), estimator.inputs))
    if values.ndim == 1:
        return frame.assign(**{name: values})
    likeliest = [schema.classes[position] for position in values.argmax(axis=1)]
    return frame.assign(**{name: likeliest}, **dict(zip(shares, values.T, strict=False)))


def _is_regressor(model: Any) -> bool:
    return hasattr(model, "__sklearn_tags__") and model.__sklearn_tags__().estimator_type == "regressor"
