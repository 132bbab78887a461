"""Making a caller's validation rows into a version's reference, and saying what was assumed on the way."""

import hashlib
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from zoneinfo import ZoneInfo

from tenure.client.rows import frame_of, is_path
from tenure.client.scoring import estimator_for, has_column, refuse_other_predictions, scored, source_of
from tenure.diagnostics.data_faults.leakage import Leakage
from tenure.errors import Refused
from tenure.evaluation.readings import inferred_scale
from tenure.evaluation.study import Study
from tenure.formats import counted, quoted_list
from tenure.models.boosters import feature_names_of
from tenure.roles import KEYWORDS, as_texts
from tenure.schema import Role, Schema
from tenure.succession import schema_after
from tenure.tables import Table, read_table
from tenure.tables.kinds import is_counter
from tenure.tables.outcomes import counted_as_no
from tenure.tables.raw import folded

PREDICTION = "prediction"
MOST_NAMED = 20
# The role that a column has instead, once the model takes it.
OVERRULED_BY_MODEL: dict[Role, Role] = {"aside": "input", "ignore": "input", "protected": "group", "group": "group"}
UNSTATED_DELAY = (
    "Nobody has stated how many days an outcome takes to be known, so its monitoring is incomplete. Give outcome_days, "
    "which is 0 if it is known at once."
)


@dataclass(frozen=True)
class Prepared:
    rows: Any
    # The caller's, with the roles that follow from the model.
    fields: dict[str, Any]
    schema: Schema
    remarks: list[str]
    # How the predictions are read, where the caller did not say.
    inferred: list[str]

    def notes(self, checks: Iterable[Mapping[str, Any]], feed: Mapping[str, Any]) -> list[str]:
        """`checks` and `feed` are what the server has set up for it."""
        inputs = [column.name for column in self.schema.having("input")]
        named = f"It has {counted(len(inputs), 'input')}" + (f": {quoted_list(inputs, MOST_NAMED)}." if inputs else ".")
        periods = [check["period"] for check in checks if check["enabled"]]
        return [
            f"{self.schema.in_words} {named}",
            *self.inferred,
            *counted_as_no(self.schema),
            *_rhythm(self.schema, periods),
            *([UNSTATED_DELAY] if self.schema.task and not feed["outcome_days_confirmed"] else []),
            *self.remarks,
        ]

    def cite(self, training: Path) -> str:
        """For the training record, where a reviewer compares one version's with the next's."""
        table = read_table(training, self.schema)
        span = table.span() if table.has(self.schema.named("time")) else None
        days = " to ".join(f"{moment.astimezone(ZoneInfo(self.schema.zone)):%Y-%m-%d}" for moment in span or ())
        with training.open("rb") as file:
            digest = hashlib.file_digest(file, "sha256").hexdigest()
        return ", ".join(filter(None, [training.name, counted(table.rows, "row"), days, f"SHA-256 {digest}"]))


def prepare(
    rows: Any,
    model: Any,
    given: Mapping[str, Any],
    keep_predictions: bool = False,
    earlier_layout: Mapping[str, Any] | None = None,
) -> Prepared:
    """`earlier_layout` is that of the version before, which the server takes over in the same way."""
    fields, remarks = dict(given), list[str]()
    before = _with_inputs_of(model, Schema.model_validate(earlier_layout)) if earlier_layout else None
    # A form cannot carry an empty list.
    fields |= {role: "" for role in KEYWORDS if fields.get(role) is not None and not as_texts(fields[role])}
    if "layout" in fields:
        raise Refused("Give the columns’ roles. To send a whole layout, use client.upload().")
    name = fields.get("prediction") or _usual_name(rows, before)
    is_scored = has_column(rows, name)
    if is_scored:
        fields["prediction"] = name
    elif model is not None:
        rows, shares = _with_predictions(rows, model, fields, name, before)
        fields |= {"prediction": name, "class_probability": shares or None}
    schema = _proposed(rows, fields, before)
    if is_scored and model is not None:
        if keep_predictions:
            remarks.append(f"The column {name} is kept as it is, and was not compared with the model.")
        elif obstacle := refuse_other_predictions(rows, model, schema, "the reference"):
            remarks.append(f"The column {name} could not be compared with the model. {obstacle}")

    unused, why = _not_inputs(rows, model, schema)
    remarks += why
    if unused:
        fields["aside"] = [*(column.name for column in schema.having("aside")), *unused]
        schema = _proposed(rows, fields, before)
    if before:
        # The server does not know which columns the model takes.
        fields |= {role: [column.name for column in schema.having(role)] or "" for role in OVERRULED_BY_MODEL}
    table = read_table(source_of(rows), schema)
    return Prepared(rows, fields, schema, [*remarks, *_leaks(table)], inferred_scale(table))


def _with_inputs_of(model: Any, before: Schema) -> Schema:
    """A retrained model may take a column that the last one did not."""
    taken = set(map(folded, feature_names_of(model)))
    columns = [
        column.model_copy(update={"role": OVERRULED_BY_MODEL.get(column.role, column.role)})
        if folded(column.name) in taken
        else column
        for column in before.columns
    ]
    return before.changed(columns=columns)


def _usual_name(rows: Any, before: Schema | None) -> str:
    earlier = before.named("prediction") if before else None
    return earlier if earlier and not has_column(rows, PREDICTION) else PREDICTION


def _proposed(rows: Any, fields: Mapping[str, Any], before: Schema | None) -> Schema:
    return schema_after(before, source_of(rows), **{role: fields[role] for role in KEYWORDS if role in fields})


def _with_predictions(
    rows: Any, model: Any, fields: Mapping[str, Any], name: str, before: Schema | None
) -> tuple[Any, list[str]]:
    """The scored rows, and the columns that hold the probability of each class."""
    if is_path(rows):
        raise Refused("Name the file’s column of predictions, or give a DataFrame so that the model can score it.")
    frame = frame_of(rows)
    if hasattr(model, "__sklearn_tags__") and model.__sklearn_tags__().estimator_type == "regressor":
        # A few whole numbers would otherwise be taken for classes.
        schema = _proposed(frame.assign(**{name: 0.5}), {**fields, "prediction": name}, before)
    else:
        schema = _proposed(frame, {**fields, "prediction": ""}, before)
    shares = [f"probability_{each}" for each in schema.classes] if schema.task == "multiclass" else []
    return scored(frame, model, schema, name, shares), shares


def _not_inputs(rows: Any, model: Any, schema: Schema) -> tuple[list[str], list[str]]:
    """The columns that were given no role and are no inputs either, and the notes on how that was decided."""
    columns = schema.having("input")
    if model is not None:
        # A model that cannot be called here has been remarked on already.
        with suppress(Refused):
            estimator = estimator_for(rows, model, schema)
            unused = [column.name for column in columns if column.name not in estimator.inputs]
            why = f"Set aside, since the model does not take them: {quoted_list(unused, MOST_NAMED)}."
            return unused, [why] if unused else list(estimator.assumptions)
    table = read_table(source_of(rows), schema)
    counters = [each.name for each in columns if each.kind == "number" and is_counter(table.numbers(each.name))]
    return counters, [f"Set aside, since they only count the rows: {quoted_list(counters)}."] if counters else []


def _leaks(table: Table) -> Iterator[str]:
    study, leakage = Study(table), Leakage()
    if not leakage.not_run_because(study):
        suspects = [signal for signal in leakage.evaluate(study).signals if signal.verdict == "warn"]
        if suspects:
            yield " ".join(["Rule out a leak of the outcome.", *(signal.message for signal in suspects)])


def _rhythm(schema: Schema, periods: list[str]) -> Iterator[str]:
    if not (time := schema.named("time")):
        unnamed = [column.name for column in schema.having("input", "aside") if column.kind == "time"]
        hint = f" If {unnamed[0]} says when each prediction was made, give time={unnamed[0]!r}." if unnamed else ""
        yield f"No time column is named, so each batch is judged whole, and a season can pass for drift.{hint}"
    elif periods and (period := max(periods, key=periods.count)) != "batch":
        hint = " For days or weeks, register with batch_days=1 or 7." if period == "month" else ""
        yield f"The checks judge each {period}, by the column {quoted_list([time])}.{hint}"
    if schema.named("target") and not schema.named("id"):
        yield "No id column is named, so outcomes must come in the batch itself."
