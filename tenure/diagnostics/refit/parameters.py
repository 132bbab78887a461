"""A pipeline's parameters over many fits, traced to the features that they come from."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from tenure.diagnostics.refit.bench import Bench
from tenure.results import QUOTABLE_ROWS
from tenure.stats.estimates import Estimate, normal


@dataclass(frozen=True, eq=False)
class Parameter:
    # None if the name may hold a rare level or a word of free text.
    name: str | None
    feature: str | None
    on_all_rows: float
    # 0 where a fit did not choose it.
    values: np.ndarray

    @property
    def chosen(self) -> float:
        return float(np.mean(self.values != 0))

    @property
    def steadiness(self) -> float:
        """The share of fits that chose it and gave it its usual sign."""
        return float(max(np.mean(self.values > 0), np.mean(self.values < 0)))

    @property
    def estimate(self) -> Estimate:
        """Fits to random halves scatter about as widely as fits to fresh samples of the full size would."""
        return normal(self.on_all_rows, float(self.values.std(ddof=1)), len(self.values))


def traced(bench: Bench, fits: Sequence[Mapping[str, float]]) -> list[Parameter]:
    """Largest first."""
    whole, schema = bench.on_all_rows().model.parameters(), bench.study.schema
    counts = {name: column.value_counts() for name, column in bench.sample.inputs.items() if column.dtype == object}
    # A name that cannot be traced is a made-up one, such as pca0, unless there is text for it to come from.
    has_text = any(schema.column(name).kind == "text" for name in bench.names)
    longest_first = "|".join(map(re.escape, sorted(bench.names, key=len, reverse=True)))
    pattern = re.compile(rf"(?:.*?__)?({longest_first})(?:_(.*?))?(?: \((.*)\))?", re.DOTALL)
    classes = dict(enumerate(np.bincount(bench.sample.classes)))
    rare = tuple(f" ({label})" for at, label in enumerate(schema.classes) if classes.get(at, 0) < QUOTABLE_ROWS)
    parameters = []
    for name in dict.fromkeys(name for fit in (whole, *fits) for name in fit):
        match = pattern.fullmatch(name)
        feature, level = match.group(1, 2) if match else (None, None)
        if feature in counts and level is not None:
            is_quotable = counts[feature].get(level, 0) >= QUOTABLE_ROWS
        else:
            is_quotable = feature is not None or not (has_text or any(str(other) in name for other in counts))
        values = np.nan_to_num(np.array([fit.get(name, 0.0) for fit in (whole, *fits)]), posinf=0, neginf=0)
        shown = name if is_quotable and not name.endswith(rare) else None
        parameters.append(Parameter(shown, feature, float(values[0]), values[1:]))
    return sorted(parameters, key=lambda parameter: -float(np.abs(parameter.values).mean()))
