"""Works out a worksheet's status, in the same number of queries however many rows it has."""

from collections.abc import Iterable, Iterator, Mapping
from copy import copy
from functools import cached_property
from itertools import chain
from typing import Any, Literal

from fmea import rating
from fmea.models import ActionClosure, Control, ControlLog, Drill, FailureMode, Justification, Scale, Worksheet, placed
from monitoring.models import Check, Dataset
from registry.models import Version
from tenure_core import clock
from tenure_core.models import Signature
from tenure_core.models.governed import fingerprint

from .controls import control_status, recipes_when_approved
from .drills import LEFT_TO_PEOPLE, Inputs, is_left_to_people, staleness, why_undrillable
from .occurrence import Occurrences
from .records import (
    AcceptanceStatus,
    ActionStatus,
    ControlStatus,
    DrillStatus,
    JustificationStatus,
    RowStatus,
    ScaleStatus,
    SignatureStatus,
    WorksheetStatus,
)

# What a status gives just as the row has it.
TEXTS = [name for name in RowStatus.model_fields if name in FailureMode.CONTENT and name != "action"]


def worksheet_status(worksheet: Worksheet, version: Version | None = None) -> WorksheetStatus:
    """For a `version` that inherits it, by that version's own checks, findings and drills."""
    signature = worksheet.signature
    method = worksheet.rated_by
    reader = StatusReader(worksheet, version or worksheet.version)
    # An approved revision keeps the scales that it was rated on.
    scales = Scale.in_use(signature.created_at if signature else None)
    status = WorksheetStatus(
        id=worksheet.pk,
        title=method.title,
        revision=worksheet.number,
        method=worksheet.method,
        signature=_signed(signature) if signature else None,
        scales=[ScaleStatus(key=key, title=str(scales[key]), steps=scales[key].described) for key in method.fields],
        rows=[reader.row(row, number) for number, row in enumerate(reader.rows, 1)],
    )
    return status.concluded()


def _signed(signature: Signature) -> SignatureStatus:
    return SignatureStatus(
        text=str(signature),
        signer=signature.signer_name,
        signed_at=signature.created_at,
        self_approved=signature.self_approved,
        content_digest=signature.content_digest,
    )


def row_status(row: FailureMode) -> RowStatus:
    reader = StatusReader(row.worksheet, row.version)
    number = next((number for number, each in enumerate(reader.rows, 1) if each == row), 0)
    return reader.row(row, number)


def _take_over(plan: Iterable[Control], heir: Version) -> None:
    """Unsaved: each names the heir's counterpart of its check, or else is only planned."""
    checks = list(Check.objects.filter(version=heir, enabled=True).select_related("version"))
    for control in plan:
        control.planned = control.recipe
        control.by_check = placed(control.planned, checks, control.by_check)["by_check"]


def _acceptance(row: FailureMode, residual: rating.RatedRisk | None, is_acted_on: bool) -> AcceptanceStatus | None:
    if row.worksheet.method != rating.HAZARD or (initial := row.risk) is None:
        return None
    if residual is None and initial.priority in row.worksheet.rated_by.urgent:
        basis = f"Its risk of {initial.score} is not rated after its action"
    elif residual and residual.priority == "H":
        basis = f"Its risk is {residual.score}, unacceptable, {'after its action' if is_acted_on else 'with no action'}"
    else:
        return None
    risk = (residual or initial).score
    given = row.worksheet.acceptances.get(row.key)
    # Dropping the action can leave more risk than was accepted.
    return AcceptanceStatus(basis=basis, risk=risk, reason=given["reason"] if given and risk <= given["risk"] else "")


def _closing_words(closure: ActionClosure, row: FailureMode) -> str:
    words = f"{closure.note} ({closure.closed_by})" if closure.closed_by else closure.note
    if (wording := closure.action) != row.action:
        words += f"\nIt was closed as “{wording}”."
    return words


class StatusReader:
    """Each part is read when it is first needed."""

    def __init__(self, worksheet: Worksheet, version: Version) -> None:
        self.worksheet = worksheet
        self.version = version
        self.rows = list(worksheet.rows())
        self.controls = worksheet.controls_by_row()
        plan = list(chain(*self.controls.values()))
        # Before an heir's checks take their place.
        self.own_plan = [copy(each) for each in plan]
        if version != worksheet.version:
            _take_over(plan, version)
        self.pending: set[str] = set()
        self.drills: dict[int, Drill] = {}
        self.refusals: dict[int, str] = {}
        self._read_drills()

    @cached_property
    def approved(self) -> dict[int, dict[str, Any]]:
        return recipes_when_approved(self.worksheet, self.own_plan)

    @cached_property
    def closures(self) -> dict[str, ActionClosure]:
        return ActionClosure.by_key(self.worksheet)

    @cached_property
    def logs(self) -> Mapping[tuple[int, str], ControlLog]:
        return ControlLog.latest(ControlLog.objects.filter(version=self.worksheet.version_id))

    @cached_property
    def signatures(self) -> dict[tuple[Any, ...], str]:
        signed = Justification.objects.filter(version=self.worksheet.version_id).select_related("signature")
        return {
            (each.row_digest, each.about, each.text, tuple(each.ratings) or each.basis): str(each.signature)
            for each in signed
        }

    @cached_property
    def inputs(self) -> Inputs:
        return Inputs(self.version)

    @cached_property
    def occurrences(self) -> Occurrences:
        return Occurrences(self.worksheet, self.version, self.inputs.feed, self.controls)

    @cached_property
    def withdrawn(self) -> set[int]:
        return set(Dataset.objects.filter(version=self.version).exclude(withdrawn_at=None).values_list("pk", flat=True))

    def _read_drills(self) -> None:
        """A row shows its newest drill with the present inputs, or else its newest."""
        newest: dict[tuple[str, ...], int] = {}
        drills = Drill.objects.filter(version=self.version, failure_mode__key__in=self.worksheet.rows().values("key"))
        for pk, key, state, digest in drills.order_by("pk").values_list(
            "pk", "failure_mode__key", "state", "inputs_digest"
        ):
            if state == Drill.State.PENDING:
                self.pending.add(key)
            newest[key, state] = newest[key, state, digest] = pk
        if not newest:
            return
        chosen = {}
        refused = {}
        for row in self.rows:
            digest = fingerprint(self.inputs.of(row, self.controls[row.pk]))
            chosen[row.pk] = newest.get((row.key, "done", digest)) or newest.get((row.key, "done"), 0)
            # A drill that was given up has no inputs.
            last = max(newest.get((row.key, "refused", each), 0) for each in (digest, ""))
            refused[row.pk] = last if last > chosen[row.pk] else 0
        loaded = {each.pk: each for each in drills.filter(pk__in=[0, *chosen.values(), *refused.values()])}
        self.drills = {row: loaded[pk] for row, pk in chosen.items() if pk}
        self.refusals = {row: loaded[pk].refusal for row, pk in refused.items() if pk}

    def worst(self, count: int) -> Iterator[dict[str, Any]]:
        """As much of each `RowStatus` as a version's overview shows."""
        for row in sorted(self.rows, key=lambda row: row.rank, reverse=True)[:count]:
            is_acted_on = row.new_risk and (action := self._action(row)) and action.state != "dropped"
            yield {
                "failure_mode": row.failure_mode,
                "risk": row.risk,
                "new_risk": row.new_risk if is_acted_on else None,
                "controls": self._plan(row, self._drill(row), {}),
            }

    def _plan(self, row: FailureMode, drill: DrillStatus | None, approved: Mapping[int, Any]) -> list[ControlStatus]:
        is_blind = bool(drill and not drill.stale and drill.report.rating >= rating.BLIND)
        plan = []
        for each in self.controls[row.pk]:
            log = self.logs.get((self.worksheet.version_id, each.key)) if each.is_manual else None
            plan.append(control_status(each, row.fault, log, is_blind, approved.get(each.pk)))
        return plan

    def row(self, row: FailureMode, number: int) -> RowStatus:
        controls = self.controls[row.pk]
        risk = row.risk
        fault = row.fault
        drill = self._drill(row)
        action = self._action(row)
        plan = self._plan(row, drill, self.approved)
        working = [each for each, status in zip(controls, plan, strict=True) if status.is_working]
        is_acted_on = action is not None and action.state != "dropped"
        residual = row.new_risk if is_acted_on else risk
        is_urgent = risk is not None and risk.priority in row.worksheet.rated_by.urgent
        is_hazard = row.worksheet.method == rating.HAZARD
        return RowStatus(
            **{name: getattr(row, name) for name in TEXTS},
            id=row.pk,
            key=row.key,
            number=number,
            label=f"hazard {row.hazard_id or number}" if is_hazard else f"row {number}",
            ratings=row.ratings,
            new_ratings=row.new_ratings if is_acted_on else row.ratings,
            risk=risk,
            new_risk=row.new_risk if is_acted_on else None,
            priority=risk.priority if risk else None,
            is_grave=row.is_grave,
            is_urgent=is_urgent,
            action=action,
            residual=residual,
            acceptance=_acceptance(row, residual, is_acted_on),
            justifications=list(self._justifications(row, is_urgent and not is_acted_on, drill)),
            controls=plan,
            fault=str(fault or ""),
            undrilled=why_undrillable(row, controls) or self.refusals.get(row.pk, ""),
            is_drilling=row.key in self.pending,
            drill=drill,
            measured_occurrence=self.occurrences.of(row, working),
        )

    def _drill(self, row: FailureMode) -> DrillStatus | None:
        if (drill := self.drills.get(row.pk)) is None:
            return None
        assert drill.report and drill.finished_at
        controls = self.controls[row.pk]
        stale = staleness(drill.inputs, self.inputs.of(row, controls))
        if not stale and is_left_to_people(controls):
            stale = LEFT_TO_PEOPLE
        if not stale and self.withdrawn.intersection(drill.datasets):
            stale = "A file that it drew on has been withdrawn."
        return DrillStatus(id=drill.pk, finished_at=drill.finished_at, report=drill.report, stale=stale)

    def _action(self, row: FailureMode) -> ActionStatus | None:
        if not row.action.strip():
            return None
        closure = self.closures.get(row.action_key)
        is_late = row.action_due_on is not None and row.action_due_on < clock.today()
        state: Any = closure.outcome if closure else "done" if row.action_taken else "overdue" if is_late else "open"
        taken = _closing_words(closure, row) if closure else row.action_taken
        owner = str(row.action_owner or "") or (
            f"{row.action_owner_name or 'Nobody is named'} (reminders go to {self.version.model.owner})"
        )
        return ActionStatus(
            text=row.action, owner=owner, due_on=row.action_due_on, state=state, taken=taken, is_closed=bool(closure)
        )

    def _justifications(
        self, row: FailureMode, lacks_action: bool, drill: DrillStatus | None
    ) -> Iterator[JustificationStatus]:
        needed: dict[Literal["priority", "detection"], tuple[list[int | None], str]] = {}
        if lacks_action and row.risk:
            needed["priority"] = row.ratings, row.risk.text
        # A stale drill counts too, or changing any setting would make the gap go away unmeasured.
        rated = row.detection if row.worksheet.method == rating.SOD else None
        if drill and rated and drill.report.rating - rated >= rating.GAP:
            needed["detection"] = [rated, drill.report.rating], f"Rated {rated}, measured {drill.report.rating}"
        for about, (ratings, basis) in needed.items():
            text = getattr(row, f"{about}_justification")
            key = (row.digest, about, text)
            signature = self.signatures.get((*key, tuple(ratings))) or self.signatures.get((*key, basis))
            yield JustificationStatus(about=about, ratings=ratings, basis=basis, text=text, signature=signature)
