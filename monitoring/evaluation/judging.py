"""Brings one check's runs up to date with its plan, and judges only what has changed."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime
from functools import cache, cached_property
from typing import Any

from django.db.models import Sum

from monitoring.cohorts.opening import Opener
from monitoring.models import Baseline, Check, Dataset, Feed, Run
from monitoring.references import reference_of
from monitoring.services.runs import draft_run, make_current, record_run
from registry.models import Stage
from tenure.checks import base
from tenure.checks.survey import survey
from tenure.results import Result, Signal
from tenure_core import files
from tenure_core.jobs.lease import Lease
from tenure_core.ledger.write import Write
from tenure_core.models.governed import fingerprint, plain

from .plan import CheckPlan, Task
from .seals import Seal, digest
from .slices import Slice
from .windows import Windows

UNCONFIRMED = (
    "Nobody has stated how long an outcome takes, so those that came with the batch may not be final. State it under "
    "Data. If they are final, this period fails."
)
IN_DOUBT = (
    "This is no pass, as the outcomes may belong to other scorings of the same ids. Send them with the cases’ times "
    "or period."
)
# Facts of a run that people are told, so that a change in one is recorded even if the result is the same.
TOLD = ("unconfirmed", "changed_outcomes")


class JobOvertaken(Exception):
    """Settings or data changed during the job. Whoever changed them has made the checks due again."""


class CheckBench:
    """What the checks of one version share during a job."""

    def __init__(self, feed: Feed, baseline: Baseline, lease: Lease) -> None:
        self.feed = feed
        self.baseline = baseline
        self.lease = lease
        self.opener = Opener(feed)
        self.windows = Windows(feed, self.opener)
        self.changes_to_files = self._changes_to_files()
        self.in_doubt = set(Dataset.in_doubt(feed.version_id).values_list("pk", flat=True))
        # By check: the slice that it is about to judge.
        self.next_up: dict[int, tuple[Slice, base.Check]] = {}

    @cached_property
    def reference(self) -> base.Reference:
        return reference_of(self.feed, self.baseline)

    def refuse_if_overtaken(self) -> None:
        newest = Baseline.objects.filter(version=self.feed.version_id).values_list("pk", flat=True).first()
        is_same_feed = Feed.objects.filter(pk=self.feed.pk, revision=self.feed.revision).exists()
        if not is_same_feed or newest != self.baseline.pk or self._changes_to_files() != self.changes_to_files:
            raise JobOvertaken

    def _changes_to_files(self) -> int | None:
        """Withdrawals, purges and corrected periods. A new file leaves what is being judged as true as it was."""
        changed = Dataset.objects.filter(version=self.feed.version_id, revision__gt=1)
        return changed.aggregate(total=Sum("revision"))["total"]


@dataclass(slots=True)
class CurrentRun:
    """A current run, without the cost of its record."""

    pk: int
    verdict: str
    edition: int
    baseline_id: int | None
    method_version: int
    starts_at: datetime | None
    seal: Seal | None

    @classmethod
    def of(cls, run: Run, seal: Seal) -> "CurrentRun":
        return cls(run.pk, run.verdict, run.edition, run.baseline_id, run.method_version, run.starts_at, seal)


class CheckJudge:
    def __init__(self, check: Check, method: base.Check, plan: CheckPlan, bench: CheckBench) -> None:
        self.check = check
        self.method = method
        self.plan = plan
        self.bench = bench
        # What the check takes from the feed, beside its own parameters.
        batch_days = bench.feed.batch_days if check.period == Check.Period.BATCH else None
        taken = {"threshold": bench.feed.threshold, "batch_days": batch_days}
        self.from_feed = {name: value for name, value in taken.items() if value is not None}
        self.feed_digest = digest(repr(self.from_feed))
        self.unplanned = self._current()
        # The periods so far that later ones may build on, oldest first, and what those recall of them.
        self.comparable: list[tuple[Task, CurrentRun]] = []
        self.recalled: dict[bool, list[str]] = {False: [], True: []}
        self.is_any_unconfirmed = False
        self.unrevised = 0
        self.results: dict[int, Result] = {}

    def _current(self) -> dict[str, CurrentRun]:
        fields = ["period_key", "seal", "pk", "verdict", "edition", "baseline", "method_version"]
        # Only a batch can be placed anew.
        by_batch = self.check.period == Check.Period.BATCH
        rows = self.check.current_runs().order_by().values_list(*fields, *(["starts_at"] if by_batch else []))
        return {
            key: CurrentRun(
                pk, verdict, edition, baseline, method_version, place[0] if place else None, Seal.read(seal)
            )
            for key, seal, pk, verdict, edition, baseline, method_version, *place in rows
        }

    def steps(self) -> Iterator[datetime]:
        """Gives the start of each period that it is about to judge, so that several checks can keep in step."""
        # New settings or a new reference apply from the newest period, so that they rewrite no history needlessly.
        first_recent = len(self.plan.tasks) - 1 - (self.method.history if self.method.needs_history else 0)
        for position, task in enumerate(self.plan.tasks):
            piece = task.piece
            judged = self.unplanned.pop(piece.key, None)
            self.is_any_unconfirmed |= task.is_unconfirmed
            if judged and judged.seal is None:
                self._seal_if_sound(judged, task)
            if judged and judged.starts_at and judged.starts_at != piece.starts_at:
                self._move(judged, piece.starts_at)
            if piece.is_purged:
                if judged is None or self._is_left_out(judged, task):
                    continue
            elif judged is None or self._is_outdated(judged, task, position >= first_recent):
                self.bench.next_up[self.check.pk] = (piece, self.method)
                yield piece.starts_at
                judged = self._judge(task)
            if judged.seal and self._is_comparable(judged):
                self.comparable.append((task, judged))
                self.recalled[False].append(judged.seal.recalled)
                self.recalled[True].append(judged.seal.recalled_with_outcomes)
                self.unrevised = 0
        for judged in self.unplanned.values():
            with self._writing() as write:
                if run := self.check.current_runs().filter(pk=judged.pk).first():
                    write.change(run, {"state": Run.State.SUPERSEDED}, "set_aside")

    def _own_digest(self, task: Task) -> str:
        own = task.piece.digest(task.reads)
        own = digest(f"{own} in doubt") if self._is_in_doubt(task) else own
        return digest(f"{own} unconfirmed") if self.is_any_unconfirmed else own

    def _is_in_doubt(self, task: Task) -> bool:
        in_doubt = self.bench.in_doubt
        return bool(in_doubt and self.method.needs_outcomes and in_doubt.intersection(task.piece.files(task.reads)))

    def _earlier_digest(self, task: Task) -> str:
        history = self.method.history
        return digest(",".join(self.recalled["outcomes" in task.reads][-history:])) if history else ""

    def _is_comparable(self, judged: CurrentRun) -> bool:
        """Sums mean the same under any limits, so a change of those keeps the evidence that has been pooled."""
        return (
            judged.verdict != "error"
            and judged.baseline_id == self.bench.baseline.pk
            and judged.method_version == self.method.method_version
            and (self.method.pools or judged.edition == self.check.edition)
        )

    def _is_outdated(self, judged: CurrentRun, task: Task, is_recent: bool) -> bool:
        seal = judged.seal
        if judged.verdict == "error" or seal is None or seal.own != self._own_digest(task):
            return True
        if not self._is_comparable(judged):
            return is_recent
        if is_recent and (judged.edition, seal.feed) != (self.check.edition, self.feed_digest):
            return True
        return seal.earlier != self._earlier_digest(task)

    def _is_left_out(self, judged: CurrentRun, task: Task) -> bool:
        """A purged period cannot be judged again, though an earlier one whose sums it hands on may have changed."""
        seal = judged.seal
        if seal and seal.own != self._own_digest(task) and not self.plan.waiting_for:
            self.plan.waiting_for = f"{task.piece.label} cannot be judged again: some of its rows were purged."
        if not (seal and self.method.pools and self._is_comparable(judged)):
            return False
        if not self.unrevised and seal.earlier == self._earlier_digest(task):
            return False
        self.unrevised += 1
        return sum(block.periods for block in Run.objects.get(pk=judged.pk).result.blocks) > self.unrevised

    def _seal_if_sound(self, judged: CurrentRun, task: Task) -> None:
        """A stored run without a seal stands if it was given these very cases."""
        run = Run.objects.get(pk=judged.pk)
        piece = task.piece
        cited = {each["id"] for each in run.inputs.get("datasets", [])}
        had_outcomes = run.inputs.get("outcomes_due", True) or "outcomes" not in task.reads
        if piece.is_purged or (cited >= set(piece.files(task.reads)) and run.rows_read == piece.cases and had_outcomes):
            digests = (self._own_digest(task), self.feed_digest, self._earlier_digest(task))
            is_read = self._is_comparable(judged) and files.exists(run.result_file)
            judged.seal = Seal.of(*digests, self.method, run.result) if is_read else Seal(*digests, "", "")
            Run.objects.filter(pk=run.pk).update(seal=judged.seal.stored)

    def _move(self, judged: CurrentRun, starts_at: datetime) -> None:
        with self._writing() as write:
            write.change(Run.objects.get(pk=judged.pk), {"starts_at": starts_at}, reason="Its batch was placed anew.")

    def _judge(self, task: Task) -> CurrentRun:
        piece = task.piece
        digests = (self._own_digest(task), self.feed_digest, self._earlier_digest(task))
        identity = {
            "baseline": self.bench.baseline,
            "inputs_digest": fingerprint([self.method.method_version, *digests]),
        }
        alike = self.check.runs.filter(
            period_key=piece.key,
            edition=self.check.edition,
            baseline=self.bench.baseline,
            method_version=self.method.method_version,
        )
        alike_runs = list(alike.exclude(state=Run.State.VOID))
        # Withdrawing a file can bring a period back to inputs that were judged before.
        for run in alike_runs:
            if run.inputs_digest == identity["inputs_digest"] and run.verdict != "error":
                sealed = Seal.read(run.seal) or Seal.of(*digests, self.method, run.result)
                return self._let_stand(run, task, Seal(*digests, sealed.recalled, sealed.recalled_with_outcomes))
        result, inputs = self._evaluate(task)
        seal = Seal.of(*digests, self.method, result)
        run = draft_run(
            self.check, result, piece.key, piece.label, piece.starts_at, inputs=inputs, seal=seal.stored, **identity
        )
        run.data_digest = digests[0]
        current = next((each for each in alike_runs if each.state == Run.State.CURRENT), None)
        if current and self._says_the_same(current, run):
            return self._let_stand(current, task, seal)
        with self._writing() as write:
            record_run(write, run)
        self.results[run.pk] = result
        return CurrentRun.of(run, seal)

    def _says_the_same(self, current: Run, run: Run) -> bool:
        if (current.result_file, current.period_label) != (run.result_file, run.period_label):
            return False
        if run.verdict == "error":
            # The second in a row is an alarm, so it is recorded.
            return list(self.check.runs.order_by("-pk").values_list("verdict", flat=True)[:2]) == ["error", "error"]
        return all(current.inputs.get(name) == run.inputs.get(name) for name in TOLD)

    def _let_stand(self, run: Run, task: Task, seal: Seal) -> CurrentRun:
        with self._writing() as write:
            if run.state != Run.State.CURRENT:
                write.change(run, {"starts_at": task.piece.starts_at}, reason="Its batch was placed anew.")
                make_current(write, run)
            Run.objects.filter(pk=run.pk).update(seal=seal.stored)
        return CurrentRun.of(run, seal)

    def _evaluate(self, task: Task) -> tuple[Result, dict[str, Any]]:
        """With the run's `inputs`."""
        bench = self.bench
        piece = task.piece
        history = self.method.history
        earlier = [judged.pk for _, judged in self.comparable[-history:]] if history else []
        self.results = {pk: self.results[pk] for pk in earlier if pk in self.results}
        stored = cache(lambda: dict(Run.objects.filter(pk__in=earlier).values_list("pk", "result_file")))

        def result_at(place: int) -> Result:
            if (pk := earlier[place]) not in self.results:
                self.results[pk] = Result.from_stored(files.path(stored()[pk]).read_bytes())
            return self.results[pk]

        window = bench.windows.of(task, base.Recollection(len(earlier), result_at))
        survey(bench.reference, window, [method for theirs, method in bench.next_up.values() if theirs is piece])
        result = self.method.evaluate(bench.reference, window)
        if self.method.needs_outcomes and (note := bench.feed.caveat):
            result = result.model_copy(update={"notes": [note, *result.notes]})
        cited = (bench.baseline.dataset, *map(bench.opener.dataset, piece.files(task.reads)))
        inputs: dict[str, Any] = {
            "datasets": [each.citation for each in cited],
            "seed": bench.baseline.seed,
            "outcomes_due": "outcomes" in task.reads,
            "earlier_runs": earlier,
            "feed": self.from_feed,
        }
        if "edges" in task.reads:
            inputs["feed_span"] = [plain(edge) for edge in piece.feed_span or ()]
            inputs["previous_time"] = plain(piece.previous_time)
        if "outcomes" in task.reads and piece.changed:
            inputs["changed_outcomes"] = piece.changed
        used = [each for each, _ in self.comparable[: -result.periods_used : -1]]
        in_verdict = [task, *used][: result.pooled.periods if result.pooled else 1]
        if used:
            # The earlier periods' files that any part of it rests on, so that withdrawing one makes it void.
            pooled = {pk for each in used for pk in each.piece.files(each.reads & task.reads)}
            inputs["pooled"] = {"since": plain(in_verdict[-1].piece.starts_at), "datasets": sorted(pooled)}
        if result.verdict == "fail" and any(each.is_unconfirmed for each in (task, *used)):
            return _held_back(result), inputs | {"unconfirmed": True}
        if result.verdict == "pass" and self._is_in_doubt(task):
            return _doubted(result), inputs
        return result, inputs

    @contextmanager
    def _writing(self) -> Iterator[Write]:
        with self.bench.lease.writing() as write:
            self.bench.refuse_if_overtaken()
            unchanged = Check.objects.filter(pk=self.check.pk, edition=self.check.edition, enabled=True)
            if not unchanged.exclude(version__stage=Stage.RETIRED).exists():
                raise JobOvertaken
            yield write


def _held_back(failure: Result) -> Result:
    signals = [
        each.model_copy(update={"verdict": "insufficient"}) if each.verdict == "fail" else each
        for each in failure.signals
    ]
    changes = {"verdict": "insufficient", "signals": signals, "summary": f"{UNCONFIRMED} {failure.summary}"}
    return failure.model_copy(update=changes)


def _doubted(passed: Result) -> Result:
    doubt = Signal(check=passed.check, key="doubt", verdict="inconclusive", message=IN_DOUBT, period=passed.period)
    return passed.model_copy(update={"verdict": "inconclusive", "signals": [doubt], "summary": IN_DOUBT})
