"""Which rows of a pulled file are new. docs/features/sources.md gives the rules in words."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from monitoring.locations import Pulled
from monitoring.models import Dataset, Source, Taking
from tenure.schema import Schema
from tenure.tables.raw import Raw
from tenure.tables.table import numpy_time

from .digests import Digests, numbered
from .forgotten import Forgotten
from .memory import Fate, Layouts, Remembered, first_and_last, takings_of
from .spans import SourceSpan, spans_at

# So many rows, nearly all different, are not another file's by chance.
BEYOND_CHANCE = 20
LEAST_DISTINCT = 0.9


@dataclass(frozen=True)
class Offer:
    pulled: Pulled
    # Digests of the name and the bytes that the file had at the location.
    name: str
    content: str
    marked_by: list[str]
    # The stored file that it is, if it was set aside when a moment changed.
    stored: Dataset | None = None


class Sieve:
    """For those rows of an offer that lie in the source's span."""

    def __init__(
        self,
        span: SourceSpan,
        schema: Schema,
        offer: Offer,
        raw: Raw,
        places: np.ndarray,
        times: np.ndarray,
        is_timed: bool,
    ) -> None:
        """`places` are the rows' positions in the whole file. With `is_timed`, `times` are the rows' own."""
        self.span = span
        self.source = span.source
        self.schema = schema
        self.offer = offer
        self.raw = raw
        self.places = places
        self.times = times
        self.is_timed = is_timed and self.source.holds == Source.Holds.BATCH
        self._layouts: list[tuple[Schema, Digests]] = []

    def sift(self) -> tuple[np.ndarray, int]:
        """Which rows to take, and how many others must stay out because they were withdrawn, erased or purged."""
        remembered = [each for each in self._remembered if self._bears_on(each)]
        in_use = [each for each in remembered if each.fate == Fate.IN_USE]
        theirs = [each for each in remembered if each.fate == Fate.THEIRS]
        gone = [each for each in remembered if each.fate not in (Fate.IN_USE, Fate.THEIRS)]
        forgotten = Forgotten(self.source, self.offer.pulled, self.offer.content, bool(self.offer.marked_by))
        is_free = self.places >= forgotten.first_rows()
        left_out = int((~is_free).sum())
        for digests, group in self._by_columns(in_use):
            is_free &= ~self._repeats(digests, group, is_free) | self._changed_back(digests)
        for digests, group in self._by_columns(theirs):
            is_free &= ~self._repeats(digests, group, is_free)
        unknown = int(is_free.sum())
        for digests, group in self._by_columns(gone):
            is_free &= ~self._returns(digests, group, is_free)
        is_free &= ~forgotten.may_have_held(self.times, self.is_timed)
        return is_free, left_out + unknown - int(is_free.sum())

    def digests(self, schema: Schema) -> Digests:
        digests = next((digests for known, digests in self._layouts if known is schema), None)
        if digests is None:
            digests = next((digests for known, digests in self._layouts if known == schema), None)
            digests = digests or Digests(self.raw, schema)
            self._layouts.append((schema, digests))
        return digests

    @cached_property
    def is_known_content(self) -> bool:
        return Taking.objects.filter(source__version=self.source.version_id, content=self.offer.content).exists()

    @cached_property
    def _is_varied(self) -> bool:
        rows = self.digests(self.schema).rows
        return len(rows) >= BEYOND_CHANCE and len(np.unique(rows)) >= LEAST_DISTINCT * len(rows)

    @cached_property
    def _rows_are_cases(self) -> bool:
        """Whether an equal row is the same case wherever it is. If not, only a whole file can be recognised."""
        if not self.is_timed:
            return False
        has_seconds = bool((self.times != self.times.astype("datetime64[m]")).any())
        return self.digests(self.schema).has_ids or has_seconds or self._is_varied

    @cached_property
    def _remembered(self) -> list[Remembered]:
        takings = takings_of(self.source.version.model_id, self.source.holds)
        if self.offer.pulled.age == "new":
            takings = takings.exclude(dataset__withdrawn_at=None, dataset__erased_at=None)
        if self.is_timed:
            first, last = first_and_last(self.times)
            takings = takings.filter(first_at__lte=last, last_at__gte=first)
        layouts = Layouts()
        return [Remembered(taking, fate, layouts.of(taking)) for taking in takings if (fate := self._fate(taking))]

    def _fate(self, taking: Taking) -> Fate | None:
        dataset = taking.dataset
        assert dataset
        is_own = taking.source.version_id == self.source.version_id
        if dataset.erased_at and dataset.withdrawn_at:
            return Fate.ERASED
        if dataset.erased_at and (is_own or self.is_timed):
            return Fate.PURGED
        if is_own and not taking.is_released:
            return Fate.WITHDRAWN if dataset.withdrawn_at else Fate.IN_USE
        if taking.source not in self._in_turn:
            return None
        # Without times, nothing else shows that a touched or longer file began before the moment.
        if not (self.is_timed or self.offer.stored):
            return Fate.THEIRS
        came_before = self.span.starts_at and dataset.created_at < self.span.starts_at
        return Fate.THEIRS if came_before and not taking.is_released else None

    @cached_property
    def _in_turn(self) -> list[Source]:
        return [span.source for span in spans_at(self.source.version, self.source.location, self.source.holds)]

    def _bears_on(self, earlier: Remembered) -> bool:
        """Whether rows that equal the earlier ones are those rows."""
        is_gone = earlier.fate not in (Fate.IN_USE, Fate.THEIRS)
        is_query = bool(self.offer.marked_by)
        if self.offer.pulled.age == "new" and not is_gone:
            return False
        if earlier.fate == Fate.WITHDRAWN and not (is_query or self.offer.stored) and self._corrects(earlier):
            return False
        if self._rows_are_cases or (is_query and self.offer.pulled.age != "new") or self._begins_with(earlier):
            return True
        digests = self.digests(earlier.schema)
        if not (digests.has_ids or self._is_varied):
            return False
        share = digests.has_rows(earlier.rows).mean()
        if earlier.fate in (Fate.WITHDRAWN, Fate.ERASED):
            return bool(share > 0.5)
        return share == 1 and (len(earlier.rows) >= BEYOND_CHANCE or earlier.taking.name == self.offer.name)

    def _begins_with(self, earlier: Remembered) -> bool:
        taking = earlier.taking
        sums = self.digests(earlier.schema).running_sum
        return not self.offer.marked_by and taking.held <= len(sums) and sums[taking.held - 1] == taking.held_sum

    def _corrects(self, earlier: Remembered) -> bool:
        """Whether the file is those rows put right, and not the same rows again."""
        digests = self.digests(earlier.schema)
        held = digests.has_rows(earlier.rows)
        if held.all():
            return False
        if len(earlier.cases) and digests.has_cases(earlier.cases[~held]).any():
            return True
        taking = earlier.taking
        if taking.name != self.offer.name or not (self.span.has(taking.first_at) and self.span.has(taking.last_at)):
            return False
        # Rows were taken out. A file that keeps only its latest rows has lost the oldest first.
        return bool(self.times.min() <= numpy_time(taking.first_at) if self.is_timed else held[0] and held[-1])

    def _by_columns(self, remembered: Sequence[Remembered]) -> Iterable[tuple[Digests, list[Remembered]]]:
        """Each is compared under the columns by which it was read."""
        groups: dict[Digests, list[Remembered]] = {}
        for each in remembered:
            groups.setdefault(self.digests(each.schema), []).append(each)
        return groups.items()

    def _repeats(self, digests: Digests, earlier: list[Remembered], is_free: np.ndarray) -> np.ndarray:
        """Among the free rows. A second copy of a row is taken unless two were, so that data quality can report it."""
        found = np.zeros(self.raw.rows, bool)
        marked_by = self.offer.marked_by
        if marked := [each for each in earlier if each.is_marked_by(marked_by)]:
            found[is_free] = _repeats_in_query(digests, marked_by, marked, is_free)
        if unmarked := [each.rows for each in earlier if not each.is_marked_by(marked_by)]:
            rest = is_free & ~found
            found[rest] = _among_copies(digests.rows[rest], np.concatenate(unmarked))
        return found

    def _returns(self, digests: Digests, gone: list[Remembered], is_free: np.ndarray) -> np.ndarray:
        """A row whose outcome has been filled in since is still that row."""
        rows = np.concatenate([each.rows for each in gone])
        if self._rows_are_cases or digests.has_ids:
            return np.isin(digests.rows, rows) | np.isin(digests.without_outcome, rows)
        found = self._repeats(digests, gone, is_free)
        if not self.offer.marked_by:
            rest = is_free & ~found
            found[rest] = _among_copies(digests.without_outcome[rest], rows[~_among_copies(rows, digests.rows[found])])
        return found

    def _changed_back(self, digests: Digests) -> np.ndarray:
        """Rows that were taken, then corrected, and that this file now puts back."""
        changed = np.zeros(self.raw.rows, bool)
        if self.offer.marked_by or self.offer.stored or not digests.has_ids:
            return changed
        # A later file that this one does not repeat may have corrected its rows too.
        in_use = (each for each in self._remembered if each.fate == Fate.IN_USE)
        history = [each for each in in_use if self.digests(each.schema) is digests and len(each.cases)]
        if not history or not (self.is_timed or self.source.holds == Source.Holds.OUTCOMES):
            return changed
        rows = np.concatenate([each.rows for each in history])
        is_ours = np.concatenate([np.full(len(each.rows), each.taking.name == self.offer.name) for each in history])
        latest = _last_place(digests.cases, np.concatenate([each.cases for each in history]))
        is_last_word = _last_place(digests.cases, digests.cases) == np.arange(self.raw.rows)
        differs = is_last_word & (latest >= 0) & (rows[latest] != digests.rows)
        # A touched, copied or longer file does not undo what another file has corrected since.
        is_restated = ~np.isin(digests.rows, rows[is_ours]) & (not self.is_known_content)
        return differs & (is_ours[latest] | is_restated)


def _repeats_in_query(
    digests: Digests, marked_by: list[str], earlier: list[Remembered], is_free: np.ndarray
) -> np.ndarray:
    """A row that was edited in place keeps its watermark, and is no new row."""
    marks = digests.marks(marked_by)[is_free]
    their_marks = np.concatenate([each.marks for each in earlier])
    ours = marks + digests.rows[is_free]
    theirs = their_marks + np.concatenate([each.rows for each in earlier])
    found = _among_copies(ours, theirs)
    unmatched = ~_among_copies(theirs, ours)
    has_key = len(marked_by) > 1
    if digests.has_ids and not has_key:
        marks += digests.cases[is_free]
        their_marks += np.concatenate([each.cases if len(each.cases) else each.rows for each in earlier])
    found[~found] = _among_copies(marks[~found], their_marks[unmatched])
    return found


def _among_copies(digests: np.ndarray, others: np.ndarray) -> np.ndarray:
    return np.isin(numbered(digests), numbered(others))


def _last_place(wanted: np.ndarray, digests: np.ndarray) -> np.ndarray:
    """Where each last occurs, or -1."""
    order = np.argsort(digests, kind="stable")
    places = order[digests[order].searchsorted(wanted, side="right") - 1]
    return np.where(digests[places] == wanted, places, -1)
