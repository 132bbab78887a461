"""The parts of a table, one below another. They are copied into one nameless file, as there may be thousands."""

import tempfile
import weakref
from bisect import bisect_right

import pyarrow as pa

from tenure.errors import Refused
from tenure.tables import limits
from tenure.tables.levels import encoded
from tenure.tables.raw import SPOOL_MEMORY_BYTES, NoRows, Raw, check_shape, check_unpacked


class PartStack:
    def __init__(self, name: str) -> None:
        self._name = name
        self._file = tempfile.SpooledTemporaryFile(SPOOL_MEMORY_BYTES)  # noqa: SIM115
        weakref.finalize(self, self._file.close)
        self._names: list[str] = []
        self._starts = [0]
        # For each column, where the cells of each part that has any lie in the file.
        self._places: dict[str, dict[int, tuple[int, int]]] = {}
        self._not_numeric: set[str] = set()
        self._categorical: set[str] = set()
        self._spans: set[str] = set()
        self._largest: Raw | None = None

    def add(self, name: str, raw: Raw) -> None:
        # Each of its headers, with the column as an earlier part spelled it.
        known = {header: column for column, header in raw.matching(self._places).items()}
        if self._names and not known:
            raise Refused(
                f"{raw.name} has none of the columns of {self._names[0]}. Every part needs a row that names them."
            )
        # Each would have its own decimal mark, and a column is read by one.
        if self._largest and len({raw.delimiter, self._largest.delimiter} - {None}) > 1:
            raise Refused(f"{raw.name} has another separator than the parts before it. Save them all alike.")
        columns = {header: known.get(header, header) for header in raw.headers}
        check_shape(self._name, self._starts[-1] + raw.rows, len({*self._places, *columns.values()}))
        for header, column in columns.items():
            self._write(column, raw.cells(header))
        self._names.append(name)
        self._starts.append(self._starts[-1] + raw.rows)
        self._not_numeric.update(column for header, column in columns.items() if header not in raw.numeric)
        self._categorical.update(map(columns.__getitem__, raw.categorical))
        self._spans.update(map(columns.__getitem__, raw.spans))
        if self._largest is None or raw.rows > self._largest.rows:
            self._largest = raw

    def finish(self) -> Raw:
        largest, self._largest = self._largest, None
        if largest is None:
            raise NoRows(self._name)
        return Raw(
            self._name,
            list(self._places),
            self._starts[-1],
            self._cells,
            self._place,
            parsed=False,
            numeric=frozenset(self._places.keys() - self._not_numeric),
            categorical=frozenset(self._categorical),
            spans=frozenset(self._spans),
            delimiter=largest.delimiter,
            opening=largest.opening,
        )

    def _write(self, header: str, cells: pa.ChunkedArray) -> None:
        places = self._places.setdefault(header, {})
        if cells.null_count == len(cells):
            return
        table = pa.table([cells], ["cells"])
        start = self._file.tell()
        with pa.ipc.new_stream(self._file, table.schema) as stream:
            stream.write_table(table)
        places[len(self._names)] = (start, self._file.tell() - start)
        check_unpacked(self._name, self._file.tell(), limits.MAX_UNPACKED_BYTES)

    def _cells(self, header: str) -> pa.ChunkedArray:
        """A column that a part lacks is null there."""
        found = {part: self._read(*place) for part, place in self._places[header].items()}
        try:
            layouts = [pa.schema([("cells", cells.type)]) for cells in found.values()]
            kind = pa.unify_schemas(layouts, promote_options="permissive").types[0] if found else pa.string()
            found = {part: cells.cast(kind) for part, cells in found.items()}
        except pa.ArrowException:
            kind = pa.string()
            found = {part: pa.chunked_array([encoded(cells).to_arrow().cast(kind)]) for part, cells in found.items()}
        chunks: list[pa.Array] = []
        for part, (start, end) in enumerate(zip(self._starts, self._starts[1:], strict=False)):
            chunks += found[part].chunks if part in found else [pa.nulls(end - start, kind)]
        return pa.chunked_array(chunks, kind)

    def _read(self, start: int, size: int) -> pa.ChunkedArray:
        self._file.seek(start)
        return pa.ipc.open_stream(self._file.read(size)).read_all().column(0)

    def _place(self, row: int) -> str:
        part = bisect_right(self._starts, row) - 1
        return f"{self._names[part]}, row {row - self._starts[part] + 1}"
