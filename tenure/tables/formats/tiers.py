"""A header that people laid out in tiers, as one name for each column, such as "Initial risk / Severity"."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from tenure.tables.formats.grid import FIGURE, find_header, names_shared
from tenure.tables.raw import tidy_header

BETWEEN_TIERS = " / "
MOST_TIERS = 4


class Merge(NamedTuple):
    top: int
    left: int
    bottom: int
    right: int


def placeholder(index: int) -> str:
    """Ends the name of a column that has none of its own."""
    return f"(column {index + 1})"


def tiered_header(
    rows: Sequence[Sequence[str]], expected: Collection[str], merges: Collection[Merge] = ()
) -> tuple[int, list[str]] | None:
    """The position of the header's last row, and its names. CSV has no merges, so there its blanks tell the tiers."""
    if (top := _find(rows, expected)) is None:
        return None
    bottom = top
    layout = _Layout(rows, merges)
    while top and bottom - top + 1 < MOST_TIERS and layout.is_upper_tier(top - 1):
        top -= 1
    while bottom + 1 < len(rows) and bottom - top + 1 < MOST_TIERS and layout.is_lower_tier(bottom + 1, expected):
        bottom += 1
    names = layout.names(range(top, bottom + 1))[: max(map(len, rows[top : bottom + 1]))]
    # A separator that only ends some lines makes no column.
    width = min((len(row) for row in rows[bottom + 1 :] if len(row) > 1), default=0)
    return bottom, [name or (placeholder(at) if at < width else "") for at, name in enumerate(names)]


def _find(rows: Sequence[Sequence[str]], expected: Collection[str]) -> int | None:
    """A header that leaves a column nameless looks like a title, unless it has an expected name."""
    found = find_header(rows, expected)
    if found and names_shared(rows[found - 1], expected) > names_shared(rows[found], expected):
        above, below = (sum(bool(cell.strip()) for cell in row) for row in rows[found - 1 : found + 1])
        return found - 1 if 2 * above >= below else found
    return found


class _Layout:
    def __init__(self, rows: Sequence[Sequence[str]], merges: Collection[Merge]) -> None:
        self.width = max(map(len, rows))
        # With a blank after the last column, so that every cell has a neighbour.
        self.rows = [[*map(tidy_header, row), *[""] * (self.width + 1 - len(row))] for row in rows]
        self.merges = [each for each in merges if each.top < len(rows) and self.rows[each.top][each.left]]

    def is_upper_tier(self, at: int) -> bool:
        """As against a title, or a line such as "Prepared by:"."""
        upper, lower = self.rows[at : at + 2]
        labels = self._labels(at)
        if not labels or self._is_merged_with_next(at):
            return bool(labels)
        if any(":" in upper[each] for each in labels):
            return False
        if any(not lower[each] and any(row[each] for row in self.rows[at + 2 :]) for each in labels):
            return len(labels) > 1
        if not all(lower[each] and not upper[each + 1] for each in labels):
            return False
        starts_like_a_title = not any(lower[: labels[0]])
        if self._spans(at).keys() >= set(labels):
            return len(labels) > 1 or not starts_like_a_title
        return len(labels) > 1 and not starts_like_a_title

    def is_lower_tier(self, at: int, expected: Collection[str]) -> bool:
        """As against the first record, which has text under names that stand for one column."""
        upper, lower = self.rows[at - 1 : at + 1]
        labels = self._labels(at)
        if not labels or self._is_merged_with_next(at - 1):
            return bool(labels)
        if all(upper[each] for each in labels) or any(upper[each] and upper[each + 1] for each in labels):
            return False
        leaves_a_name_whole = any(name and not below for name, below in zip(upper, lower, strict=True))
        return bool(names_shared(lower, expected) or (self._spans(at - 1) and leaves_a_name_whole))

    def names(self, tiers: range) -> list[str]:
        is_merged = any(each.top in tiers for each in self.merges)
        parts: list[list[str]] = [[] for _ in range(self.width)]
        for at in tiers:
            spans = self._spans(at) if is_merged else self._likely_spans(at, tiers)
            for left, label in enumerate(self.rows[at]):
                for column in parts[left : spans.get(left, left) + 1] if label else ():
                    column.append(label)
        names = [BETWEEN_TIERS.join(dict.fromkeys(each)) for each in parts]
        return [
            f"{name} {placeholder(at)}" if name and not self._has_text(tiers, at) else name
            for at, name in enumerate(names)
        ]

    def _labels(self, at: int) -> list[int]:
        """The columns in which a row has text. None if it has a figure, as no tier does."""
        cells = self.rows[at]
        return [] if any(map(FIGURE.fullmatch, cells)) else [index for index, cell in enumerate(cells) if cell]

    def _is_merged_with_next(self, at: int) -> bool:
        return any(each.top <= at < each.bottom < each.top + MOST_TIERS for each in self.merges)

    def _spans(self, at: int) -> dict[int, int]:
        """The last column of each label that spans several, by its first."""
        return {each.left: each.right for each in self.merges if each.top == at and each.right > each.left}

    def _likely_spans(self, at: int, tiers: range) -> dict[int, int]:
        """A label spans the names below it, up to the next label of its own tier or a higher one."""
        below = range(at + 1, tiers.stop)
        spans = {}
        for left in (each for each in range(self.width) if self._has_text(below, each)):
            right = left
            while self._has_text(below, right + 1) and not self._has_text(range(tiers.start, at + 1), right + 1):
                right += 1
            spans[left] = right
        return spans

    def _has_text(self, rows: range, column: int) -> bool:
        return any(self.rows[at][column] for at in rows)
