"""Repeated ids and repeated rows."""

from collections.abc import Iterator, Sequence

import numpy as np
from scipy.special import pdtrc

from tenure.checks.columns.references import Share
from tenure.checks.columns.timeline import Timeline, reference_timeline, window_timeline
from tenure.checks.columns.wording import share_or_none
from tenure.checks.quality.inspection import Inspection, share_signal
from tenure.formats import counted, format_share
from tenure.results import Signal, Verdict
from tenure.schema import Column
from tenure.tables import Table
from tenure.tables.fingerprints import MIXER


def repeated_ids(at: Inspection, limit: float) -> Iterator[Signal]:
    """Where the reference repeats ids, they name subjects and not cases, and may repeat."""
    name, known, table = at.reference.schema.named("id"), at.reference.table, at.window.table
    if name is None or not table.has(name):
        return
    before = at.reference.learn("repeated ids", lambda: _id_repeats(known, name) if known.has(name) else Share(0, 0))
    now = _id_repeats(table, name)
    if (sample := at.window.sample) and sample.is_counted:
        days = sample.census.values()
        ids = sum(day.ids for day in days)
        now = Share(min(sum(day.repeated_ids for day in days) + sample.repeats_across_days(name), ids), ids)
    if now.count and before.value < at.smallest_share and (not before.count or at.differs(now, before)):
        message = (
            f"{counted(now.count, 'row')} ({format_share(now.value)}) {'repeats' if now.count == 1 else 'repeat'} "
            f"the {name} of another; the reference has {share_or_none(before.value)}."
        )
        yield share_signal("duplicate_id", _verdict(now.value, limit), [name], message, now, before.value, limit)


def repeated_rows(at: Inspection, limit: float) -> Iterator[Signal]:
    """Rows agree by chance more often as a batch grows, so the rate per pair of rows must have risen.

    So must the share of rows, since copies that a feed always makes do not thin out in a small batch.
    """
    known, table = at.reference.table, at.window.table
    columns = [
        column
        for column in at.reference.schema.columns
        if column.role not in ("id", "target", "duration") and table.has(column.name) and known.has(column.name)
    ]
    # Numbers usually tell rows apart soonest, which saves reading the rest.
    columns.sort(key=lambda column: column.kind != "number")
    copies = int((_group_sizes(table, columns) - 1).sum()) if columns else 0
    if not copies or copies < at.smallest_share * table.rows:
        return
    rate, before = at.reference.learn(("repeats", tuple(columns)), lambda: _agreement(at, columns))
    timed = any(column.role == "time" for column in columns)
    expected = rate * _possible_pairs(table.rows, window_timeline(at.window) if timed else None)
    now = Share(copies, table.rows)
    beyond_usual = not before.count or (now.value > before.value and at.differs(now, before))
    if beyond_usual and copies > 2 * expected and pdtrc(copies - 1, 2 * expected) < at.alpha:
        share = now.value
        message = (
            f"{counted(copies, 'row')} ({format_share(share)}) {'is a copy' if copies == 1 else 'are copies'} of "
            f"another; the reference has {share_or_none(before.value)}."
        )
        fails_from = max(expected / table.rows, before.value) + limit
        yield share_signal("duplicate_rows", _verdict(share, fails_from), [], message, now, before.value, fails_from)


def _verdict(share: float, limit: float) -> Verdict:
    return "fail" if share >= limit else "warn"


def _id_repeats(table: Table, name: str) -> Share:
    ids = table.levels(name)
    present = int(np.count_nonzero(ids.codes >= 0))
    return Share(present - ids.distinct, present)


def _agreement(at: Inspection, columns: Sequence[Column]) -> tuple[float, Share]:
    """A high estimate of the chance that two rows of one time agree, and the reference's share of copies."""
    known = at.reference.table
    timed = any(column.role == "time" for column in columns)
    sizes = _group_sizes(known, columns)
    pairs, possible = _pairs(sizes), _possible_pairs(known.rows, reference_timeline(at.reference) if timed else None)
    observed = pairs / max(1, possible)
    # A reference without copies only bounds the rate. The columns' own rates, taken as half independent, tighten it.
    everyone = max(1, _possible_pairs(known.rows, None))
    alone = [(_pairs(_group_sizes(known, [column])) + 1) / everyone for column in columns if column.role != "time"]
    bound = (pairs + 3 + 2 * np.sqrt(pairs)) / max(1, possible)
    rate = min(bound, max(2 * observed, float(np.sqrt(np.prod(alone)))))
    return rate, Share(int((sizes - 1).sum()), known.rows)


def _pairs(sizes: np.ndarray) -> float:
    return float(sizes @ (sizes - 1.0) / 2)


def _possible_pairs(rows: int, timeline: Timeline | None) -> float:
    if timeline is None:
        return rows * (rows - 1) / 2
    return _pairs(np.append(np.unique(timeline.times, return_counts=True)[1], rows - len(timeline.times)))


def _group_sizes(table: Table, columns: Sequence[Column]) -> np.ndarray:
    """The size of each set of two or more identical rows. Rows are dropped as soon as they are known to be unique."""
    rows: np.ndarray | slice = slice(None)
    digests = np.zeros(table.rows, np.uint64)
    for read, column in enumerate(columns, 1):
        digests ^= _bits(table, column)[rows]
        digests *= MIXER
        digests ^= digests >> np.uint64(29)
        digests *= MIXER
        # Sorting after columns 1, 2, 4, 8 and so on costs little more than once.
        if read & (read - 1) and read < len(columns):
            continue
        ordered = np.sort(digests)
        twins = ordered[1:][ordered[1:] == ordered[:-1]]
        if not len(twins) or read == len(columns):
            return np.unique(twins, return_counts=True)[1] + 1
        if len(twins) < len(digests) / 10:
            places = np.minimum(np.searchsorted(twins, digests), len(twins) - 1)
            kept = np.flatnonzero(twins[places] == digests)
            rows, digests = (kept if isinstance(rows, slice) else rows[kept]), digests[kept]
    return np.empty(0, int)


def _bits(table: Table, column: Column) -> np.ndarray:
    if column.kind == "number":
        return table.numbers(column.name).view(np.uint64)
    if column.kind == "time":
        return table.times(column.name).view(np.uint64)
    return table.levels(column.name).codes.astype(np.uint64)
