"""Columns that hold something which Tenure cannot watch, as opposed to ids and free text."""

from typing import Literal

import numpy as np
import pyarrow.compute as pc

from tenure.tables.levels import Levels
from tenure.tables.numbers import Spellings
from tenure.tables.times import are_times

Cause = Literal["lists", "maps", "binary", "currencies", "times", "numbers", "mixed", "empty"]
HOLDS: dict[Cause, str] = {
    "lists": "lists",
    "maps": "maps of keys to values",
    "binary": "binary data",
    "currencies": "amounts in several currencies",
    "times": "times in a spelling that Tenure cannot read",
    "numbers": "numbers in a spelling that Tenure cannot read, or with a unit",
    "mixed": "a mix of numbers or times with other text",
    "empty": "no values",
}
MOST_EXAMINED = 2_000
MOSTLY = 0.9
SOME = 0.2
FEW_UNITS = 5

# Cells are told by their text, so that a stored table and a CSV file give the cause that the source would.
MAP = r"(?s)^(\{[\"'].*:.*\}|\{\w+ ?(=|:|->).*\}|\[\(.*,.*\)\]|\[?\{\}\]?)$"
LIST = r"(?s)^(\[.*\]|\{.*,.*\}|\(.*,.*\))$"
BINARY = r"\\x[0-9a-f]{2}|[\x01-\x08\x0e-\x1f]"
TIME = "|".join(
    [
        r"^\D{0,12}\d\d?\D{1,14}(\d\d?\D{1,3})?(19|20)\d\d(\D.{0,24})?$",
        r"^(19|20)\d\d\D{1,2}\d\d?(\D{1,2}\d\d?)?(\D.{0,24})?$",
        r"^(\S+ ){0,3}[012]?\d:[0-5]\d(:[0-5]\d)?(\.\d+)?( ?\pL+)?$",
    ]
)
# Without a fraction, what has letters in front is more likely an id.
NUMBER = r"^\D{0,6}\d+([., ]\d{3})*[.,·]\d+\D{0,12}$|^[^\pL\d]{0,2}\d[\d., ]*[^\d@]{1,12}$|^\d{1,3}/\d{1,3}$"


def cannot_watch(cause: Cause) -> str:
    return f"Cannot be watched, as it holds {HOLDS[cause]}"


def cause_of(levels: Levels) -> Cause | None:
    """Why these cells are not labels, ids or free text. None if they are."""
    if not levels.distinct:
        return "empty"
    examined = np.arange(0, levels.distinct, -(-levels.distinct // MOST_EXAMINED))
    text = levels.dictionary.take(examined)
    spellings = Spellings(text)
    counts = np.where(spellings.missing, 0, levels.counts()[examined])
    if not counts.any():
        return "empty"

    def share(holds: np.ndarray) -> float:
        return counts[holds].sum() / counts.sum()

    def matching(pattern: str) -> np.ndarray:
        return pc.match_substring_regex(text, pattern).to_numpy(zero_copy_only=False)

    if share(matching(MAP) | matching(LIST)) >= MOSTLY:
        return "maps" if share(matching(MAP)) >= share(~matching(MAP) & ~matching(r"^\[\]$")) else "lists"
    if share(matching(BINARY)) >= 0.5:
        return "binary"
    if spellings.foreign(counts).any() and share(spellings.is_number) >= MOSTLY:
        return "currencies"
    readable = spellings.is_number | are_times(text)
    if share(spellings.is_number) >= MOSTLY or share(readable & ~spellings.is_number) >= MOSTLY:
        return None
    if share(matching(TIME)) >= MOSTLY:
        return "times"
    units = Levels.of(pc.replace_substring_regex(text, r"[-+]?\d[\d.,]*", "0"))
    commonest = np.argsort(-np.bincount(units.codes, counts))[:FEW_UNITS]
    if share(readable | (matching(NUMBER) & np.isin(units.codes, commonest))) >= MOSTLY > share(readable):
        return "numbers"
    return "mixed" if share(readable) >= SOME else None
