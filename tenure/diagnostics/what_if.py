"""One case at a time: what the model says of it, and what would have to change for it to say otherwise."""

from collections.abc import Collection, Mapping
from types import MappingProxyType
from typing import TYPE_CHECKING

from tenure.diagnostics.explanation.goals import checked_limits, goal_for, lacks_decision
from tenure.diagnostics.explanation.search import Counterfactual, Search, run_searches
from tenure.diagnostics.explanation.space import Bounds, Space, plain_prediction
from tenure.diagnostics.robustness.inputs import value_of
from tenure.errors import Refused
from tenure.evaluation.study import Study, model_of
from tenure.formats import quoted_list

if TYPE_CHECKING:
    import pandas as pd

__all__ = ["Counterfactual", "counterfactuals", "lacks_decision", "predict_case"]

Case = Mapping[str, str | float | None]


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


def _row(study: Study, case: Case) -> "pd.DataFrame":
    import pandas as pd

    names = model_of(study).inputs
    if absent := [name for name in names if name not in case]:
        raise Refused(f"The case needs a value for {quoted_list(absent)}. Leave one empty if it is missing.")
    dtypes = {"number": "float64", "time": "datetime64[us]"}
    kinds = {name: dtypes.get(study.schema.column(name).kind, "object") for name in names}
    return pd.DataFrame({name: pd.Series([value_of(study, name, case[name])], dtype=kinds[name]) for name in names})
