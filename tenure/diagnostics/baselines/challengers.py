"""Current practice and other versions, each paired with the model on the cases that both have."""

from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa

from tenure.diagnostics.predictions import scored_by
from tenure.errors import Refused
from tenure.evaluation.cases import read_cases
from tenure.evaluation.metrics import TWO_WAY, MetricKind, main_metric
from tenure.evaluation.rows import has_predictions
from tenure.evaluation.scale import Scale
from tenure.evaluation.study import Challenger, Study, cases_of
from tenure.schema import Column
from tenure.stats import influence
from tenure.stats.estimates import Estimate, tail
from tenure.tables import Levels, Table
from tenure.tables.bands import evident_order, read_bands
from tenure.tables.outcomes import same_class

# The share of the challenger's outcomes that may have been corrected since, and of its ids that may repeat.
MOST_CORRECTED = 0.02


@dataclass(frozen=True)
class Comparison:
    name: str
    kind: MetricKind
    rows: int
    ours: Estimate
    theirs: Estimate
    # Positive where the model is the better.
    lead: Estimate
    # Whether the challenger was read as lower for higher risk.
    turned: bool
    # Infinite for independent rows, as in DeLong's test.
    freedom: float

    @property
    def z(self) -> float | None:
        return self.lead.value / self.lead.error if self.lead.error else None

    @property
    def p_value(self) -> float:
        return min(2 * tail(abs(self.lead.value), self.lead.error, self.freedom), 1.0)


def compare_with_column(study: Study, name: str) -> Comparison:
    table = study.table
    if not table.has(name):
        raise Refused("The data has no such column.")
    column = study.schema.column(name)
    if column.role in ("target", "duration", "prediction") or column.kind not in ("number", "category"):
        raise Refused("It must be a column of scores, bands or decisions, other than the model's own or the outcome.")
    values = _as_predictions(table, column)
    for own in study.schema.class_columns:
        table = table.without(own)
    schema, prediction = study.schema.model_copy(update={"band_order": ()}), study.schema.named("prediction")
    if prediction is None:
        roles = [c.model_copy(update={"role": "prediction"}) if c is column else c for c in schema.columns]
        schema, prediction = schema.model_copy(update={"columns": tuple(roles)}), name
    return _paired(study, name, table.with_columns({prediction: values}, schema))


def compare_with_version(study: Study, name: str, challenger: Challenger) -> Comparison:
    """Its own scored cases are used where they can be matched, and otherwise its model is called."""
    try:
        table = _matched(study, challenger.table)
    except Refused:
        if challenger.model is None:
            raise
        table = scored_by(challenger.model, study.table, lambda: study.progress(1))
    return _paired(study, name, table)


def _as_predictions(table: Table, column: Column) -> np.ndarray | Levels:
    schema = table.schema
    if schema.task == "multiclass":
        if column.kind != "category":
            raise Refused("It must hold predicted classes, so read it as a category.")
        levels = table.levels(column.name)
        return levels.relabelled(
            pa.array([same_class(name, schema.classes) or name for name in levels.labels], pa.string())
        )
    if column.kind == "number":
        return table.numbers(column.name)
    levels = table.levels(column.name)
    if schema.task != "regression":
        # Either of two decisions may stand for the event, since the column is turned if need be.
        order = levels.labels if levels.distinct == 2 else evident_order(levels.labels)
        if order:
            return read_bands(levels, order)
    raise Refused("Its values have no evident order. Give them as numbers.")


def _matched(study: Study, theirs: Table | None) -> Table:
    """The study's rows and outcomes with the challenger's predictions, which are missing where it has no such case."""
    ours, key = study.table, study.schema.named("id")
    if theirs is None or not has_predictions(theirs):
        raise Refused("It has no predictions.")
    their_key = theirs.schema.named("id")
    if not key or not their_key or not ours.has(key) or not theirs.has(their_key):
        raise Refused("Cases are matched by id, so both need an id column.")
    if not theirs.schema.predicts_as(ours.schema):
        raise Refused("It predicts another kind of outcome.")
    ids = theirs.levels(their_key)
    repeated = ids.counts() > 1
    if repeated.sum() > MOST_CORRECTED * ids.distinct:
        raise Refused("Some of its ids occur more than once, so its cases cannot be matched.")
    row_of = np.full(ids.distinct + 1, -1)
    row_of[ids.codes[ids.codes >= 0]] = np.flatnonzero(ids.codes >= 0)
    row_of[:-1][repeated] = -1
    match = row_of[ours.levels(key).positions_in(ids)]
    if not (match >= 0).any():
        raise Refused("It shares no id with these cases.")
    if _share_of_other_outcomes(ours, theirs, match) > MOST_CORRECTED:
        raise Refused("Its outcomes differ from these for the same ids, so the ids do not name the same cases.")

    outputs = [c for c in theirs.schema.having("prediction", "class_probability") if theirs.has(c.name)]
    if any(c.role == "class_probability" for c in outputs) and theirs.schema.classes != ours.schema.classes:
        raise Refused("It predicts other classes.")
    values: dict[str, np.ndarray | Levels] = {}
    for column in outputs:
        if column.kind == "number":
            values[column.name] = np.where(match < 0, np.nan, theirs.numbers(column.name)[match])
        else:
            levels = theirs.levels(column.name)
            values[column.name] = Levels(np.where(match < 0, -1, levels.codes[match]), levels.dictionary)
    kept = ours.schema.having("target", "duration", "subject", "weight")
    return ours.with_columns(values, ours.schema.model_copy(update={"columns": (*kept, *outputs)}))


def _share_of_other_outcomes(ours: Table, theirs: Table, match: np.ndarray) -> float:
    """Two files may each number their cases from one."""
    if not theirs.has(theirs.schema.named("target")):
        return 0
    mine, other = _outcomes(ours)[match >= 0], _outcomes(theirs)[match[match >= 0]]
    known = ~np.isnan(mine) & ~np.isnan(other)
    return float(np.mean(~np.isclose(mine[known], other[known]))) if known.any() else 0


def _outcomes(table: Table) -> np.ndarray:
    """A class as a number that is the same in every table."""
    target = table.schema.named("target") or ""
    if table.schema.task == "regression":
        return table.numbers(target)
    levels, classes = table.levels(target), sorted(table.schema.classes)
    return levels.spread(
        np.array([classes.index(each) if each in classes else np.nan for each in levels.labels], float), np.nan
    )


def _paired(study: Study, name: str, table: Table) -> Comparison:
    """The other has its own scale. It may run either way, as a credit score does, and gets the better of the two."""
    unstated = {"higher_is_safer": False, "scale": None, "band_order": ()}
    table = table.with_columns({}, table.schema.model_copy(update=unstated))
    ours, theirs = cases_of(study), read_cases(table, Scale.of(table))
    _, our_places, their_places = np.intersect1d(ours.rows, theirs.rows, assume_unique=True, return_indices=True)
    ours, theirs = ours.take(our_places), theirs.take(their_places)
    if lack := ours.shortfall:
        raise Refused(f"Between them, the two have {lack}.")
    kind = main_metric(ours, theirs)
    own, other = (kind.score(cases) for cases in (ours, theirs))
    if own is None or other is None:
        raise Refused("The two share too few cases that can be compared.")
    if turned := ours.task in TWO_WAY and other.value < 0.5:
        other = replace(other, value=1 - other.value, influences=-other.influences)
    lead = influence.symmetric(other - own if kind.is_error else own - other, ours.subjects)
    freedom = np.inf if ours.subjects is None else lead.size - 1
    both = (kind.estimate(own, ours), kind.estimate(other, ours))
    return Comparison(name, kind, len(ours), *both, lead, turned, freedom)
