"""How far a query has been read.

Asking for rows above the highest value seen would lose those that commit late, and all that follow a row dated ahead.
So each pull reads a window of the latest rows again, from the floor up, and leaves out those that it remembers by
their digests. Below the floor only the number of rows in each block is kept, and a block is read again if it changes.
"""

import hashlib
import operator
from collections import Counter, deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from datetime import date, datetime, timedelta
from decimal import Decimal
from itertools import accumulate, pairwise
from typing import Any, Literal, Self

from monitoring.locations.base import State

DEFAULT_OVERLAP_SECONDS = 300
DIGEST_BYTES = 8
WINDOW_ROWS = 1_000
# Rows that share a value can make the window longer than this. It is then offered whole at each pull.
MOST_DIGESTS = 50_000
LEAST_BLOCK_ROWS = 1_000
MOST_BLOCKS = 64
ROWS_COUNTED_EACH_PULL = 100_000
FULL_COUNT_EVERY = timedelta(days=1)
PARSERS: dict[str, Callable[[str], Any]] = {
    "int": int,
    "float": float,
    "Decimal": Decimal,
    "str": str,
    "date": date.fromisoformat,
    "datetime": datetime.fromisoformat,
}


@dataclass(eq=False)
class RowBlock:
    """The rows from one value up to the next block's. The first has no start, and the last ends at the floor."""

    start: Any
    rows: int = 0
    # Whether it is read again whatever its count, because some of its rows were not taken.
    is_owed: bool = False


@dataclass
class Position:
    column: str
    floor: Any = None
    # The digests of the window's rows, or None if they are not remembered.
    taken: bytes | None = None
    # None in a position that 0.1.0 stored.
    blocks: list[RowBlock] | None = field(default_factory=list)
    counted_at: datetime | None = None

    @classmethod
    def from_state(cls, column: str, state: State) -> Self:
        # Another column's position means nothing for this one.
        if state.get("column") != column:
            return cls(column)
        position = cls(column, _value(state["type"], state["floor"]), blocks=None)
        if state["taken"] is not None:
            position.taken = bytes.fromhex(state["taken"])
        if state.get("blocks") is not None:
            position.blocks = [RowBlock(_value(kind, start), rows, owed) for kind, start, rows, owed in state["blocks"]]
            position.counted_at = datetime.fromisoformat(state["counted_at"])
        return position

    def state(self) -> State:
        kind, floor = _stored(self.floor)
        taken = None if self.taken is None else self.taken.hex()
        state: State = {"column": self.column, "type": kind, "floor": floor, "taken": taken}
        if self.blocks is not None and self.counted_at:
            state["blocks"] = [[*_stored(each.start), each.rows, each.is_owed] for each in self.blocks]
            state["counted_at"] = self.counted_at.isoformat()
        return state

    def end_of(self, block: RowBlock) -> Any:
        blocks = self.blocks or []
        return self.floor if block is blocks[-1] else blocks[blocks.index(block) + 1].start

    def is_full_count_due(self, now: datetime) -> bool:
        return self.counted_at is not None and abs(now - self.counted_at) >= FULL_COUNT_EVERY

    def to_count(self, now: datetime) -> list[RowBlock]:
        """The newest blocks, and once a day all."""
        blocks = self.blocks or []
        if self.is_full_count_due(now):
            return blocks
        newest = sum(rows <= ROWS_COUNTED_EACH_PULL for rows in accumulate(each.rows for each in reversed(blocks)))
        return blocks[len(blocks) - newest :]

    def differing(self, counts: Sequence[int], now: datetime) -> list[RowBlock]:
        """The blocks to read again, given the counts of the newest."""
        blocks = self.blocks or []
        counted = dict(zip(reversed(blocks), reversed(counts), strict=False))
        # Rows that were removed may hide one that was added. Some tables lose rows all the time, so that can wait.
        differs = operator.ne if self.is_full_count_due(now) else operator.gt
        return [each for each in blocks if each.is_owed or differs(counted.get(each, each.rows), each.rows)]


class OverlapWindow:
    """Reads from the floor up, and moves the position on."""

    def __init__(self, position: Position, overlap: int | None) -> None:
        self._position = position
        self._overlap = overlap
        packed = position.taken or b""
        self._taken = Counter(packed[at : at + DIGEST_BYTES] for at in range(0, len(packed), DIGEST_BYTES))
        self._recent: deque[tuple[Any, bytes]] = deque()
        self._rows_before = {block: block.rows for block in position.blocks or ()}
        self._filler = _BlockFiller(position.blocks if position.blocks is not None else [], MOST_BLOCKS)
        self.age: Literal["new", "recent", "any"] = "new"
        if position.taken is None:
            self.age = "recent" if position.counted_at else "any"
        # 0.1.0 could be stopped between storing a file and its position.
        if position.blocks is None:
            self.age = "recent"

    def is_new(self, value: Any, identity: Sequence[str | None]) -> bool:
        """Take note of a row. Rows must come in the order of their values."""
        digest = hashlib.blake2b(repr(list(identity)).encode(), digest_size=DIGEST_BYTES).digest()
        self._recent.append((value, digest))
        if len(self._recent) > WINDOW_ROWS:
            # Measured from the window's first row, so that a few rows dated ahead move nothing.
            first = self._recent[-WINDOW_ROWS][0]
            while self._is_behind(self._recent[0][0], first):
                self._filler.add(self._recent.popleft()[0])
                self._position.floor = self._recent[0][0]
        if self._taken.get(digest):
            self._taken[digest] -= 1
            return False
        return True

    def close(self, now: datetime) -> None:
        position = self._position
        position.taken = b"".join(digest for _, digest in self._recent) if len(self._recent) <= MOST_DIGESTS else None
        position.counted_at = position.counted_at or now

    def hold_back(self) -> State:
        self._position.taken = None
        for block in self._position.blocks or ():
            block.is_owed |= block.rows != self._rows_before.get(block)
        return self._position.state()

    def _is_behind(self, value: Any, first: Any) -> bool:
        if isinstance(value, str):
            return not _may_tie(value, first)
        if isinstance(value, datetime):
            return first - value > timedelta(
                seconds=DEFAULT_OVERLAP_SECONDS if self._overlap is None else self._overlap
            )
        if isinstance(value, date):
            return first - value > timedelta(days=self._overlap or 0)
        return bool(first - value > (self._overlap or 0))


class Recount:
    """Reads one block again, and splits it if the position has room."""

    def __init__(self, position: Position, block: RowBlock) -> None:
        self._position = position
        self._blocks = position.blocks or []
        self._block = block
        self._parts = [RowBlock(block.start)]
        self._filler = _BlockFiller(self._parts, MOST_BLOCKS - len(self._blocks) + 1, previous=block.start)

    def note(self, value: Any, identity: Sequence[str | None]) -> bool:
        self._filler.add(value)
        return True

    def close(self) -> None:
        place = self._blocks.index(self._block)
        self._blocks[place : place + 1] = self._parts

    def hold_back(self) -> State:
        for block in self._parts:
            block.is_owed = True
        return self._position.state()


class _BlockFiller:
    """Counts rows, in order, into the last of some blocks."""

    def __init__(self, blocks: list[RowBlock], most: int, previous: Any = None) -> None:
        self._blocks = blocks
        self._most = most
        self._previous = previous

    def add(self, value: Any) -> None:
        blocks = self._blocks
        if not blocks:
            blocks.append(RowBlock(None))
        elif blocks[-1].rows >= LEAST_BLOCK_ROWS and not _may_tie(value, self._previous):
            blocks.append(RowBlock(value))
        blocks[-1].rows += 1
        self._previous = value
        if len(blocks) > self._most:
            lower, upper = min(pairwise(blocks[:-1] if len(blocks) > 2 else blocks), key=_rows_in)
            lower.rows += upper.rows
            lower.is_owed |= upper.is_owed
            blocks.remove(upper)


def _rows_in(blocks: Sequence[RowBlock]) -> int:
    return sum(block.rows for block in blocks)


def _may_tie(one: Any, other: Any) -> bool:
    """Only the database knows how it orders text. Some ignore letter case and padding."""
    if isinstance(one, str) and isinstance(other, str):
        return one.casefold().rstrip() == other.casefold().rstrip()
    return bool(one == other)


def _stored(value: Any) -> tuple[str | None, str | None]:
    return (None, None) if value is None else (type(value).__name__, str(value))


def _value(kind: str | None, text: str) -> Any:
    return None if kind is None else PARSERS[kind](text)
