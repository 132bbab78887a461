"""One cohort while new files are compared with it."""

import base64
from typing import Literal

import numpy as np

from monitoring.models import Cohort
from monitoring.models.cohorts import Gives, Layer
from monitoring.models.tallies import FileTally
from tenure.tables.repeats import Pairs, Print, Prints, prints_of, share_any

from .opening import Opener, packed

# A larger cohort is hashed afresh each time, as its hashes would swell the database.
MOST_KEPT_PRINTS = 40_000
# "outcomes" are those that came with batches, and these those that came in files of their own, which prevail.
Kept = Print | Literal["filed"]


class Held:
    def __init__(self, cohort: Cohort, opener: Opener) -> None:
        self.cohort = cohort
        self.opener = opener
        self.is_changed = False
        self._prints: dict[Kept, np.ndarray] = {}

    def prints(self, name: Kept) -> np.ndarray:
        if name not in self._prints:
            if name in self.cohort.prints:
                self._prints[name] = np.frombuffer(base64.b64decode(self.cohort.prints[name]), "<u8")
            else:
                self._keep(name, self._hash(name))
        return self._prints[name]

    def differs_at_a_glance(self, rows: Prints) -> bool:
        """From all these rows. Without ids, it saves hashing every value of a large cohort for each new batch."""
        if self.opener.schema.named("id") or self.cohort.count <= MOST_KEPT_PRINTS:
            return False
        return not share_any(self.prints("glance"), rows("glance"))

    def correct(self, batch: int, pairs: Pairs, values: np.ndarray, outcomes: np.ndarray) -> FileTally:
        """By the rows of a later batch, whose hashes are given for these pairs. A blank outcome takes none away."""
        differs = self.prints("values")[pairs.old] != values
        if differs.any():
            self._add_layer(batch, "rows", pairs.where(differs))
            self._overwrite("values", pairs.old[differs], values[differs])
        before = self.prints("outcomes")[pairs.old]
        is_news = (outcomes != 0) & (outcomes != before)
        changed = 0
        if is_news.any():
            changed = int(np.sum(is_news & (before != 0) & (self.prints("filed")[pairs.old] == 0)))
            self._overwrite("outcomes", pairs.old[is_news], outcomes[is_news])
            self._add_layer(batch, "outcomes", pairs.where(is_news), changed)
        corrected = int(differs.sum())
        return FileTally(repeated=len(values) - corrected, changed=corrected, changed_outcomes=changed)

    def give_outcomes(
        self, file: int, pairs: Pairs, outcomes: np.ndarray, weights: np.ndarray | None, is_by_id: bool
    ) -> FileTally:
        """`is_by_id` says that the pairs need not be kept, since the ids alone give them."""
        cases = pairs.old
        filed = self.prints("filed")[cases]
        has_same_weights = weights is None or np.array_equal(self.prints("weights")[cases], weights)
        if has_same_weights and np.array_equal(filed, outcomes):
            return FileTally(repeated=len(cases))
        before = np.where(filed == 0, self.prints("outcomes")[cases], filed)
        new = int(np.count_nonzero(before == 0))
        changed = int(np.count_nonzero(before != outcomes)) - new
        self._overwrite("filed", cases, outcomes)
        self._add_layer(file, "outcomes", None if is_by_id else pairs, changed)
        self.cohort.layers[-1]["filed"] = True
        return FileTally(new=new, repeated=len(cases) - new - changed, changed_outcomes=changed)

    def give_trusted(self, file: int, cases: np.ndarray) -> FileTally:
        self._add_layer(file, "trusted")
        return FileTally(new=len(cases))

    def _add_layer(self, file: int, gives: Gives, pairs: Pairs | None = None, changed: int = 0) -> None:
        last = self.cohort.layers[-1]
        layer = Layer(
            file=file,
            gives=gives,
            known=last["known"],
            from_batches=last["from_batches"],
            changed=min(last["changed"] + changed, self.cohort.count),
        )
        if gives == "outcomes":
            is_filed = self.prints("filed") != 0
            layer["from_batches"] = int(np.count_nonzero(self.prints("outcomes")[~is_filed]))
            layer["known"] = layer["from_batches"] + int(is_filed.sum())
        if pairs:
            layer["cases"] = packed(pairs.old)
            layer["rows"] = packed(pairs.new)
        self.cohort.layers.append(layer)
        # Any layer may bring weights, or take them away.
        self._prints.pop("weights", None)
        self.cohort.prints.pop("weights", None)
        self.is_changed = True

    def _overwrite(self, name: Kept, cases: np.ndarray, prints: np.ndarray) -> None:
        updated = self.prints(name).copy()
        updated[cases] = prints
        self._keep(name, updated)

    def _hash(self, name: Kept) -> np.ndarray:
        last = self.cohort.layers[-1]
        if (name == "filed" and last["known"] == last["from_batches"]) or (name == "outcomes" and not last["known"]):
            return np.zeros(self.cohort.count, np.uint64)
        opened = self.opener.as_in_batches([self.cohort])
        if name == "filed":
            bare = opened.table.without(self.opener.schema.named("target"))
            return prints_of(self.opener.with_filed_outcomes(opened._replace(table=bare)), "outcomes")
        return prints_of(self.opener.with_filed_outcomes(opened) if name == "weights" else opened.table, name)

    def _keep(self, name: Kept, prints: np.ndarray) -> None:
        self._prints[name] = prints
        if prints.any() and len(self.cohort.prints.keys() | {name}) * len(prints) <= MOST_KEPT_PRINTS:
            self.cohort.prints[name] = base64.b64encode(prints.astype("<u8").tobytes()).decode()
            self.is_changed = True
