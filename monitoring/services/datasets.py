"""Taking data in, and taking it back. Files are read before the ledger is locked."""

import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from datetime import timedelta
from pathlib import Path
from typing import Any

from django.core.exceptions import PermissionDenied, ValidationError
from django.db.models import Q
from django.utils import timezone

from monitoring.models import Baseline, Check, Dataset, Feed, Run, Source
from monitoring.retention.purging import mark_erased
from monitoring.tables import days_with_rows
from registry.models import PredictiveModel, Stage, Version
from registry.services.inventory import register_model
from tenure.errors import Refused
from tenure.schema import Role, Schema
from tenure.tables import load_tables, read_table, settle_schema
from tenure_core import files
from tenure_core.access import require, teams_where
from tenure_core.erasing import erase_files
from tenure_core.hooks import providers
from tenure_core.ledger.write import Write, typed_in, writing
from tenure_core.models import SYSTEM, Actor
from tenure_core.uploads import Upload

from .checks import add_proposed_checks, fit_checks_to, make_checks_due
from .health import refresh_health

# A forecast may be dated ahead, but a time beyond this is a slip that would otherwise add years of periods.
FURTHEST_AHEAD = timedelta(days=366)
NEEDED_ROLES: dict[str, tuple[Role, ...]] = {
    Dataset.Kind.REFERENCE: ("prediction",),
    Dataset.Kind.BATCH: ("time", "id"),
    Dataset.Kind.OUTCOMES: ("id", "target", "duration"),
    Dataset.Kind.TRUSTED: ("id",),
    Dataset.Kind.TRAINING: ("target", "duration"),
    Dataset.Kind.TEST: ("target", "duration"),
    Dataset.Kind.EXTERNAL: ("target", "duration"),
}


def columns_are_settled(version: Version) -> bool:
    """They can be declared afresh only while no file that was read by them is in use."""
    return Dataset.not_withdrawn(version).exists()


def require_registrar(actor: Actor) -> None:
    if not teams_where(actor, "edit").exists():
        raise PermissionDenied("Registering a model needs the role of owner or administrator.")


def register_from_file(
    actor: Actor,
    model_values: Mapping[str, Any],
    upload: Upload,
    schema: Schema,
    feed_values: Mapping[str, Any],
    key: str = "",
    stage: str = Stage.VALIDATION,
) -> PredictiveModel:
    """A model, its first version, its baseline and the proposed checks: all of them or none."""
    require_registrar(actor)
    schema = settle_schema(upload.path, schema, name=upload.name)
    with read_dataset(upload, schema, Dataset.Kind.REFERENCE) as dataset, writing(SYSTEM, "edit"):
        model = register_model(actor, model_values, key, stage)
        save_reference(actor, model.leading, dataset, schema, feed_values, "")
        add_proposed_checks(actor, model.leading)
    return model


def set_reference(
    actor: Actor,
    version: Version,
    upload: Upload,
    schema: Schema | None = None,
    feed_values: Mapping[str, Any] | None = None,
    reason: str = "",
) -> Dataset:
    """The first reference comes with the confirmed `schema`. A later one is read by that, and needs a `reason`."""
    require(actor, "edit", version)
    if columns_are_settled(version):
        confirmed = Feed.objects.get(version=version).schema
        if schema not in (None, confirmed):
            raise ValidationError("The columns are already confirmed. To change them, withdraw all the data.")
        schema = confirmed
    elif schema is None:
        raise ValidationError("Say what the columns are with the first reference.")
    else:
        schema = settle_schema(upload.path, schema, name=upload.name)
    with read_dataset(upload, schema, Dataset.Kind.REFERENCE) as dataset:
        return save_reference(actor, version, dataset, schema, feed_values or {}, reason)


def add_data(
    actor: Actor, version: Version, kind: str, upload: Upload, source: Source | None = None
) -> tuple[Dataset, bool]:
    """Any kind of file but a reference. The flag is False if the same rows were already there."""
    require(actor, "edit", version)
    if kind == Dataset.Kind.REFERENCE or not columns_are_settled(version):
        raise ValidationError("Upload the reference data first: it tells Tenure what the columns are.")
    schema = Feed.objects.get(version=version).schema
    if kind in Dataset.ADDITIONS and not schema.named("id"):
        raise ValidationError("This file is joined to batches by id, but the version’s data has no id column.")
    if "target" in NEEDED_ROLES[kind] and not schema.named("target"):
        raise ValidationError("This file holds outcomes, but the version’s data has no target column.")
    with read_dataset(upload, schema, kind) as dataset, writing(actor, "edit", version) as write:
        _refuse_if_columns_changed(version, schema)
        dataset.source = source
        return _add_once(write, version, dataset)


def change_feed(actor: Actor, feed: Feed, values: Mapping[str, Any], seen_revision: int | None = None) -> Feed:
    with writing(actor, "edit", feed) as write:
        feed.version.refuse_if_retired()
        write.change(feed, typed_in(Feed, values), seen_revision=seen_revision)
        make_checks_due(feed.version)
    return feed


def withdraw_dataset(actor: Actor, dataset: Dataset, reason: str) -> Dataset:
    with writing(actor, "edit", dataset) as write:
        dataset.version.refuse_if_retired()
        if dataset.withdrawn_at:
            raise ValidationError("This file is already withdrawn.")
        _withdraw(write, dataset, reason)
    return dataset


def erase_dataset(actor: Actor, dataset: Dataset, reason: str) -> bool:
    """Withdraw the file and destroy its rows. False if they stay because another record holds the same bytes."""
    with writing(actor, "administer", dataset) as write:
        if not dataset.withdrawn_at:
            _withdraw(write, dataset, reason)
        digests = mark_erased(write, dataset, "erased", reason)
    return erase_files(*digests)


@contextmanager
def read_dataset(upload: Upload, schema: Schema, kind: str) -> Iterator[Dataset]:
    """An unsaved dataset whose files are stored. They are removed again unless it gets saved."""
    required = [name for role in NEEDED_ROLES[kind] if (name := schema.named(role))]
    strict = kind == Dataset.Kind.REFERENCE
    with tempfile.TemporaryDirectory(dir=files.scratch_folder()) as folder:
        typed = Path(folder) / "table.parquet"
        read_table(upload.path, schema, name=upload.name, strict=strict, required=required).save(typed)
        table = load_tables([typed], schema)
        first_at, last_at = table.span() or (None, None)
        if last_at and last_at > timezone.now() + FURTHEST_AHEAD:
            raise Refused(f"{upload.name}, column {schema.named('time')}: {last_at:%Y-%m-%d} is over a year ahead.")
        dataset = Dataset(kind=kind, name=upload.name[-255:], rows=table.rows, first_at=first_at, last_at=last_at)
        dataset.days = days_with_rows(table)
        dataset.original, dataset.table = files.store_file(upload.path), files.store_file(typed)
    try:
        yield dataset
    finally:
        if not Dataset.objects.filter(pk=dataset.pk, original=dataset.original).exists():
            erase_files(dataset.original, dataset.table)


def _add_once(write: Write, version: Version, dataset: Dataset) -> tuple[Dataset, bool]:
    version.refuse_if_retired()
    same = Q(original=dataset.original) | Q(table=dataset.table)
    if existing := Dataset.not_withdrawn(version).filter(same, kind=dataset.kind).first():
        return existing, False
    # Its time of arrival decides whether a period is complete, so it is taken under the lock.
    dataset.version, dataset.sent_by, dataset.created_at = version, write.user, timezone.now()
    write.add(dataset, "uploaded")
    make_checks_due(version)
    return dataset, True


def save_reference(
    actor: Actor, version: Version, dataset: Dataset, schema: Schema, feed_values: Mapping[str, Any], reason: str
) -> Dataset:
    with writing(actor, "edit", version) as write:
        if columns_are_settled(version):
            _refuse_if_columns_changed(version, schema)
        declared = {"layout": schema.model_dump(mode="json"), **typed_in(Feed, feed_values)}
        if feed := Feed.of(version):
            write.change(feed, declared)
            fit_checks_to(write, feed)
        else:
            write.add(Feed(version=version, **declared), "described")
        baseline = Baseline.of(version)
        dataset, _ = _add_once(write, version, dataset)
        if baseline is None or baseline.dataset != dataset:
            if baseline and not reason.strip():
                raise ValidationError({"reason": "Replacing the baseline changes what counts as normal. Say why."})
            write.add(Baseline(version=version, dataset=dataset, reason=reason, set_by=write.user), "set", reason)
            make_checks_due(version)
    return dataset


def _refuse_if_columns_changed(version: Version, schema: Schema) -> None:
    if Feed.objects.get(version=version).schema != schema:
        raise ValidationError("Someone changed this version’s columns while the file was being read. Send it again.")


def _withdraw(write: Write, dataset: Dataset, reason: str) -> None:
    if not reason.strip():
        raise ValidationError({"reason": "Say why."})
    write.change(dataset, {"withdrawn_at": timezone.now(), "withdrawal_reason": reason}, "withdrew")
    runs = Run.objects.filter(of_check__version=dataset.version, created_at__gte=dataset.created_at)
    for run in [run for run in runs.exclude(state=Run.State.VOID).iterator() if run.used(dataset.pk)]:
        write.change(run, {"state": Run.State.VOID}, "voided", f"{dataset} was withdrawn.")
    for check in Check.objects.filter(version=dataset.version):
        refresh_health(write, check)
    for void_what_used in providers("withdrawals"):
        void_what_used(write, dataset)
    make_checks_due(dataset.version)
