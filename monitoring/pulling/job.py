"""The job that pulls new data from a source."""

import tempfile
from collections.abc import Iterable
from datetime import datetime, timedelta
from pathlib import Path

from django.core.exceptions import ValidationError
from django.db.models import Q

from monitoring.locations import Bookmark, Copied, Location, Pulled, State, Warehouse
from monitoring.models import Source, Taking
from monitoring.services.sources import locations_for, refuse_unsuited
from registry.models import Stage
from registry.work.recipients import responsible_for
from tenure.errors import Refused
from tenure_core import clock, files
from tenure_core.jobs.kinds import Due, JobKind
from tenure_core.jobs.lease import Lease
from tenure_core.ledger.write import Write
from tenure_core.notices import notify

from .digests import digest_of_name
from .memory import remember_stored_files
from .sifting import Offer
from .spans import span_of
from .taking import PendingTaking, catching

REFUSALS_KEPT = 20


class PullOvertaken(Exception):
    """Someone changed the source, or withdrew a file, while this pull was reading."""


class PullSource(JobKind):
    name = "pull"
    is_outward = True

    def due(self, now: datetime) -> Iterable[Due]:
        sources = Source.objects.filter(Q(enabled=True) | ~Q(waiting_files=[]), due_at__lte=now)
        sources = sources.exclude(version__stage=Stage.RETIRED)
        return [Due(pk, due_at.isoformat()) for pk, due_at in sources.values_list("pk", "due_at")]

    def scheduled(self, due: Due, now: datetime) -> None:
        minutes = Source.objects.get(pk=due.target).every_minutes
        Source.objects.filter(pk=due.target, due_at=due.slot).update(due_at=now + timedelta(minutes=minutes))

    def run(self, target: int, lease: Lease) -> None:
        source = Source.objects.select_related("version__model").get(pk=target)
        problem = ""
        try:
            with tempfile.TemporaryDirectory(dir=files.scratch_folder()) as scratch:
                Pull(source, lease, Path(scratch)).run()
        except PullOvertaken:
            Source.objects.filter(pk=target).update(due_at=clock.now())
            return
        except Refused as refusal:
            problem = str(refusal)
        except ValidationError as refusal:
            # The version is not ready for any file, so this one must be offered again.
            problem = " ".join(refusal.messages)
        with lease.writing():
            _note_outcome(source, problem)

    def give_up(self, write: Write, target: int) -> None:
        _note_outcome(
            Source.objects.get(pk=target), "The pull failed each time that it was tried. See the server’s log."
        )


class Pull:
    """One visit to a location. A file, its digests and the position after it are saved together or not at all."""

    def __init__(self, source: Source, lease: Lease, scratch: Path) -> None:
        self.source = source
        self.lease = lease
        self.scratch = scratch
        self.span = span_of(source)
        self.causes: dict[str, str] = {}
        self.rows_left_out = 0

    def run(self) -> None:
        source = self.source
        remember_stored_files(source.version.model)
        self._take_waiting_files()
        # Rows without times go by when they were first seen, so a source must not look before its moment.
        if not source.enabled or not self.span.has_begun:
            return
        location = locations_for(source.version.model).get(source.location)
        if location is None:
            raise Refused(f"The source {source} is no longer open to this model. Tell an administrator.")
        if isinstance(location, Warehouse):
            self._count_in_place(location)
        elif isinstance(location, Copied):
            self._copy(location)

    def _count_in_place(self, location: Warehouse) -> None:
        refuse_unsuited(location, self.source)
        from .in_place import InPlacePull

        pull = InPlacePull(self.span, location, self.scratch)
        for dataset in pull.extracts():
            self._save(PendingTaking(self.source, pull.feed, dataset))
        refused = {location.name: pull.cause} if pull.cause else {}
        self._save(position=pull.position, refused=refused if pull.is_whole else self.source.refused)

    def _copy(self, location: Copied) -> None:
        source = self.source
        for pulled in location.pull(source.position, self.scratch, clock.now()):
            if isinstance(pulled, Bookmark):
                self._save(position=pulled.state)
            elif not self._take_pulled(location, pulled):
                return
        if location.marked_by and source.refused.keys() - self.causes.keys():
            self._save(refused=self.causes)

    def _take_waiting_files(self) -> None:
        for pk in self.source.waiting_files:
            taking = Taking.objects.select_related("dataset").filter(dataset=pk, dataset__erased_at=None).first()
            rest = self.source.waiting_files[1:]
            # Part of an extract stands for nothing. Its days are counted again instead.
            if taking and (stored := taking.dataset) and not stored.census:
                pulled = Pulled(stored.name, files.path(stored.original), {}, taking.last_at)
                offer = Offer(pulled, taking.name, stored.original, taking.marked_by, stored)
                with catching(self.span, offer, self.scratch) as catch:
                    self._save(catch, waiting_files=rest, refused=self._refusals(stored.name, catch))
            else:
                self._save(waiting_files=rest)

    def _take_pulled(self, location: Location, pulled: Pulled) -> bool:
        """Store what is new in one file, or note why not. Returns whether to go on to the next."""
        # A query's rows have a new name at each pull, but are the same rows until they are taken.
        name = location.name if location.marked_by else pulled.name
        offer = Offer(pulled, digest_of_name(name), files.digest_of(pulled.path), location.marked_by)
        try:
            with catching(self.span, offer, self.scratch) as catch:
                # A mended file is noticed and read again. Rows behind a watermark would be lost, so it stays put.
                stays = catch.is_refused and bool(location.marked_by)
                position = pulled.hold_back() if catch.cause and pulled.hold_back else pulled.state
                self.rows_left_out += catch.rows_left_out
                self._save(
                    catch,
                    position=self.source.position if stays else position,
                    refused=self._refusals(name, catch),
                    rows_left_out=self.rows_left_out,
                )
        finally:
            pulled.path.unlink(missing_ok=True)
        return not stays

    def _refusals(self, name: str, catch: PendingTaking) -> dict[str, str]:
        if catch.cause:
            self.causes[name] = catch.cause
        others = [(other, cause) for other, cause in self.source.refused.items() if other != name]
        own = [(name, self.causes[name])] if name in self.causes else []
        return dict([*others, *own][-REFUSALS_KEPT:])

    def _save(self, catch: PendingTaking | None = None, **fields: object) -> None:
        source = self.source
        with self.lease.writing() as write:
            present = Source.objects.select_related("version").get(pk=source.pk)
            if _progress(present) != _progress(source) or span_of(present) != self.span:
                raise PullOvertaken
            if catch:
                catch.save(write)
            told = set(source.refused)
            for name, value in fields.items():
                setattr(source, name, value)
            for name in source.refused.keys() - told:
                _tell(source, f"data from {source} was refused", f"Rows of {name} were not taken. The link says why.")
            source.save(update_fields=list(fields))


def _progress(source: Source) -> tuple[State, list[int], str]:
    return source.position, source.waiting_files, source.holds


def _note_outcome(source: Source, problem: str) -> None:
    if problem and not source.problem:
        _tell(source, f"the pull from {source} failed", problem)
    source.problem = problem
    source.pulled_at = clock.now()
    source.save(update_fields=["problem", "pulled_at"])


def _tell(source: Source, news: str, body: str) -> None:
    version = source.version
    key = f"source:{source.pk}:{clock.now().isoformat()}"
    title = f"{version.model}: {news}"
    notify(responsible_for(version.model), source, key=key, title=title, body=body, link=version.url("monitoring:data"))
