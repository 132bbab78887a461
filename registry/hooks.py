"""What the registry asks of the apps above it."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass, field
from datetime import date, datetime
from typing import Any, ClassVar, NamedTuple, TypedDict

from django.db.models import QuerySet

from tenure.formats import counted
from tenure_core import clock
from tenure_core.hooks import Hook
from tenure_core.ledger.write import Write
from tenure_core.models import Governed, User
from tenure_core.roles import Action

from .models import Decision, Finding, PredictiveModel, Version


@dataclass(frozen=True)
class Step:
    """Something to do next. Lower `urgency` comes first."""

    urgency: int
    text: str
    link: str
    action: Action
    # Whether it still applies once the version is replaced or retired.
    outlasts_service: bool = False


@dataclass(frozen=True)
class Card:
    template: str
    context: dict[str, Any] = field(default_factory=dict)


class Section:
    """An app's share of a version's page."""

    label: ClassVar[str]
    url_name: ClassVar[str]

    def label_for(self, version: Version) -> str:
        return self.label

    def steps(self, version: Version) -> Iterable[Step]:
        return ()

    def cards(self, version: Version) -> Iterable[Card]:
        return ()

    def review_evidence(self, version: Version, since: datetime) -> Iterable["Evidence"]:
        """What a periodic review should weigh of the time since then."""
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


@dataclass(frozen=True)
class DueItem:
    """Something with a date, of which its owner is reminded."""

    key: str
    what: str
    due_on: date
    model: PredictiveModel
    owner: User
    link: str
    # The day on which the owner was told of it some other way. Reminders begin after that.
    known_since: date | None = None
    # What lists group it under.
    kind: str = "Other"

    @property
    def lateness(self) -> str:
        return f"{counted((clock.today() - self.due_on).days, 'day')} late"


class Errand(NamedTuple):
    """Something that waits for one person's signature or role."""

    what: str
    model: PredictiveModel
    link: str
    since: datetime | None = None
    due_on: date | None = None
    # Lower comes first: an alarm, then a colleague who waits, then the calendar.
    urgency: int = 1


class Risk(NamedTuple):
    """A way in which a model could fail. A higher `rank` is worse."""

    rank: tuple[int, ...]
    model: PredictiveModel
    what: str
    priority: str
    rating: str
    is_approved: bool
    link: str


class Evidence(TypedDict):
    topic: str
    text: str
    link: str


class Obstacle(NamedTuple):
    # The same for as long as it is the same thing that is missing. A waiver covers obstacles by key.
    key: str
    text: str
    link: str


class Gate(ABC):
    """Something that a version needs in order to go live."""

    key: ClassVar[str]
    title: ClassVar[str]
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
    def obstacles(self, version: Version) -> Iterable[Obstacle]: ...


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
DUE_ITEMS = Hook[Callable[[QuerySet[PredictiveModel], date], Iterable[DueItem]]]()
ERRANDS = Hook[Callable[[QuerySet[PredictiveModel], User], Iterable[Errand]]]()
RISKS = Hook[Callable[[QuerySet[PredictiveModel], int], Iterable[Risk]]]()
# The id of each risk's model, and its rank.
RISK_RANKS = Hook[Callable[[QuerySet[PredictiveModel]], Iterable[tuple[int, tuple[int, ...]]]]]()


def alarm_sources(version: Version) -> dict[str, Governed]:
    return {source: each for provide in ALARM_SOURCES for source, each in provide(version).items()}


def next_steps(version: Version) -> list[Step]:
    steps = [step for section in SECTIONS for step in section.steps(version)]
    steps.sort(key=lambda step: (step.urgency, step.text))
    return [step for step in steps if step.outlasts_service] if version.is_retired or version.is_replaced else steps


def due_items(models: QuerySet[PredictiveModel], until: date) -> list[DueItem]:
    items = [item for provide in DUE_ITEMS for item in provide(models, until)]
    return sorted(items, key=lambda item: item.due_on)


def errands(models: QuerySet[PredictiveModel], user: User) -> list[Errand]:
    return [errand for provide in ERRANDS for errand in provide(models, user)]


def top_risks(models: QuerySet[PredictiveModel], count: int) -> list[Risk]:
    risks = [risk for provide in RISKS for risk in provide(models, count)]
    return sorted(risks, key=lambda risk: risk.rank, reverse=True)[:count]
