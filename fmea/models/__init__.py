from .controls import Control, ControlLog
from .drills import Drill
from .organisation import LibraryEntry, Scale
from .worksheets import ActionClosure, FailureMode, Justification, Worksheet

__all__ = [
    "ActionClosure",
    "Control",
    "ControlLog",
    "Drill",
    "FailureMode",
    "Justification",
    "LibraryEntry",
    "Scale",
    "Worksheet",
]
