"""Asking a version's model about one case. Nothing is stored."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from monitoring.tables import table_of
from registry.models import Version
from tenure.errors import Refused
from tenure.evaluation.study import Study
from tenure.models.loading import Limits
from tenure.schema import Column, Schema
from tenure.tables import Table
from tenure_core.access import require
from tenure_core.models import Actor

from .cases import feed_with_outcomes, whole_file
from .models import Setup
from .studies import callable_model

if TYPE_CHECKING:
    from tenure.diagnostics.what_if import Counterfactual

# Someone is waiting for the page.
LIMITS = Limits(seconds=45)
MOST_LISTED_LEVELS = 200


@dataclass(frozen=True)
class WhatIfAnswer:
    prediction: float | dict[str, float]
    ways: list["Counterfactual"]
    # Why no search was made.
    obstacle: str | None


def reference_of(version: Version) -> Table:
    return table_of([whole_file(version)], feed_with_outcomes(version).schema)


def askable_columns(schema: Schema) -> list[Column]:
    return schema.having("input", "group")


def levels_on_offer(table: Table, column: Column) -> list[str] | None:
    if column.kind != "category" or table.levels(column.name).distinct > MOST_LISTED_LEVELS:
        return None
    return sorted(table.levels(column.name).labels)


def starting_case(table: Table, case_id: str = "") -> dict[str, Any]:
    """The reference's case with this id, or else a typical one: each number's median and each commonest level."""
    from tenure.models.frames import inputs_of

    id_column = table.schema.named("id")
    names = [column.name for column in askable_columns(table.schema)]
    if case_id:
        ids = table.levels(id_column) if id_column else None
        if ids is None or case_id not in ids.labels:
            raise Refused("The reference has no case with that id.")
        table = table.take(ids.codes == ids.labels.index(case_id))
    case: dict[str, Any] = {}
    for name in names:
        known = inputs_of(table, [name])[name].dropna()
        if known.empty:
            case[name] = None
        elif table.schema.column(name).kind == "number":
            case[name] = float(known.quantile(0.5, interpolation="lower"))
        else:
            case[name] = str(known.mode().iloc[0])
    return case


def ask(
    actor: Actor,
    version: Version,
    case: Mapping[str, Any],
    frozen: Collection[str] = (),
    bounds: Mapping[str, tuple[float | None, float | None]] | None = None,
    goal: str | None = None,
) -> WhatIfAnswer:
    from tenure.diagnostics.what_if import counterfactuals, lacks_decision, predict_case

    # The changes that are suggested borrow values from real cases.
    require(actor, "download_rows", version)
    setup = Setup.of(version)
    table = reference_of(version)
    if not setup.can_call_model:
        raise Refused("It needs a model that Tenure can call. Attach a model file, or choose an endpoint.")
    with callable_model(setup, table.schema, LIMITS) as model:
        study = Study(table, threshold=setup.threshold, model=model)
        prediction = predict_case(study, case)
        obstacle = lacks_decision(study)
        ways = [] if obstacle else counterfactuals(study, case, frozen=frozen, bounds=bounds or {}, goal=goal)
    return WhatIfAnswer(prediction, ways, obstacle)
