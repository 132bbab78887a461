"""JSON Lines: one object to a line. A key that a line lacks is missing there."""

import json
from collections.abc import Collection
from pathlib import Path

import numpy as np
import pyarrow as pa

from tenure.errors import Refused
from tenure.tables.formats.text import open_lines
from tenure.tables.raw import Raw, Spool, check_shape, tidy_headers

# Numbers stay as written, since a long id would lose digits as a float.
DECODER = json.JSONDecoder(parse_float=str, parse_int=str, parse_constant=lambda word: "" if word == "NaN" else word)


def open_json_lines(path: Path, name: str, expected: Collection[str]) -> Raw:
    spool = Spool()
    keys: dict[str, None] = {}
    numbered = [np.empty(0, np.uint32)]
    with open_lines(path, name) as lines:
        while block := lines.peek():
            first = lines.number + 1
            lines.skip_block(len(block))
            records = {at: _record(line, name, at) for at, line in enumerate(block, first) if line.strip()}
            records = {at: record for at, record in records.items() if record}
            if not records:
                continue
            keys.update(dict.fromkeys(key for record in records.values() for key in record))
            check_shape(name, spool.rows, len(keys))
            spool.append([pa.array([_text(row.get(key)) for row in records.values()], pa.string()) for key in keys])
            numbered.append(np.fromiter(records, np.uint32))
    headers = tidy_headers(keys)
    numbers = np.concatenate(numbered)
    return Raw(
        name,
        headers,
        spool.rows,
        lambda header: spool.column(headers.index(header)),
        lambda row: f"line {numbers[row]}",
    )


def _record(line: str, name: str, number: int) -> dict[str, object]:
    try:
        record = DECODER.decode(line)
    except (ValueError, RecursionError):
        record = None
    if not isinstance(record, dict):
        raise Refused(
            f'{name}, line {number}: the line is not one whole JSON object. Write each row as {{"name": value, …}} '
            "on a line of its own, with no brackets or commas between rows."
        )
    return record


def _text(value: object) -> str | None:
    return value if value is None or isinstance(value, str) else json.dumps(value, ensure_ascii=False)
