from .organisation import Faults, Library, LibraryEntries, Scales
from .rows import ActionClosures, ControlLogs, Controls, Drills, FailureModes, Justifications
from .worksheets import Worksheets

ROUTES = {
    "worksheets": Worksheets,
    "failure-modes": FailureModes,
    "action-closures": ActionClosures,
    "justifications": Justifications,
    "controls": Controls,
    "control-logs": ControlLogs,
    "drills": Drills,
    "faults": Faults,
    "failure-mode-library": Library,
    "library-entries": LibraryEntries,
    "rating-scales": Scales,
}
