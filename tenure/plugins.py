"""Kinds of check, diagnostic and fault that installed packages add by entry point. See docs/extending.md."""

import logging
import re
from collections import Counter, UserDict
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import cached_property
from importlib.metadata import EntryPoint, entry_points
from inspect import isabstract
from typing import ClassVar, Generic, Protocol, TypeVar

from tenure.errors import Refused

logger = logging.getLogger(__name__)
# A key goes into addresses, and into columns of 40 characters.
KEY = re.compile(r"[a-z][a-z0-9_]{0,39}")


class Keyed(Protocol):
    key: ClassVar[str]
    title: ClassVar[str]


K = TypeVar("K", bound=Keyed)


@dataclass
class _Loaded(Generic[K]):
    kinds: dict[str, type[K]]
    packages: list[str] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)

    def leave_out(self, point: EntryPoint, reason: str, cause: Exception | None = None) -> None:
        problem = f"The plugin {point.name} of {_package_of(point)} is not in use. {reason}"
        self.problems.append(problem)
        # Reports repeat the problem, so the exception's own text, with its paths, goes only to the log.
        logger.warning("%s %s", problem, cause or "")


class Catalogue(UserDict[str, type[K]]):
    """By key: Tenure's own kinds, and then the plugins'. One that is unsound is left out, and stops nothing else.

    Plugins load on first use, so that their modules may import any part of the library.
    """

    def __init__(self, group: str, base: type, own: Iterable[type[K]], vet: Callable[[type[K]], None]) -> None:
        """`vet` refuses a subclass of `base` that pages or commands could not use."""
        self._group = group
        self._base = base
        self._own = {kind.key: kind for kind in own}
        self._vet = vet

    @property
    def data(self) -> dict[str, type[K]]:  # type: ignore[override]
        return self._loaded.kinds

    def packages(self) -> list[str]:
        """The name and version of each that adds a kind."""
        return self._loaded.packages

    def problems(self) -> list[str]:
        """A sentence on each plugin that is left out."""
        return self._loaded.problems

    @cached_property
    def _loaded(self) -> _Loaded[K]:
        loaded = _Loaded(dict(self._own))
        offered: dict[type[K], EntryPoint] = {}
        for point in sorted(entry_points(group=self._group), key=lambda point: (point.name, point.value)):
            try:
                offered[self._kind_at(point)] = point
            except Refused as refusal:
                loaded.leave_out(point, str(refusal))
            except Exception as error:
                loaded.leave_out(point, f"Loading it raised {type(error).__name__}.", error)
        # Of two plugins that clash neither is used, since one would take over the other's stored checks and results.
        keys = Counter(kind.key for kind in (*self._own.values(), *offered))
        titles = Counter(kind.title for kind in (*self._own.values(), *offered))
        for kind, point in offered.items():
            if keys[kind.key] > 1:
                loaded.leave_out(point, f"Another kind has the key {kind.key}.")
            elif titles[kind.title] > 1:
                loaded.leave_out(point, f"Another kind has the title “{kind.title}”.")
            else:
                loaded.kinds[kind.key] = kind
                loaded.packages.append(_package_of(point))
        return loaded

    def _kind_at(self, point: EntryPoint) -> type[K]:
        kind: type[K] = point.load()
        if self._base not in getattr(kind, "__mro__", ()) or isabstract(kind):
            raise Refused(f"It must name a complete subclass of {self._base.__name__}.")
        require_attributes(kind, "key", "title")
        if not KEY.fullmatch(kind.key):
            raise Refused("Its key must be up to 40 small letters, digits and underscores, and begin with a letter.")
        self._vet(kind)
        return kind


def require_attributes(kind: type, *names: str) -> None:
    for name in names:
        if not hasattr(kind, name):
            raise Refused(f"It has no {name}.")


def _package_of(point: EntryPoint) -> str:
    return f"{point.dist.name} {point.dist.version}" if point.dist else point.module
