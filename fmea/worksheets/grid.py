"""What the grid's script is given: the columns for the worksheet's way of rating, and its rows."""

from collections.abc import Iterable
from dataclasses import asdict
from typing import Any

from django.urls import reverse

from fmea import rating
from fmea.models import FailureMode, Worksheet
from fmea.status.records import RowStatus, WorksheetStatus
from tenure_core.models import User

from .columns import WorksheetColumn, columns_of


def grid_data(worksheet: Worksheet, sheet: WorksheetStatus, people: Iterable[User], editable: bool) -> dict[str, Any]:
    method = worksheet.rated_by
    rows = list(worksheet.rows())
    statuses = {row.id: row for row in sheet.rows}
    return {
        "worksheet": worksheet.pk,
        "api": reverse("api:failure-modes-list"),
        "readPasted": reverse("api:worksheets-read-pasted", args=[worksheet.pk]),
        "rowAddress": reverse("fmea:row", args=[0]),
        "editable": editable,
        "columns": [_column(each) for each in columns_of(worksheet.method)],
        "method": {
            "fields": method.fields,
            "steps": method.steps,
            "subject": method.subject,
            "urgent": method.urgent,
            "isHazard": worksheet.method == rating.HAZARD,
            "table": method.table(),
            "graveFrom": None if worksheet.method == rating.OVERALL else rating.GRAVE_SEVERITY * method.steps / 10,
        },
        "priorityNames": method.priority_names,
        "gap": rating.GAP if worksheet.method == rating.SOD else None,
        "reminded": str(worksheet.version.model.owner),
        "scales": {scale.key: scale.model_dump() for scale in sheet.scales},
        "people": {each.username: str(each) for each in (*people, *(row.action_owner for row in rows)) if each},
        "rows": [_row(row, statuses[row.pk]) for row in rows if row.pk in statuses],
    }


def _column(column: WorksheetColumn) -> dict[str, Any]:
    choices = dict(FailureMode.Status.choices) if column.kind == "choice" else None
    names = rating.HAZARD_NAMES.get(column.scale)
    return asdict(column) | {"heading": column.heading or column.label, "names": names, "choices": choices}


def _row(row: FailureMode, status: RowStatus) -> dict[str, Any]:
    drill = status.drill
    return {
        "id": row.pk,
        "revision": row.revision,
        "position": row.position,
        "values": row.content | {"action_owner": row.action_owner and row.action_owner.username},
        "evidence": {
            "detection": drill and drill.report.rating,
            "caught": drill and f"{drill.report.detection.value:.0%}",
            "harm": drill and drill.report.harm.brief,
            "stale": bool(drill and drill.stale),
            "drilling": status.is_drilling,
            "occurrence": status.measured_occurrence.rating,
            "controls": [
                each.model_dump(include={"name", "status_label", "is_working", "only_warns"})
                for each in status.controls
            ],
            "accepted": bool(status.acceptance and status.acceptance.reason),
            "closed": status.action.state if status.action and status.action.is_closed else None,
            "justified": [each.about for each in status.justifications if each.signature],
        },
    }
