"""A worksheet as CSV or Excel, both of which an import reads back whole, or as a PDF."""

from typing import Any

from django.http import HttpResponse
from django.utils.text import slugify

from fmea import rating
from fmea.importing.cells import settings_of
from fmea.importing.fields import CONTROL_PARTS, control_header
from fmea.models import ActionClosure, Control, FailureMode, Worksheet
from fmea.status.records import RowStatus, WorksheetStatus
from fmea.status.worksheets import worksheet_status
from tenure.errors import Refused
from tenure_core.exports import CONTENT_TYPES, Export, attachment

from .pdf import worksheet_pdf
from .workbook import workbook_of

# The suffix of each kind.
KINDS = {"csv": "csv", "xlsx": "xlsx", "workbook": "xlsx", "pdf": "pdf"}
# In the order that a quality engineer expects.
HEADERS = (
    *("hazard_id", "step", "failure_mode", "hazard_description"),
    *("effect", "severity", "cause", "prevention", "occurrence", "detection_control"),
    *("detection", "rpn", "overall_priority", "hazard_severity", "hazard_likelihood", "hazard_risk", "action_priority"),
    *("action", "action_owner", "action_owner_name", "action_due_on", "action_state", "action_taken"),
    *(f"new_{name}" for name in (*rating.STEPS, "rpn", "hazard_risk", "action_priority")),
    *("hazard_status", "priority_justification", "detection_justification", "notes"),
    *("measured_detection", "measured_occurrence", "measured_harm"),
    *FailureMode.DRILL,
)
LAST_HEADERS = ("library_key", "rating_method", "batch_rows", "row_key")
# Left out where they are empty and the worksheet is rated another way.
OPTIONAL = ("overall_priority", *rating.HAZARD_NAMES, "hazard_risk", *FailureMode.HAZARD_TEXTS)


def file_of(worksheet: Worksheet, kind: str) -> bytes:
    if kind not in KINDS:
        raise Refused(f"A worksheet is exported as {', '.join(KINDS)}.")
    if kind == "pdf":
        return worksheet_pdf(worksheet)
    sheet = worksheet_status(worksheet)
    fields = _every_field(worksheet, sheet)
    return fields.as_bytes(kind) if kind == "csv" else workbook_of(worksheet, sheet, fields)


def download(worksheet: Worksheet, kind: str) -> HttpResponse:
    content = file_of(worksheet, kind)
    version = worksheet.version
    name = f"{slugify(worksheet.rated_by.noun)}-{version.model.key}-v{version.number}-r{worksheet.number}"
    return attachment(content, f"{name}.{KINDS[kind]}", CONTENT_TYPES.get(KINDS[kind], "application/pdf"))


def _every_field(worksheet: Worksheet, sheet: WorksheetStatus) -> Export:
    """One for each of the sheet's rows, in its order."""
    records = worksheet.failure_modes.select_related("action_owner").in_bulk()
    controls = worksheet.controls_by_row()
    closures = ActionClosure.by_key(worksheet)
    rows = [_cells(records[row.id], row, controls[row.id], closures) for row in sheet.rows]

    def is_wanted(name: str) -> bool:
        plain = name.removeprefix("new_")
        return plain not in OPTIONAL or plain in worksheet.rated_by.fields or any(row[name] for row in rows)

    numbers = range(1, max([1, *map(len, controls.values())]) + 1)
    plan = [control_header(part, number) for number in numbers for part in CONTROL_PARTS]
    headers = [*filter(is_wanted, HEADERS), *plan, *LAST_HEADERS]
    return Export(headers, [[row.get(name) for name in headers] for row in rows])


def _cells(
    row: FailureMode, status: RowStatus, controls: list[Control], closures: dict[str, ActionClosure]
) -> dict[str, Any]:
    worksheet = row.worksheet
    drill = status.drill
    report = drill.report if drill and not drill.stale else None
    closure = closures.get(row.action_key)
    cells = row.content | {
        "action_owner": row.action_owner and row.action_owner.username,
        "action_state": status.action and status.action.state,
        "action_taken": row.action_taken or (closure.note if closure else ""),
        "measured_detection": report and report.rating,
        "measured_occurrence": status.measured_occurrence.rating,
        "measured_harm": report and report.harm.sentence,
        "rating_method": worksheet.method,
        "batch_rows": worksheet.batch_rows,
        "row_key": row.key,
    }
    for new, risk in (("", row.risk), ("new_", status.new_risk)):
        cells[f"{new}action_priority"] = risk and risk.priority
        for name, method in (("rpn", rating.SOD), ("hazard_risk", rating.HAZARD)):
            cells[new + name] = risk.score if risk and worksheet.method == method else None
    for number, control in enumerate(controls, 1):
        parts = {
            "check": control.recipe.get("name"),
            "settings": settings_of(control) or None,
            "manual": control.watched,
            "limit": control.limit,
            "every_days": control.every_days if control.is_manual else None,
            "owner": control.owner.username,
            "reaction": control.reaction,
        }
        cells |= {control_header(part, number): value for part, value in parts.items()}
    return cells
