"""Scoring the rows that came without predictions."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from tenure.evaluation.cases import probability_column
from tenure.evaluation.rows import has_predictions
from tenure.evaluation.study import Study, model_of
from tenure.models.base import Model
from tenure.models.frames import inputs_of
from tenure.schema import Column, Schema
from tenure.tables import Table

BATCH_ROWS = 50_000


def with_predictions(study: Study) -> Study:
    """The study with the model's predictions in each table that had none."""
    tables = {name: table for name in ("table", "training", "validation") if (table := getattr(study, name))}
    unscored = [name for name, table in tables.items() if table.rows and not has_predictions(table)]
    if study.model is None or not unscored:
        return study
    top = study.scale.top if has_predictions(study.reference) and study.schema.task == "multiclass" else 1
    for name, table in tables.items():
        if name in unscored:
            tables[name] = scored_by(model_of(study), table, lambda: study.progress(0), top)
        else:
            tables[name] = table.with_columns({}, _with_outputs(table.schema))
    return replace(study, **tables, predictions_logged="table" not in unscored)


def scored_by(model: Model, table: Table, keep_alive: Callable[[], None], top: float = 1) -> Table:
    """The table with this model's predictions in place of any that it had. `top` is what a case's classes add up to."""
    batches = []
    for first in range(0, table.rows, BATCH_ROWS):
        keep_alive()
        rows = table.take(np.arange(first, min(first + BATCH_ROWS, table.rows)))
        batches.append(model.predict(inputs_of(rows, model.inputs)))
    outputs = top * np.concatenate(batches).astype(float).reshape(table.rows, -1)
    schema = _with_outputs(table.schema)
    names = schema.class_columns or [schema.named("prediction") or ""]
    return table.without(schema.named("prediction")).with_columns(dict(zip(names, outputs.T, strict=True)), schema)


def _with_outputs(schema: Schema) -> Schema:
    """The schema, with columns for the model's output if it has none."""
    if schema.task == "multiclass":
        wanted = [] if schema.class_columns else list(map(probability_column, schema.classes))
    else:
        wanted = [] if schema.named("prediction") else ["prediction"]
    taken = {column.name for column in schema.columns}
    while taken.intersection(wanted):
        wanted = [f"model {name}" for name in wanted]
    added = [
        Column(name=name, kind="number", role="class_probability" if schema.task == "multiclass" else "prediction")
        for name in wanted
    ]
    return schema.model_copy(update={"columns": (*schema.columns, *added)})
