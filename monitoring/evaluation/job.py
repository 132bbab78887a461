"""The job that brings one check's runs up to date with its data."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

from django.db.models import Q
from django.utils import timezone

from monitoring.models import METHODS, Baseline, Check, Dataset, Feed, Run
from monitoring.references import reference_of
from monitoring.services.conclusions import conclude
from monitoring.services.health import refresh_health
from monitoring.services.runs import draft_run, make_current, record_run, report_repeated_error
from monitoring.tables import match_new_datasets
from registry.models import Health, Stage
from tenure.checks import base
from tenure.errors import Refused
from tenure.results import Result
from tenure_core.jobs.kinds import Due, JobKind
from tenure_core.jobs.lease import Lease
from tenure_core.ledger.write import Write
from tenure_core.models.governed import fingerprint, plain

from .equipment import equipped
from .plan import Plan, Slice, make_plan
from .windows import Windows

# New data and changed settings make a check due at once. This is only the longest that it sleeps.
LONGEST_SLEEP = timedelta(days=1)
RETRY_ERROR_AFTER = timedelta(minutes=10)
GAVE_UP = "The worker was lost or failed each time that it tried. The server’s log has the cause."
# The period keys of errors that belong to no period.
UNFINISHED = "unfinished"
UNRUNNABLE = "unrunnable"


class Overtaken(Exception):
    """Settings or data changed during the job. Whoever changed them has made the check due again."""


class RunCheck(JobKind):
    name = "check"

    def due(self, now: datetime) -> Iterable[Due]:
        newly_discontinued = ~Q(kind__in=METHODS) & ~Q(health=Health.ERROR)
        checks = Check.objects.filter(Q(due_at__lte=now) | newly_discontinued, enabled=True)
        checks = checks.exclude(version__stage=Stage.RETIRED)
        return [Due(pk, due_at.isoformat()) for pk, due_at in checks.values_list("pk", "due_at")]

    def scheduled(self, due: Due, now: datetime) -> None:
        Check.objects.filter(pk=due.target, due_at=due.slot).update(due_at=now + LONGEST_SLEEP)

    def run(self, target: int, lease: Lease) -> None:
        check, began = Check.objects.select_related("version__model").get(pk=target), timezone.now()
        if check.unrunnable:
            with lease.writing() as write:
                _report_unrunnable(write, check)
            return
        feed, baseline = Feed.of(check.version), Baseline.of(check.version)
        plan = Plan([], waiting_for="No value has been typed in yet." if check.is_typed_in else "It needs a reference.")
        try:
            method = equipped(check)
        except Refused as lack:
            method, plan = None, Plan([], waiting_for=str(lack))
        try:
            if isinstance(method, base.Check) and feed and baseline:
                match_new_datasets(feed)
                plan = make_plan(check, method, feed, began)
                Evaluation(check, method, feed, baseline, plan, lease).bring_up_to_date()
        except Overtaken:
            return
        with lease.writing() as write:
            Check.objects.filter(pk=target).update(waiting_for=plan.waiting_for)
            conclude(write, check.version)
            check.refresh_from_db()
            retry = timezone.now() + RETRY_ERROR_AFTER if _erred_once(check) else None
            for wake_at in (plan.wake_at, check.health_expires_at, retry):
                if wake_at and wake_at > began:
                    Check.objects.filter(pk=target, due_at__gt=wake_at).update(due_at=wake_at)

    def give_up(self, write: Write, target: int) -> None:
        check = Check.objects.get(pk=target)
        _record_error(write, check, GAVE_UP, UNFINISHED, "Unfinished")
        if _erred_once(check):
            retry = timezone.now() + RETRY_ERROR_AFTER
            Check.objects.filter(pk=target, due_at__gt=retry).update(due_at=retry)


def _report_unrunnable(write: Write, check: Check) -> None:
    """Once, as a result of its own, so that the ledger has the day from which the check watched nothing."""
    check.refresh_from_db()
    if not check.is_running:
        return
    Check.objects.filter(pk=check.pk).update(waiting_for="")
    if check.current_runs().filter(period_key=UNRUNNABLE).exists():
        refresh_health(write, check)
    else:
        _record_error(write, check, check.unrunnable, UNRUNNABLE, "Not run")


def _record_error(write: Write, check: Check, cause: str, period_key: str, label: str) -> None:
    """Of no period, and placed after them all."""
    result = Result(check=check.kind, title=check.name, verdict="error", summary=cause)
    starts_at = max([timezone.now(), *check.current_runs().values_list("starts_at", flat=True)[:1]])
    run = record_run(write, draft_run(check, result, period_key, label, starts_at))
    report_repeated_error(write, run)
    refresh_health(write, check)


def _erred_once(check: Check) -> bool:
    verdicts = list(check.runs.order_by("-pk").values_list("verdict", flat=True)[:2])
    return verdicts[:1] == ["error"] and verdicts[1:] != ["error"]


@dataclass
class Evaluation:
    check: Check
    method: base.Check
    feed: Feed
    baseline: Baseline
    plan: Plan
    lease: Lease

    def __post_init__(self) -> None:
        self.reference = reference_of(self.feed, self.baseline)
        self.windows = Windows(self.plan, self.feed)
        # What the check takes from the feed, beside its own parameters.
        batch_days = self.feed.batch_days if self.check.period == Check.Period.BATCH else None
        taken = {"threshold": self.feed.threshold, "batch_days": batch_days}
        self.from_feed = {name: value for name, value in taken.items() if value is not None}
        # The results so far that later periods may build on, oldest first.
        self.comparable: list[Run] = []
        self.unrevised = 0

    def bring_up_to_date(self) -> None:
        current = {run.period_key: run for run in self.check.current_runs()}
        history = self.method.history
        # New settings or a new reference apply from the newest period, so that they rewrite no history needlessly.
        first_recent = len(self.plan.slices) - 1 - (history if self.method.needs_history else 0)
        for position, piece in enumerate(self.plan.slices):
            earlier = self.comparable[-history:] if history else []
            run = current.pop(piece.key, None)
            if piece.is_purged:
                if run and run.data_digest != piece.data_digest and not self.plan.waiting_for:
                    self.plan.waiting_for = f"{piece.label} cannot be judged again: some of its rows were purged."
                if run and self._hands_on_outdated_sums(run, piece, earlier):
                    continue
            elif run is None or self._is_outdated(run, piece, earlier, position >= first_recent):
                run = self._judge(piece, earlier)
            if run and self._is_comparable(run):
                self.comparable.append(run)
                self.unrevised = 0
        for unplanned in current.values():
            with self.lease.writing() as write:
                self._refuse_if_overtaken([])
                if self.check.current_runs().filter(pk=unplanned.pk).exists():
                    write.change(unplanned, {"state": Run.State.SUPERSEDED}, "set_aside")

    def _is_comparable(self, run: Run) -> bool:
        """Sums mean the same under any limits, so a change of those keeps the evidence that has been pooled."""
        return (
            run.verdict != "error"
            and (run.baseline_id, run.method_version) == (self.baseline.pk, self.method.method_version)
            and (self.method.pools or run.edition == self.check.edition)
        )

    def _is_outdated(self, run: Run, piece: Slice, earlier: list[Run], is_recent: bool) -> bool:
        if run.verdict == "error" or run.data_digest != piece.data_digest:
            return True
        if not self._is_comparable(run):
            return is_recent
        if is_recent and (run.edition, run.inputs.get("feed", {})) != (self.check.edition, self.from_feed):
            return True
        return not self._follows(run, piece, earlier)

    def _follows(self, run: Run, piece: Slice, earlier: list[Run]) -> bool:
        # A strike rewrites the earlier results, and changes nothing that they found.
        if run.inputs.get("earlier_runs") == [each.pk for each in earlier]:
            return True
        return run.inputs_digest == self._inputs_digest(piece, earlier, run.inputs.get("feed", {}))

    def _hands_on_outdated_sums(self, run: Run, piece: Slice, earlier: list[Run]) -> bool:
        """Of a purged period. It cannot be judged again, though an earlier one that it holds may have changed."""
        if not (self.method.pools and self._is_comparable(run)):
            return False
        if not self.unrevised:
            last = [each.pk for each in earlier[-1:]]
            if run.inputs.get("earlier_runs", [])[-1:] == last or self._follows(run, piece, earlier):
                return False
        self.unrevised += 1
        return sum(block.periods for block in run.result.blocks) > self.unrevised

    def _inputs_digest(self, piece: Slice, earlier: list[Run], from_feed: dict[str, float]) -> str:
        results = [run.result_file for run in earlier]
        return fingerprint([piece.data_digest, self.method.method_version, results, *sorted(from_feed.items())])

    def _pooled_inputs(self, piece: Slice, result: Result) -> dict[str, Any]:
        """The earlier periods' files that any part of it rests on, so that withdrawing one of them makes it void."""
        newest_first = self.comparable[::-1]
        if not (used := newest_first[: result.periods_used - 1]):
            return {}
        files = {each["id"] for run in used for each in run.inputs["datasets"]}
        in_verdict = used[: result.pooled.periods - 1] if result.pooled else []
        since = in_verdict[-1].starts_at if in_verdict else piece.starts_at
        return {"pooled": {"since": plain(since), "datasets": sorted(files)}}

    def _judge(self, piece: Slice, earlier: list[Run]) -> Run:
        identity = {"baseline": self.baseline, "inputs_digest": self._inputs_digest(piece, earlier, self.from_feed)}
        # Withdrawing a file can bring a period back to inputs that were judged before.
        same = self.check.runs.filter(
            edition=self.check.edition, period_key=piece.key, state=Run.State.SUPERSEDED, **identity
        )
        if judged_before := same.exclude(verdict="error").first():
            with self.lease.writing() as write:
                self._refuse_if_overtaken(piece.datasets)
                return make_current(write, judged_before)
        window = self.windows.of(piece, [run.result for run in earlier])
        result = self.method.evaluate(self.reference, window)
        if self.method.needs_outcomes and (note := self.feed.caveat):
            result = result.model_copy(update={"notes": [note, *result.notes]})
        inputs = {
            "datasets": [each.citation for each in (self.baseline.dataset, *piece.datasets)],
            "seed": self.baseline.seed,
            "outcomes_due": piece.outcomes_due,
            "feed_span": [plain(edge) for edge in window.feed_span or ()],
            "previous_time": plain(window.previous_time),
            "earlier_runs": [run.pk for run in earlier],
            "feed": self.from_feed,
            **self._pooled_inputs(piece, result),
        }
        run = draft_run(
            self.check,
            result,
            piece.key,
            piece.label,
            piece.starts_at,
            inputs=inputs,
            data_digest=piece.data_digest,
            **identity,
        )
        with self.lease.writing() as write:
            self._refuse_if_overtaken(piece.datasets)
            return record_run(write, run, catching_up=piece is not self.plan.slices[-1])

    def _refuse_if_overtaken(self, datasets: list[Dataset]) -> None:
        unchanged = Check.objects.filter(pk=self.check.pk, edition=self.check.edition, enabled=True)
        if (
            not unchanged.exclude(version__stage=Stage.RETIRED).exists()
            or Baseline.of(self.check.version) != self.baseline
            or Dataset.objects.filter(pk__in=[each.pk for each in datasets]).exclude(withdrawn_at=None).exists()
        ):
            raise Overtaken
