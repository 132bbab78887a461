"""JSON: one object to a line, or a document that holds the rows. A key that a row lacks is missing there."""

import json
from collections import Counter
from collections.abc import Callable, Collection, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from tenure.errors import Refused
from tenure.tables import limits
from tenure.tables.formats.nested import Flattener
from tenure.tables.formats.text import SAVE_AS_TEXT, open_lines
from tenure.tables.raw import Raw, Spool, check_shape, tidy_headers

# Numbers stay as written, since a long id would lose digits as a float.
AS_WRITTEN: dict[str, Any] = {
    "parse_float": str,
    "parse_int": str,
    "parse_constant": lambda word: "" if word == "NaN" else word,
}
DECODER = json.JSONDecoder(**AS_WRITTEN)
# The keys under which APIs put their rows, beside a count or the address of the next page.
ROW_KEYS = ("data", "records", "rows", "results", "value", "instances")
BLOCK_ROWS = 20_000

# Rows by their number.
Block = dict[int, dict[str, Any]]


def open_json_lines(path: Path, name: str, expected: Collection[str]) -> Raw:
    opener = _open_document if _opening(path).startswith("[") else _open_lines
    return opener(path, name, expected)


def open_json(path: Path, name: str, expected: Collection[str]) -> Raw:
    """Spark and others give this ending to JSON Lines too, whose first line is a whole object with more below."""
    first, _, rest = _opening(path).partition("\n")
    opener = _open_lines if rest and _decoded(first) is not None else _open_document
    return opener(path, name, expected)


def _open_lines(path: Path, name: str, expected: Collection[str]) -> Raw:
    return _table(partial(_lines, path, name), name, "line", expected)


def _open_document(path: Path, name: str, expected: Collection[str]) -> Raw:
    rows = _rows_in(_document(path, name), name)
    numbered = list(enumerate(rows, 1))
    if odd := next((number for number, row in numbered if not isinstance(row, dict)), None):
        raise Refused(f'{name}, row {odd}: it is not a JSON object. Write each row as {{"name": value, …}}.')
    blocks = [dict(numbered[start : start + BLOCK_ROWS]) for start in range(0, len(rows), BLOCK_ROWS)]
    return _table(lambda: iter(blocks), name, "row", expected)


def _opening(path: Path) -> str:
    with path.open("rb") as file:
        opening = file.read(2 * limits.MAX_LINE_BYTES)
    return opening.decode(json.detect_encoding(opening), "replace").strip()


def _document(path: Path, name: str) -> Any:
    if path.stat().st_size > limits.MAX_JSON_BYTES:
        raise Refused(
            f"{name} is over the limit of {limits.size_in_words(limits.MAX_JSON_BYTES)} for one JSON document. "
            "Save it as JSON Lines, with one row to a line, or as Parquet."
        )
    try:
        return json.loads(path.read_bytes(), **AS_WRITTEN)
    except UnicodeError:
        raise Refused(f"{name} cannot be read as text. {SAVE_AS_TEXT}") from None
    except json.JSONDecodeError as fault:
        raise Refused(f"{name}, line {fault.lineno}: this is not valid JSON ({fault.msg.lower()}).") from None
    except RecursionError:
        raise Refused(f"{name} is nested too deeply to be a table.") from None


def _rows_in(document: Any, name: str) -> list[Any]:
    """From a list of rows, or from any way in which pandas, R or an API wraps them."""
    match document:
        case list():
            return document
        case {"columns": [*headers], "data": [*rows]} if all(isinstance(row, list) for row in rows):
            if any(len(row) != len(headers) for row in rows):
                raise Refused(f"{name} has rows that are not as long as its list of columns.")
            return [dict(zip(map(str, headers), row, strict=True)) for row in rows]
        case dict() if document:
            for key in ROW_KEYS if len(document) > 1 else document:
                if isinstance(held := document.get(key), list) and held and isinstance(held[0], dict):
                    return held
            return _rows_of_columns(document, name) or [document]
    raise Refused(f"{name} holds no list of rows.")


def _rows_of_columns(document: dict[str, Any], name: str) -> list[dict[str, Any]]:
    """No rows unless it is {"name": [value, …], …}, or the same with each value under its row's label."""
    columns = list(document.values())
    if all(isinstance(column, list) and len(column) == len(columns[0]) for column in columns):
        return [dict(zip(document, row, strict=True)) for row in zip(*columns, strict=True)]
    if not all(isinstance(column, dict) and column.keys() == columns[0].keys() for column in columns):
        return []
    if all(map(str.isdigit, document)):
        return columns
    if all(map(str.isdigit, columns[0])):
        return [{header: column[label] for header, column in document.items()} for label in columns[0]]
    if len(columns) > 1:
        raise Refused(f'{name} does not show which keys are its columns. Save it as a list: orient="records".')
    return []


def _lines(path: Path, name: str) -> Iterator[Block]:
    with open_lines(path, name) as lines:
        while block := lines.peek():
            first = lines.number + 1
            lines.skip_block(len(block))
            yield {at: _record(line, name, at) for at, line in enumerate(block, first) if line.strip()}


def _table(blocks: Callable[[], Iterator[Block]], name: str, unit: str, expected: Collection[str]) -> Raw:
    spool = Spool()
    flatten = Flattener(expected)
    keys: dict[str, None] = {}
    numbered = [np.empty(0, np.uint32)]
    for block in blocks():
        rows = {at: flatten(row) if dict in map(type, row.values()) else row for at, row in block.items() if row}
        if not rows:
            continue
        keys.update(dict.fromkeys(key for row in rows.values() for key in row))
        if len(keys) > limits.MAX_COLUMNS and (endless := _map_among(keys, flatten)):
            return _table(blocks, name, unit, [*expected, endless])
        check_shape(name, spool.rows, len(keys))
        spool.append([pa.array([_text(row.get(key)) for row in rows.values()], pa.string()) for key in keys])
        numbered.append(np.fromiter(rows, np.uint32))
    # A null in place of a nested object leaves its fields missing, and is no column of its own.
    parents = {at for at, key in enumerate(keys) if flatten.opened.get(key)}
    bare = {at for at in parents if spool.column(at).null_count == spool.rows}
    places = [(key, at) for at, key in enumerate(keys) if at not in bare]
    headers = tidy_headers(key for key, _ in places)
    numbers = np.concatenate(numbered)
    return Raw(
        name,
        headers,
        spool.rows,
        lambda header: spool.column(places[headers.index(header)][1]),
        lambda row: f"{unit} {numbers[row]}",
    )


def _map_among(keys: Collection[str], flatten: Flattener) -> str | None:
    """The nested object that has most of these keys, which are then its data and not its fields."""
    parents = Counter(parent for key in keys if flatten.opened.get(parent := key.rpartition(".")[0]))
    return next((parent for parent, count in parents.most_common(1) if 2 * count > len(keys)), None)


def _record(line: str, name: str, number: int) -> dict[str, Any]:
    if (record := _decoded(line)) is None:
        raise Refused(
            f'{name}, line {number}: the line is not one whole JSON object. Write each row as {{"name": value, …}} '
            "on a line of its own, with no commas between rows."
        )
    return record


def _decoded(line: str) -> dict[str, Any] | None:
    try:
        record = DECODER.decode(line)
    except (ValueError, RecursionError):
        return None
    return record if isinstance(record, dict) else None


def _text(value: object) -> str | None:
    return value if value is None or isinstance(value, str) else json.dumps(value, ensure_ascii=False)
