"""The reference's cases in bands of like predictions, from which other rows' outcomes are foreseen."""

from dataclasses import dataclass

import numpy as np

from tenure.checks.base import Reference
from tenure.checks.outcomes.cases import are_probabilities, validated
from tenure.stats.calibration import bin_of
from tenure.stats.reweighting import Bands, band_edges, summarise


@dataclass(frozen=True)
class Banding:
    edges: np.ndarray
    # By the name of the quantity.
    bands: dict[str, Bands]

    def counts(self, predicted: np.ndarray) -> np.ndarray:
        return np.bincount(bin_of(predicted, self.edges), minlength=len(self.edges) - 1)


def banding(reference: Reference) -> Banding:
    """Needs at least one case. A multiclass model has a band for each class that it predicted."""
    return reference.learn("banding", lambda: _banding(reference))


def _banding(reference: Reference) -> Banding:
    cases = validated(reference).cases
    observed, predicted = cases.observed, cases.predicted
    if reference.schema.task == "multiclass":
        edges = np.append(predicted.min(), np.unique(predicted))
        quantities = {"accuracy": observed == predicted}
    else:
        edges, errors = band_edges(predicted), observed - predicted
        if reference.schema.task == "regression":
            quantities = {"squared": np.square(errors), "mae": np.abs(errors)}
        else:
            quantities = {"rate": observed} | ({"brier": np.square(errors)} if are_probabilities(reference) else {})
    places = bin_of(predicted, edges)
    return Banding(edges, {name: summarise(places, values) for name, values in quantities.items()})
