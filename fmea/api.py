from .controls.api import ControlLogs, Controls
from .drills.api import Drills, Faults
from .library.api import Library, LibraryEntries, Scales
from .rows.api import ActionClosures, FailureModes, Justifications
from .worksheets.api import Worksheets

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
