"""Some models' entries, with just enough of everyone else's to follow the chain through them."""

from collections.abc import Iterable, Iterator, Sequence

from tenure.errors import Refused
from tenure.sealing.extract import BrokenChain, check_extract, write_extract
from tenure_core.models import Entry

from .verify import is_whole

ALTERED = (
    "The ledger has been altered, so Tenure will not sign what it holds. "
    "An administrator can see where with `tenure verify --ledger`."
)


def extract_of(shown: Sequence[Entry], end: Entry) -> bytes:
    """`shown` is in order, and the extract runs from its first entry to `end`. A broken chain is refused."""
    first = shown[0]
    extract = write_extract(first.sequence, first.previous, checkpoint_of(end), _lines(shown, end))
    try:
        check_extract(extract)
    except BrokenChain:
        raise Refused(ALTERED) from None
    return extract


def require_whole(entries: Iterable[Entry]) -> None:
    if not all(map(is_whole, entries)):
        raise Refused(ALTERED)


def checkpoint_of(entry: Entry) -> str:
    return f"{entry.sequence}:{entry.digest}"


def _lines(shown: Sequence[Entry], end: Entry) -> Iterator[dict[str, str]]:
    bodies = {entry.sequence: entry.body for entry in shown}
    stretch = Entry.objects.filter(sequence__range=(shown[0].sequence, end.sequence)).order_by("sequence")
    for sequence, digest in stretch.values_list("sequence", "body_digest").iterator(10_000):
        yield {"body": bodies[sequence]} if sequence in bodies else {"withheld": digest}
