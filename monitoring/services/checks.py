from collections.abc import Iterator, Mapping
from contextlib import suppress
from itertools import chain, count
from typing import Any

from django.core.exceptions import ValidationError

from monitoring.models import METHODS, Baseline, Check, Dataset, Feed
from monitoring.tables import table_of
from monitoring.validation import configured
from registry.models import Version
from tenure.checks import base
from tenure.checks.catalogue import proposed_checks
from tenure.checks.naming import refuse_unknown_levels
from tenure.checks.withheld import Withheld
from tenure.errors import Refused
from tenure.methods import Method
from tenure_core import clock
from tenure_core.ledger.write import Write, typed_in, writing
from tenure_core.models import Actor

from .health import refresh_health
from .oversight import require_may_change, stake_in_check, tell_reviewers

BATCHES_SEARCHED = 12


def add_check(
    actor: Actor, version: Version, kind: str, parameters: Mapping[str, Any] | None = None, period: str | None = None
) -> Check:
    with writing(actor, "edit", version) as write:
        version.refuse_if_retired()
        feed = Feed.of(version)
        period = period or default_period(feed)
        _refuse_another_threshold(parameters or {}, feed)
        return _add(write, version, _usable_method(kind, parameters or {}, period, feed), period)


def add_proposed_checks(actor: Actor, version: Version) -> list[Check]:
    with writing(actor, "edit", version) as write:
        version.refuse_if_retired()
        feed = _feed_or_refuse(Feed.of(version))
        return [_add(write, version, method, period) for method, period in missing_proposals(feed)]


def change_check(
    actor: Actor, check: Check, values: Mapping[str, Any], seen_revision: int | None = None, reason: str = ""
) -> Check:
    """Parameters that are not given keep their values."""
    changes = typed_in(Check, values)
    with writing(actor, "view", check) as write:
        version = check.version
        feed = Feed.of(check.version)
        revision = check.revision
        require_may_change(actor, version)
        version.refuse_if_retired()
        _refuse_another_threshold(changes.get("parameters", {}), feed)
        period = changes.get("period", check.period)
        enabled = changes.get("enabled", check.enabled)
        parameters = check.present_parameters | changes.pop("parameters", {})
        # A check that no longer suits the data can still be switched off.
        if enabled or (parameters, period) != (check.present_parameters, check.period):
            if check.unrunnable:
                raise ValidationError(check.unrunnable)
            changes |= _new_edition(check, _usable_method(check.kind, parameters, period, feed), period)
        if "edition" in changes or not enabled:
            require_may_change(actor, version, stake_in_check(check))
        write.change(check, changes, reason=reason, seen_revision=seen_revision)
        Check.objects.filter(pk=check.pk).update(due_at=clock.now())
        refresh_health(check.version)
        if check.revision != revision:
            tell_reviewers(write, version, f"{'changed' if enabled else 'switched off'} the check “{check}”")
    return check


def fit_checks_to(write: Write, feed: Feed) -> None:
    """After its columns or threshold changed. A check that no longer suits the columns is switched off."""
    has_times = feed.schema.named("time") is not None
    for check in Check.enabled_for(feed.version):
        if check.unrunnable:
            continue
        try:
            method = _method_for(feed, check.kind, check.present_parameters)
        except ValidationError:
            raise ValidationError(f"“{check}” has a limit that needs a decision threshold. Remove it first.") from None
        if not isinstance(method, base.Check):
            continue
        edition = _new_edition(check, method, check.period if has_times else Check.Period.BATCH)
        write.change(check, edition, reason="The version’s columns or decision threshold changed.")
        if reason := method.unsuited(feed.schema):
            write.change(check, {"enabled": False}, reason=reason)
            refresh_health(feed.version)


def make_checks_due(version: Version) -> None:
    """What they were waiting for may just have come."""
    Check.objects.filter(version=version).update(due_at=clock.now(), waiting_for="")


def missing_proposals(feed: Feed) -> list[tuple[Method, str]]:
    """With their periods. The checks of the version before come with their settings, and the defaults fill the gaps."""
    present = set(Check.objects.filter(version=feed.version).values_list("kind", flat=True))
    # That of withheld cases is taken over once the new version's own guard is approved.
    present.add(Withheld.key)
    proposals = [(method, period) for method, period in taken_over(feed) if method.key not in present]
    present |= {method.key for method, _ in proposals}
    return proposals + [
        (_method_for(feed, method.key, method.model_dump()), default_period(feed))
        for method in proposed_checks(feed.schema)
        if method.key not in present
    ]


def taken_over(feed: Feed) -> Iterator[tuple[Method, str]]:
    if (before := Feed.before(feed.version)) is None:
        return
    for check in Check.enabled_for(before.version):
        was_default = check.period == default_period(before) or feed.schema.named("time") is None
        period = default_period(feed) if was_default else check.period
        # One that does not suit the new columns, or is discontinued, is left behind.
        with suppress(ValidationError):
            yield _usable_method(check.kind, check.present_parameters, period, feed), period


def default_period(feed: Feed | None) -> str:
    if feed is None or feed.schema.named("time") is None:
        return Check.Period.BATCH
    by_interval: dict[int, str] = {Feed.Interval.DAY: Check.Period.DAY, Feed.Interval.WEEK: Check.Period.WEEK}
    return by_interval.get(feed.batch_days, Check.Period.MONTH)


def _add(write: Write, version: Version, method: Method, period: str) -> Check:
    check = Check(
        version=version, kind=method.key, name=method.name[:300], parameters=method.to_stored(), period=period
    )
    check.key = _key_for(check, method)
    write.add(check)
    refresh_health(version)
    return check


def _new_edition(check: Check, method: Method, period: str) -> dict[str, Any]:
    """The changes to make, which are none if it already has these settings."""
    if (method.model_dump(mode="json"), period) == (check.present_parameters, check.period):
        return {}
    changes = {"parameters": method.to_stored(), "period": period, "name": method.name[:300]}
    is_agreed = any(each.refers_to(check.key) for each in check.version.model.agreements.all())
    if not (is_agreed or check.watches_the_same_as(method)):
        changes["key"] = _key_for(check, method)
    return changes | {"edition": check.edition + 1}


def _key_for(check: Check, method: Method) -> str:
    """That of the model's newest check of the same thing, or else one that no other check has."""
    others = Check.objects.filter(version__model=check.version.model_id).exclude(pk=check.pk).order_by("-pk")
    alike = [each for each in others if each.watches_the_same_as(method)]
    unlike = [each for each in others if each not in alike]
    for each in alike:
        if not any(other.key == each.key and other.version_id == check.version_id for other in unlike):
            return each.key
    taken = {each.key for each in unlike}
    numbered = (f"{method.name[:290]} ({number})" for number in count(2))
    return next(key for key in chain([method.name[:300]], numbered) if key not in taken)


def _method_for(feed: Feed | None, kind: str, parameters: Mapping[str, Any]) -> Method:
    """A check that takes a decision threshold gets a copy of the version's, so that a run holds all its parameters."""
    if "threshold" in METHODS[kind].model_fields:
        parameters = {**parameters, "threshold": feed.threshold if feed and feed.schema.task == "binary" else None}
    return configured(METHODS[kind], parameters)


def _refuse_another_threshold(parameters: Mapping[str, Any], feed: Feed | None) -> None:
    if parameters.get("threshold") not in (None, feed and feed.threshold):
        raise ValidationError({"threshold": "A version has one decision threshold. Set it on the feed, under Data."})


def _usable_method(kind: str, parameters: Mapping[str, Any], period: str, feed: Feed | None) -> Method:
    if kind not in METHODS:
        raise ValidationError({"kind": f"The kinds of check are {', '.join(METHODS)}."})
    method = _method_for(feed, kind, parameters)
    if isinstance(method, base.Check):
        schema = _feed_or_refuse(feed).schema
        if reason := method.unsuited(schema):
            raise ValidationError(reason)
        if period != Check.Period.BATCH and schema.named("time") is None:
            raise ValidationError({"period": "The data has no time column, so it can be judged only batch by batch."})
        if feed and method.named_levels(schema):
            _refuse_unknown_levels(method, feed)
    return method


def _refuse_unknown_levels(method: base.Check, feed: Feed) -> None:
    """A level may be new since the reference, so the newest batches count too."""
    if baseline := Baseline.of(feed.version):
        batches = Dataset.in_use(feed.version).filter(kind=Dataset.Kind.BATCH)[:BATCHES_SEARCHED]
        later = (table_of([batch], feed.schema) for batch in batches.iterator())
        try:
            refuse_unknown_levels(method, table_of([baseline.dataset], feed.schema), later)
        except Refused as refusal:
            raise ValidationError(str(refusal)) from None


def _feed_or_refuse(feed: Feed | None) -> Feed:
    if feed is None:
        raise ValidationError("Upload reference data first: checks compare new data with it.")
    return feed
