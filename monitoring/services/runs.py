"""Recording results, and the alarms that follow from them."""

import math
from datetime import date, datetime, time
from operator import attrgetter
from typing import Any

from django.core.exceptions import ValidationError
from django.utils import timezone

from monitoring.models import Check, Run, kind_of
from registry.services.findings import Alarm, open_finding_from, raise_alarm
from registry.services.retraining import watch_result
from tenure.checks.typed_metric import TypedMetric
from tenure.results import Result, Signal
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
    if run.verdict == "fail" and _is_news(run, replaced):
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


def _is_news(failure: Run, replaced: Run | None) -> bool:
    """A period that is judged again may fail for what has been reported already."""
    if replaced and replaced.verdict == "fail":
        return not (_differ_only_in_earlier_periods(failure, replaced) or _has_no_new_fault(failure, replaced))
    if open_finding_from(failure.of_check.alarm_source):
        return True
    runs = failure.of_check.runs.filter(pk__lt=failure.pk)
    before = runs.filter(period_key=failure.period_key).order_by("-pk").first()
    if before is None or not _differ_only_in_earlier_periods(failure, before):
        return True
    # Its rows were part of an alarm whose finding has been closed.
    alarms = runs.filter(verdict="fail", baseline=failure.baseline, starts_at__gte=failure.starts_at)
    files = [each["id"] for each in failure.inputs["datasets"]]
    return not any(each.rests_on_since <= failure.starts_at and all(map(each.used, files)) for each in alarms)


def _differ_only_in_earlier_periods(run: Run, other: Run) -> bool:
    own = attrgetter("data_digest", "edition", "baseline_id", "method_version")
    return bool(run.data_digest) and own(run) == own(other) and run.inputs.get("feed") == other.inputs.get("feed")


def _has_no_new_fault(run: Run, other: Run) -> bool:
    def failures(of: Run) -> list[Signal]:
        return [signal for signal in of.result.signals if signal.verdict == "fail"]

    # Signals from before there were keys are known only by their columns.
    return all(
        any(
            old.columns == new.columns and (not old.key or (old.key, old.group) == (new.key, new.group))
            for old in failures(other)
        )
        for new in failures(run)
    )


def _raise_alarm(write: Write, run: Run, title: str) -> None:
    check = run.of_check
    alarm = Alarm(check.alarm_source, check, title[:300], run.period_label, run.summary, run.get_absolute_url())
    raise_alarm(write, check.version, alarm)
