"""Retraining tasks: opened when an agreed trigger fires or an approver so decides. Tenure itself retrains nothing."""

from collections.abc import Iterable, Iterator
from datetime import date, datetime, timedelta

from django.db.models import QuerySet

from registry.inventory.review_dates import months_after
from registry.models import Agreement, Decision, PredictiveModel, RetrainingTask, Stage, Version
from registry.work.recipients import responsible_for
from tenure.formats import counted
from tenure_core import clock
from tenure_core.dates import show_day
from tenure_core.jobs.kinds import Due, JobKind
from tenure_core.jobs.lease import Lease
from tenure_core.ledger.write import Write
from tenure_core.notices import notify
from tenure_core.quoting import joined

DEFAULT_DAYS_TO_RETRAIN = 60
CALL_FOR_RETRAINING = (Decision.Outcome.RETRAIN, Decision.Outcome.RECALIBRATE)


def open_task(
    write: Write, version: Version, occasion: str, cause: str, link: str = "", decision: Decision | None = None
) -> None:
    """Nothing happens while one is open, or if this occasion has had one. A void one returns with its deadline."""
    tasks = version.retraining_tasks
    agreement = version.model.agreement
    if version.open_retraining_task or tasks.filter(occasion=occasion, is_void=False).exists():
        return
    task = tasks.first()
    if task and task.occasion == occasion and task.agreement == agreement:
        revived = {"is_void": False, "closed_at": None, "outcome": "", "cause": cause, "link": link}
        write.change(task, revived, "reinstated")
    else:
        days = agreement.days_to_retrain if agreement else DEFAULT_DAYS_TO_RETRAIN
        task = RetrainingTask(
            version=version,
            agreement=agreement,
            occasion=occasion,
            cause=cause,
            opened_by=decision,
            link=link,
            due_on=clock.today() + timedelta(days),
        )
        write.add(task, "opened")
    key = f"retraining:{task.pk}" if task.revision == 1 else f"retraining:{task.pk}:{task.revision}"
    _tell(task, key, "is called for", joined(task.whole_cause, f"\n\nA new version is due by {show_day(task.due_on)}."))


def void_task(write: Write, task: RetrainingTask, why: str) -> bool:
    """False if it stands, because an approver has since decided on retraining too."""
    if task.version.decisions.filter(outcome__in=CALL_FOR_RETRAINING, created_at__gte=task.created_at).exists():
        return False
    write.change(task, {"is_void": True, "closed_at": clock.now(), "outcome": why}, "voided")
    return True


def tell_of_void(task: RetrainingTask) -> None:
    _tell(task, f"retraining:{task.pk}:{task.revision}", "is no longer called for", task.outcome)


def _tell(task: RetrainingTask, key: str, news: str, body: str) -> None:
    model = task.version.model
    notify(
        {*responsible_for(model), *(model.agreement.named_users() if model.agreement else ())},
        task,
        key=key,
        title=f"{model}: retraining {news}",
        body=body,
        link=task.get_absolute_url(),
    )


def end_tasks(write: Write, tasks: QuerySet[RetrainingTask], outcome: str, decision: Decision | None = None) -> None:
    for task in tasks.filter(closed_at=None):
        write.change(task, {"closed_at": clock.now(), "outcome": outcome, "ended_by": decision}, "ended")


def watched_since(agreement: Agreement, version: Version, as_of: datetime | None = None) -> datetime:
    """From when its triggers have watched the version: since it was in force, and the version last went live."""
    releases = version.stage_changes.filter(to_stage=Stage.LIVE, created_at__lte=as_of or clock.now())
    signed = [agreement.signature.created_at] if agreement.signature else []
    countersigned = agreement.countersignatures.values_list("created_at", flat=True)
    return max([(releases.first() or version).created_at, *signed, *countersigned])


def next_calendar_retraining(model: PredictiveModel) -> date | None:
    """The first agreed day that no task has covered. It may be past, until the worker gets to it."""
    version = model.leading
    agreement = model.agreement
    if version.stage != Stage.LIVE or agreement is None or agreement.retrain_months is None:
        return None
    last_task = next((task for task in version.retraining_tasks.all() if not task.is_void), None)
    covered_until = clock.day_of(last_task.closed_at or clock.now()) if last_task else date.min
    since = version.deployed_on or clock.day_of(version.created_at)
    intervals = 1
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
            if day <= clock.today() and model.agreement:
                every = counted(model.agreement.retrain_months or 0, "month")
                cause = f"The agreement calls for retraining every {every}, which fell on {show_day(day)}."
                with lease.writing() as write:
                    open_task(write, model.leading, f"calendar: {day}", cause)
