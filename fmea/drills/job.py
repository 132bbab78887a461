"""The worker's part. One job takes all of a version's waiting drills, since they share their healthy batches."""

from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager, ExitStack
from datetime import datetime
from functools import cached_property
from typing import Any

from django.db.models import Max

from diagnostics.studies import callable_model
from fmea.models import Drill
from fmea.status.drills import Inputs, drilled_checks
from monitoring.evaluation.equipment import equipped
from monitoring.models import Check
from monitoring.services.checks import default_period
from registry.models import Version
from tenure.checks import base
from tenure.checks.catalogue import CHECKS
from tenure.drills.drill import Driller
from tenure.drills.injection import UNCALLABLE
from tenure.drills.series import Exercise
from tenure.drills.trials import Watch
from tenure.errors import Refused
from tenure.models.base import Model
from tenure_core import clock
from tenure_core.jobs.kinds import Due, JobKind
from tenure_core.jobs.lease import Lease
from tenure_core.ledger.write import Write
from tenure_core.models.governed import fingerprint

from .supply import supply_of


class RunDrills(JobKind):
    name = "drill"
    queue = "heavy"

    def due(self, now: datetime) -> Iterable[Due]:
        waiting = Drill.objects.filter(state=Drill.State.PENDING).order_by().values("version").annotate(last=Max("pk"))
        return [Due(each["version"], str(each["last"])) for each in waiting]

    def run(self, target: int, lease: Lease) -> None:
        carry_out_drills(Version.objects.get(pk=target), lease.writing)

    def give_up(self, write: Write, target: int) -> None:
        cause = "The worker was lost or failed each time that it tried. The server’s log has the cause."
        for drill in Drill.objects.filter(version=target, state=Drill.State.PENDING):
            _finish(write, drill, {"refusal": cause})


def carry_out_drills(version: Version, writing: Callable[[], AbstractContextManager[Write]]) -> None:
    # Listed before anything is read, so that none is judged by settings older than its request.
    waiting = list(Drill.objects.filter(version=version, state=Drill.State.PENDING).order_by("pk"))
    with ExitStack() as opened:
        ground = Ground(version, opened)
        for drill in waiting:
            outcome = ground.outcome_of(drill)
            with writing() as write:
                _finish(write, drill, outcome)


def _finish(write: Write, drill: Drill, outcome: dict[str, Any]) -> None:
    state = Drill.State.DONE if "result" in outcome else Drill.State.REFUSED
    write.change(drill, outcome | {"state": state, "finished_at": clock.now()}, "finished")


class Ground:
    """A version's data, checks and model, each opened once."""

    def __init__(self, version: Version, opened: ExitStack) -> None:
        self.version = version
        self.opened = opened
        self.inputs = Inputs(version)
        self._drillers: dict[int | None, tuple[Driller, list[int]]] = {}
        self._watches: dict[tuple[int, int], Watch] = {}

    def outcome_of(self, drill: Drill) -> dict[str, Any]:
        row = drill.failure_mode
        controls = list(row.controls().select_related("by_check"))
        inputs = self.inputs.of(row, controls)
        outcome = {"inputs": inputs, "inputs_digest": fingerprint(inputs)}
        try:
            if row.fault is None:
                raise Refused("The row no longer names a fault.")
            driller, datasets = self._driller(row.worksheet.batch_rows)
            tied = drilled_checks(controls)
            exercise = Exercise(
                fault=row.fault,
                watches=[self._watch(check) for check in tied],
                period=default_period(self.inputs.feed),
                others=[self._watch(check) for check in self._ordinary_checks() if check not in tied],
                within_days=row.drill_within_days,
                trials=drill.trials,
            )
            return outcome | {"result": driller.run(exercise).to_stored(), "datasets": datasets}
        except Refused as refusal:
            return outcome | {"refusal": str(refusal)}

    def _driller(self, stated_rows: int | None) -> tuple[Driller, list[int]]:
        feed = self.inputs.feed
        baseline = self.inputs.baseline
        if feed is None or baseline is None:
            raise Refused("Upload reference data first: a drill runs the checks, which compare with it.")
        if stated_rows not in self._drillers:
            supply, datasets = supply_of(feed, baseline, stated_rows)
            model, no_model = self._model
            self._drillers[stated_rows] = Driller(supply, model, baseline.seed, no_model), datasets
        return self._drillers[stated_rows]

    @cached_property
    def _model(self) -> tuple[Model | None, str]:
        assert self.inputs.feed is not None
        try:
            return self.opened.enter_context(callable_model(self.inputs.setup, self.inputs.feed.schema)), UNCALLABLE
        except Refused as refusal:
            return None, f"{refusal} {UNCALLABLE}"

    def _ordinary_checks(self) -> Iterable[Check]:
        return Check.objects.filter(version=self.version, enabled=True, kind__in=CHECKS)

    def _watch(self, check: Check) -> Watch:
        if (check.pk, check.edition) not in self._watches:
            method = equipped(check)
            assert isinstance(method, base.Check)
            runs = check.current_runs().filter(edition=check.edition, baseline=self.inputs.baseline)
            learned = runs.exclude(verdict="error")[: method.history if method.needs_history else 0]
            watch = Watch(method, check.period, check.pk, [run.result for run in learned][::-1])
            self._watches[check.pk, check.edition] = watch
        return self._watches[check.pk, check.edition]
