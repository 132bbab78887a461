"""What a drift result hands on. All that comes from outcomes is marked, so that it can be left out."""

from collections.abc import Iterator

from tenure.checks.base import Window, recalled
from tenure.evaluation.pooling import without_sums
from tenure.results import Result
from tenure.schema import Column

# Begins the keys of the outcome's sums and carried numbers.
OUTCOME = "outcome:"
_JUDGED = "judged"


def key(column: Column, name: str) -> str:
    return OUTCOME + name if column.role == "target" else name


def mark_as_judged(column: Column) -> dict[str, float]:
    """One mark serves all the columns but the outcome."""
    return {key(column, _JUDGED): 1.0}


def was_judged(result: Result, column: Column) -> bool:
    return key(column, _JUDGED) in result.carried


def judged(window: Window, column: Column) -> Iterator[Result]:
    """The earlier results that say anything of this column, latest first."""
    return (result for result in reversed(window.earlier) if was_judged(result, column))


def recall(result: Result, with_outcomes: bool) -> Result:
    carried, blocks = result.carried, result.blocks
    if not with_outcomes:
        carried = {name: value for name, value in carried.items() if not name.startswith(OUTCOME)}
        blocks = [without_sums(block, OUTCOME) for block in blocks]
    return recalled(period=result.period, rows_read=result.rows_read, carried=carried, blocks=blocks)
