"""How a lower package reaches a higher one: it declares a `Hook`, which apps fill in `AppConfig.ready()`."""

from collections.abc import Iterator
from typing import Generic, TypeVar

T = TypeVar("T")


class Hook(Generic[T]):
    def __init__(self) -> None:
        self._entries: list[tuple[int, T]] = []

    def add(self, *providers: T, order: int = 0) -> None:
        """Lower `order` comes first. Give one wherever people see the order, or the work depends on it."""
        self._entries += [(order, provider) for provider in providers]
        self._entries.sort(key=lambda entry: entry[0])

    def __iter__(self) -> Iterator[T]:
        return (provider for _, provider in self._entries)
