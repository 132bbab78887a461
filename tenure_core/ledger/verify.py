"""Checks the chain, then that the records and files in use are the ones that the chain describes."""

from collections import defaultdict
from collections.abc import Iterator
from functools import cache
from typing import Any

from django.db.models import Max, OuterRef, QuerySet, Subquery

from tenure.errors import Refused
from tenure.sealing.chain import CHECKPOINT_TYPE, GENESIS, HeadTree, extend_strand, head_digest, link_digest, sha256
from tenure_core import files
from tenure_core.dates import show_day
from tenure_core.models import Entry, Governed, Head, ModelHead, Signed
from tenure_core.models.governed import as_compared, governed_models, plain

from .signatures import is_as_signed

LOOKUP_COLUMNS = ("at", "actor_id", "subject_id", "record_type", "record_id")
# What reading a body raises once someone has put anything at all in its place.
UNREADABLE = (ValueError, KeyError, TypeError, AttributeError)


def verify_ledger(checkpoint: str | None = None) -> list[str]:
    """Every problem found. It takes no lock, so people can go on working meanwhile."""
    problems = [*_checkpoint_problems(checkpoint), *_chain_problems(Head.objects.get())]
    for model in governed_models():
        problems += _record_problems(model)
    return problems + list(_file_problems([model.objects.all() for model in governed_models()]))


def verify_since(checkpoint: str) -> list[str]:
    """The entries after a checkpoint that was sound, with their records and files. Its cost is that of the news."""
    if problems := list(_checkpoint_problems(checkpoint)):
        return problems
    head = Head.objects.get()
    start, previous = _parsed(checkpoint)
    problems += _chain_problems(head, start, previous)
    news = Entry.objects.filter(sequence__gt=start).order_by()
    kinds = set(news.values_list("record_type", flat=True))
    touched = {
        model: news.of_kind(model).values("record_id") for model in governed_models() if model.record_name in kinds
    }
    for model, ids in touched.items():
        problems += _record_problems(model, ids)
    return problems + list(_file_problems([model.objects.filter(pk__in=ids) for model, ids in touched.items()]))


def strikes_since(checkpoint: str | None) -> list[str]:
    """Those that changed entries under the checkpoint. It still verifies, so whoever keeps it must be told of them."""
    end = _parsed(checkpoint)[0] if checkpoint else 0
    struck = Entry.objects.filter(sequence__lte=end, struck_by__gt=end).order_by().values("struck_by")
    return [
        f"{strike.content['actor']} struck words from earlier entries on {show_day(strike.at)} (entry {strike.pk})."
        for strike in Entry.objects.filter(sequence__in=struck).order_by("sequence")
    ]


def _parsed(checkpoint: str) -> tuple[int, str]:
    sequence, _, digest = "".join(checkpoint.split()).lower().partition(":")
    if not sequence.isdecimal() or len(digest) != len(GENESIS):
        raise Refused("A checkpoint is an entry's number, a colon and 64 hexadecimal digits.")
    return int(sequence), digest


def _checkpoint_problems(checkpoint: str | None) -> Iterator[str]:
    if checkpoint is None:
        return
    sequence, digest = _parsed(checkpoint)
    if (sequence, digest) != (0, GENESIS) and not Entry.objects.filter(sequence=sequence, digest=digest).exists():
        yield f"The ledger has no entry {sequence} with the checkpoint's digest: it was shortened or rewritten."


class Bodies:
    """Says whether entries are as they were written, or as a strike left them. It reads each strike once."""

    def __init__(self) -> None:
        self._rebinds = cache(_rebinds_of)

    def is_whole(self, entry: Entry) -> bool:
        try:
            vouched = self._rebinds(entry.struck_by)[str(entry.sequence)] if entry.struck_by else entry.body_digest
            return (
                sha256(entry.body) == vouched
                and link_digest(entry.sequence, entry.previous, entry.body_digest, entry.content) == entry.digest
                and all(entry.content[name] == plain(getattr(entry, name)) for name in LOOKUP_COLUMNS)
            )
        except UNREADABLE:
            return False


def _rebinds_of(sequence: int) -> dict[str, str]:
    """The digest of each body that this strike left, by its entry's number. An unsigned strike vouches for none."""
    entry = Entry.objects.filter(sequence=sequence).first()
    if entry is None or entry.kind is None or sha256(entry.body) != entry.body_digest:
        return {}
    strike = entry.kind.objects.filter(pk=entry.record_id).first()
    is_signed = isinstance(strike, Signed) and strike.signature and sequence in strike.signature.entries
    return entry.content["rebinds"] if is_signed else {}


class ModelHeads:
    """Every model's head, worked out again from the entries."""

    def __init__(self) -> None:
        self.strands: dict[int, dict[str, str]] = defaultdict(dict)
        self._tree = HeadTree()
        self._moved: set[int] = set()

    def follow(self, entry: Entry) -> None:
        if entry.subject_id is not None:
            strands = self.strands[entry.subject_id]
            extend_strand(strands, entry.record_type, entry.sequence, plain(entry.at), entry.digest)
            self._moved.add(entry.subject_id)

    def root(self) -> str:
        self._tree.update({model: head_digest(model, self.strands[model]) for model in self._moved})
        self._moved.clear()
        return self._tree.root

    def differing(self, end: int) -> list[int]:
        """The models whose stored head is another, leaving out those that were written to after entry `end`."""
        stored = {head.pk: (head.strands, head.digest) for head in ModelHead.objects.iterator()}
        busy = set(Entry.objects.filter(sequence__gt=end).values_list("subject_id", flat=True))
        return [
            model
            for model in sorted((stored.keys() | self.strands.keys()) - busy)
            if stored.get(model) != (self.strands[model], head_digest(model, self.strands[model]))
        ]


def _chain_problems(head: Head, sequence: int = 0, previous: str = GENESIS) -> Iterator[str]:
    """After the entry with that number and digest. The models' heads can be worked out only from the start."""
    bodies = Bodies()
    heads = ModelHeads()
    is_whole = sequence == 0
    entries = Entry.objects.all() if is_whole else Entry.objects.filter(sequence__gt=sequence)
    for entry in entries.filter(sequence__lte=head.sequence).order_by("sequence").iterator():
        if entry.sequence != sequence + 1:
            yield f"Entries are missing before entry {entry.sequence}."
        elif entry.previous != previous:
            yield f"Entry {entry.sequence} does not follow from the one before."
        if not bodies.is_whole(entry):
            yield f"Entry {entry.sequence} was altered."
        elif is_whole and entry.record_type == CHECKPOINT_TYPE and entry.state["root"] != heads.root():
            yield f"The checkpoint in entry {entry.sequence} misstates a model's history."
        elif rebound := entry.content.get("rebinds"):
            yield from _undone_strikes(entry, set(map(int, rebound)))
        heads.follow(entry)
        sequence = entry.sequence
        previous = entry.digest
    newest = Entry.objects.aggregate(newest=Max("sequence"))["newest"] or 0
    if (sequence, previous) != (head.sequence, head.digest) or newest > Head.objects.get().sequence:
        yield "The ledger does not end where its head says."
    for model in heads.differing(head.sequence) if is_whole else ():
        yield f"The history of the model with id {model} does not end where its head says."


def _undone_strikes(strike: Entry, rebound: set[int]) -> Iterator[str]:
    struck = Entry.objects.filter(sequence__range=(min(rebound), max(rebound)), struck_by__gte=strike.sequence)
    for sequence in sorted(rebound - set(struck.values_list("sequence", flat=True))):
        yield f"Entry {sequence} is not as the strike in entry {strike.sequence} left it."


def _record_problems(model: type[Governed], only: QuerySet[Any] | None = None) -> Iterator[str]:
    noun = str(model._meta.verbose_name)
    entries = Entry.objects.of_kind(model)
    records = model.objects.all() if only is None else model.objects.filter(pk__in=only)
    # Row and entry come from one statement, so a write in between cannot set them apart.
    last_body = Subquery(entries.filter(record_id=OuterRef("pk")).values("body")[:1])
    for record in records.annotate(last_body=last_body).order_by("pk").iterator():
        if record.last_body is None:
            yield f"The {noun} with id {record.pk} is not in the ledger."
        elif not _matches(record, Entry(record_type=model.record_name, body=record.last_body)):
            yield f"The {noun} with id {record.pk} differs from the ledger."
        if isinstance(record, Signed) and record.signature and not _is_as_signed(record):
            yield f"The {noun} with id {record.pk} is not what was signed."
    expected = entries if only is None else entries.filter(record_id__in=only)
    lost = expected.exclude(record_id__in=records.values("pk")).order_by("record_id")
    for record_id in lost.values_list("record_id", flat=True).distinct():
        yield f"The {noun} with id {record_id} was deleted."


def _matches(record: Governed, entry: Entry) -> bool:
    try:
        return as_compared(record.recorded_state()) == as_compared(entry.state)
    except UNREADABLE:
        return False


def _is_as_signed(record: Signed) -> bool:
    try:
        # Read afresh before it is called a problem, since a strike may have changed it between two queries.
        return is_as_signed(record) or is_as_signed(type(record).objects.get(pk=record.pk))
    except UNREADABLE:
        return False


def _file_problems(of_each_kind: list[QuerySet[Any]]) -> Iterator[str]:
    seen: set[str] = set()
    for records in filter(lambda records: records.model.file_fields(), of_each_kind):
        for record in records.order_by("pk").iterator():
            for digest in set(record.kept_files()) - seen:
                seen.add(digest)
                # It may have been erased since the record was read.
                if (fault := files.fault_of(digest)) and files.needed([digest]):
                    yield f"A file of the {record._meta.verbose_name} with id {record.pk} {fault}."
