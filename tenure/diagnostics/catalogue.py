"""Every kind of diagnostic, in the order that a validator reads them. To add one, write its class and list it here."""

from tenure.diagnostics.base import Diagnostic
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

DIAGNOSTICS: dict[str, type[Diagnostic]] = {kind.key: kind for kind in _KINDS}
