"""A worksheet with all that is known of it now. Pages, API, PDF and dossier each show this one account."""

from collections.abc import Callable
from datetime import date, datetime
from typing import Literal

from django.utils.text import Truncator, capfirst

from fmea import rating
from tenure.drills.report import DrillReport
from tenure.formats import counted
from tenure.results import Part
from tenure_core.importing.sheet import says_nothing

# More obstacles or concerns of one kind than this are counted and not named.
MOST_NAMED = 10


class ControlStatus(Part):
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
    # A check that cannot fail with these settings, and so never opens a finding.
    only_warns: bool
    # Of a manual control.
    due_on: date | None = None
    last_done_on: date | None = None


class DrillStatus(Part):
    id: int
    finished_at: datetime
    report: DrillReport
    # Why it no longer describes the control plan. Empty while it does.
    stale: str


class MeasuredOccurrence(Part):
    rating: int | None
    text: str


class JustificationStatus(Part):
    """One that the row needs, whether or not it has been given."""

    about: Literal["priority", "detection"]
    # The row's, or the team's detection and the measured one. `basis` has them in words.
    ratings: list[int | None]
    basis: str
    text: str
    signature: str | None


class ActionStatus(Part):
    text: str
    # Without an account, it also says who is reminded in their place.
    owner: str
    due_on: date | None
    state: Literal["open", "overdue", "done", "dropped"]
    taken: str
    # Whether it was closed as done or dropped, and not only given an action taken.
    is_closed: bool


class AcceptanceStatus(Part):
    """A hazard's residual risk is unacceptable or unrated, so its approver has to accept it."""

    basis: str
    # The residual risk, or the initial one where that is unrated.
    risk: int
    # Empty until it is accepted.
    reason: str

    @property
    def outcome(self) -> str:
        return f"Accepted by the approver: {self.reason}" if self.reason else "Not accepted."


class RowStatus(Part):
    id: int
    key: str
    number: int
    # Such as "row 2" or "hazard H-02".
    label: str
    hazard_id: str
    hazard_description: str
    hazard_status: str
    step: str
    failure_mode: str
    effect: str
    cause: str
    prevention: str
    detection_control: str
    notes: str
    # In the order of the method's fields. The new ones repeat those that no action changes.
    ratings: list[int | None]
    new_ratings: list[int | None]
    risk: rating.RatedRisk | None
    new_risk: rating.RatedRisk | None
    priority: rating.Priority | None
    is_grave: bool
    # Whether its priority calls for an action or a justification.
    is_urgent: bool
    action: ActionStatus | None
    # The risk after the action, or the first one if there is no action.
    residual: rating.RatedRisk | None
    acceptance: AcceptanceStatus | None
    justifications: list[JustificationStatus]
    controls: list[ControlStatus]
    fault: str
    # Why it cannot be drilled, or why the last drill gave no result.
    undrilled: str
    is_drilling: bool
    drill: DrillStatus | None
    measured_occurrence: MeasuredOccurrence

    @property
    def quoted(self) -> str:
        return f"{self.label}, “{brief(self.failure_mode)}”"

    @property
    def has_detection_control(self) -> bool:
        """People write "None" or "N/A" where there is none."""
        return not says_nothing(self.detection_control.strip().rstrip("."))

    @property
    def present_risk(self) -> rating.RatedRisk | None:
        """A residual rating is only a promise until the action is done."""
        return (self.residual if self.action and self.action.state == "done" else None) or self.risk

    @property
    def is_accepted(self) -> bool:
        """At its present risk."""
        risk = self.present_risk
        acceptance = self.acceptance
        return bool(risk and acceptance and acceptance.reason and risk.score <= acceptance.risk)

    @property
    def is_important(self) -> bool:
        return self.is_urgent or self.is_grave

    @property
    def is_unguarded(self) -> bool:
        return self.is_important and not any(control.is_working for control in self.controls)

    @property
    def opens_no_finding(self) -> bool:
        return self.is_important and bool(self.controls) and all(control.only_warns for control in self.controls)

    @property
    def has_changed_check(self) -> bool:
        return any(control.approved_limit for control in self.controls)

    @property
    def gap(self) -> JustificationStatus | None:
        return next((each for each in self.justifications if each.about == "detection"), None)

    @property
    def unjustified(self) -> list[JustificationStatus]:
        return [each for each in self.justifications if not each.signature]


class SignatureStatus(Part):
    text: str
    signer: str
    signed_at: datetime
    self_approved: bool
    content_digest: str


class ScaleStatus(Part):
    key: str
    title: str
    steps: list[str]


class WorksheetStatus(Part):
    id: int
    title: str
    revision: int
    method: str
    signature: SignatureStatus | None
    scales: list[ScaleStatus]
    rows: list[RowStatus]
    # What stops its approval, and what a reader should know in any case.
    obstacles: list[str] = []
    concerns: list[str] = []
    # A sentence for each hazard whose risk is unacceptable as things stand, accepted or not.
    unacceptable: list[str] = []

    @property
    def rated_by(self) -> rating.RatingMethod:
        return rating.METHODS[self.method]

    @property
    def unguarded(self) -> list[RowStatus]:
        return [row for row in self.rows if row.is_unguarded]

    @property
    def unaccepted(self) -> list[str]:
        return [
            f"{capfirst(row.quoted)}, needs its risk accepted, with a reason. {row.acceptance.basis}."
            for row in self.rows
            if row.acceptance and not row.acceptance.reason
        ]

    def unacceptable_rows(self) -> list[tuple[RowStatus, str]]:
        """The hazards whose risk is unacceptable as things stand, the gravest first, each with its sentence."""
        risks = [(row, risk) for row in self.rows if (risk := row.present_risk) and risk.priority == "H"]
        risks.sort(key=lambda each: -each[1].score)
        return [(row, _unacceptable(row, risk)) for row, risk in risks] if self.method == rating.HAZARD else []

    def concluded(self) -> "WorksheetStatus":
        def say(sentence: str, holds: Callable[[RowStatus], object]) -> list[str]:
            return _some([sentence.format(row.quoted) for row in self.rows if holds(row)])

        unjustified = _some([self._unjustified(row, each) for row in self.rows for each in row.unjustified])
        concerns = [
            *say("No working control in the plan monitors {}, which is important.", lambda row: row.is_unguarded),
            *say("The checks of {} can only warn, so it would open no finding.", lambda row: row.opens_no_finding),
            *unjustified,
            *say("A check of {} has changed since approval.", lambda row: row.has_changed_check),
            *say("The action is overdue for {}.", lambda row: row.action and row.action.state == "overdue"),
            *say("The drill of {} is stale.", lambda row: row.drill and row.drill.stale),
        ]
        obstacles = [*say("Rate {}.", lambda row: row.risk is None), *unjustified]
        return self.model_copy(
            update={
                "obstacles": obstacles if self.rows else [f"Add at least one {self.rated_by.subject}."],
                "concerns": concerns,
                "unacceptable": [sentence for _, sentence in self.unacceptable_rows()],
            }
        )

    def _unjustified(self, row: RowStatus, needed: JustificationStatus) -> str:
        if needed.about == "priority":
            return f"{self.rated_by.urgency} needs an action or a signed justification: {row.quoted}."
        remedy = row.drill.report.remedy if row.drill and not row.drill.stale else None
        mend = f" {remedy.text}, and drill it again." if remedy else ""
        return f"{needed.basis} for detection in {row.quoted}. It needs a new rating or a signed justification.{mend}"


def brief(text: str, length: int = 120) -> str:
    return Truncator(" ".join(text.split())).chars(length)


def _unacceptable(row: RowStatus, risk: rating.RatedRisk) -> str:
    start = f"{capfirst(row.quoted)}, has an unacceptable risk of {risk.score}"
    if row.acceptance and row.is_accepted:
        return f"{start}. Its approver accepted this: {row.acceptance.reason}"
    if row.residual and row.residual.score < risk.score:
        return f"{start} until its action is done."
    return f"{start}, which nobody has accepted."


def _some(sentences: list[str]) -> list[str]:
    rest = len(sentences) - MOST_NAMED
    return [*sentences[:MOST_NAMED], f"The same holds for {counted(rest, 'more row')}."] if rest > 0 else sentences
