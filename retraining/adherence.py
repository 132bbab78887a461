"""Whether the retraining agreement is being kept."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import datetime, timedelta
from itertools import pairwise, takewhile

from django.db.models import Max, Min

from monitoring.models import JUDGED, Check, Run
from registry.models import Agreement, PredictiveModel, Stage, Version
from registry.models.limits import Limit
from tenure.evaluation.metrics import METRICS
from tenure.formats import counted
from tenure_core import clock
from tenure_core.dates import show_day
from tenure_core.models import Entry

from .change_review import on_held_out_cases
from .clauses import Clause
from .metrics import known_measures
from .readings import in_service
from .tasks import next_calendar_retraining


def clauses_of(model: PredictiveModel) -> list[Clause]:
    """Empty unless an agreement is in force and a version is live."""
    agreement = model.agreement
    version = model.leading
    if agreement is None or version.stage != Stage.LIVE:
        return []
    checks = {check.key: check for check in Check.enabled_for(version)}
    clauses = list(_timing(agreement, version))
    for key in agreement.trigger_checks:
        clauses += _check_trigger(agreement, key, checks.get(key))
    clauses += [_limit_trigger(limit, version) for limit in agreement.triggers]
    if version.predecessor():
        criteria = (on_held_out_cases(limit, version) for limit in agreement.acceptance)
        clauses += [replace(each, asks=f"On going live: {each.asks}") for each in criteria]
    return clauses


def summed_up(clauses: list[Clause]) -> str:
    if any(each.kept is False for each in clauses):
        return "The agreement is not being kept"
    if any(each.has_fired for each in clauses):
        return "The agreement calls for retraining"
    if any(each.kept is None for each in clauses):
        return "The agreement’s checks have changed since it was signed"
    return "The agreement is being kept"


def _timing(agreement: Agreement, version: Version) -> Iterator[Clause]:
    model = version.model
    if due := model.next_review_on:
        found = f"The next review {'was' if model.review_is_overdue else 'is'} due on {show_day(due)}."
        asks = f"Reviewed every {counted(agreement.review_months, 'month')}"
        yield Clause(asks, "broken" if model.review_is_overdue else "kept", found)
    if agreement.check_days:
        last = _last_checked_at(version)
        is_recent = last is not None and clock.now() - last <= timedelta(days=agreement.check_days)
        found = f"Last checked on {show_day(last)}." if last else "Never checked."
        yield Clause(f"Checked every {counted(agreement.check_days, 'day')}", "kept" if is_recent else "broken", found)
    asks = f"Retrained within {counted(agreement.days_to_retrain, 'day')} of a trigger"
    if task := version.open_retraining_task:
        found = f"A new version {'was' if task.is_overdue else 'is'} due by {show_day(task.due_on)}."
        yield Clause(asks, "broken" if task.is_overdue else "due", found)
    else:
        day = next_calendar_retraining(model)
        found = "No task is open." + (f" The calendar next calls on {show_day(day)}." if day else "")
        yield Clause(asks, "kept", found)


def _last_checked_at(version: Version) -> datetime | None:
    runs = Run.objects.filter(of_check__version=version, verdict__in=JUDGED).exclude(state=Run.State.VOID)
    # An old period that is judged again is no new check.
    firsts = runs.order_by().values("of_check", "period_key").annotate(at=Min("created_at"))
    return firsts.aggregate(last=Max("at"))["last"]


def _check_trigger(agreement: Agreement, key: str, check: Check | None) -> Iterator[Clause]:
    """A trigger that nothing watches, or whose check cannot fail, can never fire."""
    name = check.name if check else key
    asks = f"Retrain when “{name}” fails"
    if check is None:
        yield Clause(asks, "broken", "The live version has no enabled check of that name.")
        return
    link = check.get_absolute_url()
    if since := check.failing_since:
        yield Clause(asks, "failing", f"It has failed since {since}.", link)
    elif not check.method.can_fail:
        yield Clause(asks, "broken", "With its present settings it can only warn, so this cannot fire.", link)
    elif failure := check.unrecovered:
        found = f"Its last failure was in {failure.period_label}, and it is not shown to have recovered."
        yield Clause(asks, "unrecovered", found, link)
    else:
        yield Clause(asks, "watched", "It is running, and did not fail on the newest period that it could judge.", link)
    changed_at = settings_changed_at(check)
    if changed_at and agreement.signature and changed_at > agreement.signature.created_at:
        found = (
            f"They were changed on {show_day(changed_at)}, after the agreement was signed. A revision agrees to them."
        )
        yield Clause(f"The settings of “{name}”", "altered", found, link)


def settings_changed_at(check: Check) -> datetime | None:
    """Not every new edition has new parameters: a new guard makes one too."""
    if check.edition == 1:
        return None
    entries = Entry.objects.about(check).order_by("sequence")
    states = [(entry.at, entry.state["parameters"]) for entry in entries]
    return max((at for (_, before), (at, after) in pairwise(states) if before != after), default=None)


def _limit_trigger(limit: Limit, version: Version) -> Clause:
    asks = f"Retrain outside the limit “{limit}”"
    readings = in_service(version, limit.measure)
    if not readings:
        known = known_measures(version, "trigger_limits")
        if known is not None and limit.measure in METRICS and limit.measure not in known:
            found = "Nothing watches this, since no check measures it for this model. Revise the agreement."
            return Clause(asks, "broken", found)
        return Clause(asks, "broken", "No enabled check has measured it.")
    latest = readings[-1]
    figure = limit.telling_figure(latest.metric)
    found = latest.in_words(figure)
    outside = (limit.is_clearly_crossed_by(limit.telling_figure(each.metric)) for each in reversed(readings))
    if count := len(list(takewhile(bool, outside))):
        return Clause(asks, "crossed", f"{found}, and has been outside since {readings[-count].label}.", latest.link)
    if figure.value is not None and not limit.allows(figure.value):
        return Clause(asks, "borderline", f"{found}: outside, but not by its whole interval.", latest.link)
    return Clause(asks, "watched", f"{found}.", latest.link)
