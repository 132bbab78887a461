"""Nested fields as columns: income within features is features.income. One that is expected whole stays whole."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from typing import Any

import pyarrow as pa

from tenure.errors import Refused
from tenure.formats import quoted
from tenure.tables.raw import folded

FieldPath = tuple[str, ...]
DEEPEST = 10


def leaves(fields: Iterable[pa.Field], expected: Collection[str]) -> list[tuple[FieldPath, pa.DataType]]:
    whole = set(map(folded, expected))

    def within(fields: Iterable[pa.Field], parent: FieldPath) -> Iterator[tuple[FieldPath, pa.DataType]]:
        for field in fields:
            path = (*parent, field.name)
            if pa.types.is_struct(field.type) and _is_opened(".".join(path), len(path), whole):
                yield from within(field.type, path)
            else:
                yield path, field.type

    return list(within(fields, ()))


class Flattener:
    """For rows that are mappings."""

    def __init__(self, expected: Iterable[str]) -> None:
        self._whole = set(map(folded, expected))
        # Whether each field that has held a mapping is opened.
        self.opened: dict[str, bool] = {}

    def __call__(self, record: Mapping[Any, Any]) -> dict[str, Any]:
        flat: dict[str, Any] = {}
        self._add(flat, record, "", 1)
        return flat

    def _add(self, flat: dict[str, Any], record: Mapping[Any, Any], prefix: str, depth: int) -> None:
        for key, value in record.items():
            name = f"{prefix}{key}"
            if isinstance(value, Mapping) and self._opens(name, depth):
                self._add(flat, value, f"{name}.", depth + 1)
            elif name in flat:
                raise Refused(f"Two fields of one row would both be the column {quoted(name)}. Rename one.")
            else:
                flat[name] = value

    def _opens(self, name: str, depth: int) -> bool:
        if name not in self.opened:
            self.opened[name] = _is_opened(name, depth, self._whole)
        return self.opened[name]


def _is_opened(name: str, depth: int, whole: Collection[str]) -> bool:
    return depth < DEEPEST and folded(name) not in whole
