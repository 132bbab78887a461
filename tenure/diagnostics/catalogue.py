"""Every kind of diagnostic, in the order that a validator reads them. To add one, write its class and list it here."""

from typing import get_args

from tenure.diagnostics.base import Diagnostic, Needs
from tenure.diagnostics.baselines import Baselines
from tenure.diagnostics.data_faults.dependence import Dependence
from tenure.diagnostics.data_faults.leakage import Leakage
from tenure.diagnostics.data_faults.reuse import Reuse
from tenure.diagnostics.data_faults.shared_rows import SharedRows
from tenure.diagnostics.data_faults.shortcuts import Shortcuts
from tenure.diagnostics.explanation.counterfactuals import Counterfactuals
from tenure.diagnostics.explanation.importance import Importance
from tenure.diagnostics.fairness.subgroups import Subgroups
from tenure.diagnostics.performance import Performance
from tenure.diagnostics.population import Population
from tenure.diagnostics.refit import (
    Equivalence,
    FitWarnings,
    Influence,
    LearningCurve,
    MissingValues,
    Recovery,
    Reshuffling,
    SinglePredictors,
    Stability,
)
from tenure.diagnostics.reliability.calibration import Calibration
from tenure.diagnostics.reliability.recalibration import Recalibration
from tenure.diagnostics.reliability.regions import Regions
from tenure.diagnostics.reliability.uncertainty import Uncertainty
from tenure.diagnostics.robustness.implementation import Implementation
from tenure.diagnostics.robustness.mix import MixShift
from tenure.diagnostics.robustness.paired import PairedStress
from tenure.diagnostics.robustness.stress import Stress
from tenure.diagnostics.threshold import Threshold
from tenure.errors import Refused
from tenure.methods import vet_method
from tenure.plugins import Catalogue

_KINDS: tuple[type[Diagnostic], ...] = (
    Performance,
    Threshold,
    Baselines,
    Calibration,
    Recalibration,
    Regions,
    Uncertainty,
    Subgroups,
    Population,
    SharedRows,
    Leakage,
    Shortcuts,
    Dependence,
    Reuse,
    MixShift,
    PairedStress,
    Stress,
    Counterfactuals,
    Importance,
    Implementation,
    Reshuffling,
    SinglePredictors,
    LearningCurve,
    Stability,
    Influence,
    MissingValues,
    Recovery,
    Equivalence,
    FitWarnings,
)


def _vet(kind: type[Diagnostic]) -> None:
    # Groups of diagnostics go by what they need, and errors of the whole suite by the other two.
    vet_method(kind, reserved=(*get_args(Needs), "scoring", "study"))
    if kind.needs not in get_args(Needs):
        raise Refused(f"What it needs must be one of {', '.join(get_args(Needs))}.")


DIAGNOSTICS = Catalogue[Diagnostic]("tenure.diagnostics", Diagnostic, _KINDS, _vet)
