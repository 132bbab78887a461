"""FMEA worksheets, for tests that are about something else."""

from datetime import timedelta

from django.utils import timezone

from fmea import services as fmea
from tests.support.cast import MARKUP, PASSWORD


def approve_fmea(cast, version, check=None):
    worksheet = fmea.start_worksheet(cast.owner, version)
    ratings = {"severity": 8, "occurrence": 2, "detection": 3}
    row = fmea.add_failure_mode(cast.owner, worksheet, {"failure_mode": "Risk is understated", **ratings})
    if check:
        fmea.add_control(cast.owner, {"failure_mode": row, "by_check": check, "reaction": "Stop lending."})
    return fmea.approve_worksheet(cast.approver, worksheet, PASSWORD)


def furnish(cast, version, check):
    approve_fmea(cast, version)
    texts = dict.fromkeys(["step", "failure_mode", "effect", "cause", "prevention", "notes"], MARKUP)
    high = {"severity": 9, "occurrence": 8, "detection": 2, "drill_fault": "stuck_value", "drill_column": "region"}
    row = fmea.add_failure_mode(cast.owner, fmea.start_worksheet(cast.owner, version), texts | high)
    fmea.justify(cast.owner, row, "priority", MARKUP, PASSWORD)
    fmea.change_failure_mode(cast.owner, row, {"action": MARKUP, "action_due_on": timezone.localdate() + timedelta(3)})
    fmea.close_action(cast.owner, row, {"note": MARKUP})
    fmea.change_failure_mode(cast.owner, row, {"action_due_on": timezone.localdate() + timedelta(4)})
    fmea.change_failure_mode(cast.owner, row, {"drill_detail": MARKUP})
    fmea.add_control(cast.owner, {"failure_mode": row, "by_check": check, "reaction": MARKUP})
    manual = fmea.add_control(cast.owner, {"failure_mode": row, "watched": MARKUP, "limit": MARKUP, "reaction": MARKUP})
    fmea.log_control(cast.owner, manual, {"note": MARKUP})
    fmea.request_drill(cast.owner, row, trials=20)
    fmea.add_library_entry(cast.admin, {"title": MARKUP, "topic": MARKUP, "cause": MARKUP})
    fmea.change_scale(cast.admin, "severity", [MARKUP] * 10)
