from .controls import add_control, add_suggested_control, change_control, log_control, set_up_planned_check
from .drills import apply_remedy, drill_worksheet, request_drill
from .findings import add_unforeseen, name_in_finding, take_back_from_finding
from .organisation import add_library_entry, change_library_entry, change_scale
from .rows import add_failure_mode, add_from_library, change_failure_mode, close_action, justify, start_new_action
from .worksheets import approve_worksheet, change_worksheet, start_worksheet

__all__ = [
    "add_control",
    "add_failure_mode",
    "add_from_library",
    "add_library_entry",
    "add_suggested_control",
    "add_unforeseen",
    "apply_remedy",
    "approve_worksheet",
    "change_control",
    "change_failure_mode",
    "change_library_entry",
    "change_scale",
    "change_worksheet",
    "close_action",
    "drill_worksheet",
    "justify",
    "log_control",
    "name_in_finding",
    "request_drill",
    "set_up_planned_check",
    "start_new_action",
    "start_worksheet",
    "take_back_from_finding",
]
