"""A level that is spelt otherwise than in the data matches no row, and its check would pass for ever."""

from collections import Counter
from collections.abc import Iterable

from tenure.checks.base import Check, NamedLevel
from tenure.errors import Refused
from tenure.formats import quoted, quoted_list
from tenure.results import QUOTABLE_ROWS
from tenure.tables import Table
from tenure.tables.levels import plain_label


def refuse_unknown_levels(check: Check, reference: Table, later: Iterable[Table] = ()) -> None:
    """`later` rows are read only for a level that the reference lacks."""
    unknown = [
        each for each in check.named_levels(reference.schema) if each.label not in _rows_by_level(each, reference)
    ]
    if not unknown:
        return
    tables = [reference, *later]
    for level in unknown:
        rows = sum((_rows_by_level(level, table) for table in tables), Counter[str]())
        if level.label in rows:
            continue
        common = [label for label, count in rows.most_common() if count >= QUOTABLE_ROWS]
        lacks = f"The data has no {quoted(level.label)} in {level.columns[0]}"
        if alike := [label for label in common if label.casefold() == plain_label(level.label).casefold()]:
            raise Refused(f"{lacks}. Write it as the data does: {quoted(alike[0])}.")
        if level.must_occur:
            raise Refused(f"{lacks}." + (f" Its commonest values are {quoted_list(common)}." if common else ""))


def _rows_by_level(level: NamedLevel, table: Table) -> Counter[str]:
    """A row counts once, though both its outcome and its prediction may hold the level."""
    rows = Counter[str]()
    for name in filter(table.has, level.columns):
        levels = table.levels(name)
        rows |= Counter(dict(zip(levels.labels, levels.counts().tolist(), strict=True)))
    return rows
