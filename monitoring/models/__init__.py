from .checks import JUDGED, METHODS, SETTLED, Check, Run, kind_of
from .data import Baseline, Dataset, Match
from .feeds import Feed
from .retention import Retention
from .sources import Source

__all__ = [
    "JUDGED",
    "METHODS",
    "SETTLED",
    "Baseline",
    "Check",
    "Dataset",
    "Feed",
    "Match",
    "Retention",
    "Run",
    "Source",
    "kind_of",
]
