"""What a pull passes over, and why."""

import re
from collections.abc import Mapping
from pathlib import PurePosixPath
from typing import Any, Literal

from monitoring.locations.found import FoundFile
from tenure.tables.formats.parts import is_hidden
from tenure.tables.formats.suffixes import may_be_table

Reason = Literal["format", "being_written", "temporary", "hidden", "empty", "link"]
REASONS: dict[Reason, str] = {
    "format": "not in a format that Tenure reads",
    "being_written": "still being written, or dated in the future",
    "temporary": "named as temporary",
    "hidden": "named as hidden",
    "empty": "empty",
    "link": "a link or a pipe",
}
MOST_NAMED = 5
UNFINISHED_SUFFIXES = frozenset({".tmp", ".temp", ".part", ".partial", ".filepart", ".crdownload", ".inprogress"})
BOOKKEEPING = re.compile(
    r"(^|/)(_SUCCESS|_(common_|spark_)?metadata|_(started|committed)_[^/]*|_temporary|_delta_log|\.DS_Store|lost\+found)"
    r"(/|$)|\.crc$|_\$folder\$$"
)


def is_bookkeeping(name: str) -> bool:
    """What a writer leaves beside its data, and nobody would miss."""
    return bool(BOOKKEEPING.search(name))


def why_passed_over(file: FoundFile) -> Reason | None:
    if is_hidden(file.name):
        return "hidden"
    if not file.is_regular:
        return "link"
    if not UNFINISHED_SUFFIXES.isdisjoint(PurePosixPath(file.name.lower()).suffixes):
        return "temporary"
    if not may_be_table(file.name):
        return "format"
    return None if file.size else "empty"


def summary_of(passed: Mapping[str, Reason]) -> dict[str, Any]:
    """For each reason, how many files there are and the first few."""
    names = {reason: sorted(name for name in passed if passed[name] == reason) for reason in REASONS}
    return {reason: {"count": len(each), "names": each[:MOST_NAMED]} for reason, each in names.items() if each}


def passed_over(state: Mapping[str, Any]) -> list[dict[str, Any]]:
    """What the last pull noted in its state, with each reason in words."""
    noted = state.get("passed_over", {})
    return [{"reason": reason, "why": why, **noted[reason]} for reason, why in REASONS.items() if reason in noted]
