"""FMEA worksheets, for tests that are about something else."""

from datetime import timedelta

from django.utils import timezone

from fmea.controls.services import add_control, log_control
from fmea.drills.services import request_drill
from fmea.library.services import add_library_entry, change_scale
from fmea.rows.services import add_failure_mode, change_failure_mode, close_action, justify
from fmea.worksheets.services import approve_worksheet, start_worksheet
from tests.support.cast import MARKUP, PASSWORD


def approve_fmea(cast, version, check=None):
    worksheet = start_worksheet(cast.owner, version)
    ratings = {"severity": 8, "occurrence": 2, "detection": 3}
    row = add_failure_mode(cast.owner, worksheet, {"failure_mode": "Risk is understated", **ratings})
    if check:
        add_control(cast.owner, {"failure_mode": row, "by_check": check, "reaction": "Stop lending."})
    return approve_worksheet(cast.approver, worksheet, PASSWORD)


def furnish(cast, version, check):
    approve_fmea(cast, version)
    texts = dict.fromkeys(["step", "failure_mode", "effect", "cause", "prevention", "notes"], MARKUP)
    high = {"severity": 9, "occurrence": 8, "detection": 2, "drill_fault": "stuck_value", "drill_column": "region"}
    row = add_failure_mode(cast.owner, start_worksheet(cast.owner, version), texts | high)
    justify(cast.owner, row, "priority", MARKUP, PASSWORD)
    change_failure_mode(cast.owner, row, {"action": MARKUP, "action_due_on": timezone.localdate() + timedelta(3)})
    close_action(cast.owner, row, {"note": MARKUP})
    change_failure_mode(cast.owner, row, {"action_due_on": timezone.localdate() + timedelta(4)})
    change_failure_mode(cast.owner, row, {"drill_detail": MARKUP})
    add_control(cast.owner, {"failure_mode": row, "by_check": check, "reaction": MARKUP})
    manual = add_control(cast.owner, {"failure_mode": row, "watched": MARKUP, "limit": MARKUP, "reaction": MARKUP})
    log_control(cast.owner, manual, {"note": MARKUP})
    request_drill(cast.owner, row, trials=20)
    add_library_entry(cast.admin, {"title": MARKUP, "topic": MARKUP, "cause": MARKUP})
    change_scale(cast.admin, "severity", [MARKUP] * 10)
