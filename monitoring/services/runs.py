"""Recording results, and the alarms that follow from them."""

import math
from datetime import date, datetime, time
from typing import Any

from django.core.exceptions import ValidationError
from django.utils import timezone

from monitoring.models import Check, Run, kind_of
from registry.services.findings import Alarm, open_finding_from, raise_alarm
from registry.services.retraining import watch_result
from tenure.checks.typed_metric import TypedMetric
from tenure.results import Result
from tenure_core import files
from tenure_core.dates import show_day
from tenure_core.ledger.write import Write, writing
from tenure_core.models import Actor

from .health import refresh_health


def draft_run(check: Check, result: Result, period_key: str, label: str, starts_at: datetime, **fields: Any) -> Run:
    """Stores the result's file. The run itself is saved by `record_run`."""
    headline = next(iter(result.metrics.values()), None)
    return Run(
        of_check_id=check.pk,
        edition=check.edition,
        parameters=check.parameters,
        method_version=kind_of(check.kind).method_version,
        period_key=period_key,
        period_label=label,
        starts_at=starts_at,
        verdict=result.verdict,
        summary=result.summary,
        rows_read=result.rows_read,
        rows_used=result.rows_used,
        headline=headline.to_stored() if headline else None,
        result_file=files.store_bytes(result.to_stored_json()),
        **fields,
    )


def record_run(write: Write, run: Run, catching_up: bool = False) -> Run:
    """`catching_up` says that later periods are about to be judged."""
    last = run.of_check.runs.order_by("-pk").first()
    replaced = _supersede(write, run)
    write.add(run, "recorded")
    # A period that is judged again, and fails for the reasons already reported, is no news.
    if run.verdict == "fail" and not (replaced and _failures(run) <= _failures(replaced)):
        _raise_alarm(write, run, f"{run.of_check} failed")
    elif run.verdict == "error" and last and last.verdict == "error":
        report_repeated_error(write, run)
    if not catching_up and run == run.of_check.current_runs().first():
        occasion, link = f"{run.of_check.alarm_source}:{run.period_key}", run.get_absolute_url()
        watch_result(write, run.version, occasion, run.of_check.name, run.period_label, run.result, link)
    return run


def make_current(write: Write, run: Run) -> Run:
    _supersede(write, run)
    return write.change(run, {"state": Run.State.CURRENT}, "reinstated")


def report_repeated_error(write: Write, run: Run) -> None:
    finding = open_finding_from(run.of_check.alarm_source)
    if not (finding and finding.notes.filter(heading=run.period_label, text=run.summary).exists()):
        _raise_alarm(write, run, f"{run.of_check} cannot run")


def enter_value(actor: Actor, check: Check, value: float, day: date, note: str = "") -> Run:
    """Record a typed-in metric. A second value for the same day supersedes the first."""
    with writing(actor, "edit", check) as write:
        check.version.refuse_if_retired()
        method = check.method
        if not isinstance(method, TypedMetric) or not check.enabled:
            raise ValidationError("Values can be typed in only for an enabled, typed-in metric.")
        if not math.isfinite(value):
            raise ValidationError({"value": "Enter a number."})
        if day > timezone.localdate():
            raise ValidationError({"day": "That day is still to come."})
        result = method.judge(value, day).model_copy(update={"notes": [note] if note else []})
        starts_at = timezone.make_aware(datetime.combine(day, time()))
        run = draft_run(check, result, f"day:{day}", show_day(day), starts_at, entered_by=write.user)
        record_run(write, run)
        Check.objects.filter(pk=check.pk).update(due_at=timezone.now())
        refresh_health(write, check)
    return run


def _supersede(write: Write, run: Run) -> Run | None:
    replaced = run.of_check.current_runs().filter(period_key=run.period_key).first()
    if replaced:
        write.change(replaced, {"state": Run.State.SUPERSEDED}, "superseded")
    return replaced


def _failures(run: Run) -> set[tuple[str, ...]]:
    return {(signal.check, *signal.columns) for signal in run.result.signals if signal.verdict == "fail"}


def _raise_alarm(write: Write, run: Run, title: str) -> None:
    check = run.of_check
    alarm = Alarm(check.alarm_source, check, title[:300], run.period_label, run.summary, run.get_absolute_url())
    raise_alarm(write, check.version, alarm)
