"""Taking data in, and taking it back. Files are read before the ledger is locked."""

import tempfile
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from datetime import timedelta
from functools import partial
from pathlib import Path
from typing import Any

from django.core.exceptions import ValidationError
from django.db.models import Q

from monitoring.cohorts.forgetting import take_in_again_from
from monitoring.models import Baseline, Dataset, Feed, Run
from monitoring.pulling.memory import offer_corrections_again, other_holders
from monitoring.retention.purging import mark_erased
from monitoring.tables import days_with_rows, table_of
from registry.findings.alarms import void_alarms
from registry.models import Version
from tenure.errors import Refused
from tenure.evaluation.thresholds import refuse_unusable_threshold
from tenure.schema import Role, Schema
from tenure.tables import read_table, settle_schema
from tenure.tables.extracts import read_batch
from tenure.tables.sketches import sketches_of
from tenure_core import clock, files
from tenure_core.access import require
from tenure_core.erasing import erase_files
from tenure_core.hooks import Hook
from tenure_core.ledger.events import EventCode
from tenure_core.ledger.write import Write, typed_in, writing
from tenure_core.models import Actor
from tenure_core.uploads import Upload

from .checks import fit_checks_to, make_checks_due
from .extracts import refuse_to_hide_rows
from .health import refresh_health
from .oversight import NEW_REFERENCE, require_may_change, stake_in_feed, tell_reviewers
from .periods import refuse_another_place, refuse_impossible_place, stake_in_withdrawal

# A forecast may be dated ahead, but a time beyond this is a slip that would otherwise add years of periods.
FURTHEST_AHEAD = timedelta(days=366)
NEEDED_ROLES: dict[str, tuple[Role, ...]] = {
    Dataset.Kind.REFERENCE: ("prediction", "class_probability"),
    Dataset.Kind.BATCH: ("time", "id", "prediction", "class_probability"),
    Dataset.Kind.OUTCOMES: ("id", "target", "duration"),
    Dataset.Kind.TRUSTED: ("id",),
    Dataset.Kind.TRAINING: ("target", "duration"),
    Dataset.Kind.TEST: ("target", "duration"),
    Dataset.Kind.EXTERNAL: ("target", "duration"),
}


def columns_are_settled(version: Version) -> bool:
    """Whether files that were read by them are in use, so that only `change_columns` can alter them."""
    return Dataset.not_withdrawn(version).exists()


def set_reference(
    actor: Actor,
    version: Version,
    upload: Upload,
    schema: Schema | None = None,
    feed_values: Mapping[str, Any] | None = None,
    reason: str = "",
    *,
    diagnose: bool = True,
) -> Dataset:
    """The first reference comes with the confirmed `schema`. A later one is read by that, and needs a `reason`.

    `diagnose` is False for a caller that will ask for the diagnostics itself.
    """
    require_may_change(actor, version)
    kept: tuple[Role, ...] = ()
    if columns_are_settled(version):
        confirmed = Feed.objects.get(version=version).schema
        if schema and schema.changed(literal_cells=confirmed.literal_cells) != confirmed:
            raise ValidationError("The columns are already confirmed. Use “Change the columns”, under Data.")
        schema = confirmed
        baseline = Baseline.of(version)
        outcome = confirmed.named("target")
        # Only a first reference may declare outcomes that it does not hold.
        if outcome and (baseline is None or table_of([baseline.dataset], schema).has(outcome)):
            kept = ("target",)
    elif schema is None:
        raise ValidationError("Say what the columns are with the first reference.")
    else:
        schema = settle_schema(upload.path, schema, name=upload.name)
    with read_dataset(upload, schema, Dataset.Kind.REFERENCE, kept) as dataset:
        return save_reference(actor, version, dataset, schema, feed_values or {}, reason, diagnose)


def add_data(
    actor: Actor,
    version: Version,
    kind: str,
    upload: Upload,
    covers: str = "",
    replaces: Dataset | None = None,
) -> tuple[Dataset, bool]:
    """Any kind of file but a reference. The flag is False if the same rows were already there."""
    require(actor, "edit", version)
    if kind == Dataset.Kind.REFERENCE or not columns_are_settled(version):
        raise ValidationError("Upload the reference data first: it tells Tenure what the columns are.")
    schema = Feed.objects.get(version=version).schema
    refuse_unsuited_kind(kind, schema, upload.name)
    with read_dataset(upload, schema, kind) as dataset, writing(actor, "edit", version) as write:
        _refuse_if_columns_changed(version, schema)
        dataset.covers = covers
        dataset.replaces = replaces
        return add_once(write, version, dataset)


def refuse_unsuited_kind(kind: str, schema: Schema, name: str) -> None:
    if kind in Dataset.ADDITIONS and not schema.named("id"):
        raise ValidationError(f"{name} is joined to batches by id, but the version’s data has no id column.")
    if "target" in NEEDED_ROLES[kind] and not schema.named("target"):
        raise ValidationError(f"{name} holds outcomes, but the version’s data has no outcome column.")


def change_feed(actor: Actor, feed: Feed, values: Mapping[str, Any], seen_revision: int | None = None) -> Feed:
    with writing(actor, "view", feed) as write:
        require_may_change(actor, feed.version)
        return revise_feed(write, feed, typed_in(Feed, values), seen_revision)


def confirm_no_delay(actor: Actor, feed: Feed) -> Feed:
    """For a button, which must not undo what someone has stated since its page was shown."""
    with writing(actor, "view", feed) as write:
        require_may_change(actor, feed.version)
        if feed.outcome_days != 0:
            raise ValidationError(f"There is no 0 to confirm. Outcomes are known: {feed.delay_in_words.lower()}.")
        return revise_feed(write, feed, {"outcome_days": 0})


def revise_feed(write: Write, feed: Feed, changes: Mapping[str, Any], seen_revision: int | None = None) -> Feed:
    version = feed.version
    revision = feed.revision
    version.refuse_if_retired()
    changes = dict(changes)
    if "outcome_days" in changes and changes["outcome_days"] is None and feed.has_stated_days:
        raise ValidationError(
            {"outcome_days": "They have been stated. Give another number, or leave them as they are."}
        )
    if changes.get("outcome_days") in (None, feed.stated_days):
        changes.pop("outcome_days", None)
    if stake := stake_in_feed(feed, changes):
        require_may_change(write.actor, version, stake)
    if "layout" not in changes and changes.get("threshold") != feed.threshold and (baseline := Baseline.of(version)):
        refuse_off_scale(baseline.dataset, feed.schema, changes.get("threshold"))
    differing = {name for name, value in changes.items() if getattr(feed, name) != value}
    event: EventCode = "changed" if differing else "confirmed"
    write.change(feed, _as_stated(changes), event, seen_revision=seen_revision)
    if feed.revision != revision and differing:
        fit_checks_to(write, feed)
        make_checks_due(version)
        tell_reviewers(write, version, "changed the settings of its data")
    return feed


def refuse_off_scale(reference: Dataset, schema: Schema, threshold: float | None, source: str = "") -> None:
    """`source` says where a threshold comes from that the person has not just typed."""
    if threshold is None:
        return
    try:
        refuse_unusable_threshold(table_of([reference], schema), threshold)
    except Refused as refusal:
        origin = f" The threshold of {threshold:g} is {source}." if source else ""
        raise ValidationError({"threshold": f"{refusal}{origin}"}) from None


def _as_stated(values: Mapping[str, Any]) -> dict[str, Any]:
    if "outcome_days" not in values:
        return dict(values)
    return {**values, "outcome_days_confirmed": values["outcome_days"] is not None}


def withdraw_dataset(actor: Actor, dataset: Dataset, reason: str) -> Dataset:
    with writing(actor, "view", dataset) as write:
        require_may_change(actor, dataset.version, stake_in_withdrawal(dataset))
        dataset.version.refuse_if_retired()
        if dataset.withdrawn_at:
            raise ValidationError("This file is already withdrawn.")
        record_withdrawal(write, dataset, reason)
        tell_reviewers(write, dataset.version, f"withdrew {dataset}")
    return dataset


def erase_dataset(actor: Actor, dataset: Dataset, reason: str) -> bool:
    """Withdraw the file and destroy its rows. False if they stay because another record holds any of them."""
    require(actor, "administer", dataset)
    is_held_elsewhere = bool(other_holders(dataset))
    with writing(actor, "administer", dataset) as write:
        if not dataset.withdrawn_at:
            record_withdrawal(write, dataset, reason)
            tell_reviewers(write, dataset.version, f"erased {dataset}")
        digests = mark_erased(write, dataset, "erased", reason)
    return erase_files(*digests) and not is_held_elsewhere


@contextmanager
def read_dataset(upload: Upload, schema: Schema, kind: str, also_needed: Iterable[Role] = ()) -> Iterator[Dataset]:
    """An unsaved dataset whose files are stored. They are removed again unless it gets saved."""
    required = [column.name for column in schema.having(*NEEDED_ROLES[kind], *also_needed)]
    strict = kind == Dataset.Kind.REFERENCE
    with tempfile.TemporaryDirectory(dir=files.scratch_folder()) as folder:
        typed = Path(folder) / "table.parquet"
        read = read_batch if kind == Dataset.Kind.BATCH else partial(read_table, strict=strict)
        table = read(upload.path, schema, name=upload.name, required=required)
        table.save(typed)
        first_at, last_at = table.span() or (None, None)
        if last_at and last_at > clock.now() + FURTHEST_AHEAD:
            raise Refused(f"{upload.name}, column {schema.named('time')}: {last_at:%Y-%m-%d} is over a year ahead.")
        dataset = Dataset(kind=kind, name=upload.name[-255:], rows=table.rows, first_at=first_at, last_at=last_at)
        dataset.days = days_with_rows(table)
        census = {str(day): [count.rows, count.outcomes, count.digest] for day, count in table.census.items()}
        dataset.census = census or None
        dataset.sketch = sketches_of(table) if dataset.is_placed else {}
        dataset.original = upload.store()
        dataset.table = files.take_file(typed, files.digest_of(typed))
        # The rows' temporary files go now, and not once the ledger has been waited for.
        del table
    try:
        yield dataset
    finally:
        if not Dataset.objects.filter(pk=dataset.pk, original=dataset.original).exists():
            erase_files(dataset.original, dataset.table)


def add_once(write: Write, version: Version, dataset: Dataset) -> tuple[Dataset, bool]:
    version.refuse_if_retired()
    same = Q(original=dataset.original) | Q(table=dataset.table)
    if existing := Dataset.not_withdrawn(version).filter(same, kind=dataset.kind).first():
        refuse_another_place(dataset, existing)
        return existing, False
    return add_new(write, version, dataset), True


def add_new(write: Write, version: Version, dataset: Dataset) -> Dataset:
    # Its time of arrival decides whether a period is complete, so it is taken under the lock.
    dataset.version = version
    dataset.sent_by = write.user
    dataset.created_at = clock.now()
    refuse_impossible_place(dataset)
    refuse_to_hide_rows(dataset)
    write.add(dataset, "uploaded")
    make_checks_due(version)
    return dataset


def save_reference(
    actor: Actor,
    version: Version,
    dataset: Dataset,
    schema: Schema,
    feed_values: Mapping[str, Any],
    reason: str,
    diagnose: bool = True,
) -> Dataset:
    if "threshold" in feed_values:
        refuse_off_scale(dataset, schema, feed_values["threshold"])
    elif own := Feed.of(version):
        refuse_off_scale(dataset, schema, own.threshold, "the version’s present one")
    else:
        refuse_off_scale(dataset, schema, feed_taken_over(version, schema).get("threshold"), "the last version’s")
    with writing(actor, "view", version) as write:
        require_may_change(actor, version)
        if is_replacement := columns_are_settled(version):
            _refuse_if_columns_changed(version, schema)
        declared = {"layout": schema.to_stored(), **typed_in(Feed, feed_values)}
        if feed := Feed.of(version):
            revise_feed(write, feed, declared)
        else:
            write.add(Feed(version=version, **_as_stated(feed_taken_over(version, schema) | declared)), "described")
        baseline = Baseline.of(version)
        dataset, _ = add_once(write, version, dataset)
        if baseline and baseline.dataset == dataset:
            return dataset
        if is_replacement:
            require_may_change(actor, version, NEW_REFERENCE)
            tell_reviewers(write, version, "replaced the reference")
        if baseline and not reason.strip():
            raise ValidationError({"reason": "Replacing the reference changes what counts as normal. Say why."})
        write.add(Baseline(version=version, dataset=dataset, reason=reason, set_by=write.user), "set", reason)
        make_checks_due(version)
        if diagnose:
            announce_reference(write, version)
    return dataset


NEW_REFERENCES = Hook[Callable[[Write, Version], None]]()
# Each voids what an app has made of a file that is no longer in use.
WITHDRAWALS = Hook[Callable[[Write, Dataset], None]]()


def announce_reference(write: Write, version: Version) -> None:
    """It is new, or is read by other columns. The apps above start their work on it."""
    for start_work in NEW_REFERENCES:
        start_work(write, version)


def feed_taken_over(version: Version, schema: Schema) -> dict[str, Any]:
    """The settings of the version before, if it is the same kind of model."""
    before = Feed.before(version)
    if before is None or not before.schema.predicts_as(schema):
        return {}
    return before.stated_settings


def _refuse_if_columns_changed(version: Version, schema: Schema) -> None:
    if Feed.objects.get(version=version).schema != schema:
        raise ValidationError("Someone changed this version’s columns while the file was being read. Send it again.")


def record_withdrawal(write: Write, dataset: Dataset, reason: str, event: EventCode = "withdrew") -> None:
    if not reason.strip():
        raise ValidationError({"reason": "Say why."})
    write.change(dataset, {"withdrawn_at": clock.now(), "withdrawal_reason": reason}, event)
    take_in_again_from(dataset)
    for run in Run.resting_on(dataset):
        write.change(run, {"state": Run.State.VOID}, "voided", "A file that it used is no longer in use.")
        void_alarms(write, run)
    # People are told once the void periods have been judged again, which may change nothing.
    refresh_health(dataset.version)
    for void_what_used in WITHDRAWALS:
        void_what_used(write, dataset)
    offer_corrections_again(dataset)
    make_checks_due(dataset.version)
