"""From a file that a location offers to the stored file of its new rows."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path, PurePosixPath

import numpy as np
from django.core.exceptions import ValidationError
from django.db.models import Q

from monitoring.locations.base import new_file
from monitoring.models import Dataset, Feed, Source, Taking
from monitoring.services import datasets
from monitoring.services.checks import make_checks_due
from tenure.errors import Refused
from tenure.formats import counted
from tenure.schema import Schema
from tenure.tables.raw import Raw
from tenure.tables.reading import Reader
from tenure.tables.table import numpy_time
from tenure_core import clock
from tenure_core.ledger.write import Write
from tenure_core.uploads import Upload

from .digests import Digests
from .memory import describe
from .rows import has_value, only, open_rows, own_times, placing_times, write_part
from .sifting import Offer, Sieve
from .spans import SourceSpan, other_versions_columns


@dataclass
class PendingTaking:
    """What is to be saved of one offer. Nothing is, until the ledger's lock is held."""

    source: Source
    feed: Feed
    dataset: Dataset | None = None
    taking: Taking | None = None
    # Rows that are taken again from a stored file keep its time of arrival.
    arrived_at: datetime | None = None
    rows_left_out: int = 0
    # Why the file, or some of its rows, could not be taken. It may quote a cell.
    cause: str = ""
    is_refused: bool = False

    def save(self, write: Write) -> None:
        if self.taking is None and self.dataset is None:
            return
        version = self.source.version
        version.refresh_from_db()
        version.refuse_if_retired()
        if Feed.objects.get(version=version).layout != self.feed.layout:
            raise ValidationError("The version’s columns changed during the pull. The next one reads by the new ones.")
        if self.dataset and self.dataset.census:
            datasets.add_new(write, version, self.dataset)
        elif self.taking and (dataset := self.dataset):
            same = Q(original=dataset.original) | Q(table=dataset.table)
            uploads = Dataset.not_withdrawn(version).filter(same, kind=dataset.kind, source=None)
            self.taking.dataset = uploads.exclude(pk__in=Taking.objects.exclude(dataset=None).values("dataset")).first()
            if self.taking.dataset is None:
                dataset.created_at = self.arrived_at or clock.now()
                self.taking.dataset = write.add(dataset, "uploaded")
                make_checks_due(version)
        if self.taking:
            self.taking.save()


@contextmanager
def catching(span: SourceSpan, offer: Offer, scratch: Path) -> Iterator[PendingTaking]:
    """The stored files are removed again unless the catch gets saved."""
    source = span.source
    if not datasets.columns_are_settled(source.version):
        raise ValidationError("Upload the reference data first: it tells Tenure what the columns are.")
    catch = PendingTaking(source, Feed.objects.get(version=source.version))
    datasets.refuse_unsuited_kind(source.holds, catch.feed.schema, offer.pulled.name)
    with ExitStack() as stack:
        try:
            _fill(catch, span, offer, scratch, stack)
        except Refused as refusal:
            catch = PendingTaking(source, catch.feed, cause=str(refusal), is_refused=True)
        yield catch


def _fill(catch: PendingTaking, span: SourceSpan, offer: Offer, scratch: Path, stack: ExitStack) -> None:
    source = span.source
    schema = catch.feed.schema
    pulled = offer.pulled
    try:
        whole = open_rows(pulled.path, pulled.name, schema)
    except Refused:
        # It is for the version whose turn it was to say so.
        if span.has(pulled.written_at):
            raise
        return
    own = own_times(whole, schema)
    times = placing_times(whole, schema, own, next(iter(offer.marked_by), ""), pulled.written_at)
    is_ours = span.holds(times) & ~_is_another_versions(whole, schema, source)
    is_ahead = is_ours & (own > numpy_time(clock.now() + datasets.FURTHEST_AHEAD))
    if is_ahead.any():
        catch.cause = _dated_ahead(whole, schema, is_ahead)
    is_ours &= ~is_ahead
    if not is_ours.any():
        return
    raw = only(whole, is_ours)
    is_timed = not np.isnat(own[is_ours]).all()
    sieve = Sieve(span, schema, offer, raw, np.flatnonzero(is_ours), times[is_ours], is_timed)
    is_new, catch.rows_left_out = sieve.sift()
    digests = sieve.digests(schema)
    if is_new.any():
        is_ours[is_ours] = is_new
        part = only(whole, is_ours)
        Reader(part, schema).require(column.name for column in schema.having(*datasets.NEEDED_ROLES[source.holds]))
        if digests.refusal and (refusal := Digests(part, schema).refusal):
            raise refusal
        upload = Upload(pulled.path, pulled.name)
        if not is_ours.all() or _is_pulled_already(source, offer):
            upload = Upload(new_file(scratch), _name_of_part(offer, is_ours))
            stack.callback(upload.path.unlink)
            write_part(part, schema, upload.path, f"{offer.content} {clock.now().isoformat()}")
        catch.dataset = stack.enter_context(datasets.read_dataset(upload, schema, source.holds))
        catch.dataset.version = source.version
        catch.dataset.source = source
        if offer.stored:
            catch.dataset.covers = offer.stored.covers
            catch.arrived_at = offer.stored.created_at
    elif offer.marked_by or sieve.is_known_content:
        return
    taking = Taking(source=source, name=offer.name, content=offer.content, marked_by=offer.marked_by)
    taking.feed_revision = catch.feed.revision
    catch.taking = describe(taking, digests, sieve.times, is_new)


def _is_another_versions(raw: Raw, schema: Schema, source: Source) -> np.ndarray:
    """Rows that only a version with a column of its own has scored."""
    theirs = has_value(raw, other_versions_columns(source))
    if not theirs.any():
        return theirs
    return theirs & ~has_value(raw, [column.name for column in schema.having("prediction", "class_probability")])


def _is_pulled_already(source: Source, offer: Offer) -> bool:
    """A version can have only one file in use with the same bytes."""
    same = Dataset.not_withdrawn(source.version).filter(kind=source.holds, original=offer.content)
    return Taking.objects.filter(dataset__in=same).exists()


def _dated_ahead(raw: Raw, schema: Schema, is_ahead: np.ndarray) -> str:
    place = f"{raw.name}, {raw.place(int(np.argmax(is_ahead)))}, column {schema.named('time')}"
    rows = counted(int(is_ahead.sum()), "row")
    return f"{place}: the time is over a year ahead. The pull went on without {rows}, which it takes once corrected."


def _name_of_part(offer: Offer, is_taken: np.ndarray) -> str:
    stem = str(PurePosixPath(offer.pulled.name).with_suffix(""))
    rows = np.flatnonzero(is_taken) + 1
    if offer.marked_by:
        return f"{stem}.parquet"
    if len(rows) == 1:
        return f"{stem} (row {rows[0]:,}).parquet"
    if rows[-1] - rows[0] + 1 == len(rows):
        return f"{stem} (rows {rows[0]:,} to {rows[-1]:,}).parquet"
    return f"{stem} ({len(rows):,} of {len(is_taken):,} rows).parquet"
