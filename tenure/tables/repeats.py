"""Telling which rows of a new file are cases that an earlier file held. docs/features/monitoring.md has the rules."""

from collections.abc import Callable
from typing import Literal, NamedTuple

import numpy as np

from tenure.schema import Column, Schema
from tenure.tables import Table
from tenure.tables.fingerprints import MIXER, fingerprints

# A hash for each row, in which 0 means that it has none. A key is its id and time, or without an id its values.
# A glance is at a few of its values, so rows that differ at a glance differ in their values.
Print = Literal["ids", "keys", "values", "glance", "outcomes", "weights"]
Prints = Callable[[Print], np.ndarray]
# Whether both lie in one day or stated period, or in two stated ones.
Periods = Literal["same", "different", "unknown"]

# Where fewer of the rows with a shared id agree, the ids name subjects that are scored again, or number the rows.
LEAST_AGREEING = 0.9
# So many rows do not agree by chance in order, nor, beyond five for each copy within the files, in any order.
BEYOND_CHANCE = 10
_CHANCE_PER_COPY = 5
_COLUMNS_GLANCED_AT = 4


class Pairs(NamedTuple):
    """Positions of the same cases in two tables."""

    old: np.ndarray
    new: np.ndarray

    def where(self, chosen: np.ndarray | slice) -> "Pairs":
        return Pairs(self.old[chosen], self.new[chosen])


NO_PAIRS = Pairs(np.empty(0, int), np.empty(0, int))


def outcome_columns(schema: Schema) -> list[Column]:
    return schema.having("target", "duration")


def value_columns(schema: Schema) -> list[Column]:
    return [column for column in schema.columns if column.role not in ("target", "duration")]


def prints_of(table: Table, name: Print) -> np.ndarray:
    schema = table.schema
    if name == "ids":
        return _hashed(table, schema.having("id"), needed=schema.named("id"))
    if name == "outcomes":
        return _hashed(table, outcome_columns(schema), needed=schema.named("target"))
    if name == "weights":
        return _hashed(table, schema.having("weight"), needed=schema.named("weight"))
    if name == "glance":
        present = [each for each in value_columns(schema) if each.role != "ignore" and table.has(each.name)]
        return _hashed(table, sorted(present, key=lambda each: each.kind != "number")[:_COLUMNS_GLANCED_AT])
    if name == "values":
        # An ignored column, such as the day of the export, helps only to tell apart rows that have no id.
        return _hashed(table, [each for each in value_columns(schema) if each.role != "ignore" or not _has_ids(table)])
    keys = _hashed(table, schema.having("id", "time"), needed=schema.named("id"))
    if len(nameless := np.flatnonzero(keys == 0)):
        keys[nameless] = prints_of(table.take(nameless), "values")
    return keys


def same_cases(schema: Schema, old: Prints, new: Prints, is_free: np.ndarray, periods: Periods) -> Pairs:
    """`is_free` marks the new rows that repeat no file before the old one."""
    free = np.flatnonzero(is_free)
    if not len(free):
        return NO_PAIRS
    if not schema.named("id"):
        return _same_rows(old, new, free, periods)
    if periods != "same" and not share_any(old("ids"), new("ids")):
        return NO_PAIRS
    pairs = _paired_copies(old("keys"), new("keys"), free)
    if periods == "same" or not len(pairs.old):
        return pairs
    agreeing = np.mean(old("values")[pairs.old] == new("values")[pairs.new])
    return pairs if agreeing >= (1 if periods == "different" else LEAST_AGREEING) else NO_PAIRS


def share_any(old: np.ndarray, new: np.ndarray) -> bool:
    """Most files share no hash, which is far quicker to show than where they do."""
    few, many = sorted((np.sort(prints[prints != 0]) for prints in (old, new)), key=len)
    return bool((many.take(many.searchsorted(few), mode="clip") == few).any())


def count_distinct(prints: np.ndarray) -> int:
    """`np.unique` hashes whole numbers, which for a million takes a hundred times as long."""
    ordered = np.sort(prints)
    return len(ordered) - int(np.count_nonzero(ordered[1:] == ordered[:-1]))


def paired(old: np.ndarray, new: np.ndarray) -> Pairs:
    """Each old row with the last new one that has its hash."""
    return Lookup(new).pairs(old)


class Lookup:
    """A file's hashes, sorted once for the sake of many earlier files."""

    def __init__(self, prints: np.ndarray) -> None:
        order = np.argsort(prints)
        ordered = prints[order]
        # Zeros come first, and begin nothing.
        firsts = np.flatnonzero(np.diff(ordered, prepend=np.uint64(0)))
        self.prints = ordered[firsts]
        self.rows = np.maximum.reduceat(order, firsts)

    def pairs(self, old: np.ndarray) -> Pairs:
        if not len(self.prints):
            return NO_PAIRS
        # In order, each search stays in the processor's cache.
        order = np.argsort(old)
        places = np.empty(len(old), np.intp)
        places[order] = np.minimum(self.prints.searchsorted(old[order]), len(self.prints) - 1)
        found = np.flatnonzero(self.prints[places] == old)
        return Pairs(found, self.rows[places[found]])


def _same_rows(old: Prints, new: Prints, free: np.ndarray, periods: Periods) -> Pairs:
    """Without ids. Rows of a few coarse columns agree by chance, and are different cases all the same."""
    before, after = old("values"), new("values")[free]
    length = min(len(before), len(after))
    goes_on = len(free) < len(new("values"))
    if (length > BEYOND_CHANCE or goes_on) and np.array_equal(before[:length], after[:length]):
        return Pairs(np.arange(length), free[:length])
    if periods == "different" or not share_any(before, after):
        return NO_PAIRS
    pairs = _paired_copies(before, new("values"), free)
    copies = len(before) - count_distinct(before) + len(after) - count_distinct(after)
    is_sure = not copies and (periods == "same" or len(pairs.old) == length)
    if is_sure or len(pairs.old) > BEYOND_CHANCE + _CHANCE_PER_COPY * copies:
        return pairs
    return NO_PAIRS


def _has_ids(table: Table) -> bool:
    return table.has(table.schema.named("id"))


def _hashed(table: Table, columns: list[Column], needed: str | None = "") -> np.ndarray:
    """0 where the `needed` column is blank or absent."""
    if needed != "" and not table.has(needed):
        return np.zeros(table.rows, np.uint64)
    prints = fingerprints(table, [each for each in columns if table.has(each.name)]) | np.uint64(1)
    if needed:
        is_number = table.schema.column(needed).kind == "number"
        prints[np.isnan(table.numbers(needed)) if is_number else table.levels(needed).codes < 0] = 0
    return prints


def _paired_copies(old: np.ndarray, new: np.ndarray, free: np.ndarray) -> Pairs:
    """Copies within one file stay apart, for data quality to report: the second matches only another's second."""
    pairs = paired(_numbered(old), _numbered(new[free]))
    return Pairs(pairs.old, free[pairs.new])


def _numbered(prints: np.ndarray) -> np.ndarray:
    if count_distinct(prints) == len(prints):
        return prints
    order = np.argsort(prints, kind="stable")
    ordered = prints[order]
    numbered = prints.copy()
    numbered[order] += (np.arange(len(prints)) - ordered.searchsorted(ordered)).astype(np.uint64) * MIXER
    return numbered
