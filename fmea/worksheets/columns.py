"""The columns that a worksheet shows for its way of rating, in the grid and in the workbook."""

from dataclasses import dataclass
from typing import Literal

from fmea import rating

ANALYSIS = "analysis"
ACTIONS = "actions"
# A rating's label, its heading, and its width.
RATINGS = {
    "severity": ("Severity", "S", 34),
    "occurrence": ("Occurrence", "O", 34),
    "detection": ("Detection", "D", 34),
    "overall_priority": ("Overall priority", "Out of 10", 52),
    "hazard_severity": ("Severity", "Severity", 96),
    "hazard_likelihood": ("Likelihood", "Likelihood", 78),
}


@dataclass(frozen=True)
class WorksheetColumn:
    field: str
    label: str
    kind: Literal["number", "text", "rating", "risk", "measured", "person", "date", "choice"]
    # In pixels.
    width: int
    # One that is in no view shows only among all the columns.
    views: tuple[str, ...] = ()
    # Where the label is too long to stand above it.
    heading: str = ""
    # Of a rating: the key of its scale.
    scale: str = ""

    @property
    def is_worked_out(self) -> bool:
        return self.kind in ("number", "risk", "measured")


CONCLUSION = WorksheetColumn("conclusion", "Justification or acceptance", "measured", 200)


def columns_of(method: str) -> list[WorksheetColumn]:
    both = (ANALYSIS, ACTIONS)
    analysis = (ANALYSIS,)
    actions = (ACTIONS,)
    rated_by = rating.METHODS[method]
    is_hazard = method == rating.HAZARD
    ratings = [_rating(name) for name in rated_by.fields]
    effect = WorksheetColumn("effect", "Effect", "text", 125, analysis)
    cause = WorksheetColumn("cause", "Cause", "text", 125, analysis)
    prevention = WorksheetColumn("prevention", "Prevention control", "text", 100, analysis)
    detection = WorksheetColumn("detection_control", "Detection control", "text", 90, analysis)
    if method == rating.SOD:
        reasoning = [effect, ratings[0], cause, prevention, ratings[1], detection, ratings[2]]
    else:
        reasoning = [effect, cause, prevention, detection, *ratings]
    score = f"{rated_by.score_label}, priority"
    before, after, width = ("Initial risk", "Residual risk", 106) if is_hazard else (score, f"New {score}", 78)
    columns = [
        WorksheetColumn("number", "No.", "number", 36, both),
        WorksheetColumn("hazard_id", "Hazard ID", "text", 54, analysis, heading="ID"),
        WorksheetColumn("step", "Step", "text", 86, () if is_hazard else analysis),
        WorksheetColumn("failure_mode", rated_by.subject.capitalize(), "text", 135, both),
        WorksheetColumn("hazard_description", "Description", "text", 150),
        *reasoning,
        WorksheetColumn("risk", before, "risk", width, both),
        WorksheetColumn(
            "measured", "Monitoring" if is_hazard else "Measured", "measured", 110 if is_hazard else 160, analysis
        ),
        WorksheetColumn("action", "Action", "text", 140 if is_hazard else 190, actions),
        WorksheetColumn("action_owner", "Action owner", "person", 92, actions),
        WorksheetColumn("action_due_on", "Target date", "date", 88, actions),
        WorksheetColumn("action_taken", "Action taken", "text", 90 if is_hazard else 140, actions),
        *(_rating(name, rated_by.anew) for name in rated_by.fields),
        WorksheetColumn("new_risk", after, "risk", width, actions),
        WorksheetColumn("hazard_status", "Status", "choice", 86, actions),
        WorksheetColumn("notes", "Notes", "text", 200),
    ]
    return [each for each in columns if is_hazard or not each.field.startswith("hazard_")]


def workbook_columns(method: str) -> list[WorksheetColumn]:
    """The grid's, with how each action stands and what was signed."""
    columns = columns_of(method)
    taken = [each.field for each in columns].index("action_taken")
    columns.insert(taken, WorksheetColumn("action_state", "Action state", "choice", 60))
    return [*columns, CONCLUSION]


def _rating(name: str, anew: str = "") -> WorksheetColumn:
    label, heading, width = RATINGS[name]
    if not anew:
        return WorksheetColumn(name, label, "rating", width, (ANALYSIS,), heading, name)
    heading = f"{anew} {heading if len(heading) == 1 else heading.lower()}"
    return WorksheetColumn(
        f"new_{name}", f"{anew} {label.lower()}", "rating", max(width, 48), (ACTIONS,), heading, name
    )
