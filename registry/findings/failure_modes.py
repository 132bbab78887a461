"""The failure modes of a finding: those that its alarms watched for, and those that a person put it down to."""

from collections.abc import Callable, Collection, Iterable, Mapping
from typing import Any, TypedDict

from registry.models import Finding
from tenure_core.hooks import Hook


class ModeLink(TypedDict):
    """What a finding stores: the ids of a worksheet's row, and of the control that has the agreed reaction."""

    row: int
    control: int | None
    # Whether a person said that it was the cause. Otherwise a control only watched for it.
    is_cause: bool


class Mode(TypedDict):
    """A link with the words of its row and control."""

    # The row's, which is the same in every revision. None where a finding stored words and no link.
    key: str | None
    failure_mode: str
    effect: str
    reaction: str
    severity: int | None
    owner: int | None
    is_cause: bool


WATCHED_MODES = Hook[Callable[[Any], Iterable[ModeLink]]]()
MODE_READERS = Hook[Callable[[list[ModeLink]], list[Mode]]]()


def links_watched_by(watcher: Any) -> list[ModeLink]:
    """For a record that raises alarms, such as a check."""
    return [link for provide in WATCHED_MODES for link in provide(watcher)]


def read_links(links: list[ModeLink]) -> list[Mode]:
    """One for each, in the same order."""
    [read] = MODE_READERS
    return read(links)


def stored_modes(findings: Collection[Finding]) -> dict[int, list[Mode]]:
    """By each finding's id, one for each entry of its `failure_modes`."""
    read = iter(read_links([each for finding in findings for each in finding.failure_modes if "row" in each]))
    return {
        finding.pk: [next(read) if "row" in each else _from_words(each, finding) for each in finding.failure_modes]
        for finding in findings
    }


def shown_modes(findings: Collection[Finding]) -> dict[int, list[Mode]]:
    return {pk: distinct(modes) for pk, modes in stored_modes(findings).items()}


def distinct(modes: list[Mode]) -> list[Mode]:
    """Causes come first. Rows that share a failure mode, a reaction and its owner are given once."""
    kept: dict[tuple[object, ...], Mode] = {}
    for mode in sorted(modes, key=lambda mode: not mode["is_cause"]):
        kept.setdefault((mode["failure_mode"], mode["reaction"], mode["owner"]), mode)
    return list(kept.values())


def relation_of(mode: Mode) -> str:
    return "Put down to" if mode["is_cause"] else "Watched for"


def is_same_row(mode: Mode, key: str | None, failure_mode: str) -> bool:
    return mode["key"] == key if mode["key"] else mode["failure_mode"] == failure_mode


def _from_words(stored: Mapping[str, Any], finding: Finding) -> Mode:
    """Release 0.1.0 stored words. Only a person tied them to a finding with no alarm, or without a control's owner."""
    return Mode(
        key=None,
        failure_mode=stored["failure_mode"],
        effect=stored["effect"],
        reaction=stored["reaction"],
        severity=stored["severity"],
        owner=stored["owner"],
        is_cause=not finding.source or stored["owner"] is None,
    )
