from .checks import METHODS, Check, Run
from .data import Baseline, Dataset, Feed, Match, Source
from .retention import Retention

__all__ = ["METHODS", "Baseline", "Check", "Dataset", "Feed", "Match", "Retention", "Run", "Source"]
