"""What checks have learned from one reference, and how it outlasts the process that learned it."""

import hashlib
import io
import pickle
import warnings
from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass, fields, is_dataclass
from typing import Any, Protocol

import numpy as np
from pydantic import BaseModel


class Keeper(Protocol):
    """Serves one table, layout, seed, threshold and version of the code.

    What it loads is unpickled, so it must give back nothing but what it was given to save.
    """

    def load(self, name: str) -> bytes | None: ...

    def save(self, name: str, content: bytes) -> None: ...


@dataclass(frozen=True)
class Prefixed:
    """A part of another keeper's room."""

    keeper: Keeper
    prefix: str

    def load(self, name: str) -> bytes | None:
        return self.keeper.load(f"{self.prefix}-{name}")

    def save(self, name: str, content: bytes) -> None:
        self.keeper.save(f"{self.prefix}-{name}", content)


@dataclass
class _Lesson:
    value: Any
    # Raised again at each use, so that a result is the same whoever learned it first.
    warnings: list[str]
    # How many attributes the value had when it was last kept. Many work some out only when asked.
    kept_with: int | None = None

    @property
    def attributes(self) -> int:
        return len(getattr(self.value, "__dict__", ()))


class Learned:
    def __init__(self, keeper: Keeper | None, owners: Mapping[str, object]) -> None:
        """`owners` are what a value may refer to, and that is not kept with it."""
        self._keeper = keeper
        self._owners = owners
        self._lessons: dict[Hashable, _Lesson] = {}

    def get(self, key: Hashable, compute: Callable[[], Any]) -> Any:
        """The key must hold all that the value depends on, beside the reference."""
        if (lesson := self._lessons.get(key)) is None:
            lesson = self._loaded(key) or _computed(compute)
            self._lessons[key] = lesson
        for message in lesson.warnings:
            warnings.warn(message, RuntimeWarning, stacklevel=2)
        return lesson.value

    def keep(self) -> None:
        """Hand the keeper whatever is new."""
        if self._keeper is None:
            return
        for key, lesson in self._lessons.items():
            if lesson.kept_with != lesson.attributes:
                lesson.kept_with = lesson.attributes
                if (name := _name(key)) and (content := self._pickled(lesson)):
                    self._keeper.save(name, content)

    def _loaded(self, key: Hashable) -> _Lesson | None:
        if not (self._keeper and (name := _name(key)) and (content := self._keeper.load(name))):
            return None
        return _Reader(content, self._owners).load()

    def _pickled(self, lesson: _Lesson) -> bytes | None:
        """None for a value that holds something live, such as another table."""
        stream = io.BytesIO()
        try:
            _Writer(stream, self._owners).dump(lesson)
        except (pickle.PicklingError, AttributeError, TypeError):
            return None
        return stream.getvalue()


class _Writer(pickle.Pickler):
    def __init__(self, stream: io.BytesIO, owners: Mapping[str, object]) -> None:
        super().__init__(stream, pickle.HIGHEST_PROTOCOL)
        self._names = {id(owner): name for name, owner in owners.items()}

    def persistent_id(self, part: object) -> str | None:
        if isinstance(part, np.ndarray) and not part.flags.forc:
            raise pickle.PicklingError("It would come back compact, and its sums could round otherwise.")
        return self._names.get(id(part))


class _Reader(pickle.Unpickler):
    def __init__(self, content: bytes, owners: Mapping[str, object]) -> None:
        super().__init__(io.BytesIO(content))
        self._owners = owners

    def persistent_load(self, name: str) -> object:
        return self._owners[name]


def _computed(compute: Callable[[], Any]) -> _Lesson:
    with warnings.catch_warnings(record=True) as raised:
        warnings.simplefilter("always")
        value = compute()
    return _Lesson(value, sorted({str(each.message) for each in raised}))


def _name(key: Hashable) -> str | None:
    """None where the key would not be the same in another process."""
    return hashlib.sha256(repr(key).encode()).hexdigest()[:32] if _is_plain(key) else None


def _is_plain(part: object) -> bool:
    if isinstance(part, tuple):
        return all(map(_is_plain, part))
    if is_dataclass(part):
        return all(_is_plain(getattr(part, each.name)) for each in fields(part))
    return part is None or isinstance(part, str | bytes | int | float | BaseModel)
