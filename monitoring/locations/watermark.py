"""How far a query has been read.

Asking for rows above the highest value seen would lose those that commit late or share that value. So each pull
starts a little lower, at the floor, and leaves out the rows from there up that it remembers by their digests.
"""

import hashlib
from collections import Counter, deque
from collections.abc import Callable, Sequence
from datetime import date, datetime, timedelta
from decimal import Decimal
from typing import Any

from monitoring.locations.base import State

DEFAULT_OVERLAP_SECONDS = 300
DIGEST_BYTES = 8
PARSERS: dict[str, Callable[[str], Any]] = {
    "int": int,
    "float": float,
    "Decimal": Decimal,
    "str": str,
    "date": date.fromisoformat,
    "datetime": datetime.fromisoformat,
}


class Watermark:
    def __init__(self, column: str, overlap: int | None, state: State) -> None:
        self._column = column
        self._overlap = overlap
        # Another column's position means nothing for this one.
        state = state if state.get("column") == column else {}
        self.floor = PARSERS[state["type"]](state["floor"]) if state else None
        packed = bytes.fromhex(state.get("taken", ""))
        self._taken = Counter(packed[at : at + DIGEST_BYTES] for at in range(0, len(packed), DIGEST_BYTES))
        self._recent: deque[tuple[Any, bytes]] = deque()

    def is_new(self, value: Any, identity: Sequence[str | None]) -> bool:
        """Take note of a row. Rows must come in the order of their values."""
        self._raise_floor(value)
        digest = hashlib.blake2b(repr(list(identity)).encode(), digest_size=DIGEST_BYTES).digest()
        self._recent.append((value, digest))
        if self._taken.get(digest):
            self._taken[digest] -= 1
            return False
        return True

    def state(self) -> State:
        taken = b"".join(digest for _, digest in self._recent).hex()
        return {"column": self._column, "type": type(self.floor).__name__, "floor": str(self.floor), "taken": taken}

    def _raise_floor(self, value: Any) -> None:
        if isinstance(value, str):
            # Only the database knows how it orders text.
            if value != self.floor:
                self.floor = value
                self._recent.clear()
            return
        floor = value - self._reach(value)
        self.floor = floor if self.floor is None else max(self.floor, floor)
        while self._recent and self._recent[0][0] < self.floor:
            self._recent.popleft()

    def _reach(self, value: Any) -> timedelta | int:
        if isinstance(value, datetime):
            return timedelta(seconds=DEFAULT_OVERLAP_SECONDS if self._overlap is None else self._overlap)
        return timedelta(days=self._overlap or 0) if isinstance(value, date) else self._overlap or 0
