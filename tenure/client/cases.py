"""Cases as JSON, for a guard that runs on the server."""

import json
import math
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd

# Within the server's limits on the cases and the bytes of one request.
MOST_CASES, MOST_BYTES = 10_000, 2_000_000


def in_parts(frame: pd.DataFrame) -> Iterator[list[dict[str, Any]]]:
    names, part, size = [str(name) for name in frame.columns], list[dict[str, Any]](), 0
    for row in frame.itertuples(index=False, name=None):
        case = dict(zip(names, map(_cell, row), strict=True))
        length = len(json.dumps(case)) + 2
        if part and (len(part) == MOST_CASES or size + length > MOST_BYTES):
            yield part
            part, size = [], 0
        part.append(case)
        size += length
    if part:
        yield part


def _cell(value: Any) -> Any:
    """An infinity goes as text, because null would make an invalid input look like a missing one."""
    if isinstance(value, Mapping):
        return {str(key): _cell(each) for key, each in value.items()}
    if pd.isna(value) is True:
        return None
    value = value.item() if isinstance(value, np.generic) else value
    is_plain = isinstance(value, str | int) or (isinstance(value, float) and math.isfinite(value))
    return value if is_plain else str(value)
