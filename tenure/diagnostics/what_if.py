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
    """What the model says of one case.

    Parameters
    ----------
    study : Study
        It holds the model.
    case : dict
        Every input, with None or "" for a missing value.

    Returns
    -------
    float or dict of float
        The prediction, or each class's probability.
    """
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
    """Small changes to one case that would reverse the model's decision.

    Parameters
    ----------
    study : Study
        It holds the model, its threshold and the cases that show what is plausible.
    case : dict
        As for `predict_case`.
    frozen : collection of str, default=()
        Inputs that may not change.
    bounds : dict, optional
        `(least, most)` for the new values, by input.
    count : int, default=3
        The most to find.
    goal : str, optional
        Of a multiclass model, the class to reach. By default, any other.

    Returns
    -------
    list of Counterfactual
        Easiest first, each with its `changes`, `prediction` and `distance`. Empty if none is plausible.

    Examples
    --------
    >>> import numpy as np, pandas as pd
    >>> from sklearn.linear_model import LogisticRegression
    >>> from tenure.diagnostics.what_if import counterfactuals, predict_case
    >>> from tenure.evaluation.study import Study
    >>> from tenure.models.estimator import Estimator
    >>> from tenure.tables import propose_schema, read_table
    >>> rng = np.random.default_rng(0)
    >>> rows = pd.DataFrame({"debt": rng.uniform(size=500)})
    >>> rows["y"] = rng.binomial(1, rows["debt"])
    >>> schema = propose_schema(rows, target="y")
    >>> model = Estimator(LogisticRegression().fit(rows[["debt"]], rows["y"]), schema)
    >>> study = Study(read_table(rows, schema), model=model, threshold=0.5)
    >>> predict_case(study, {"debt": 0.9}) > 0.5
    True
    >>> counterfactuals(study, {"debt": 0.9})[0].prediction < 0.5
    True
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
