"""What the grid's script is given: the columns for the worksheet's way of rating, and its rows."""

from collections.abc import Iterable
from typing import Any

from django.urls import reverse

from tenure_core.models import User

from . import rating
from .models import FailureMode, Worksheet
from .records import RowStanding, WorksheetStanding

ANALYSIS, ACTIONS = "analysis", "actions"
# A rating's label, its heading, and its width in pixels.
RATINGS = {
    "severity": ("Severity", "S", 34),
    "occurrence": ("Occurrence", "O", 34),
    "detection": ("Detection", "D", 34),
    "overall_priority": ("Overall priority", "Out of 10", 52),
    "hazard_severity": ("Severity", "Severity", 98),
    "hazard_likelihood": ("Likelihood", "Likelihood", 82),
}


def grid_data(worksheet: Worksheet, sheet: WorksheetStanding, people: Iterable[User], editable: bool) -> dict[str, Any]:
    method, rows, standings = worksheet.rated_by, list(worksheet.rows()), {row.id: row for row in sheet.rows}
    return {
        "worksheet": worksheet.pk,
        "api": reverse("api:failure-modes-list"),
        "rowAddress": reverse("fmea:row", args=[0]),
        "editable": editable,
        "columns": _columns(worksheet),
        "method": {
            "fields": method.fields,
            "steps": method.steps,
            "table": method.table(),
            "graveFrom": None if worksheet.method == rating.OVERALL else rating.GRAVE_SEVERITY * method.steps / 10,
        },
        "priorityNames": rating.PRIORITY_NAMES,
        "gap": rating.GAP if worksheet.method == rating.SOD else None,
        "scales": {scale.key: scale.model_dump() for scale in sheet.scales},
        "people": {each.username: str(each) for each in (*people, *(row.action_owner for row in rows)) if each},
        "rows": [_row(row, standings[row.pk]) for row in rows if row.pk in standings],
    }


def _column(field: str, label: str, kind: str, width: int, *views: str, **more: Any) -> dict[str, Any]:
    return {"field": field, "label": label, "heading": label, "kind": kind, "width": width, "views": views} | more


def _rating(name: str, is_new: bool = False) -> dict[str, Any]:
    label, heading, width = RATINGS[name]
    more = {"scale": name, "names": rating.HAZARD_NAMES.get(name)}
    if is_new:
        new = f"New {heading if len(heading) == 1 else heading.lower()}"
        return _column(f"new_{name}", f"New {label.lower()}", "rating", max(width, 48), ACTIONS, heading=new, **more)
    return _column(name, label, "rating", width, ANALYSIS, heading=heading, **more)


def _columns(worksheet: Worksheet) -> list[dict[str, Any]]:
    method, is_sod = worksheet.rated_by, worksheet.method == rating.SOD
    ratings = [_rating(name) for name in method.fields]
    subject = "Hazard" if worksheet.method == rating.HAZARD else "Failure mode"
    return [
        _column("number", "Row", "number", 36, ANALYSIS, ACTIONS, heading="No."),
        _column("step", "Step", "text", 70, ANALYSIS),
        _column("failure_mode", subject, "text", 140, ANALYSIS, ACTIONS),
        _column("effect", "Effect", "text", 125, ANALYSIS),
        *ratings[: 1 if is_sod else 0],
        _column("cause", "Cause", "text", 125, ANALYSIS),
        _column("prevention", "Prevention control", "text", 100, ANALYSIS),
        *ratings[1 : 2 if is_sod else 0],
        _column("detection_control", "Detection control", "text", 90, ANALYSIS),
        *ratings[2 if is_sod else 0 :],
        _column("risk", f"{method.score_label}, priority", "risk", 76, ANALYSIS, ACTIONS),
        _column("measured", "Measured", "measured", 168, ANALYSIS),
        _column("action", "Action", "text", 190, ACTIONS),
        _column("action_owner", "Action owner", "person", 96, ACTIONS),
        _column("action_due_on", "Target date", "date", 96, ACTIONS),
        _column("action_taken", "Action taken", "text", 140, ACTIONS),
        *(_rating(name, is_new=True) for name in method.fields),
        _column("new_risk", f"New {method.score_label}, priority", "risk", 78, ACTIONS),
        _column("notes", "Notes", "text", 200),
    ]


def _row(row: FailureMode, standing: RowStanding) -> dict[str, Any]:
    drill = standing.drill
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
            "drilling": standing.is_drilling,
            "occurrence": standing.measured_occurrence.rating,
            "controls": [[each.name, each.status_label, each.is_working] for each in standing.controls],
            "dropped": bool(standing.action and standing.action.state == "dropped"),
            "justified": [each.about for each in standing.justifications if each.signature],
        },
    }
