"""Cases as one matrix of floats: NaN is missing, an infinity is invalid, and a category is its code.

One bad cell must withhold one case and refuse nothing, and one case must take microseconds. So the usual values are
read directly, and only odd spellings go to the readers of files, which are loaded when first needed.
"""

import math
import os
import sys
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import lru_cache, partial
from typing import TYPE_CHECKING, Any

import numpy as np

from tenure.errors import Refused
from tenure.guard.spec import LevelInput, NumberInput, Predictor, fingerprint

if TYPE_CHECKING:
    import pandas as pd

    from tenure.tables import Table

# Cells read at a time, which bounds the memory for any number of cases.
CELLS_AT_ONCE = 200_000
Convert = Callable[[Sequence[Any]], Sequence[float] | np.ndarray]


def is_pandas(value: Any, kind: str) -> bool:
    """Without importing pandas, which a process that passes mappings never needs."""
    return isinstance(value, getattr(sys.modules.get("pandas"), kind, ()))


def _is_case(value: Any) -> bool:
    return isinstance(value, Mapping) or is_pandas(value, "Series")


class CaseReader:
    def __init__(self, inputs: Sequence[NumberInput | LevelInput], predictors: Sequence[Predictor] = ()) -> None:
        self.converters: dict[str, Convert] = {
            each.name: _numbers if isinstance(each, NumberInput) else _Codes(each) for each in inputs
        }
        for each in predictors:
            self.converters |= dict.fromkeys(each.columns, partial(_words, each.words) if each.words else _numbers)
        self.names = tuple(self.converters)
        self._may_be_nested = any("." in name for name in self.names)
        plain = [convert is _numbers for convert in self.converters.values()]
        self._numeric = np.flatnonzero(plain)
        self._coded = [(at, convert) for at, convert in enumerate(self.converters.values()) if not plain[at]]
        self._step = max(CELLS_AT_ONCE // max(len(self.names), 1), 1)

    def blocks(self, rows: Any) -> Iterator[np.ndarray]:
        """At least one, however few the cases."""
        if is_pandas(rows, "DataFrame"):
            return self._of_frame(rows)
        if _is_case(rows):
            return self._of_records([rows])
        if isinstance(rows, list | tuple):
            return self._of_records(rows)
        if hasattr(rows, "__arrow_c_stream__"):
            from tenure.tables.formats.frames import as_pandas

            return self._of_frame(as_pandas(rows))
        return self._of_table(self._table(rows))

    def _starts(self, count: int) -> range:
        return range(0, max(count, 1), self._step)

    def _of_frame(self, frame: "pd.DataFrame") -> Iterator[np.ndarray]:
        places = _places(self.names, tuple(frame.columns.tolist()))
        if -1 in places and any(frame.index.names):
            frame = frame.reset_index([name for name in frame.index.names if name and name not in frame.columns])
            places = _places(self.names, tuple(frame.columns.tolist()))
        if -1 in places and self._may_be_nested:
            from tenure.tables.formats.frames import flattened

            frame = flattened(frame, self.names)
            places = _places(self.names, tuple(frame.columns.tolist()))
        if len(frame) > 100 or -1 in places:
            # Picking the columns first costs more than a few unwanted cells do.
            absent = np.equal(places, -1)
            picked = frame.take(np.maximum(places, 0), axis=1) if len(frame.columns) else frame
            for start in self._starts(len(frame)):
                part = picked.iloc[start : start + self._step]
                cells = part.to_numpy(object if absent.any() or self._coded else None, copy=True)
                if absent.any():
                    cells = np.where(absent, np.nan, cells if cells.size else np.empty((len(part), 1), object))
                yield self._converted(cells)
        else:
            yield self._converted(frame.to_numpy().take(places, axis=1))

    def _of_records(self, cases: Sequence[Any]) -> Iterator[np.ndarray]:
        for start in self._starts(len(cases)):
            part = cases[start : start + self._step]
            cells = np.empty((len(part), len(self.names)), object)
            for row, case in zip(cells, part, strict=True):
                if not _is_case(case):
                    raise Refused(f"Give each case as a mapping from column to value, not a {type(case).__name__}.")
                given = self._flattened(dict(case)) if self._may_be_nested else dict(case)
                values = [*given.values(), None]
                for at, place in enumerate(_places(self.names, tuple(given))):
                    row[at] = values[place]
            yield self._converted(cells)

    def _flattened(self, case: dict[Any, Any]) -> dict[Any, Any]:
        if not any(isinstance(value, Mapping) for value in case.values()):
            return case
        from tenure.tables.formats.nested import Flattener

        return Flattener(self.names)(case)

    def _converted(self, cells: np.ndarray) -> np.ndarray:
        if cells.dtype.kind not in "biufO":
            cells = cells.astype(str).astype(object)
        values = np.empty(cells.shape)
        try:
            values[:, self._numeric] = cells[:, self._numeric]
        except (TypeError, ValueError, OverflowError):
            for at in self._numeric.tolist():
                values[:, at] = _numbers(cells[:, at].tolist())
        for at, convert in self._coded:
            values[:, at] = convert(cells[:, at].tolist())
        return values

    def _table(self, source: Any) -> "Table":
        from tenure.schema import Column, Schema
        from tenure.tables import Table, read_table

        if isinstance(source, Table):
            return source
        if not isinstance(source, str | os.PathLike):
            raise Refused(f"Give a DataFrame, a mapping, a list of them or a path, not a {type(source).__name__}.")
        columns = [
            Column(name=name, kind="number" if convert is _numbers else "category")
            for name, convert in self.converters.items()
        ]
        return read_table(source, Schema.checked(columns=columns))

    def _of_table(self, table: "Table") -> Iterator[np.ndarray]:
        columns = [self._column(table, name) for name in self.names]
        for start in self._starts(table.rows):
            block = np.empty((min(self._step, table.rows - start), len(columns)))
            for at, column in enumerate(columns):
                block[:, at] = column[start : start + self._step]
            yield block

    def _column(self, table: "Table", name: str) -> np.ndarray:
        convert = self.converters[name]
        if not table.has(name) or table.schema.column(name).kind == "time":
            return np.broadcast_to(np.inf if table.has(name) else np.nan, table.rows)
        if table.schema.column(name).kind != "number":
            levels = table.levels(name)
            return levels.spread(np.array(convert(levels.labels), float), np.nan)
        if not isinstance(convert, _Codes):
            return table.numbers(name)
        distinct, places = np.unique(table.numbers(name), return_inverse=True)
        return np.array(convert(distinct.tolist()), float)[places]


@lru_cache(maxsize=256)
def _places(names: tuple[str, ...], headers: tuple[Hashable, ...]) -> list[int]:
    """Where each name is among the headers, or -1. Padding, letter case and spaces for underscores do not matter."""
    places = []
    for name in names:
        found = [at for at, header in enumerate(headers) if header == name]
        if not found:
            from tenure.tables.raw import folded

            wanted = folded(name)
            found = [at for at, header in enumerate(headers) if header not in names and folded(str(header)) == wanted]
        if len(found) > 1:
            raise Refused(f"{len(found)} columns could be {name}. Give each its own name.")
        places.append(found[0] if found else -1)
    return places


def _is_blank(cell: Any) -> bool:
    if isinstance(cell, float | np.floating):
        return math.isnan(cell)
    return cell is None or type(cell).__name__ in ("NAType", "NaTType")


def _numbers(cells: Sequence[Any]) -> np.ndarray:
    values, spelled = np.full(len(cells), np.inf), {}
    for at, cell in enumerate(cells):
        try:
            values[at] = np.nan if _is_blank(cell) else float(cell)
        except (TypeError, ValueError, OverflowError):
            if isinstance(cell, str):
                spelled[at] = cell.encode(errors="replace").decode()
    if spelled:
        distinct = {text: _spelled_number(text) for text in set(spelled.values())}
        values[list(spelled)] = [distinct[text] for text in spelled.values()]
    return values


@lru_cache(maxsize=1_000)
def _spelled_number(text: str) -> float:
    """Each is read alone, so that no case's answer depends on another. "1,234" could be two things, and is invalid."""
    import pyarrow as pa

    from tenure.tables.numbers import Notation, read_numbers
    from tenure.tables.raw import BadCell

    with suppress(BadCell):
        return float(read_numbers(pa.chunked_array([[text]]), Notation()).values[0])
    return math.inf


def _label(cell: Any) -> str:
    from tenure.tables.levels import plain_label

    return "" if _is_blank(cell) else plain_label(str(cell).encode(errors="replace").decode())


def _words(words: Mapping[str, float], cells: Sequence[Any]) -> np.ndarray:
    return _numbers([words.get(str(cell).strip().casefold().removesuffix(".0"), cell) for cell in cells])


class _Codes:
    def __init__(self, column: LevelInput) -> None:
        self.known: dict[Any, float] = {label: float(code) for code, label in enumerate(column.levels)}
        self.rare, self.other = None if column.rare is None else frozenset(column.rare), float(len(column.levels))
        # 2 and 2.0 are the same key, and so are 1 and True.
        for label, code in list(self.known.items()):
            if label in ("true", "false"):
                self.known.setdefault(label == "true", code)
            with suppress(ValueError):
                if str(int(label)) == label:
                    self.known[int(label)] = code

    def __call__(self, cells: Sequence[Any]) -> list[float]:
        codes, odd = [], dict[str, float]()
        for cell in cells:
            if not isinstance(cell, Hashable) or isinstance(cell, tuple):
                code = math.inf
            elif _is_blank(cell):
                code = math.nan
            elif cell in self.known:
                code = self.known[cell]
            elif (text := str(cell)) in odd:
                code = odd[text]
            else:
                code = odd[text] = self._unusual(_label(cell))
            codes.append(code)
        return codes

    def _unusual(self, label: str) -> float:
        from tenure.tables.levels import DATABASE_NULLS

        if label and label in self.known:
            return self.known[label]
        if not label or label in DATABASE_NULLS:
            return math.nan
        return self.other if self.rare is None or fingerprint(label) in self.rare else math.inf
