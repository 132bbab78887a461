"""A worksheet with all that is known of it now. Pages, API, PDF and dossier each show this one account."""

from datetime import date, datetime
from typing import Literal

from tenure.drills.report import DrillReport
from tenure.formats import counted
from tenure.results import Part

from . import rating

# More obstacles or concerns of one kind than this are counted and not named.
MOST_NAMED = 10


class ControlStanding(Part):
    id: int
    name: str
    kind: Literal["check", "planned", "manual"]
    check: int | None
    limit: str
    # The check's settings when the worksheet was approved, if they have changed since.
    approved_limit: str
    frequency: str
    owner: str
    reaction: str
    # A status that a badge knows, and its words.
    status: str
    status_label: str
    is_working: bool
    # Of a manual control.
    due_on: date | None = None
    last_done_on: date | None = None


class DrillStanding(Part):
    id: int
    finished_at: datetime
    report: DrillReport
    # Why it no longer describes the control plan. Empty while it does.
    stale: str


class MeasuredOccurrence(Part):
    rating: int | None
    text: str


class JustificationStanding(Part):
    """One that the row needs, whether or not it has been given."""

    about: Literal["priority", "detection"]
    basis: str
    text: str
    signature: str | None


class ActionStanding(Part):
    text: str
    owner: str
    due_on: date | None
    state: Literal["open", "overdue", "done", "dropped"]
    taken: str


class RowStanding(Part):
    id: int
    key: str
    number: int
    step: str
    failure_mode: str
    effect: str
    cause: str
    prevention: str
    detection_control: str
    notes: str
    # In the order of the method's fields. The new ones repeat those that the action does not change.
    ratings: list[int | None]
    new_ratings: list[int | None]
    risk: rating.Risk | None
    new_risk: rating.Risk | None
    priority: rating.Priority | None
    priority_name: str
    rating: str
    is_grave: bool
    action: ActionStanding | None
    justifications: list[JustificationStanding]
    controls: list[ControlStanding]
    fault: str
    # Why it cannot be drilled, or why the last drill gave no result.
    undrilled: str
    is_drilling: bool
    drill: DrillStanding | None
    measured_occurrence: MeasuredOccurrence

    @property
    def quoted(self) -> str:
        words = " ".join(self.failure_mode.split())
        return f"row {self.number}, “{words if len(words) <= 90 else words[:89] + '…'}”"

    @property
    def is_important(self) -> bool:
        return self.priority == "H" or self.is_grave

    @property
    def is_unguarded(self) -> bool:
        return self.is_important and not any(control.is_working for control in self.controls)

    @property
    def has_changed_check(self) -> bool:
        return any(control.approved_limit for control in self.controls)

    @property
    def gap(self) -> JustificationStanding | None:
        return next((each for each in self.justifications if each.about == "detection"), None)

    @property
    def unjustified(self) -> list[JustificationStanding]:
        return [each for each in self.justifications if not each.signature]


class SignatureStanding(Part):
    text: str
    signer: str
    signed_at: datetime
    self_approved: bool
    content_digest: str


class ScaleStanding(Part):
    key: str
    title: str
    steps: list[str]


class WorksheetStanding(Part):
    id: int
    title: str
    revision: int
    method: str
    signature: SignatureStanding | None
    scales: list[ScaleStanding]
    rows: list[RowStanding]
    # What stops its approval, and what a reader should know in any case.
    obstacles: list[str] = []
    concerns: list[str] = []

    @property
    def rated_by(self) -> rating.RatingMethod:
        return rating.METHODS[self.method]

    @property
    def unguarded(self) -> list[RowStanding]:
        return [row for row in self.rows if row.is_unguarded]

    def concluded(self) -> "WorksheetStanding":
        rows = self.rows
        unjustified = [_unjustified(row, each) for row in rows for each in row.unjustified]
        unrated = _some([f"Rate {row.quoted}." for row in rows if row.risk is None])
        concerns = [
            *_some([f"No working control watches {row.quoted}, which is important." for row in self.unguarded]),
            *_some(unjustified),
            *_some([f"A check of {row.quoted} has changed since approval." for row in rows if row.has_changed_check]),
            *_some(
                [f"The action is overdue for {r.quoted}." for r in rows if r.action and r.action.state == "overdue"]
            ),
            *_some([f"The drill of {row.quoted} is stale." for row in rows if row.drill and row.drill.stale]),
        ]
        obstacles = [*unrated, *_some(unjustified)] if rows else ["Add at least one failure mode."]
        return self.model_copy(update={"obstacles": obstacles, "concerns": concerns})


def _unjustified(row: RowStanding, needed: JustificationStanding) -> str:
    if needed.about == "priority":
        return f"A High priority needs an action or a signed justification: {row.quoted}."
    remedy = row.drill.report.remedy if row.drill and not row.drill.stale else None
    mend = f" {remedy.text}, and drill it again." if remedy else ""
    return f"{needed.basis} for detection in {row.quoted}. It needs a new rating or a signed justification.{mend}"


def _some(sentences: list[str]) -> list[str]:
    rest = len(sentences) - MOST_NAMED
    return sentences[:MOST_NAMED] + [f"The same holds for {counted(rest, 'more row')}."] * (rest > 0)
