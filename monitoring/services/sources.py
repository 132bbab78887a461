"""Attaching a location to a version, and moving the moment from which its rows are that version's."""

from collections.abc import Mapping
from datetime import datetime
from typing import Any

from django.conf import settings
from django.core.exceptions import ValidationError

from monitoring.locations import Location, Warehouse, load_locations
from monitoring.models import Dataset, Feed, Source, Taking
from monitoring.pulling.memory import remember_stored_files
from monitoring.pulling.spans import SourceSpan, spans_at
from registry.models import PredictiveModel, Version
from registry.models.inventory import IN_SERVICE
from tenure.warehouse.engines import refuse_uncountable
from tenure_core import clock
from tenure_core.access import can, require
from tenure_core.ledger.write import Write, typed_in, writing
from tenure_core.models import SYSTEM, Actor

from .datasets import columns_are_settled, record_withdrawal
from .oversight import require_may_change, tell_reviewers
from .periods import stake_in_withdrawal

SET_ASIDE = "It held rows from outside its source’s span. Each is taken again by the version that it belongs to."


def locations_for(model: PredictiveModel) -> dict[str, Location]:
    """Read afresh each time, so that taking a model off a location's list stops its pulls at once."""
    return {name: place for name, place in load_locations(settings.TENURE_SOURCES).items() if model.key in place.models}


def refuse_unsuited(location: Location, source: Source) -> None:
    if not isinstance(location, Warehouse):
        return
    if source.holds != Source.Holds.BATCH:
        raise ValidationError({"holds": "A warehouse gives batches. Its query can join their outcomes to them."})
    refuse_uncountable(Feed.objects.get(version=source.version).schema)


def default_start(version: Version, location: str, holds: str = Source.Holds.BATCH) -> datetime | None:
    """None, for all that is there, unless it holds another version's predictions. Then what is there stays theirs."""
    spans = spans_at(version, location, holds)
    if not spans:
        return None
    now = clock.now().replace(microsecond=0)
    return max(now, spans[-1].starts_at or now)


def may_revise(actor: Actor, version: Version) -> bool:
    """A moment also decides what the version in service holds, so its reviewers may change any version's source."""
    is_reviewer = can(actor, "review", version) and version.model.versions.filter(stage__in=IN_SERVICE).exists()
    return not version.is_retired and (is_reviewer or can(actor, "edit", version))


def require_may_revise(actor: Actor, source: Source) -> None:
    if not may_revise(actor, source.version):
        require(actor, "edit", source)


def add_source(actor: Actor, version: Version, location: str, values: Mapping[str, Any]) -> Source:
    require(actor, "edit", version)
    remember_stored_files(version.model)
    with writing(actor, "edit", version) as write:
        version.refuse_if_retired()
        if (place := locations_for(version.model).get(location)) is None:
            raise ValidationError({"location": "An administrator has not opened such a location to this model."})
        if not columns_are_settled(version):
            raise ValidationError("Upload the reference data first: it tells Tenure what the columns are.")
        source = Source(version=version, location=location, **typed_in(Source, values))
        refuse_unsuited(place, source)
        source.starts_at = source.starts_at or default_start(version, location, source.holds)
        before = spans_at(version, location, source.holds)
        _refuse_second_source(source, before)
        write.add(source)
        _share_out(write, source, before)
    source.refresh_from_db()
    return source


def change_source(actor: Actor, source: Source, values: Mapping[str, Any], seen_revision: int | None = None) -> Source:
    require_may_revise(actor, source)
    remember_stored_files(source.version.model)
    with writing(actor, "view", source) as write:
        require_may_revise(actor, source)
        source.version.refuse_if_retired()
        changes = typed_in(Source, values)
        held = source.holds
        before = spans_at(source.version, source.location, changes.get("holds", held))
        if changes.get("holds", held) != held:
            _refuse_other_kind(source)
            Source.objects.filter(pk=source.pk).update(position={})
            starts_at = changes.get("starts_at", source.starts_at)
            changes["starts_at"] = starts_at or default_start(source.version, source.location, changes["holds"])
        elif changes.get("starts_at", True) is None and source.starts_at and _follows_another(source, before):
            raise ValidationError({"starts_at": "Another version had this location first, so a moment is needed."})
        write.change(source, changes, seen_revision=seen_revision)
        Source.objects.filter(pk=source.pk).update(due_at=clock.now())
        if "starts_at" in changes:
            _share_out(write, source, before)
    source.refresh_from_db()
    return source


def _follows_another(source: Source, spans: list[SourceSpan]) -> bool:
    return any(span.source.pk < source.pk for span in spans)


def _refuse_second_source(source: Source, spans: list[SourceSpan]) -> None:
    """A version may have a location again only after another has had it, as at a rollback."""
    own = Source.objects.filter(version=source.version, location=source.location)
    if not own.exists():
        return
    holder = next((span.source for span in spans if source.starts_at and span.has(source.starts_at)), None)
    if source.holds != Source.Holds.BATCH or holder is None or holder.version_id == source.version_id:
        raise ValidationError({"location": "This version already pulls from that location."})


def _refuse_other_kind(source: Source) -> None:
    others = Source.objects.filter(version=source.version, location=source.location).exclude(pk=source.pk)
    if others.exists() or Dataset.not_withdrawn(source.version).filter(source=source).exists():
        raise ValidationError({"holds": "Files that it pulled are in use. Withdraw them first."})


def _share_out(write: Write, changed: Source, before: list[SourceSpan]) -> None:
    """Sets aside each file that now lies beyond its source's span, and has every source look for what it gained."""
    earlier = {span.source: span for span in before}
    spans = spans_at(changed.version, changed.location, changed.holds)
    spans = [span for span in spans if not span.source.version.is_retired]
    waiting = []
    for span in spans:
        strays = list(span.strays().order_by("pk"))
        waiting += [dataset.pk for dataset in strays]
        _set_aside(write, strays)
        was = earlier.get(span.source)
        if was and (span.exceeds(was) or span.starts_at != was.starts_at):
            Source.objects.filter(pk=span.source.pk).update(position={}, due_at=clock.now())
        if was and (strays or span.exceeds(was) or was.exceeds(span)):
            tell_reviewers(write, span.source.version, f"changed which rows of {changed} are this version’s")
    for span in spans if waiting else ():
        files = sorted({*span.source.waiting_files, *waiting})
        Source.objects.filter(pk=span.source.pk).update(waiting_files=files, due_at=clock.now())


def _set_aside(write: Write, strays: list[Dataset]) -> None:
    for dataset in strays:
        if dataset.version.is_in_service and (stake := stake_in_withdrawal(dataset)):
            require_may_change(write.actor, dataset.version, f"{stake}, which that moment would set aside")
    Taking.objects.filter(dataset__in=strays).update(is_released=True)
    # This step is Tenure's. The person withdrew no file.
    with writing(SYSTEM, "administer") as own:
        for dataset in strays:
            record_withdrawal(own, dataset, SET_ASIDE, "superseded")
