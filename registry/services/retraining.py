"""Retraining tasks: opened when an agreed trigger fires or an approver so decides. Tenure itself retrains nothing."""

from collections.abc import Iterable, Iterator
from datetime import date, datetime, timedelta

from django.db.models import QuerySet
from django.utils import timezone

from registry.limits import metric_key
from registry.models import Decision, PredictiveModel, RetrainingTask, Stage, Version
from registry.recipients import responsible_for
from tenure.formats import counted, pooled_periods, with_interval
from tenure.results import Result
from tenure_core.dates import show_day
from tenure_core.jobs.kinds import Due, JobKind
from tenure_core.jobs.lease import Lease
from tenure_core.ledger.write import Write
from tenure_core.notices import notify
from tenure_core.quoting import joined

from .schedule import months_after

DEFAULT_DAYS_TO_RETRAIN = 60


def open_task(
    write: Write, version: Version, occasion: str, cause: str, link: str = "", decision: Decision | None = None
) -> None:
    """Nothing happens while one is open, or if this occasion has had one."""
    tasks, agreement = version.retraining_tasks, version.model.agreement
    if tasks.filter(closed_at=None).exists() or tasks.filter(occasion=occasion).exists():
        return
    due_on = timezone.localdate() + timedelta(agreement.days_to_retrain if agreement else DEFAULT_DAYS_TO_RETRAIN)
    task = RetrainingTask(version=version, occasion=occasion, cause=cause, opened_by=decision, link=link, due_on=due_on)
    write.add(task, "opened")
    notify(
        {*responsible_for(version.model), *(agreement.named_users() if agreement else ())},
        task,
        key=f"retraining:{task.pk}",
        title=f"{version.model}: retraining is called for",
        body=joined(task.whole_cause, f"\n\nA new version is due by {show_day(due_on)}."),
        link=task.get_absolute_url(),
    )


def end_tasks(write: Write, tasks: QuerySet[RetrainingTask], outcome: str, decision: Decision | None = None) -> None:
    for task in tasks.filter(closed_at=None):
        write.change(task, {"closed_at": timezone.now(), "outcome": outcome, "ended_by": decision}, "ended")


def watch_result(
    write: Write, version: Version, occasion: str, check: str, period: str, result: Result, link: str
) -> None:
    """Give it the result for a check's newest period."""
    agreement = version.model.agreement
    if agreement is None or version.stage != Stage.LIVE:
        return
    causes = []
    for limit in agreement.triggers:
        metric = result.metrics.get(metric_key(limit.measure, check))
        if metric and limit.is_clearly_crossed_by(figure := limit.telling_figure(metric)):
            over = f" over {pooled_periods(result.pooled)}" if result.pooled and figure is not metric else ""
            found = f"{limit.label} is {with_interval(figure)}{over}"
            causes.append(f"{period}: {found}, and the agreement asks for {limit}.")
    if check in agreement.trigger_checks and result.verdict == "fail":
        causes.append(f"{period}: the check “{check}” failed. {result.summary}")
    if causes:
        open_task(write, version, occasion, "\n".join(causes), link)


def next_calendar_retraining(model: PredictiveModel) -> date | None:
    """The first agreed day that no task has covered. It may be past, until the worker gets to it."""
    version, agreement = model.leading, model.agreement
    if version.stage != Stage.LIVE or agreement is None or agreement.retrain_months is None:
        return None
    last_task = version.retraining_tasks.first()
    covered_until = timezone.localdate(last_task.closed_at or timezone.now()) if last_task else date.min
    since, intervals = version.deployed_on or timezone.localdate(version.created_at), 1
    while (day := months_after(since, intervals * agreement.retrain_months)) <= covered_until:
        intervals += 1
    return day


def on_a_calendar(models: QuerySet[PredictiveModel]) -> Iterator[tuple[PredictiveModel, date]]:
    timed = models.filter(agreement__retrain_months__isnull=False, leading_version__stage=Stage.LIVE)
    for model in timed.select_related("agreement", "leading_version__model", "owner"):
        if day := next_calendar_retraining(model):
            yield model, day


class OpenCalendarTasks(JobKind):
    name = "retraining-calendar"

    def due(self, now: datetime) -> Iterable[Due]:
        return [Due(0, f"{now:%Y-%m-%dT%H}")]

    def run(self, target: int, lease: Lease) -> None:
        for model, day in on_a_calendar(PredictiveModel.objects.all()):
            if day <= timezone.localdate() and model.agreement:
                every = counted(model.agreement.retrain_months or 0, "month")
                cause = f"The agreement calls for retraining every {every}, which fell on {show_day(day)}."
                with lease.writing() as write:
                    open_task(write, model.leading, f"calendar: {day}", cause)
