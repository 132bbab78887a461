from .checks import JUDGED, METHODS, Check, Run, kind_of
from .data import Baseline, Dataset, Feed, Match, Source
from .retention import Retention

__all__ = [
    "JUDGED",
    "METHODS",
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
