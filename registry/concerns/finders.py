"""How an app says what is wrong or due. Each has a `concerns.py`, whose finders it registers when it is ready."""

from collections.abc import Callable, Iterable, Iterator
from datetime import datetime
from functools import cached_property
from types import ModuleType
from typing import Literal

from django.db.models import QuerySet

from registry.models import Concern, Kind, PredictiveModel, Version
from tenure_core.hooks import Hook

Models = QuerySet[PredictiveModel]
# The field of a `Kind` that puts it there.
Place = Literal["step", "task", "due", "topic", "section"]
# Stored concerns are renewed by scope, so that no list waits for what only another shows.
Scope = Literal["due", "tasks", "people", "steps"]
SCOPE_OF: dict[Place, Scope] = {"due": "due", "task": "tasks", "step": "steps"}


class ConcernFinder:
    """Its attributes are the kinds that it yields, from whichever of the three methods suits.

    A dossier runs those that have a kind for it on the ledger's replica, which holds no other model.
    """

    def among(self, models: Models) -> Iterable[Concern]:
        """In a few queries, however many they are. Best for due items and tasks, which are listed across models."""
        return ()

    def of_model(self, model: PredictiveModel) -> Iterable[Concern]:
        return ()

    def of_version(self, version: Version) -> Iterable[Concern]:
        """A version that is retired or replaced has no next steps from this."""
        return ()

    @cached_property
    def kinds(self) -> list[Kind]:
        return [each for each in vars(type(self)).values() if isinstance(each, Kind)]

    def serves(self, place: Place) -> bool:
        return any(getattr(kind, place) for kind in self.kinds)

    @cached_property
    def scope(self) -> Scope | None:
        """None if its concerns are never stored. One that reads people's roles must say "people"."""
        return next((scope for place, scope in SCOPE_OF.items() if self.serves(place)), None)


FINDERS = Hook[ConcernFinder]()
# The id of a model, and a moment to come at which its concerns may change though nothing is written.
TURNING_POINTS = Hook[Callable[[Models], Iterable[tuple[int, datetime]]]]()


def finders_in(*modules: ModuleType) -> list[ConcernFinder]:
    classes = (each for module in modules for each in vars(module).values() if isinstance(each, type))
    names = {module.__name__ for module in modules}
    return [each() for each in classes if issubclass(each, ConcernFinder) and each.__module__ in names]


def find(models: Models, finders: Iterable[ConcernFinder], covers: Callable[[Version], bool]) -> Iterator[Concern]:
    """Afresh. `covers` picks the versions to ask `of_version` about."""
    loaded = list(models.select_related("leading_version").prefetch_related("versions"))
    for finder in finders:
        yield from finder.among(models)
        for model in loaded:
            yield from finder.of_model(model)
            for version in filter(covers, model.versions.all()):
                yield from finder.of_version(version)


def has_next_steps(version: Version) -> bool:
    return not (version.is_retired or version.is_replaced)
