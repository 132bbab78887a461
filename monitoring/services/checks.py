from collections.abc import Mapping
from typing import Any

from django.core.exceptions import ValidationError
from django.utils import timezone

from monitoring.models import METHODS, Check, Feed
from monitoring.validation import configured
from registry.models import Version
from tenure.checks import base
from tenure.checks.catalogue import proposed_checks
from tenure.methods import Method
from tenure_core.ledger.write import Write, typed_in, writing
from tenure_core.models import Actor

from .health import refresh_health


def add_check(
    actor: Actor, version: Version, kind: str, parameters: Mapping[str, Any] | None = None, period: str | None = None
) -> Check:
    with writing(actor, "edit", version) as write:
        version.refuse_if_retired()
        feed = Feed.of(version)
        period = period or default_period(feed)
        return _add(write, version, _usable_method(kind, parameters or {}, period, feed), period)


def add_proposed_checks(actor: Actor, version: Version) -> list[Check]:
    with writing(actor, "edit", version) as write:
        version.refuse_if_retired()
        feed = _feed_or_refuse(Feed.of(version))
        return [_add(write, version, method, default_period(feed)) for method in missing_proposals(feed)]


def change_check(
    actor: Actor, check: Check, values: Mapping[str, Any], seen_revision: int | None = None, reason: str = ""
) -> Check:
    """Parameters that are not given keep their values."""
    changes = typed_in(Check, values)
    with writing(actor, "edit", check) as write:
        check.version.refuse_if_retired()
        period = changes.get("period", check.period)
        parameters = check.parameters | changes.pop("parameters", {})
        # A check that no longer suits the data can still be switched off.
        if changes.get("enabled", check.enabled) or (parameters, period) != (check.parameters, check.period):
            method = _usable_method(check.kind, parameters, period, Feed.of(check.version))
            parameters = method.model_dump(mode="json")
            if (parameters, period) != (check.parameters, check.period):
                changes |= {"parameters": parameters, "name": method.name[:300], "edition": check.edition + 1}
        write.change(check, changes, reason=reason, seen_revision=seen_revision)
        Check.objects.filter(pk=check.pk).update(due_at=timezone.now())
        refresh_health(write, check)
    return check


def fit_checks_to(write: Write, feed: Feed) -> None:
    """After the columns were declared afresh. A check that no longer suits them is switched off."""
    for check in Check.objects.filter(version=feed.version):
        if not isinstance(method := check.method, base.Check):
            continue
        if check.period != Check.Period.BATCH and feed.schema.named("time") is None:
            by_batch = {"period": Check.Period.BATCH, "edition": check.edition + 1}
            write.change(check, by_batch, reason="The data no longer has a time column.")
        if reason := method.unsuited(feed.schema):
            refresh_health(write, write.change(check, {"enabled": False}, reason=reason))


def make_checks_due(version: Version) -> None:
    Check.objects.filter(version=version).update(due_at=timezone.now())


def missing_proposals(feed: Feed) -> list[base.Check]:
    present = set(Check.objects.filter(version=feed.version).values_list("kind", flat=True))
    return [method for method in proposed_checks(feed.schema) if method.key not in present]


def default_period(feed: Feed | None) -> str:
    if feed is None or feed.schema.named("time") is None:
        return Check.Period.BATCH
    by_interval: dict[int, str] = {Feed.Interval.DAY: Check.Period.DAY, Feed.Interval.WEEK: Check.Period.WEEK}
    return by_interval.get(feed.batch_days, Check.Period.MONTH)


def _add(write: Write, version: Version, method: Method, period: str) -> Check:
    parameters = method.model_dump(mode="json")
    check = write.add(
        Check(version=version, kind=method.key, name=method.name[:300], parameters=parameters, period=period)
    )
    refresh_health(write, check)
    return check


def _usable_method(kind: str, parameters: Mapping[str, Any], period: str, feed: Feed | None) -> Method:
    if kind not in METHODS:
        raise ValidationError({"kind": f"The kinds of check are {', '.join(METHODS)}."})
    method = configured(METHODS[kind], parameters)
    if isinstance(method, base.Check):
        schema = _feed_or_refuse(feed).schema
        if reason := method.unsuited(schema):
            raise ValidationError(reason)
        if period != Check.Period.BATCH and schema.named("time") is None:
            raise ValidationError({"period": "The data has no time column, so it can be judged only batch by batch."})
    return method


def _feed_or_refuse(feed: Feed | None) -> Feed:
    if feed is None:
        raise ValidationError("Upload reference data first: checks compare new data with it.")
    return feed
