"""A worksheet as an Excel workbook: the grid's columns to read and edit, and all else folded away beside them."""

import io
from collections import Counter
from datetime import date
from typing import Any

from django.utils.text import capfirst

from fmea import rating
from fmea.importing.fields import NO_ACCOUNT, targets_for
from fmea.models import Worksheet
from fmea.status.records import RowStatus, WorksheetStatus
from fmea.worksheets.columns import WorksheetColumn, workbook_columns
from tenure.errors import Refused
from tenure.spreadsheets import LONGEST_EXCEL_TEXT
from tenure_core.exports import Export
from tenure_core.models import User

PIXELS_IN_CHARACTER = 4.5
HEADER_ROW = 3
ADVICE = (
    "Edit the white cells, and import this file to save them. The grey ones are worked out afresh. "
    "Folded away on the right are the controls, the drills and each row’s key."
)


def workbook_of(worksheet: Worksheet, sheet: WorksheetStatus, fields: Export) -> bytes:
    import xlsxwriter

    shown = workbook_columns(sheet.method)
    columns = [*shown, *_folded_columns(sheet.method, shown, fields.headers)]
    rows = [dict(zip(fields.headers, cells, strict=True)) for cells in fields.rows]
    owners = _owner_names()
    file = io.BytesIO()
    with xlsxwriter.Workbook(file, {"in_memory": True}) as book:
        page = book.add_worksheet(sheet.title)
        boxed = {"text_wrap": True, "valign": "top", "align": "left", "border": 1, "border_color": "#cbd5e1"}
        title = f"{sheet.title} of {worksheet.version}, revision {sheet.revision}"
        page.write_string(0, 0, title, book.add_format({"bold": True, "font_size": 14}))
        page.write_string(1, 0, f"{sheet.signature.text}." if sheet.signature else "Draft. Nobody has approved it.")
        page.write_string(2, 0, ADVICE, book.add_format({"italic": True, "font_color": "#475569"}))
        heading = book.add_format(boxed | {"bold": True, "bg_color": "#e9eef4"})
        formats = []
        for across, column in enumerate(columns):
            folded = {"level": 1, "hidden": True} if across >= len(shown) else {}
            page.set_column(across, across, max(column.width / PIXELS_IN_CHARACTER, 13), None, folded)
            page.write_string(HEADER_ROW, across, column.label, heading)
            shade = {"bg_color": "#f1f5f9"} if column.is_worked_out else {}
            formats.append(book.add_format(boxed | shade | {"num_format": _number_format(column)}))
        page.set_column(len(columns), len(columns), None, None, {"collapsed": True})
        for down, (row, stored) in enumerate(zip(sheet.rows, rows, strict=True), HEADER_ROW + 1):
            cells = stored | _in_words(sheet, row, stored, owners)
            for across, column in enumerate(columns):
                cell = cells.get(column.field)
                if isinstance(cell, int | float | date):
                    page.write(down, across, cell, formats[across])
                elif len(cell or "") <= LONGEST_EXCEL_TEXT:
                    page.write_string(down, across, cell or "", formats[across])
                else:
                    raise Refused(f"Row {row.number} has more text in {column.label} than Excel can hold. Use CSV.")
        page.freeze_panes(HEADER_ROW + 1, 0)
        # It takes in the folded columns, so that sorting keeps each row with its key.
        page.autofilter(HEADER_ROW, 0, HEADER_ROW + len(rows), len(columns) - 1)
        page.print_area(0, 0, HEADER_ROW + len(rows), len(shown) - 1)
        page.set_landscape()
        page.fit_to_pages(1, 0)
        page.repeat_rows(HEADER_ROW)
    return file.getvalue()


def _folded_columns(method: str, shown: list[WorksheetColumn], names: list[str]) -> list[WorksheetColumn]:
    headers = {each.name: each.exported for each in targets_for(names, method) if each.exported}
    # An owner with no account shares the column of those who have one.
    placed = {"action_owner_name", *(each.field for each in shown)}
    return [WorksheetColumn(name, headers[name], "text", 100) for name in names if name in headers.keys() - placed]


def _number_format(column: WorksheetColumn) -> str:
    if column.kind == "date":
        return "d mmm yyyy"
    # The text format keeps a cell from becoming a formula when someone edits it.
    return "0" if column.kind in ("number", "rating") else "@"


def _owner_names() -> dict[str, str]:
    """By username, which stands for a name that two people share."""
    people = {person.username: str(person) for person in User.objects.all()}
    uses = Counter([*people.values(), *people])
    return {username: name if uses[name] == 1 else username for username, name in people.items()}


def _in_words(sheet: WorksheetStatus, row: RowStatus, stored: dict[str, Any], owners: dict[str, str]) -> dict[str, Any]:
    after = row.residual if sheet.method == rating.HAZARD else row.new_risk
    monitoring = [f"{each.name} ({each.frequency.lower()}): {each.status_label.lower()}" for each in row.controls]
    if row.drill:
        monitoring.append(f"Measured detection {row.drill.report.rating}{' (stale)' if row.drill.stale else ''}")
    conclusions = [f"{each.basis}. {each.text} ({each.signature or 'Not signed'})" for each in row.justifications]
    if row.acceptance:
        conclusions.append(f"{row.acceptance.basis}. {row.acceptance.outcome}")
    without_account = stored["action_owner_name"] and stored["action_owner_name"] + NO_ACCOUNT
    cells: dict[str, Any] = {
        "number": row.number,
        "risk": row.risk and f"{row.risk.score} {row.risk.name}",
        "new_risk": after and f"{after.score} {after.name}",
        "measured": "\n".join(monitoring),
        "action_owner": owners.get(stored["action_owner"], without_account),
        "action_state": capfirst(stored["action_state"]),
        "hazard_status": capfirst(row.hazard_status),
        "conclusion": "\n".join(conclusions),
    }
    for name in sheet.rated_by.fields:
        cells |= {field: rating.written(name, stored[field]) for field in (name, f"new_{name}")}
    return cells
