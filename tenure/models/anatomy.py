"""What can be read from a fitted scikit-learn estimator: the levels it knows, the columns it drops, its parameters."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from tenure.models.spellings import Spelling

# Where wrappers keep the fitted estimators that see the same columns as they do.
INNER = ("best_estimator_", "regressor_", "calibrated_classifiers_", "estimators_", "estimator_", "estimator")
Names = Sequence[str | None]


def spellings_in(step: Any, names: Names) -> dict[str, Spelling]:
    """Follow each column to the encoder that lists its levels. None stands for a column made on the way."""
    found: dict[str, Spelling] = {}
    if hasattr(step, "spellings_"):
        found = step.spellings_
    elif hasattr(step, "steps"):
        for _, part in step.steps:
            found = spellings_in(part, names) | found
            names = [None if name in found else name for name in _names_after(part, names)]
    elif hasattr(step, "transformers_") and len(names) == step.n_features_in_:
        choosers = {label: chooser for label, _, chooser in step.transformers}
        for label, part, _ in step.transformers_:
            given = [names[index] for index in step._transformer_to_input_indices[label]]
            for name, spelling in spellings_in(part, given).items():
                found[name] = _chosen_by(choosers.get(label), name, spelling)
    elif isinstance(levels := getattr(step, "categories_", None), list) and len(levels) == len(names):
        found = {name: Spelling(list(known)) for name, known in zip(names, levels, strict=True) if name}
    elif getattr(step, "_preprocessor", None) is not None:
        # Histogram boosting, which by default finds its categories by their type.
        inner = spellings_in(step._preprocessor, names)
        found = {name: replace(spelling, dtype="category") for name, spelling in inner.items()}
    else:
        for part in _inner(step):
            for name, spelling in spellings_in(part, names).items():
                earlier = found.get(name, spelling).known
                found[name] = replace(spelling, known=list(dict.fromkeys([*earlier, *spelling.known])))
    return found


def dropped_by(estimator: Any) -> set[str]:
    """Columns that were in the frame it was fitted on, such as an id, but that its first step drops by name."""
    step = getattr(estimator, "best_estimator_", estimator)
    while hasattr(step, "steps"):
        step = step.steps[0][1]
    if not hasattr(step, "transformers_") or not hasattr(step, "feature_names_in_") or step.remainder != "drop":
        return set()
    for _, _, chooser in step.transformers:
        if not callable(chooser) and not all(isinstance(name, str) for name in np.atleast_1d(chooser)):
            return set()
    return set(step.feature_names_in_[step._transformer_to_input_indices["remainder"]])


def parameters_of(estimator: Any, names: Sequence[str]) -> dict[str, float]:
    step = estimator
    while True:
        if hasattr(step, "steps"):
            if len(step.steps) > 1:
                try:
                    names = list(step[:-1].get_feature_names_out(None if hasattr(step, "feature_names_in_") else names))
                except (AttributeError, ValueError):
                    return {}
            step = step.steps[-1][1]
        elif (inner := getattr(step, "best_estimator_", getattr(step, "regressor_", None))) is not None:
            step = inner
        elif hasattr(step, "support_") and hasattr(step, "estimator_"):
            names, step = list(np.array(names)[step.support_]), step.estimator_
        else:
            break
    values = np.atleast_2d(getattr(step, "coef_", getattr(step, "feature_importances_", [])))
    if values.shape[1] != len(names) or values.dtype.kind != "f":
        return {}
    short = [str(name).partition("__")[2] or str(name) for name in names]
    names = short if len(set(short)) == len(short) else names
    if len(values) == 1:
        return dict(zip(names, values[0].tolist(), strict=True))
    classes = getattr(step, "classes_", ())
    labels = classes if len(classes) == len(values) else range(len(values))
    return {
        f"{name} ({label})": value
        for label, row in zip(labels, values.tolist(), strict=True)
        for name, value in zip(names, row, strict=True)
    }


def _inner(step: Any) -> Iterator[Any]:
    yield from (part for _, part in getattr(step, "transformer_list", ()))
    for attribute in INNER:
        if (held := getattr(step, attribute, None)) is not None:
            yield from held if isinstance(held, list) else [held]
            return


def _names_after(step: Any, names: Names) -> Names:
    if step is None or isinstance(step, str):
        return names
    before = [str(name) for name in getattr(step, "feature_names_in_", [f"x{index}" for index in range(len(names))])]
    with suppress(AttributeError, ValueError, TypeError):
        source = dict(zip(before, names, strict=True))
        return [source.get(name, source.get(name.partition("__")[2])) for name in step.get_feature_names_out(before)]
    return names


def _chosen_by(chooser: Any, name: str, spelling: Spelling) -> Spelling:
    """Give the column a type under which a selector picks it again when the pipeline is refitted."""
    if callable(chooser):
        for dtype in (spelling.dtype, "category", "object"):
            typed = replace(spelling, dtype=dtype)
            with suppress(KeyError, ValueError):
                if name in list(chooser(typed.applied(pd.Series(spelling.known[:1], name=name)).to_frame(name))):
                    return typed
    return spelling
