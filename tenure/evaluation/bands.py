"""The reference's cases in bands of like predictions, from which other rows' outcomes are foreseen."""

from dataclasses import dataclass

import numpy as np

from tenure.evaluation.cases import Cases
from tenure.stats.calibration import bin_of
from tenure.stats.design import effective_counts
from tenure.stats.reweighting import Bands, band_edges, summarise


@dataclass(frozen=True)
class Banding:
    # On `Cases.risks`.
    edges: np.ndarray
    # By the name of the quantity.
    bands: dict[str, Bands]

    def counts(self, cases: Cases) -> np.ndarray:
        """The cases in each band. Weighted ones add up to the number of plain cases that they are as good as."""
        return np.bincount(bin_of(cases.risks, self.edges), effective_counts(cases.mass), len(self.edges) - 1)


def banding(cases: Cases) -> Banding:
    """Needs a case whose outcome is known. A multiclass model has a band for each class that it predicted."""
    risks, weights = cases.risks, cases.mass
    if cases.task == "multiclass":
        quantities = {"accuracy": cases.outcomes == risks}
    elif cases.task == "regression":
        quantities = {"squared": np.square(cases.outcomes - risks), "mae": np.abs(cases.outcomes - risks)}
    else:
        quantities = {"rate": cases.events} | (
            {"brier": np.square(cases.events - risks)} if cases.is_probability else {}
        )
        weights = weights if (allowed := cases.event_weights) is None else allowed
    known = weights > 0
    risks = risks[known]
    edges = np.append(risks.min(), np.unique(risks)) if cases.task == "multiclass" else band_edges(risks)
    places, counts = bin_of(risks, edges), effective_counts(weights[known])
    return Banding(edges, {name: summarise(places, values[known], counts) for name, values in quantities.items()})
