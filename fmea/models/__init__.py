from .answers import ActionClosure, Justification
from .controls import Control, ControlLog, placed
from .drills import Drill
from .organisation import LibraryEntry, Scale
from .worksheets import FailureMode, Worksheet
