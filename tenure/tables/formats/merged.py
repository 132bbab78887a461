"""A sheet as its reader sees it: a cell that is merged over several rows speaks for each of them."""

from collections.abc import Iterator
from typing import Any


class FilledDown:
    """Stands in for a calamine sheet that was loaded with its merged cells."""

    def __init__(self, sheet: Any) -> None:
        self.name, self.height, self.width = sheet.name, sheet.height, sheet.width
        self._rows = sheet.to_python(skip_empty_area=False)
        for (top, left), (bottom, _) in sheet.merged_cell_ranges or ():
            if top < len(self._rows) and left < len(self._rows[top]):
                for row in self._rows[top + 1 : bottom + 1]:
                    row[left] = self._rows[top][left]

    def iter_rows(self) -> Iterator[list[Any]]:
        return iter(self._rows)
