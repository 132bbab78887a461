from .checks import JUDGED, METHODS, SETTLED, Check, Run, kind_of
from .data import Baseline, Dataset, Feed, Match, Source
from .retention import Retention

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
