from .checks import METHODS, Check, Method, Run
from .data import Baseline, Dataset, Feed, Match, Source

__all__ = ["METHODS", "Baseline", "Check", "Dataset", "Feed", "Match", "Method", "Run", "Source"]
