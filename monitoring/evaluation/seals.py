"""What a run was last found to follow from, so that a job can pass it over without opening anything."""

import hashlib
from typing import NamedTuple, Self

from tenure.checks.base import Check
from tenure.results import Result


def digest(text: str | bytes) -> str:
    return hashlib.blake2b(text.encode() if isinstance(text, str) else text, digest_size=8).hexdigest()


class Seal(NamedTuple):
    # Of its period's data, of what it took from the feed's settings, and of what it recalled of earlier results.
    own: str
    feed: str
    earlier: str
    # Of what a later period recalls of it, if that period has no outcomes and if it has. A strike leaves these.
    recalled: str
    recalled_with_outcomes: str

    @classmethod
    def of(cls, own: str, feed: str, earlier: str, method: Check, result: Result) -> Self:
        recalled = [method.recall(result, each) if method.history else None for each in (False, True)]
        return cls(own, feed, earlier, *(digest(each.to_stored_json()) if each else "" for each in recalled))

    @classmethod
    def read(cls, stored: str) -> Self | None:
        return cls(*stored.split(":")) if stored else None

    @property
    def stored(self) -> str:
        return ":".join(self)
