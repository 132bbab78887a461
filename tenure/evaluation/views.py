"""Cases as calibration sees them: one outcome at a time, and each worth so many independent cases."""

import math
from dataclasses import replace

import numpy as np

from tenure.evaluation.cases import Cases
from tenure.evaluation.scale import Scale, lie_within
from tenure.results import QUOTABLE_ROWS
from tenure.stats.design import design_effect

MOST_CLASSES = 20
# Amounts with more than this share of zeros, such as claims, say little but through the few that are not.
MOSTLY = 0.5
LIKELIEST = "the likeliest class"
BY_CLASS = "The metrics are for each case's likeliest class. Every class is judged against the rest too."


def two_way_views(cases: Cases, classes: list[str] | None = None) -> dict[str | None, Cases]:
    """A multiclass model as binary ones: under None whether its likeliest class is right, then each class's own.

    Any other model is its own one view. The classes are by default the commonest.
    """
    if (given := cases.probabilities) is None:
        return {None: cases}
    binary = replace(cases, task="binary", scale=Scale("probability"), probabilities=None, classes=[])
    views: dict[str | None, Cases] = {
        None: replace(binary, outcomes=cases.outcomes == given.argmax(axis=1), predictions=given.max(axis=1))
    }
    if classes is None:
        sizes = np.maximum(given.sum(axis=0), np.bincount(cases.outcomes, minlength=given.shape[1]))
        commonest = np.sort(np.argsort(-sizes, kind="stable")[:MOST_CLASSES])
        classes = [cases.classes[index] for index in commonest if sizes[index] >= QUOTABLE_ROWS]
    for label in classes:
        index = cases.classes.index(label)
        views[label] = replace(binary, outcomes=cases.outcomes == index, predictions=given[:, index])
    return views


def counts_of(cases: Cases) -> np.ndarray:
    """How many independent cases each is worth: its weight over the design effect, on the level or on the slope."""
    effect = 1.0
    if cases.weights is not None or cases.subjects is not None:
        mass, risks = cases.mass, cases.risks
        errors = (cases.outcomes if cases.task == "regression" else cases.events) - risks
        if cases.durations is not None:
            errors = errors * cases.event_weights / mass
        effects = [
            design_effect(mass * terms, cases.subjects) * float(mass**2 @ terms**2) / squares
            for terms in (errors, errors * (risks - np.average(risks, weights=mass)))
            if (squares := float(mass @ terms**2)) > 1e-200
        ]
        effect = max(effects, default=float(mass @ mass / mass.sum()))
    return cases.mass / (effect * cases.design_effect)


def share_of_zeros(cases: Cases) -> float:
    """Of a regression's outcomes. It stays below 1, since the next case may differ."""
    return np.count_nonzero(cases.outcomes == 0) / (len(cases) + 1) if cases.task == "regression" else 0.0


def are_amounts(cases: Cases) -> bool:
    """Whether outcomes are never negative, as counts and losses are, so that a ratio makes sense."""
    return cases.task == "regression" and lie_within(cases.outcomes, 0, math.inf)
