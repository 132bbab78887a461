"""Reads what an earlier release stored. A stored shape lists its changes in order, and its version counts them."""

from collections.abc import Callable, Mapping, Sequence
from copy import deepcopy
from dataclasses import dataclass
from typing import Any

from tenure.errors import Refused

State = dict[str, Any]
FIRST_VERSION = 1


@dataclass(frozen=True)
class Added:
    name: str
    # What everything stored before then is taken to hold.
    value: Any

    def apply(self, state: State) -> State:
        return {self.name: deepcopy(self.value)} | state


@dataclass(frozen=True)
class Renamed:
    old: str
    new: str

    def apply(self, state: State) -> State:
        return {self.new if name == self.old else name: value for name, value in state.items()}


@dataclass(frozen=True)
class Removed:
    name: str

    def apply(self, state: State) -> State:
        return {name: value for name, value in state.items() if name != self.name}


@dataclass(frozen=True)
class Converted:
    """Any other change. The function gets a copy of the whole state, and returns the new one."""

    convert: Callable[[State], State]

    def apply(self, state: State) -> State:
        return self.convert(deepcopy(state))


Upgrade = Added | Renamed | Removed | Converted


def version_after(steps: Sequence[Upgrade]) -> int:
    return FIRST_VERSION + len(steps)


def upgraded(state: Mapping[str, Any], version: int, steps: Sequence[Upgrade]) -> State:
    """`state` was stored under `version`. The result has today's shape."""
    if version > version_after(steps):
        raise Refused("This was stored by a newer release of Tenure. Install that release.")
    present = dict(state)
    for step in steps[version - FIRST_VERSION :]:
        present = step.apply(present)
    return present


def present_name(name: str, version: int, steps: Sequence[Upgrade]) -> str:
    """What a field of a state that was stored under `version` is called today. Empty if it is gone."""
    for step in steps[version - FIRST_VERSION :]:
        if isinstance(step, Renamed) and step.old == name:
            name = step.new
        elif isinstance(step, Removed) and step.name == name:
            return ""
    return name
