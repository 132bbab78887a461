"""Correcting what a version's columns are, once files have been read by them."""

from contextlib import ExitStack

from django.core.exceptions import ValidationError

from monitoring.cohorts.forgetting import take_in_again_from
from monitoring.models import Baseline, Dataset, Feed
from registry.models import Version
from tenure.errors import Refused
from tenure.schema import Schema
from tenure.tables import settle_schema
from tenure_core import files
from tenure_core.access import require
from tenure_core.ledger.write import Write, writing
from tenure_core.models import SYSTEM, Actor
from tenure_core.uploads import Upload

from .checks import add_proposed_checks, fit_checks_to, make_checks_due
from .datasets import announce_reference, read_dataset, record_withdrawal, refuse_off_scale, refuse_unsuited_kind
from .oversight import require_may_change, tell_reviewers

# Someone is waiting for the page.
MOST_FILES = 100
READ_AGAIN = "The columns were changed, and the files in use were read again."
# `column_changes` knows a file that was read again by its time of arrival.
KEPT_FIELDS = ("version", "created_at", "sent_by", "source", "covers", "replaces")


def as_uploaded(dataset: Dataset) -> Upload:
    return Upload(files.path(dataset.original), dataset.name)


def reference_to_read_again(actor: Actor, version: Version) -> Dataset:
    """Examples and refusals quote the stored rows, so the actor must be someone who may see them."""
    require(actor, "download_rows", version)
    require_may_change(actor, version, "Changing the columns makes every result void")
    if (baseline := Baseline.of(version)) is None:
        raise Refused("The version has no reference. Upload one first.")
    return baseline.dataset


def change_columns(actor: Actor, version: Version, schema: Schema, reason: str) -> Feed:
    """Files are set aside, which voids the results, and are taken in again by the new columns: all or none."""
    # A result names the tables that it read, so none may be rewritten in place.
    reference = reference_to_read_again(actor, version)
    schema = settle_schema(files.path(reference.original), schema.changed(literal_cells=False), reference.name)
    in_use = _files_of(version)
    present = Feed.objects.get(version=version).schema
    # The present rules for cells need every batch read again, which a change of meanings alone must not wait for.
    if (as_before := schema.changed(literal_cells=present.literal_cells)) != present and as_before.reads_like(present):
        schema = as_before
    if schema == present:
        raise ValidationError("These are the columns that it has now.")
    if not reason.strip():
        raise ValidationError({"reason": "Say why."})
    # Every result rests on a reference too, so batches that would be stored the same are judged again as they are.
    staying = Dataset.MONITORED if schema.reads_like(present) else ()
    replaced = [each for each in in_use if each.kind not in staying]
    if len(replaced) > MOST_FILES or any(each.erased_at for each in in_use):
        raise ValidationError(
            f"Tenure can read up to {MOST_FILES} files again, and none whose rows were purged. Add a version instead."
        )
    with ExitStack() as reading:
        afresh = {}
        for old in (each for each in replaced if each.kind != Dataset.Kind.REFERENCE or each == reference):
            refuse_unsuited_kind(old.kind, schema, old.name)
            afresh[old] = reading.enter_context(read_dataset(as_uploaded(old), schema, old.kind))
        threshold = Feed.objects.get(version=version).threshold
        refuse_off_scale(afresh[reference], schema, threshold, "the version’s present one, so change that first")
        with writing(actor, "view", version) as write:
            if (reference_to_read_again(actor, version), _files_of(version)) != (reference, in_use):
                raise ValidationError("The version’s files changed while they were being read. Try again.")
            version.refuse_if_retired()
            layout = {"layout": schema.to_stored()}
            feed = write.change(Feed.objects.get(version=version), layout, reason=reason)
            # These steps are Tenure's. The person withdrew no file and chose no reference.
            with writing(SYSTEM, "administer") as own:
                _take_in_again(own, replaced, afresh)
                baseline = Baseline(version=version, dataset=afresh[reference], reason=reason, set_by=write.user)
                own.add(baseline, "read_again")
            # Other columns may now tell its cases apart.
            if first := Dataset.not_withdrawn(version).filter(kind__in=Dataset.MONITORED).last():
                take_in_again_from(first)
            fit_checks_to(write, feed)
            add_proposed_checks(SYSTEM, version)
            make_checks_due(version)
            announce_reference(write, version)
            tell_reviewers(write, version, "changed the columns of its data")
    return feed


def _take_in_again(write: Write, replaced: list[Dataset], afresh: dict[Dataset, Dataset]) -> None:
    for old in replaced:
        record_withdrawal(write, old, READ_AGAIN, "superseded")
    for old, new in afresh.items():
        for name in KEPT_FIELDS:
            setattr(new, name, getattr(old, name))
        write.add(new, "read_again")


def _files_of(version: Version) -> list[Dataset]:
    return list(Dataset.not_withdrawn(version).order_by("pk"))
