from .agreements import Agreement, ChangeReview, Countersignature, RetrainingTask
from .decisions import Decision, Retirement
from .events import Impact, OutsideEvent
from .findings import Finding, FindingNote, RiskAcceptance
from .health import HasHealth, Health
from .inventory import PredictiveModel, Stage, Version
from .lifecycle import Snapshot, StageChange, Waiver
from .mlflow import MlflowLink, MlflowModel, MlflowVersion
from .policies import CustomField, Tier, TierPolicy
from .relations import Dependency, ListedUser
from .reminders import CalendarFeed, RememberedAnswer
from .strikes import Strike

__all__ = [
    "Agreement",
    "CalendarFeed",
    "ChangeReview",
    "Countersignature",
    "CustomField",
    "Decision",
    "Dependency",
    "Finding",
    "FindingNote",
    "HasHealth",
    "Health",
    "Impact",
    "ListedUser",
    "MlflowLink",
    "MlflowModel",
    "MlflowVersion",
    "OutsideEvent",
    "PredictiveModel",
    "RememberedAnswer",
    "Retirement",
    "RetrainingTask",
    "RiskAcceptance",
    "Snapshot",
    "Stage",
    "StageChange",
    "Strike",
    "Tier",
    "TierPolicy",
    "Version",
    "Waiver",
]
