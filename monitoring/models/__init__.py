from .checks import METHODS, Check, Run
from .data import Baseline, Dataset, Feed, Match, Source

__all__ = ["METHODS", "Baseline", "Check", "Dataset", "Feed", "Match", "Run", "Source"]
