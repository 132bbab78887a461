"""What the registry asks of the apps above it."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass, field
from typing import Any, ClassVar, NamedTuple

from django.db.models import QuerySet

from tenure_core.hooks import Hook
from tenure_core.ledger.write import Write
from tenure_core.models import Governed
from tenure_core.roles import Action

from .models import Concern, Decision, Finding, PredictiveModel, Version


@dataclass(frozen=True)
class Card:
    template: str
    context: dict[str, Any] = field(default_factory=dict)


class Section:
    """An app's share of a version's page."""

    label: str
    url_name: str

    def label_for(self, version: Version) -> str:
        return self.label

    def cards(self, version: Version) -> Iterable[Card]:
        return ()

    def finding_facts(self, finding: Finding) -> Iterable[tuple[str, str]]:
        """Label and text of what the app's own records say of a finding."""
        return ()

    def finding_links(self, finding: Finding, may: Collection[Action]) -> Iterable[tuple[str, str]]:
        """Label and address of links for a finding's page."""
        return ()

    def buttons(self, version: Version) -> Iterable[tuple[str, str]]:
        """Label and address of links for the page's heading."""
        return ()


@dataclass
class Tab(Section):
    """A section that has nothing but its tab."""

    label: str
    url_name: str


class Risk(NamedTuple):
    """A way in which a model could fail. A higher `rank` is worse."""

    rank: tuple[int, ...]
    model: PredictiveModel
    what: str
    priority: str
    rating: str
    is_approved: bool
    link: str


class Gate(ABC):
    """Something that a version needs in order to go live."""

    key: str
    title: str
    # False for one that no policy can do without.
    optional: ClassVar[bool] = True
    # Whether its evidence describes what the version consists of. It is then outdated by a change to that, and a
    # change review can pass it on to the next version.
    inheritable: ClassVar[bool] = False

    def title_for(self, version: Version) -> str:
        return self.title

    def binds(self, version: Version) -> bool:
        """Whether it holds for this version even where the policy does not require it."""
        return not self.optional

    def may_inherit(self, version: Version) -> bool:
        """False once the version has evidence of its own that an earlier version's must not override."""
        return self.inheritable

    def conditions(self, version: Version) -> Iterable[str]:
        """Those on which its evidence was signed. The approver and `tenure gate` are told of them."""
        return ()

    def remarks(self, version: Version) -> Iterable[str]:
        """What a signer should know, though it does not stand in the way."""
        return ()

    def unchecked(self, version: Version) -> Iterable[str]:
        """What its evidence left out. The signer sees it, but it is too usual to be a caution."""
        return ()

    @abstractmethod
    def obstacles(self, version: Version) -> Iterable[Concern]:
        """Judged afresh each time. A waiver covers them by their keys."""


class FailingCheck(NamedTuple):
    """What a version's overview opens with."""

    name: str
    link: str
    # The first period of its present run of failures.
    since: str


class LifecycleListener:
    """What an app does, in the same transaction, at a turn in a version's life."""

    def went_live(self, write: Write, version: Version) -> None:
        pass

    def retired(self, write: Write, version: Version) -> None:
        pass

    def decided(self, write: Write, decision: Decision) -> None:
        pass


SECTIONS = Hook[Section]()
GATES = Hook[Gate]()
LIFECYCLE_LISTENERS = Hook[LifecycleListener]()
FAILING_CHECKS = Hook[Callable[[Version], Iterable[FailingCheck]]]()
# The records whose alarms can share a finding, by their source.
ALARM_SOURCES = Hook[Callable[[Version], dict[str, Governed]]]()
# What a version consists of beside its training record, such as its inputs.
CONFIGURATION_PARTS = Hook[Callable[[Version], dict[str, str]]]()
RISKS = Hook[Callable[[QuerySet[PredictiveModel], int], Iterable[Risk]]]()


def alarm_sources(version: Version) -> dict[str, Governed]:
    return {source: each for provide in ALARM_SOURCES for source, each in provide(version).items()}


def top_risks(models: QuerySet[PredictiveModel], count: int) -> list[Risk]:
    risks = [risk for provide in RISKS for risk in provide(models, count)]
    return sorted(risks, key=lambda risk: risk.rank, reverse=True)[:count]
