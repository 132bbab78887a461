"""The demo's FMEA worksheets. The ratings are examples, and the drills are real."""

from datetime import timedelta
from typing import TYPE_CHECKING, Any

from fmea.controls.services import add_control
from fmea.drills.job import carry_out_drills
from fmea.drills.services import apply_remedy, request_drill
from fmea.models import Control, FailureMode, Worksheet
from fmea.rows.services import add_failure_mode
from fmea.status.worksheets import row_status
from fmea.worksheets.services import approve_worksheet, start_worksheet
from monitoring.models import Check
from registry.models import Version
from tenure_core import clock
from tenure_core.ledger.write import writing
from tenure_core.models import SYSTEM

from .wording import examples, texts

if TYPE_CHECKING:
    from .build import Builder

# Fewer than usual for the drills that people wait for. The worker does the rest in full.
TRIALS_AT_START = 60


def draft(demo: "Builder", version: Version) -> Worksheet:
    worksheet = start_worksheet(demo.owner, version)
    for text in _rows(version):
        values = examples(text, "failure_mode", "reaction")
        if days := values.get("action_days"):
            values |= {"action_owner": demo.owner, "action_due_on": clock.today() + timedelta(days=days)}
        row = add_failure_mode(demo.owner, worksheet, _only(values, FailureMode.editable_fields))
        if "reaction" in values:
            check = Check.objects.get(version=version, kind=values["check"]) if "check" in values else None
            add_control(demo.owner, _only(values, Control.editable_fields) | {"failure_mode": row, "by_check": check})
    return worksheet


def approve(demo: "Builder", version: Version) -> None:
    approve_worksheet(demo.approver, draft(demo, version), demo.password)


def while_live(demo: "Builder", version: Version) -> None:
    """Two controls that were rated 2 are drilled. The approved revision keeps both, and the next one mends one."""
    rows = list(zip(Worksheet.objects.get(version=version).rows(), _rows(version), strict=True))
    for row in (row for row, text in rows if "mend" in text):
        request_drill(demo.validator, row, TRIALS_AT_START)
    carry_out_drills(version, lambda: writing(SYSTEM, "administer"))
    for row, text in rows:
        if text.get("mend") and (drill := row_status(row).drill) and drill.report.remedy:
            apply_remedy(demo.owner, row)
        elif row.fault and "mend" not in text:
            request_drill(demo.validator, row)


def _rows(version: Version) -> list[dict[str, Any]]:
    return texts("worksheets")[version.model.key]["failure_modes"]


def _only(values: dict[str, Any], names: tuple[str, ...]) -> dict[str, Any]:
    return {name: value for name, value in values.items() if name in names}
