from .checks import JUDGED, METHODS, SETTLED, Check, Run, kind_of
from .data import Baseline, Dataset, Match
from .feeds import Feed
from .months import MonthlyReport
from .retention import Retention
from .sources import Source, Taking

__all__ = [
    "JUDGED",
    "METHODS",
    "SETTLED",
    "Baseline",
    "Check",
    "Dataset",
    "Feed",
    "Match",
    "MonthlyReport",
    "Retention",
    "Run",
    "Source",
    "Taking",
    "kind_of",
]
