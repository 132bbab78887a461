"""Whether the retraining agreement is being kept."""

from collections.abc import Iterator
from datetime import timedelta

from django.utils import formats, timezone

from tenure.formats import counted, format_value

from . import observed
from .changes import Clause, criteria_clauses, predecessor_of
from .models import Agreement, PredictiveModel, Stage, Version
from .services.retraining import next_calendar_retraining


def clauses_of(model: PredictiveModel) -> list[Clause]:
    """Empty unless an agreement is in force and a version is live."""
    agreement, version = model.agreement, model.leading
    if agreement is None or version.stage != Stage.LIVE:
        return []
    clauses = [*_timing(agreement, version), *_triggers(agreement, version)]
    if predecessor_of(version):
        clauses += [each | {"asks": f"At release: {each['asks']}"} for each in criteria_clauses(agreement, version)]
    return clauses


def _timing(agreement: Agreement, version: Version) -> Iterator[Clause]:
    model, today = version.model, timezone.localdate()
    if due := model.next_review_on:
        found = f"The next review {'is' if due >= today else 'was'} due on {formats.date_format(due)}."
        asks = f"Reviewed every {counted(agreement.review_months, 'month')}"
        yield Clause(asks=asks, kept=due >= today, found=found, link="")
    if agreement.check_days:
        last = observed.last_checked_at(version)
        kept = last is not None and timezone.now() - last <= timedelta(days=agreement.check_days)
        found = f"Last checked on {formats.date_format(timezone.localdate(last))}." if last else "Never checked."
        yield Clause(asks=f"Checked every {counted(agreement.check_days, 'day')}", kept=kept, found=found, link="")
    asks = f"Retrained within {counted(agreement.days_to_retrain, 'day')} of a trigger"
    if task := version.retraining_tasks.filter(closed_at=None).first():
        found = f"A new version {'is' if task.due_on >= today else 'was'} due by {formats.date_format(task.due_on)}."
        yield Clause(asks=asks, kept=task.due_on >= today, found=found, link="")
    else:
        day = next_calendar_retraining(model)
        found = "No task is open." + (f" The calendar next calls on {formats.date_format(day)}." if day else "")
        yield Clause(asks=asks, kept=True, found=found, link="")


def _triggers(agreement: Agreement, version: Version) -> Iterator[Clause]:
    """A trigger that nothing watches can never fire."""
    running = observed.check_names(version)
    for name in agreement.trigger_checks:
        found = "It is running." if name in running else "The live version has no enabled check of that name."
        yield Clause(asks=f"The check “{name}” is watched", kept=name in running, found=found, link="")
    for limit in agreement.triggers:
        asks = f"The limit “{limit}” is watched"
        if readings := observed.series(version, limit.measure):
            found = f"The latest value is {format_value(readings[-1].metric)}."
            yield Clause(asks=asks, kept=True, found=found, link=readings[-1].link)
        else:
            yield Clause(asks=asks, kept=False, found="No enabled check has measured it.", link="")
