"""A sheet as its reader sees it: a cell that is merged over several rows speaks for each of them."""

from collections.abc import Iterator
from typing import Any

# Its first and last cell, each as row and column.
Merge = tuple[tuple[int, int], tuple[int, int]]


class FilledDown:
    """Stands in for a calamine sheet that was loaded with its merged cells."""

    def __init__(self, sheet: Any) -> None:
        self.name, self.height, self.width = sheet.name, sheet.height, sheet.width
        self._rows = rows = sheet.to_python(skip_empty_area=False)
        merges = [
            each for each in sheet.merged_cell_ranges or () if each[0][0] < len(rows) and each[0][1] < len(rows[0])
        ]
        for (top, left), (bottom, _) in merges:
            for row in rows[top + 1 : bottom + 1]:
                row[left] = rows[top][left]
        self._drop_upper_tier(merges)

    def iter_rows(self) -> Iterator[list[Any]]:
        return iter(self._rows)

    def _drop_upper_tier(self, merges: list[Merge]) -> None:
        """In a header of two tiers, each name either reaches down to the lower or spans some of its names."""
        first = min((top for (top, _), (bottom, _) in merges if bottom > top), default=len(self._rows))
        if first + 1 >= len(self._rows):
            return
        upper, lower = self._rows[first : first + 2]
        tier = {left: (bottom, right) for (top, left), (bottom, right) in merges if top == first}
        spanned = [
            cell for left, (bottom, right) in tier.items() if bottom == first for cell in lower[left : right + 1]
        ]
        is_all_merged = all(at in tier for at, cell in enumerate(upper) if cell != "")
        if spanned and all(spanned) and is_all_merged and all(isinstance(cell, str) for cell in (*upper, *lower)):
            self._rows[first] = [""] * len(upper)
