from .agreements import Agreement, ChangeReview, Countersignature, RetrainingTask
from .calendar import CalendarFeed
from .concerns import Concern, ConcernMark, Kind, Severity
from .decisions import Decision, Retirement
from .events import Impact, OutsideEvent
from .findings import Finding, FindingNote, RiskAcceptance
from .health import HasHealth, Health
from .inventory import PredictiveModel, Stage, Version
from .lifecycle import Snapshot, StageChange, Waiver
from .mlflow import MlflowLink, MlflowModel, MlflowVersion
from .policies import CustomField, Tier, TierPolicy
from .relations import Dependency, ListedUser
from .strikes import Strike
