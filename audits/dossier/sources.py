"""What a dossier is drawn from: the ledger up to its date, and nothing of any model that it may not name."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from copy import copy
from dataclasses import dataclass
from datetime import datetime, time
from functools import cached_property
from itertools import chain
from operator import attrgetter

from django.db.models import Q
from django.utils import timezone

from audits.models import Audit, Dossier
from monitoring.services.health import restore_health
from registry.findings.withheld_words import Rewordings
from registry.inventory.services import leading_among
from registry.models import Decision, Finding, PredictiveModel, StageChange, Strike, Version
from tenure.errors import Refused
from tenure.sealing.chain import ATTESTATION_TYPE
from tenure.sealing.extract import LEFT_OUT_OF_A_MODEL
from tenure_core import clock
from tenure_core.ledger.extracts import extract_of, require_whole, take_checkpoint
from tenure_core.ledger.past import rebuilt
from tenure_core.ledger.replica import replica
from tenure_core.models import Entry, Governed, Signature
from tenure_core.models.governed import governed_models

# The inventory leaves out the rest, and above all the runs, of which there may be millions.
INVENTORY_KINDS = (PredictiveModel, Version, StageChange, Decision, Finding, Audit, Strike, Signature)


@dataclass(frozen=True)
class DossierSource:
    # None for the present.
    moment: datetime | None
    checkpoint: str
    # The ids of those whose histories it holds.
    models: list[int]
    entries: list[Entry]
    extract: bytes
    # How many of the entries hold words that were later edited out of a finding. The extract withholds those words.
    reworded: int
    # People, policies and the like, and the other models that it may name. These are not in the extract.
    background: list[Entry]
    # Strikes and the upgrade's attestation. They speak for earlier entries, so they are shown whatever their date.
    vouchers: list[Entry]
    is_one_model: bool

    @classmethod
    def of(cls, dossier: Dossier, names: Collection[int]) -> "DossierSource":
        is_past = dossier.as_of is not None and dossier.as_of < clock.today()
        moment = timezone.make_aware(datetime.combine(dossier.as_of, time.max)) if dossier.as_of and is_past else None
        checkpoint = take_checkpoint([dossier.model_id] if dossier.model_id else names)
        ledger = Entry.objects.filter(sequence__lt=checkpoint.entry.sequence).order_by("sequence")
        if dossier.model_id:
            history = list(ledger.filter(subject_id=dossier.model_id).exclude(record_type__in=LEFT_OUT_OF_A_MODEL))
        else:
            kinds = [ATTESTATION_TYPE, *(kind.record_name for kind in INVENTORY_KINDS)]
            history = [each for each in ledger.filter(record_type__in=kinds).iterator() if each.subject_id in names]
        last = max((entry.sequence for entry in history if not moment or entry.at <= moment), default=0)
        entries = [entry for entry in history if entry.sequence <= last]
        if not any(entry.kind is Version for entry in entries):
            raise Refused("Nothing that this dossier covers was on record by then.")

        shared = (kind for kind in governed_models() if kind.subject_path is None and kind is not Signature)
        neighbours = set(names) - {dossier.model_id} if dossier.model_id else set()
        wanted = Q(record_type__in=[kind.record_name for kind in shared])
        wanted |= Q(record_type=PredictiveModel.record_name, record_id__in=neighbours)
        background = list(ledger.filter(wanted, at__lte=moment) if moment else ledger.filter(wanted))
        require_whole(in_passing([*history, *background]))
        if any((entry.struck_by or 0) > checkpoint.entry.sequence for entry in history):
            # Only a later checkpoint takes in the strike that vouches for these.
            return cls.of(dossier, names)

        rewordings = Rewordings(history)
        latest = set(_last_of_each(entries))
        cleaned = [rewordings.cleaned(entry, entry in latest) for entry in entries]
        reworded = {entry.sequence for entry, shown in zip(entries, cleaned, strict=True) if shown is not entry}
        vouchers = [entry for entry in history if _vouches(entry)]
        later = {entry.sequence for entry in history[len(entries) :]} - {entry.sequence for entry in vouchers}
        extract = extract_of(
            checkpoint, history, is_whole_history=bool(dossier.model_id), as_of=moment, later=later, reworded=reworded
        )
        return cls(
            moment=moment,
            checkpoint=checkpoint.entry.checkpoint,
            models=sorted(checkpoint.strands),
            entries=cleaned,
            extract=extract,
            reworded=len(reworded),
            background=background,
            vouchers=vouchers,
            is_one_model=bool(dossier.model_id),
        )

    @cached_property
    def latest(self) -> list[Entry]:
        """The last entry of each record."""
        return _last_of_each(self.entries)

    @property
    def attested_at(self) -> datetime | None:
        return next((entry.at for entry in self.vouchers if entry.record_type == ATTESTATION_TYPE), None)

    @property
    def strikes(self) -> list[Entry]:
        return [entry for entry in self.vouchers if entry.kind is Strike]

    @contextmanager
    def opened(self) -> Iterator[None]:
        """Within it, queries and the clock give the records as they stood."""
        latest = sorted([*self.latest, *_last_of_each(self.background)], key=attrgetter("record_type"))
        rows = chain(_records_of(latest), {*self.entries, *self.vouchers}, self.background)
        with replica(rows, self.moment):
            # An inventory holds no runs to work it out from.
            for version in Version.objects.all() if self.is_one_model else ():
                restore_health(version)
            yield


def in_passing(entries: Iterable[Entry]) -> Iterator[Entry]:
    """Copies to read and drop. An entry keeps its body once it has parsed it, at six times the size."""
    return map(copy, entries)


def _vouches(entry: Entry) -> bool:
    return entry.record_type == ATTESTATION_TYPE or (entry.kind is Strike and "rebinds" in entry.content)


def _last_of_each(entries: list[Entry]) -> list[Entry]:
    return list({(entry.record_type, entry.record_id): entry for entry in entries if entry.kind}.values())


def _records_of(latest: list[Entry]) -> Iterator[Governed]:
    """With each model's leading version, which the ledger leaves out."""
    versions = defaultdict(list)
    for version in map(rebuilt, in_passing(entry for entry in latest if entry.kind is Version)):
        assert isinstance(version, Version)
        versions[version.model_id].append(version)
    for record in map(rebuilt, in_passing(latest)):
        if isinstance(record, PredictiveModel) and versions[record.pk]:
            record.leading_version = leading_among(versions[record.pk])
        yield record
