"""One case at a time: what the model says of it, and what would have to change for it to say otherwise."""

from collections.abc import Collection, Mapping
from types import MappingProxyType
from typing import TYPE_CHECKING

import numpy as np

from tenure.diagnostics.calling.inputs import input_named, value_of
from tenure.diagnostics.calling.search import Counterfactual, Goal, Search, across, from_class, run_searches, to_class
from tenure.diagnostics.calling.space import Bounds, Space, plain_prediction
from tenure.errors import Refused
from tenure.evaluation.study import Study, model_of
from tenure.formats import quoted_list
from tenure.tables.levels import plain_label
from tenure.tables.outcomes import same_class

if TYPE_CHECKING:
    import pandas as pd

__all__ = ["Counterfactual", "counterfactuals", "predict_case"]

Case = Mapping[str, str | float | None]
NO_THRESHOLD = "It needs the version's own threshold, to know which side a case is on. Tenure does not assume one."


def predict_case(study: Study, case: Case) -> float | dict[str, float]:
    """The prediction, or each class's probability. `case` has every input, with None or "" for a missing value."""
    return plain_prediction(model_of(study).predict(_row(study, case))[0], study.schema.classes)


def counterfactuals(
    study: Study,
    case: Case,
    *,
    frozen: Collection[str] = (),
    bounds: Mapping[str, Bounds] = MappingProxyType({}),
    count: int = 3,
    goal: str | None = None,
) -> list[Counterfactual]:
    """Up to `count` ways to flip the case, easiest first, and none if no plausible one is found.

    A multiclass case is flipped to the class `goal`, or else to any other. `bounds` limit new values.
    """
    if reason := lacks_decision(study):
        raise Refused(reason)
    frozen, bounds = checked_limits(study, frozen, bounds)
    row = _row(study, case)
    aim = goal_for(study, model_of(study).predict(row)[0], goal)
    return run_searches([Search(Space.of(study), row, aim, frozen, bounds)], max(count, 1))[0]


def lacks_decision(study: Study) -> str | None:
    return NO_THRESHOLD if study.threshold is None and study.schema.task != "multiclass" else None


def goal_for(study: Study, output: np.ndarray, goal: str | None) -> Goal:
    if not output.ndim:
        return across(study.threshold or 0, float(output))
    if not goal:
        return from_class(int(output.argmax()))
    if (wanted := class_index(study, goal)) == output.argmax():
        raise Refused(f"The model already predicts {goal} for this case.")
    return to_class(wanted)


def class_index(study: Study, goal: str) -> int:
    classes = study.schema.classes
    if (label := same_class(plain_label(goal), classes)) is None:
        raise Refused(f"The goal must be one of the classes, which are {quoted_list(classes)}.")
    return classes.index(label)


def checked_limits(
    study: Study, frozen: Collection[str], bounds: Mapping[str, Bounds]
) -> tuple[set[str], dict[str, Bounds]]:
    """Under the columns' own names. A mistyped name must not leave an input free to change."""
    columns = [column.name for column in study.schema.columns]
    named = {input_named(name, columns): ends for name, ends in bounds.items() if tuple(ends) != (None, None)}
    for name, (least, most) in named.items():
        if study.schema.column(name).kind != "number":
            raise Refused(f"{name} is not a number, so it can be frozen but not bounded.")
        if least is not None and most is not None and least > most:
            raise Refused(f"The lower bound of {name} is above its upper bound.")
    return {input_named(name, columns) for name in frozen}, named


def _row(study: Study, case: Case) -> "pd.DataFrame":
    import pandas as pd

    names = model_of(study).inputs
    if absent := [name for name in names if name not in case]:
        raise Refused(f"The case needs a value for {quoted_list(absent)}. Leave one empty if it is missing.")
    dtypes = {"number": "float64", "time": "datetime64[us]"}
    kinds = {name: dtypes.get(study.schema.column(name).kind, "object") for name in names}
    return pd.DataFrame({name: pd.Series([value_of(study, name, case[name])], dtype=kinds[name]) for name in names})
