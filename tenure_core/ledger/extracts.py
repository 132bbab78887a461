"""Some models' entries, with the proof that the ledger holds no others of theirs."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from datetime import datetime

from django.apps import apps

from tenure.errors import Refused
from tenure.sealing.chain import CHECKPOINT_TYPE, HeadTree, frame_of
from tenure.sealing.extract import FORMAT, BrokenChain, Line, check_extract, write_extract
from tenure_core.models import SYSTEM, Entry, ModelHead
from tenure_core.models.governed import plain

from .appending import append
from .verify import Bodies
from .write import writing

ALTERED = (
    "The ledger has been altered, so Tenure will not sign what it holds. "
    "An administrator can see where with `tenure verify --ledger`."
)


@dataclass(frozen=True)
class Checkpoint:
    """An entry that commits to every model's head, with the heads of the models that it was taken for."""

    entry: Entry
    tree: HeadTree
    strands: dict[int, dict[str, str]]


def take_checkpoint(models: Collection[int]) -> Checkpoint:
    """The tree is built only here, so that a write moves one head and not a path through a tree."""
    tree = HeadTree()
    with writing(SYSTEM, "administer"):
        tree.update(dict(ModelHead.objects.values_list("pk", "digest")))
        strands = {pk: head.strands for pk, head in ModelHead.objects.in_bulk(models).items()}
        entry = append(
            apps,
            "checkpoint_taken",
            record_type=CHECKPOINT_TYPE,
            record_id=0,
            subject_id=None,
            state={"root": tree.root},
        )
    return Checkpoint(entry, tree, strands)


def extract_of(
    checkpoint: Checkpoint,
    entries: Iterable[Entry],
    *,
    is_whole_history: bool,
    as_of: datetime | None,
    later: Collection[int],
    reworded: Collection[int],
) -> bytes:
    """`entries` are in order, and are all that the models have of some kinds of record. A broken chain is refused.

    `later` and `reworded` are the numbers of those to withhold.
    """
    by_model = defaultdict(list)
    for entry in entries:
        by_model[entry.subject_id].append(entry)

    def lines() -> Iterator[Line]:
        yield {
            "format": FORMAT,
            "checkpoint": checkpoint.entry.checkpoint,
            "scope": "model" if is_whole_history else "inventory",
            "as_of": plain(as_of),
            "entry": _shown(checkpoint.entry),
        }
        for model, strands in sorted(checkpoint.strands.items()):
            kinds = {entry.record_type for entry in by_model[model]}
            left_out = {kind: digest for kind, digest in strands.items() if kind not in kinds}
            yield {"model": model, "path": checkpoint.tree.path(model), "left_out": left_out}
            for entry in by_model[model]:
                if entry.sequence in later:
                    yield _withheld(entry)
                else:
                    yield _without_words(entry) if entry.sequence in reworded else _shown(entry)

    extract = write_extract(lines())
    try:
        check_extract(extract)
    except BrokenChain:
        raise Refused(ALTERED) from None
    return extract


def require_whole(entries: Iterable[Entry]) -> None:
    if not all(map(Bodies().is_whole, entries)):
        raise Refused(ALTERED)


def _shown(entry: Entry) -> Line:
    line = {"sequence": entry.sequence, "previous": entry.previous, "body": entry.body}
    return line | {"body_digest": entry.body_digest} if entry.struck_by else line


def _without_words(entry: Entry) -> Line:
    if entry.content["format"] == 1:
        return _withheld(entry)
    frame = frame_of(entry.content)
    return {"sequence": entry.sequence, "previous": entry.previous, "body_digest": entry.body_digest, "frame": frame}


def _withheld(entry: Entry) -> Line:
    return {"sequence": entry.sequence, "record_type": entry.record_type, "at": plain(entry.at), "digest": entry.digest}
