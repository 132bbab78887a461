"""Where a search for counterfactuals is to take a case, and what it may change."""

from collections.abc import Collection, Mapping

import numpy as np

from tenure.diagnostics.explanation.search import Goal, across, from_class, to_class
from tenure.diagnostics.explanation.space import Bounds
from tenure.diagnostics.robustness.inputs import input_named
from tenure.errors import Refused
from tenure.evaluation.study import Study
from tenure.formats import quoted_list
from tenure.tables.levels import plain_label
from tenure.tables.outcomes import same_class

NO_THRESHOLD = "It needs the version's own threshold, to know which side a case is on. Tenure does not assume one."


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
