"""Recording results. What follows from them is in `conclusions`."""

import math
from datetime import date, datetime, time
from typing import Any

from django.core.exceptions import ValidationError
from django.utils import timezone

from monitoring.models import Check, Run, kind_of
from tenure.checks.typed_metric import TypedMetric
from tenure.results import Result
from tenure_core import clock, files
from tenure_core.dates import show_day
from tenure_core.ledger.write import Write, writing
from tenure_core.models import Actor

from .conclusions import conclude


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


def record_run(write: Write, run: Run) -> Run:
    _supersede(write, run)
    return write.add(run, "recorded")


def make_current(write: Write, run: Run) -> Run:
    _supersede(write, run)
    return write.change(run, {"state": Run.State.CURRENT}, "reinstated")


def enter_value(actor: Actor, check: Check, value: float, day: date, note: str = "") -> Run:
    """Record a typed-in metric. A second value for the same day supersedes the first."""
    with writing(actor, "edit", check) as write:
        check.version.refuse_if_retired()
        method = check.method
        if not isinstance(method, TypedMetric) or not check.enabled:
            raise ValidationError("Values can be typed in only for an enabled, typed-in metric.")
        if not math.isfinite(value):
            raise ValidationError({"value": "Enter a number."})
        if day > clock.today():
            raise ValidationError({"day": "That day is still to come."})
        result = method.judge(value, day).model_copy(update={"notes": [note] if note else []})
        starts_at = timezone.make_aware(datetime.combine(day, time()))
        run = draft_run(check, result, f"day:{day}", show_day(day), starts_at, entered_by=write.user)
        record_run(write, run)
        Check.objects.filter(pk=check.pk).update(due_at=clock.now(), waiting_for="")
        conclude(write, check.version, only=check)
    return run


def _supersede(write: Write, run: Run) -> None:
    if replaced := run.of_check.current_runs().filter(period_key=run.period_key).first():
        write.change(replaced, {"state": Run.State.SUPERSEDED}, "superseded")
