from .decisions import Agreement, Decision, Retirement, StageChange
from .findings import Finding, FindingNote
from .inventory import HasHealth, Health, PredictiveModel, Stage, Version

__all__ = [
    "Agreement",
    "Decision",
    "Finding",
    "FindingNote",
    "HasHealth",
    "Health",
    "PredictiveModel",
    "Retirement",
    "Stage",
    "StageChange",
    "Version",
]
